"""Replays the rules on a stored record: could the transitions have made it, and which approvals does it rest on?"""

from collections.abc import Iterator

from gitflow_state.model.base import Approval, Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.knowledge import KnowledgeMap, classification_hash
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.project import Project
from gitflow_state.model.task import FINISHING, WORKING, Task
from gitflow_state.rules import milestones, succession
from gitflow_state.rules.world import World
from gitflow_state.values import Json

_AUTHORIZES = {Task: "task_execution_authorization", Milestone: "milestone_execution_authorization"}
_ACCEPTS = {Task: "task_final_acceptance", Milestone: "milestone_final_acceptance"}


def _holds(binds: Json, wanted: Json) -> bool:
    return all(binds.get(key) == value for key, value in wanted.items())


def hazard(record: Record, world: World) -> str | None:
    """How a record could make a person approve, or a clone run, what no gate showed."""
    if isinstance(record, Task):
        for step in record.unfinished_steps:
            if step.repair and not (
                {*step.checks} <= {*record.all_checks()} and {*step.paths} <= {*record.all_paths()}
            ):
                return f"its repair Step {step.id} has commands or paths that are not the Plan's"
    if record.gate and not _binds_what_it_shows(record, record.gate.kind, record.gate.binds, world):
        return "its open gate binds something other than it shows"
    return None


def _binds_what_it_shows(record: Record, kind: str, binds: Json, world: World) -> bool:
    if isinstance(record, Task) and record.status == "awaiting_execution_authorization":
        return kind == _AUTHORIZES[Task] and binds == record.authorization_binds()
    if isinstance(record, Task) and record.status in ("awaiting_final_acceptance", "merged"):
        return kind == _ACCEPTS[Task] and record.result is not None and binds == record.acceptance_binds()
    if isinstance(record, Milestone):
        if kind == _AUTHORIZES[Milestone]:
            return binds == milestones.authorization_binds(record, world)
        is_validated = kind == _ACCEPTS[Milestone] and record.result and record.validation
        return bool(is_validated) and binds == milestones.acceptance_binds(record, world)
    if binds.keys() & {"definitionHash", "tasks", "inThisClone"}:
        return False
    if isinstance(record, Exemption):
        return kind == "exception" and _holds(binds, {"changeHash": record.content_hash()})
    if isinstance(record, Project):
        hashes = {"previousPolicyHash": record.policy.hash(), "policyHash": record.proposed and record.proposed.hash()}
        return kind == "policy_change" and _holds(binds, {**hashes, "projectHash": record.foundation_hash()})
    if isinstance(record, KnowledgeMap):
        wanted = {"classificationHash": classification_hash(record.latest)}
        if record.approval is None:
            wanted |= {"projectHash": world.project.foundation_hash(), "policyHash": world.project.policy.hash()}
        return kind == "knowledge_map_approval" and binds == wanted
    return isinstance(record, Task) and kind == "spec_approval" and binds == {"briefHash": record.brief_hash()}


def inconsistency(record: Record, world: World) -> str | None:
    """The first way in which a record is not what its approvals bound."""
    if record.project_id != world.project.project_id:
        return "it belongs to another project"
    for kind, approval in _slots(record):
        if (approval.project_id, approval.id, approval.kind) != (record.project_id, record.id, kind):
            if not (isinstance(record, Task) and approval.id.startswith(Milestone.PREFIX)):
                return f"it holds an approval that was given for another gate ({approval.kind} of {approval.id})"
    return next(_faults(record, world), None)


def _faults(record: Record, world: World) -> Iterator[str]:
    if isinstance(record, Task):
        yield from _task_faults(record)
    elif isinstance(record, Exemption):
        if (record.status == "approved") != bool(record.approval):
            yield f"it is {record.status}, which does not fit its approval"
        if record.approval and record.approval.binds.get("changeHash") != record.content_hash():
            yield "its change is not the one that was allowed"
    elif isinstance(record, Milestone):
        if record.status == "accepted" and record.acceptance is None:
            yield "it is accepted, and has no acceptance"
        if record.status in ("active", "awaiting_final_acceptance", "accepted"):
            if not any(yes.binds.get("planHash") == record.plan_hash() for yes in record.authorizations[-1:]):
                yield "its Plan is not the one that was authorized"
    elif isinstance(record, Project):
        hashes = [policy.hash() for policy in succession.policies(record)]
        for change, before, after in zip(record.changes, hashes, hashes[1:], strict=False):
            if not _holds(change.approval.binds, {"previousPolicyHash": before, "policyHash": after}):
                yield "its policy is not the one that was approved"
        revisions = [change.approval.revision for change in record.changes]
        if revisions != sorted(set(revisions)):
            yield "it uses the approval of a policy change twice"
    elif isinstance(record, KnowledgeMap):
        yield from _map_faults(record, world.project)


def _map_faults(knowledge: KnowledgeMap, project: Project) -> Iterator[str]:
    first, latest = knowledge.first_approval, knowledge.approval
    if first is None or latest is None:
        if first or latest or knowledge.status == "approved":
            yield "an approval is missing"
        return
    if first.binds.get("projectHash") != project.foundation_hash():
        yield "the baseline is not the one that its first gate bound"
    if all(first.binds.get("policyHash") != policy.hash() for policy in succession.policies(project)):
        yield "the policy is not the one that its first gate bound"
    if latest.binds.get("classificationHash") != classification_hash(knowledge.entries):
        yield "its classification is not the one that was approved"


def _task_faults(task: Task) -> Iterator[str]:
    last = task.authorizations[-1].binds if task.authorizations else {}
    if last.get("grantHash") != (task.grant and task.grant.hash()) or (task.is_started and not last):
        yield "its paths are not the ones that were authorized"
    if task.status in (*WORKING, *FINISHING, "merged"):
        if task.authorization is None:
            yield f"it is {task.status}, and has no authorization"
        if last.get("definitionHash") != task.definition_hash() or task.grant != task.wanted_grant():
            yield "its Plan is not the one that was authorized"
    if any((step.status == "completed") != bool(step.evidence) for step in task.steps):
        yield "a Step's status does not fit its evidence"
    if task.status in (*FINISHING, "merged") and (task.unfinished_steps or task.work is None):
        yield f"it is {task.status}, and has unfinished Steps"
    if (task.status == "merged") != bool(task.landing):
        yield "its status does not fit its landing"
    if task.status in ("awaiting_final_acceptance", "accepted", "merged"):
        yield from _result_faults(task)
    elif task.acceptance:
        yield f"it is {task.status}, and has an acceptance"


def _result_faults(task: Task) -> Iterator[str]:
    result = task.result
    if result is None or task.grant is None:
        yield f"it is {task.status}, and has no Result"
        return
    bound = (task.plan_hash(), task.grant.hash(), task.evidence_hash(), task.review)
    if (result.plan_hash, result.grant_hash, result.evidence_hash, result.review) != bound:
        yield "its Plan, evidence or review is not that of its Result"
    if task.history[: len(result.history)] != result.history:
        yield "its history is not that of its Result"
    if task.acceptance:
        if task.acceptance.binds != task.acceptance_binds():
            yield "its Result is not the one that was accepted"
    elif task.status != "awaiting_final_acceptance" and task.milestone_id is None:
        yield f"it is {task.status}, and no one accepted it"


def _slots(record: Record) -> list[tuple[str, Approval]]:
    """Each approval that a record holds, with the kind of gate that belongs in its place."""
    found: list[tuple[str, Approval | None]] = []
    if isinstance(record, Task | Milestone):
        found += [(_AUTHORIZES[type(record)], approval) for approval in record.authorizations[-1:]]
        found += [(_ACCEPTS[type(record)], record.acceptance)]
    elif isinstance(record, Exemption):
        found += [("exception", record.approval)]
    elif isinstance(record, KnowledgeMap):
        found += [("knowledge_map_approval", approval) for approval in (record.first_approval, record.approval)]
    elif isinstance(record, Project):
        found += [("policy_change", change.approval) for change in record.changes]
    return [(kind, approval) for kind, approval in found if approval]


def _whole(task: Task, kind: str, copy: Approval, world: World) -> Approval | None:
    """The Milestone's approval, of which a member holds its own part."""
    if not copy.id.startswith(Milestone.PREFIX):
        return None
    milestone = world.get(Milestone, copy.id)
    candidates = milestone.authorizations if kind == _AUTHORIZES[Task] else [milestone.acceptance]
    for whole in filter(None, candidates):
        same = (whole.project_id, whole.id, whole.actor, whole.proof) == (
            task.project_id,
            copy.id,
            copy.actor,
            copy.proof,
        )
        if same and whole.nonce == copy.nonce and whole.binds.get("tasks", {}).get(task.id) == copy.binds:
            return whole
    return None


def unbacked(record: Record, world: World) -> str | None:
    """A member's share of an approval that its Milestone lacks, as when that version of it was set aside."""
    for kind, copy in _slots(record):
        if isinstance(record, Task) and copy.id != record.id and _whole(record, kind, copy, world) is None:
            return f"{copy.id} does not hold the approval that it claims a share of"
    return None


def approvals(record: Record, world: World) -> list[Approval]:
    """What a consistent record rests on, as the person gave it. A Task's authorization comes first."""
    return [
        (isinstance(record, Task) and _whole(record, kind, approval, world)) or approval
        for kind, approval in _slots(record)
    ]
