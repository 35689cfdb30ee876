"""Binding a code graph. It gates nothing: without a current one, agents read the files."""

from gitflow_state.errors import Refusal
from gitflow_state.model.graph import GraphBinding, GraphRequest, GraphSubmission, Observation
from gitflow_state.rules.world import World


def bind(
    old: GraphBinding | None, given: GraphSubmission, current: GraphRequest, world: World
) -> None:
    """Record an indexer's evidence. `current` is the request as it would be made now."""
    _require_current(given, current)
    binding = GraphBinding.model_validate(
        {
            "id": f"GRAPH-{current.graph_kind}",
            "projectId": current.project_id,
            "graphKind": current.graph_kind,
            "provider": given.evidence.provider,
            "rootFingerprint": current.root_fingerprint,
            "mode": current.mode,
            "observedAt": world.now,
            "evidenceHash": given.evidence.hash(),
        }
    )
    if old is None:
        world.add(binding)
        return
    old.previous = Observation.model_validate(old.model_dump(include=set(Observation.model_fields)))
    for name in Observation.model_fields:
        setattr(old, name, getattr(binding, name))


def _require_current(given: GraphSubmission, current: GraphRequest) -> None:
    wanted, request, evidence = current.dump(), given.request.dump(), given.evidence.dump()
    changed = [key for key in wanted if wanted[key] != request[key]]
    changed += [
        key
        for key in ("rootFingerprint", "mode")
        if key in evidence and evidence[key] != wanted[key]
    ]
    if changed:
        raise Refusal(
            "graph_request_changed",
            f"the evidence is not for the current request: {changed[0]} differs",
            hint="run `git workflow graph request` again, and index what it names",
        )
