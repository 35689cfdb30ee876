"""A Milestone's transitions: membership, one authorization for all, validation and acceptance."""

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import Approval, Gate, new_id
from gitflow_state.model.evidence import Evidence
from gitflow_state.model.milestone import Disposition, Membership, Milestone, MilestoneResult
from gitflow_state.model.task import CLOSED, DONE, Task
from gitflow_state.rules import membership, results, tasks
from gitflow_state.rules.world import World
from gitflow_state.values import Json, digest, listed

MOST_MEMBERS = 500


def members(milestone: Milestone, world: World) -> list[Task]:
    return [world.get(Task, name) for name in milestone.required]


def unaccepted(milestone: Milestone, world: World) -> list[Task]:
    """The members that merged unattended, whether or not they are still required."""
    everyone = (world.get(Task, member.task_id) for member in milestone.memberships)
    return [
        task for task in everyone if task.status == "merged" and task.result and not task.acceptance
    ]


def is_settled(task: Task) -> bool:
    """Is a member done, with no revert of it under way? One that was reverted is dropped."""
    return task.status in DONE and (task.is_reverted or not task.revert_id)


def require_open(milestone: Milestone) -> None:
    if milestone.is_closed:
        raise Refusal(
            "milestone_closed",
            f"{milestone.id} is {milestone.status}",
            hint="start another: `git workflow milestone new`",
        )


def _require_distinct(ids: list[str]) -> None:
    if len(set(ids)) < len(ids):
        twice = next(name for name in ids if ids.count(name) > 1)
        raise BadInput("duplicate_member", f"{twice} is named twice", hint="name each Task once")


def create(fields: Json, members: list[Task], world: World) -> Milestone:
    _require_distinct([task.id for task in members])
    identity = {"id": new_id("MS-"), "projectId": world.project.project_id}
    milestone = Milestone.parse({**fields, **identity, "memberships": []}, "Milestone")
    milestone.home = world.clone
    world.add(milestone)
    for task in members:
        _set_membership(milestone, task, "required", None, world)
    return milestone


def _set_membership(
    milestone: Milestone, task: Task, disposition: Disposition, reason: str | None, world: World
) -> None:
    known = next((member for member in milestone.memberships if member.task_id == task.id), None)
    if disposition == "required":
        _require_free(task, milestone, world)
        if task.status not in DONE:
            task.milestone_id = milestone.id
    elif known is None:
        raise BadInput(
            "not_a_member",
            f"{task.id} is not in {milestone.id}",
            hint=f"see `git workflow show {milestone.id}`",
        )
    elif task.status not in CLOSED:
        tasks.leave_to_person(task)
    if known:
        known.disposition, known.reason = disposition, reason
    elif len(milestone.memberships) == MOST_MEMBERS:
        raise BadInput(
            "input_too_large", f"a Milestone has at most {MOST_MEMBERS} members", hint="split it"
        )
    else:
        milestone.memberships.append(Membership(task_id=task.id, reason=reason))


def _require_free(task: Task, milestone: Milestone, world: World) -> None:
    """Refuse a Task that is cancelled, or that another open Milestone requires."""
    if task.status == "cancelled":
        raise Refusal(
            "task_closed",
            f"{task.id} is cancelled",
            hint="create another with `git workflow task new`",
        )
    if task.base_branch:
        raise Refusal(
            "other_base",
            f"{task.id} lands on {task.base_branch}, and a Milestone is checked on"
            f" {world.project.policy.base}",
            hint="leave it out, and do it as a Task of its own",
        )
    other = membership.milestone_of(task, world)
    if other and other.id != milestone.id and not other.is_closed and task.id in other.required:
        raise Refusal(
            "member_taken",
            f"{other.id} already requires {task.id}",
            hint=(
                f"release it: `git workflow milestone amend --id {other.id} --waive {task.id}"
                " --reason TEXT`"
            ),
        )


def amend(
    milestone: Milestone,
    changes: list[tuple[Task, Disposition]],
    fields: Json,
    reason: str,
    world: World,
) -> None:
    """Change members, title, outcome, checks or `unattended`.

    The authorization and any validation lapse.
    """
    require_open(milestone)
    _require_distinct([task.id for task, _ in changes])
    before = milestone.plan_hash()
    amended = Milestone.parse({**milestone.dump(), **fields}, "Milestone")
    for name in fields:
        setattr(milestone, name, getattr(amended, name))
    for task, disposition in changes:
        _set_membership(milestone, task, disposition, reason, world)
    if milestone.plan_hash() == before and milestone.objection is None:
        raise Refusal(
            "nothing_to_amend",
            "the Milestone is already so",
            hint="`git workflow milestone amend -h`",
        )
    milestone.membership_revision += 1
    if milestone.authorizations and not milestone.authorizations[-1].superseded_at:
        milestone.authorizations[-1].superseded_at = world.now
    _forget_validation(milestone)
    milestone.status = "draft"


def _forget_validation(milestone: Milestone) -> None:
    milestone.validation = milestone.result = milestone.evidence_hash = milestone.gate = None
    milestone.objection = milestone.rejected_hash = None


def lacks_plan(task: Task) -> bool:
    return task.status == "draft" or task.knowledge_map_hash is None


def authorization_binds(milestone: Milestone, world: World) -> Json | None:
    """Return what the authorization binds. None while a member lacks a Plan, or was cancelled."""
    required = members(milestone, world)
    if any(lacks_plan(task) or task.status == "cancelled" for task in required):
        return None
    return {
        "planHash": milestone.plan_hash(),
        "definitionHash": milestone.plan_hash(),
        "membershipRevision": milestone.membership_revision,
        "tasks": {
            task.id: task.authorization_binds() for task in required if task.status not in CLOSED
        },
    }


def follow_plans(milestone: Milestone, world: World) -> None:
    """Until it is authorized, have the gate follow the members' Plans.

    A gate that was rejected returns only when they change.
    """
    if milestone.status not in ("draft", "awaiting_execution_authorization"):
        return
    binds = authorization_binds(milestone, world)
    if binds is None or digest(binds) == milestone.rejected_hash:
        milestone.status, milestone.gate = "draft", None
    elif milestone.gate is None or milestone.gate.binds != binds:
        _forget_validation(milestone)
        milestone.status = "awaiting_execution_authorization"
        milestone.gate = Gate(kind="milestone_execution_authorization", binds=binds)


def _shares(approval: Approval, world: World) -> list[tuple[Task, Approval]]:
    """Split a Milestone's approval into each member's share, which binds only that member."""
    return [
        (world.get(Task, task_id), approval.model_copy(update={"binds": binds, "signature": None}))
        for task_id, binds in approval.binds["tasks"].items()
    ]


def authorize(milestone: Milestone, approval: Approval, world: World) -> None:
    milestone.authorizations.append(approval)
    milestone.status = "active"
    for task, share in _shares(approval, world):
        if task.status == "awaiting_execution_authorization":
            tasks.authorize(task, share, world)
        task.needs_person = False


def reject_plan(milestone: Milestone, reason: str, world: World) -> None:
    milestone.status = "draft"
    milestone.objection = reason
    milestone.rejected_hash = digest(authorization_binds(milestone, world))
    for task in members(milestone, world):
        if task.status not in CLOSED:
            tasks.leave_to_person(task)


def accept(milestone: Milestone, approval: Approval, world: World) -> None:
    milestone.status = "accepted"
    milestone.acceptance = approval
    milestone.accepted_head = approval.binds["head"]
    for task, share in _shares(approval, world):
        results.accept(task, share, world)


def reject_result(milestone: Milestone, reason: str, world: World) -> None:
    milestone.status = "active"
    milestone.objection = reason
    milestone.result = None
    for task in unaccepted(milestone, world):
        tasks.record_incident(task, "rejection", f"the Result of its Milestone: {reason}", world)


def require_complete(milestone: Milestone, world: World) -> None:
    require_open(milestone)
    follow = f"`git workflow next --id {milestone.id}` says what it needs"
    if milestone.status not in ("active", "awaiting_final_acceptance"):
        raise Refusal("not_authorized", f"{milestone.id} is not authorized", hint=follow)
    if open_ones := [task.id for task in members(milestone, world) if not is_settled(task)]:
        raise Refusal(
            "members_not_merged", f"required, and not merged: {listed(open_ones)}", hint=follow
        )


def validate(milestone: Milestone, evidence: Evidence, failure: str | None, world: World) -> None:
    """Record the checks at the base's HEAD. If they passed, ask for acceptance under a new code."""
    require_complete(milestone, world)
    _forget_validation(milestone)
    milestone.status = "active"
    milestone.validation = evidence
    milestone.objection = failure
    if failure:
        return
    hashes = {task.id: task.result.hash() for task in members(milestone, world) if task.result}
    milestone.result = MilestoneResult(head=evidence.commit, tasks=hashes)
    milestone.status = "awaiting_final_acceptance"
    milestone.evidence_hash = evidence.hash()
    binds = acceptance_binds(milestone, world)
    assert binds
    milestone.gate = Gate(kind="milestone_final_acceptance", binds=binds)


def acceptance_binds(milestone: Milestone, world: World) -> Json | None:
    """Return what the acceptance binds. None unless the Milestone has passed its validation."""
    if milestone.result is None or milestone.validation is None:
        return None
    return {
        "planHash": milestone.plan_hash(),
        "resultHash": milestone.result.hash(),
        "evidenceHash": milestone.validation.hash(),
        "head": milestone.validation.commit,
        "tasks": {task.id: task.acceptance_binds() for task in unaccepted(milestone, world)},
    }


def cancel(milestone: Milestone, reason: str, world: World) -> None:
    """Close a Milestone. Each member that merged unattended now asks for its own acceptance."""
    require_open(milestone)
    milestone.status, milestone.cancellation_reason, milestone.gate = "cancelled", reason, None
    for task in unaccepted(milestone, world):
        results.request_acceptance(task)
