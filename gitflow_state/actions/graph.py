"""Requests for a code index, and the evidence that one was made."""

import os

from gitflow_state.actions.context import Context
from gitflow_state.model.graph import GraphBinding, GraphRequest, GraphSubmission
from gitflow_state.rules import graph as graph_rules
from gitflow_state.state import code_graph
from gitflow_state.state.reader import State
from gitflow_state.values import DATA, Json


def _request(state: State, kind: str, mode: str) -> GraphRequest:
    fields = {
        "projectId": state.settings["projectId"],
        "graphKind": kind,
        "sourceRoot": state.repo.work_tree if kind == "product" else os.path.dirname(DATA),
        "rootFingerprint": code_graph.fingerprint(state, kind),
        "mode": mode,
    }
    return GraphRequest.parse(fields, "graph request")


def request(ctx: Context, kind: str = "product", mode: str = "fast") -> Json:
    """What to index. `bindingRevision` is the revision of the binding that it would replace."""
    state = ctx.state()
    binding = code_graph.standing(state, kind)["binding"]
    return {
        "request": _request(state, kind, mode).dump(),
        "bindingRevision": binding and binding["revision"],
    }


def bind(ctx: Context, submission: object) -> Json:
    """Record `{"request": ..., "evidence": ...}`, unless the request has since changed."""
    given = GraphSubmission.parse(submission, "graph evidence")
    name = f"GRAPH-{given.request.graph_kind}"
    with ctx.transaction("graph bind") as tx:
        old = ctx.expect(tx.get(GraphBinding, name)) if tx.state.has(name) else None
        graph_rules.bind(
            old, given, _request(tx.state, given.request.graph_kind, given.request.mode), tx
        )
    return ctx.outcome(name)


def status(ctx: Context) -> Json:
    state = ctx.state()
    return {kind: code_graph.standing(state, kind) for kind in code_graph.KINDS}
