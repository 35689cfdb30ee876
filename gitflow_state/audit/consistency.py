"""Replays the rules on a stored record: could the transitions have made it, and which approvals
does it rest on?
"""

from collections.abc import Iterator
from itertools import pairwise

from gitflow_state.audit.shape import is_id
from gitflow_state.model.base import Approval, Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.knowledge import KnowledgeMap, classification_hash
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.project import Project
from gitflow_state.model.redaction import Redaction
from gitflow_state.model.task import FINISHING, WORKING, Step, Task
from gitflow_state.rules import gates, standing, succession
from gitflow_state.rules.world import World
from gitflow_state.values import Json

_AUTHORIZES = {Task: "task_execution_authorization", Milestone: "milestone_execution_authorization"}
_ACCEPTS = {Task: "task_final_acceptance", Milestone: "milestone_final_acceptance"}


def hazard(record: Record, world: World) -> str | None:
    """Say how a record could make a person approve, or a clone run, what no gate showed."""
    if isinstance(record, Task):
        for step in record.unfinished_steps:
            if step.repair and not _is_within_plan(step, record):
                return f"its repair Step {step.id} has commands or paths that are not the Plan's"
    if record.gate and not gates.binds_what_it_shows(record, record.gate, world):
        return "its open gate binds something other than it shows"
    return None


def _is_within_plan(step: Step, task: Task) -> bool:
    return set(step.checks) <= set(task.all_checks()) and set(step.paths) <= set(task.all_paths())


def inconsistency(record: Record, world: World) -> str | None:
    """Say the first way in which a record is not what its approvals bound."""
    if record.project_id != world.project.project_id:
        return "it belongs to another project"
    for kind, approval in _slots(record):
        is_its_own = (approval.project_id, approval.id, approval.kind) == (
            record.project_id,
            record.id,
            kind,
        )
        is_a_share = approval.rule or approval.id.startswith(Milestone.PREFIX)
        may_share = isinstance(record, Task) or (isinstance(record, Exemption) and approval.rule)
        if (approval.rule or not is_its_own) and not (is_a_share and may_share):
            return (
                f"it holds an approval that was given for another gate ({approval.kind} of"
                f" {approval.id})"
            )
    return next(_faults(record, world), None)


def _faults(record: Record, world: World) -> Iterator[str]:
    if isinstance(record, Task):
        yield from _task_faults(record)
        yield from _rule_faults(record, world)
    elif isinstance(record, Exemption):
        yield from _exception_faults(record, world)
    elif isinstance(record, Redaction):
        bound = record.approval.binds.get("redactionHash") if record.approval else None
        if bound != (record.content_hash() if record.status == "approved" else None):
            yield "it is not the redaction that was approved"
    elif isinstance(record, Milestone):
        yield from _milestone_faults(record)
    elif isinstance(record, Project):
        yield from _policy_faults(record)
    elif isinstance(record, KnowledgeMap):
        yield from _map_faults(record, world.project)


def _exception_faults(exception: Exemption, world: World) -> Iterator[str]:
    if exception.approval and exception.approval.rule:
        term = standing.term_of(exception.approval, world)
        if not term or not term.rule.login or exception.lands:
            yield "no standing rule for a bot covers it"
        elif term.rule.outside(edit.path for edit in exception.changes):
            yield f"its paths lie outside the standing rule {term.rule.name}"
    if (exception.status == "approved") != bool(exception.approval):
        yield f"it is {exception.status}, which does not fit its approval"
    if (
        exception.approval
        and exception.approval.binds.get("changeHash") != exception.content_hash()
    ):
        yield "its change is not the one that was allowed"


def _milestone_faults(milestone: Milestone) -> Iterator[str]:
    if milestone.status == "accepted" and milestone.acceptance is None:
        yield "it is accepted, and has no acceptance"
    if milestone.status in ("active", "awaiting_final_acceptance", "accepted"):
        if _last_bound(milestone).get("planHash") != milestone.plan_hash():
            yield "its Plan is not the one that was authorized"


def _policy_faults(project: Project) -> Iterator[str]:
    hashes = [policy.hash() for policy in succession.policies(project)]
    for change, (before, after) in zip(project.changes, pairwise(hashes), strict=True):
        binds = change.approval.binds
        if (binds.get("previousPolicyHash"), binds.get("policyHash")) != (before, after):
            yield "its policy is not the one that was approved"
    revisions = [change.approval.revision for change in project.changes]
    if revisions != sorted(set(revisions)):
        yield "it uses the approval of a policy change twice"


def _last_bound(record: Task | Milestone) -> Json:
    """Return what the latest authorization binds, which is nothing if there is none."""
    if not record.authorizations:
        return {}
    return record.authorizations[-1].binds


def _map_faults(knowledge: KnowledgeMap, project: Project) -> Iterator[str]:
    first, latest = knowledge.first_approval, knowledge.approval
    if first is None or latest is None:
        if first or latest or knowledge.status == "approved":
            yield "an approval is missing"
        return
    if first.binds.get("projectHash") != project.foundation_hash():
        yield "the baseline is not the one that its first gate bound"
    if all(
        first.binds.get("policyHash") != policy.hash() for policy in succession.policies(project)
    ):
        yield "the policy is not the one that its first gate bound"
    if latest.binds.get("classificationHash") != classification_hash(knowledge.entries):
        yield "its classification is not the one that was approved"


def _task_faults(task: Task) -> Iterator[str]:
    last = _last_bound(task)
    if last.get("grantHash") != (task.grant and task.grant.hash()) or (
        task.is_started and not last
    ):
        yield "its paths are not the ones that were authorized"
    if task.status in (*WORKING, *FINISHING, "merged"):
        if task.authorization is None:
            yield f"it is {task.status}, and has no authorization"
        if (
            last.get("definitionHash") != task.definition_hash()
            or task.grant != task.wanted_grant()
        ):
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


def _rule_faults(task: Task, world: World) -> Iterator[str]:
    """No one has signed for a Task that a rule authorized, so it must lie within the rule."""
    last = next(reversed(task.authorizations), None)
    term = standing.term_of(last, world) if last and last.rule else None
    if task.rule != (term.rule if term and task.authorization else None):
        yield "its standing rule is not the one that was approved"
    if term and task.grant:
        paths = [path for paths in task.grant.steps.values() for path in paths]
        is_guarded = set(term.rule.forbids(paths)) <= set(task.grant.forbidden)
        is_for_plans = not task.base_branch and not term.rule.login
        if not (is_for_plans and is_guarded and all(map(term.rule.holds, paths))):
            yield f"its paths lie outside the standing rule {term.rule.name}"
        checks = {check for policy in term.policies for check in policy.checks}
        if task.authorization and not checks.issuperset(task.all_checks()):
            yield f"its checks lie outside the standing rule {term.rule.name}"
    if task.acceptance and task.acceptance.rule:
        is_its_rule = term and standing.term_of(task.acceptance, world) == term
        is_automatic = task.rule and task.rule.accept == "automatic"
        if not (is_its_rule and is_automatic and task.result and standing.deserves_automatic(task)):
            yield "no standing rule accepts its Result"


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
    elif task.status != "awaiting_final_acceptance" and result.cautions:
        yield f"it is {task.status} with a caution, and no one accepted it"


def _slots(record: Record) -> list[tuple[str, Approval]]:
    """Each approval that a record holds, with the kind of gate that belongs in its place."""
    found: list[tuple[str, Approval | None]] = []
    if isinstance(record, Task | Milestone):
        found += [(_AUTHORIZES[type(record)], approval) for approval in record.authorizations[-1:]]
        found += [(_ACCEPTS[type(record)], record.acceptance)]
    elif isinstance(record, Exemption):
        found += [("exception", record.approval)]
    elif isinstance(record, Redaction):
        found += [("redaction", record.approval)]
    elif isinstance(record, KnowledgeMap):
        found += [
            ("knowledge_map_approval", approval)
            for approval in (record.first_approval, record.approval)
        ]
    elif isinstance(record, Project):
        found += [("policy_change", change.approval) for change in record.changes]
    return [(kind, approval) for kind, approval in found if approval]


def _whole(task: Task | Exemption, kind: str, share: Approval, world: World) -> Approval | None:
    """Find the approval of a Milestone or of a standing rule, of which a Task holds a share."""
    if share.rule:
        term = standing.term_of(share, world)
        return term.approval if term else None
    if not share.id.startswith(Milestone.PREFIX) or not is_id(share.id):
        return None
    milestone = world.get(Milestone, share.id)
    candidates = []
    if kind == _AUTHORIZES[Task]:
        candidates = milestone.authorizations
    elif milestone.acceptance:
        candidates = [milestone.acceptance]
    for whole in candidates:
        given = (whole.project_id, whole.id, whole.actor, whole.proof, whole.nonce)
        claimed = (task.project_id, share.id, share.actor, share.proof, share.nonce)
        shares = whole.binds.get("tasks")
        if given == claimed and isinstance(shares, dict) and shares.get(task.id) == share.binds:
            return whole
    return None


def unbacked(record: Record, world: World) -> str | None:
    """Describe a member's share of an approval that its Milestone lacks, as when that version was
    set aside.
    """
    if not isinstance(record, Task):
        return None
    for kind, share in _slots(record):
        if (share.rule or share.id != record.id) and _whole(record, kind, share, world) is None:
            return f"{share.id} does not hold the approval that it claims a share of"
    return None


def approvals(record: Record, world: World) -> list[Approval]:
    """List what a consistent record rests on, as the person gave it.

    A Task's authorization comes first.
    """
    if isinstance(record, Task | Exemption):
        return [
            _whole(record, kind, approval, world) or approval for kind, approval in _slots(record)
        ]
    return [approval for _, approval in _slots(record)]
