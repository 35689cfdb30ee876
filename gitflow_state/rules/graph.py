"""Binding a code graph. It gates nothing: without a current one, agents read the files."""

from gitflow_state.errors import Refusal
from gitflow_state.model.graph import GraphBinding, GraphRequest, GraphSubmission, Observation
from gitflow_state.rules.entries import Link
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def bind(old: GraphBinding | None, given: GraphSubmission, current: GraphRequest, world: World) -> None:
    """`current` is the request as it would be made now."""
    asked, evidence = current.dump(), given.evidence.dump()
    changed = [key for key in asked if asked[key] != given.request.dump()[key]]
    changed += [key for key in ("rootFingerprint", "mode") if evidence.get(key, asked[key]) != asked[key]]
    if changed:
        raise Refusal(
            "graph_request_changed",
            f"the evidence is not for the current request: {changed[0]} differs",
            hint="run `git workflow graph request` again, and index what it names",
        )
    seen = {
        "provider": given.evidence.provider, "root_fingerprint": current.root_fingerprint, "mode": current.mode,
        "observed_at": world.now, "evidence_hash": given.evidence.hash(),
    }  # fmt: skip
    if old is None:
        identity = {
            "id": f"GRAPH-{current.graph_kind}",
            "projectId": current.project_id,
            "graphKind": current.graph_kind,
        }
        return world.add(GraphBinding.model_validate({**seen, **identity}))
    old.previous = Observation.model_validate(old.model_dump(include=set(Observation.model_fields)))
    for name, value in seen.items():
        setattr(old, name, value)


def links(record: GraphBinding) -> list[Link]:
    return []


def entry(record: GraphBinding, world: World) -> Json | None:
    return None
