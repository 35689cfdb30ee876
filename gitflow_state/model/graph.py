"""Evidence that a code index is current.

A graph helps to find things, and is never authoritative.
"""

from typing import Literal

from pydantic import ConfigDict

from gitflow_state.model.base import Model, Record, Title

GraphKind = Literal["product", "workflow"]
Mode = Literal["fast", "moderate", "full"]


class GraphRequest(Model):
    """What an indexer is asked to do.

    `sourceRoot` is a path on this machine, so it is never stored.
    """

    project_id: str
    graph_kind: GraphKind
    source_root: str
    root_fingerprint: str
    mode: Mode
    persistence: Literal[False] = False


class GraphEvidence(Model):
    """What the indexer reported. Further fields are welcome, and count in the evidence hash."""

    model_config = ConfigDict(extra="allow")

    provider: Title
    status: Literal["ready"] = "ready"


class GraphSubmission(Model):
    request: GraphRequest
    evidence: GraphEvidence


class Observation(Model):
    provider: str
    root_fingerprint: str
    mode: Mode
    observed_at: str
    evidence_hash: str


class GraphBinding(Record, Observation):
    PREFIX = "GRAPH-"

    kind: Literal["graph_binding"] = "graph_binding"
    id: Literal["GRAPH-product", "GRAPH-workflow"]
    status: Literal["ready"] = "ready"
    graph_kind: GraphKind
    previous: Observation | None = None
