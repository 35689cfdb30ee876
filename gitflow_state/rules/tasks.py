"""A Task from its Plan to its authorization, and the ways to stop it."""

from graphlib import CycleError, TopologicalSorter

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import Approval, Gate, new_id
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import (
    CLOSED,
    FINISHING,
    WORKING,
    Incident,
    IncidentKind,
    Rebind,
    Seen,
    Step,
    Task,
    TaskStatus,
)
from gitflow_state.rules import binding, budgets, membership, stages, standing
from gitflow_state.rules.knowledge import require_approved
from gitflow_state.rules.standing import Term
from gitflow_state.rules.world import World
from gitflow_state.values import Json

_LONGEST_INCIDENT = 4000
PIPELINE = "the pipeline"  # as the author of an incident


def require_status(task: Task, *allowed: TaskStatus) -> None:
    if task.status in allowed:
        return
    if task.status == "awaiting_execution_authorization":
        code = "not_authorized"
    else:
        code = "wrong_status"
    raise Refusal(
        code,
        f"{task.id} is {task.status}, and this needs a Task that is {' or '.join(allowed)}",
        hint=f"`git workflow next --id {task.id}` says what it needs",
    )


def require_open(task: Task) -> None:
    if task.status in CLOSED:
        raise Refusal(
            "task_closed",
            f"{task.id} is {task.status}",
            hint="start again with `git workflow task new`",
        )


def _require_unblocked(task: Task) -> None:
    require_open(task)
    if task.status == "blocked":
        raise Refusal(
            "task_blocked",
            f"{task.id} is blocked: {task.reason}",
            hint="`git workflow task unblock` first",
        )


def draft(title: str, world: World, **fields: object) -> Task:
    task = Task.parse(
        {"id": new_id("TASK-"), "projectId": world.project.project_id, "title": title, **fields},
        "Task",
    )
    task.home = world.clone
    world.add(task)
    return task


def record_incident(
    task: Task, kind: IncidentKind, text: str, world: World, by: str | None = None
) -> Incident:
    """Add to the history that the Task's gates and notes show.

    `by` names a worker, in place of the actor.
    """
    via = None if by else world.via
    incident = Incident(
        kind=kind, text=text[:_LONGEST_INCIDENT], by=by or world.actor, via=via, at=world.now
    )
    task.history.append(incident)
    return incident


def request_spec_approval(task: Task) -> None:
    task.gate = Gate(kind="spec_approval", binds={"briefHash": task.brief_hash()})


def spec_binds(task: Task, world: World) -> Json | None:
    if task.status == "draft":
        return {"briefHash": task.brief_hash()}
    return None


def approve_spec(task: Task, approval: Approval, world: World) -> None:
    task.brief_approval = approval


def set_plan(task: Task, plan: Plan, world: World, reason: str | None = None) -> None:
    """Give or amend the Plan.

    The Map has been reconciled with the Task's branch, and `dependsOn` has whole ids.
    """
    _require_unblocked(task)
    require_approved(world.knowledge)
    _refuse_cycle(task, plan.depends_on, world)
    steps = _carried_steps(task, plan)
    if (milestone := membership.milestone_of(task, world)) and milestone.is_closed:
        task.milestone_id = None
    elif (
        plan.dump() == task.plan()
        and task.status != "draft"
        and not binding.differences(task, world.knowledge)
    ):
        return
    if task.authorizations and task.previous_plan is None:
        task.previous_plan = dict(task.plan())
    if plan.dump() != task.plan():
        stages.lapse(task, "plan-review")
    known = task.all_paths()
    task.take_plan(plan, steps)
    if task.is_started:
        task.added_paths = [path for path in task.all_paths() if path not in known]
    task.plan_reason = reason or task.plan_reason
    task.resumes |= task.status in FINISHING and not task.run_id
    task.home = world.clone
    for step in task.unfinished_steps:
        if step.repair:
            step.paths, step.checks = task.all_paths(), task.all_checks()
    binding.bind(task, world.knowledge)
    request_authorization(task, world)


def _carried_steps(task: Task, plan: Plan) -> list[Step]:
    """Return the new Plan's Steps with the progress of the old ones, and then the repair Steps."""
    planned = {step.id: Step.model_validate(step.dump()) for step in plan.steps}
    for old in task.steps:
        new = planned.get(old.id)
        if old.repair and new:
            raise BadInput(
                "invalid_plan",
                f"{old.id} is the id of a repair Step",
                hint="give your Step another id",
            )
        if old.evidence and not old.repair and (new is None or _differs(new, old)):
            raise Refusal(
                "completed_step_changed",
                f"Step {old.id} is completed, and the new Plan changes or drops it",
                hint=(
                    "keep it exactly as `git workflow show` has it, and add a Step for the further"
                    " work"
                ),
            )
        if new:
            new.status = old.status
            new.since = old.since
            new.evidence = old.evidence
    return [*planned.values(), *(step for step in task.steps if step.repair)]


def _differs(new: Step, completed: Step) -> bool:
    """Does a Plan change a completed Step? Its checks may, since all run again at the end."""
    return {**new.definition(), "checks": []} != {**completed.definition(), "checks": []}


def _refuse_cycle(task: Task, depends_on: list[str], world: World) -> None:
    """Refuse dependencies that would wait for each other, through Tasks that are still open."""
    graph = {task.id: depends_on}
    pending = list(depends_on)
    while pending:
        if (name := pending.pop()) not in graph:
            other = world.get(Task, name)
            graph[name] = [] if other.status in CLOSED else other.depends_on
            pending += graph[name]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        route = " -> ".join(reversed(error.args[1]))
        raise BadInput(
            "dependency_cycle", f"dependsOn has a cycle: {route}", hint="drop one of these"
        ) from None


def pause(task: Task) -> None:
    for step in task.running_steps:
        step.status = "paused"
    task.lease = None


def interrupt(task: Task) -> None:
    """Pause a Task for a new authorization, after which its work goes on."""
    task.resumes |= bool(task.running_steps) and not task.run_id
    pause(task)


def withdraw_result(task: Task) -> None:
    """Drop the review, the Result and the acceptance, since the work will change."""
    task.was_accepted = task.has_been_accepted
    if task.result and task.acceptance and not task.acceptance.rule:
        task.seen = Seen(base=task.result.base, head=task.result.head, decision="accepted")
    task.review = task.result = task.acceptance = task.gate = None
    stages.lapse(task, "panel", "qa")


def _stop(task: Task, status: TaskStatus, reason: str | None, world: World) -> None:
    pause(task)
    withdraw_result(task)
    if task.authorization:
        task.authorization.superseded_at = world.now
    task.status, task.reason = status, reason
    task.rule = task.outgrown = None


def request_authorization(task: Task, world: World) -> None:
    """Stop the Task until it is authorized: at its own gate, or at its Milestone's."""
    interrupt(task)
    _stop(task, "awaiting_execution_authorization", None, world)
    if not membership.is_authorized_with_milestone(task, world):
        task.gate = Gate(kind="task_execution_authorization", binds=task.authorization_binds())


def authorization_binds(task: Task, world: World) -> Json | None:
    if task.status == "awaiting_execution_authorization":
        return task.authorization_binds()
    return None


def authorize(task: Task, approval: Approval, world: World) -> None:
    task.authorizations.append(approval)
    task.grant = task.wanted_grant()
    task.previous_plan = task.plan_reason = task.outgrown = task.gate = None
    task.needs_person = False
    if task.run_id:
        reason = "authorized this Plan with no review of it on record"
        stages.pass_over(task, "plan-review", approval.actor, reason)
    if not approval.rule:
        budgets.renew(task, world.project.policy)
    if not task.unfinished_steps:
        open_repair(task, "Check the work again under its new authorization")
    task.status = "authorized"


def authorize_by_rule(task: Task, term: Term, world: World) -> None:
    task.rule = term.rule
    authorize(task, standing.share(term, task.authorization_binds()), world)


def leave_to_person(task: Task) -> None:
    """Keep every rule from giving the authorization that is now asked for."""
    task.needs_person = True


def outgrow(task: Task, how: str, world: World) -> None:
    """Ask a person for work that has left its rule. Its commits and Steps stay."""
    request_authorization(task, world)
    task.outgrown = how


def open_repair(task: Task, why: str) -> None:
    """Add a Step that may change all of the Plan's paths, and reruns every check."""
    withdraw_result(task)
    task.status = "in_progress"
    if waiting := [step for step in task.unfinished_steps if step.repair]:
        waiting[0].description = why
        return
    taken = {step.id for step in task.steps}
    step_id = next(f"R{number}" for number in range(1, len(taken) + 2) if f"R{number}" not in taken)
    task.steps.append(
        Step(
            id=step_id,
            title="Repair",
            description=why,
            paths=task.all_paths(),
            checks=task.all_checks(),
            repair=True,
        )
    )


def rebind_knowledge(task: Task, world: World) -> None:
    """Bind the Plan to the Map as reconciled with its branch.

    Steps and evidence stay; the authorization lapses.
    """
    _require_unblocked(task)
    require_status(task, "awaiting_execution_authorization", *WORKING, *FINISHING)
    if running := task.running_steps:
        raise Refusal(
            "step_in_progress",
            f"Step {running[0].id} is running",
            hint="run `git workflow step pause` first",
        )
    changed = binding.differences(task, world.knowledge)
    if not changed:
        raise Refusal(
            "knowledge_unchanged",
            "the Task's knowledge has not changed",
            hint="carry on: `git workflow next`",
        )
    stays_authorized = task.status in WORKING and _only_members_changed(task, changed, world)
    before = task.model_copy()
    binding.bind(task, world.knowledge)
    assert before.knowledge_map_revision and before.knowledge_map_hash
    assert task.knowledge_map_revision and task.knowledge_map_hash
    task.knowledge_rebinds.append(
        Rebind(
            recorded_at=world.now,
            from_knowledge_map_revision=before.knowledge_map_revision,
            from_knowledge_map_hash=before.knowledge_map_hash,
            to_knowledge_map_revision=task.knowledge_map_revision,
            to_knowledge_map_hash=task.knowledge_map_hash,
            previous_plan_hash=before.plan_hash(),
            rebound_plan_hash=task.plan_hash(),
            changed=changed,
        )
    )
    if not (stays_authorized and task.wanted_grant() == task.grant):
        request_authorization(task, world)


def _only_members_changed(task: Task, changed: list[str], world: World) -> bool:
    """Are these all knowledge targets of an unattended Milestone, which a person has authorized?"""
    milestone = membership.milestone_of(task, world)
    if not milestone or not membership.is_unattended(task, world):
        return False
    if task.canonical_files != binding.canonical_for(task, world.knowledge):
        return False
    members = [world.get(Task, name) for name in milestone.required]
    authors = [member for member in members if member.status == "merged" or member.id == task.id]
    return set(changed) <= {target for member in authors for target in member.knowledge_targets}


def reject_plan(task: Task, reason: str, world: World) -> None:
    """Send a spec or a Plan back, which makes the Task a draft."""
    what = "spec" if task.status == "draft" else "Plan"
    record_incident(task, "rejection", f"the {what}: {reason}", world)
    stages.lapse(task, "spec" if what == "spec" else "plan-review")
    task.plan_reason = None
    _stop(task, "draft", reason, world)


def withdraw_plan(task: Task, world: World) -> None:
    """Make a Task that has never been authorized a draft again, if it is none."""
    _require_unblocked(task)
    if task.status != "draft":
        _stop(task, "draft", None, world)


def block(task: Task, reason: str, world: World, by: str | None = None) -> None:
    _require_unblocked(task)
    record_incident(task, "block", reason, world, by)
    _stop(task, "blocked", reason, world)


def _is_blocked_as_draft(task: Task, world: World) -> bool:
    is_draft = task.knowledge_map_hash is None or stages.is_being_planned(task, world)
    return task.status == "blocked" and is_draft


def needs_person_to_unblock(task: Task, world: World) -> bool:
    """Would workers go on with an answer that only the user can give, before any gate shows it?"""
    if world.project.policy.approval == "relayed" or not _is_blocked_as_draft(task, world):
        return False
    return any(incident.by == PIPELINE for incident in task.history[-1:])


def unblock(task: Task, answer: str | None, world: World) -> None:
    """Lift a block, or drop the dependencies that will never be merged.

    Either needs a new authorization.
    """
    require_open(task)
    _, dead = membership.dependencies(task, world)
    if task.status != "blocked" and not dead:
        raise Refusal(
            "not_blocked", f"{task.id} is not blocked", hint=f"`git workflow next --id {task.id}`"
        )
    record_incident(task, "answer", answer or "without an answer", world)
    task.needs_person, task.resumes = True, False
    if dead and task.authorizations:
        task.previous_plan = task.previous_plan or dict(task.plan())
    task.depends_on = [name for name in task.depends_on if name not in dead]
    if task.knowledge_map_hash is None or _is_blocked_as_draft(task, world):
        task.status, task.reason = "draft", answer
        return
    if not task.unfinished_steps:
        why = f"Was blocked: {task.reason}"
        if answer:
            why += f". The answer: {answer}"
        open_repair(task, why)
    if task.review_id:
        _leave_review(task, task.review_id, world)
    request_authorization(task, world)
    task.reason = answer


def _leave_review(task: Task, review_id: str, world: World) -> None:
    """End the Task's Review, so that the next begins afresh, and record what it left open."""
    from gitflow_state.model.review import Review  # most commands never need the class

    review = world.get(Review, review_id)
    for finding in review.undecided:
        text, reviewer = f"{finding.severity}: {finding.summary}", review.answered[-1].reviewer
        incident = record_incident(task, "unanswered", text, world, reviewer)
        incident.is_major = finding.is_significant
    if review.status != "approved":
        task.earlier_rounds += len(review.answered)
    task.review_id = None


def needs_person_to_cancel(task: Task, world: World) -> bool:
    """Would cancelling void a person's acceptance? It does also if the Task was reopened first."""
    return task.has_been_accepted and world.project.policy.approval != "relayed"


def cancel(task: Task, reason: str, world: World) -> None:
    require_open(task)
    _stop(task, "cancelled", reason, world)


def conclude(task: Task, finding: str, world: World) -> None:
    """End a spike with what it found. Its commits stay on its branch, covered by nothing."""
    require_open(task)
    task.summary = finding
    _stop(task, "concluded", None, world)


def reopen(task: Task, reason: str, world: World) -> None:
    if task.status == "merged" and task.gate:
        record_incident(task, "reopening", reason, world)
        follow_up(task, reason, world)
        return
    require_open(task)
    require_status(task, *FINISHING)
    record_incident(task, "reopening", reason, world)
    task.summary = None
    open_repair(task, f"Reopened: {reason}")


def follow_up(task: Task, reason: str, world: World) -> None:
    """Make a new Task to mend work that has merged unattended.

    Its acceptance is then asked again.
    """
    mend = draft(f"Mend: {task.title}"[:1000], world)
    objective = f"{task.id} is on the base, and was sent back: {reason}"
    step = {
        "title": "Mend or revert it",
        "paths": task.all_paths()[:1000],
        "checks": task.all_checks()[:100],
    }
    plan = {
        "title": mend.title,
        "objective": objective,
        "forbidden": task.forbidden,
        "steps": [step],
    }
    set_plan(mend, Plan.parse(plan, "Plan"), world)
    task.follow_up, task.gate = mend.id, None
