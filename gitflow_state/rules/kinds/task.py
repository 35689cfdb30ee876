"""What `next` says about a Task in each status, the links that find it, and what it follows."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gitflow_state.agenda import actions
from gitflow_state.model.task import CLOSED, STRICT, WORKING, Step, Task
from gitflow_state.rules import (
    binding,
    cautions,
    entries,
    gates,
    membership,
    quorum,
    results,
    reverts,
    steps,
    task_facts,
    tasks,
)
from gitflow_state.rules.entries import Link, Situation, act, wait
from gitflow_state.rules.world import World
from gitflow_state.state import everyday
from gitflow_state.values import listed
from gitflow_state.wording.standing import limits
from gitflow_state.wording.task_gates import authorization_lines, has_earlier_plan

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import (
        Answer,
        Details,
        Entry,
        Fact,
        StepBriefing,
        StepPermit,
    )


_LONGEST_WORDS = 300


def settle(task: Task, world: World) -> None:
    """Follow the policy, and the Milestone, which takes the Task's gates or hands them back."""
    reverts.settle(task, world)
    if task.status in ("awaiting_review", "awaiting_final_acceptance"):
        passed = task.passed_checks()
        if missing := [check for check in world.project.policy.checks if check not in passed]:
            tasks.open_repair(
                task, f"The policy has a new check, which must pass: {listed(missing)}"
            )
    if task.status == "awaiting_final_acceptance" and task.review:
        policy = world.project.policy
        is_too_weak = policy.review == "strict" and task.review.independence not in STRICT
        if is_too_weak or not quorum.is_final(task.review, policy):
            results.review_again(task)
    if task.status == "awaiting_execution_authorization":
        needs_own_gate = not membership.is_authorized_with_milestone(task, world)
        if needs_own_gate != bool(task.gate):
            tasks.request_authorization(task, world)
    elif (
        task.status == "accepted"
        and task.acceptance is None
        and not membership.is_unattended(task, world)
    ):
        results.request_acceptance(task)
    elif task.follow_up and world.get(Task, task.follow_up).status in CLOSED:
        task.follow_up = None
        results.request_acceptance(task)


def links(task: Task) -> list[Link]:
    found = entries.gate_links(task)
    if task.origin:
        found.append(("origin", task.origin))
    if task.branch:
        found.append(("branch", task.branch))
    if task.backports:
        found.append(("backport", task.backports))
    if task.status in ("cancelled", "concluded"):
        if task.work and task.work.commits:
            found.append(("dropped", task.work.head))
        return found
    if task.status != "merged" and task.is_started:
        found.append(("started", ""))
    if task.result and task.status in ("accepted", "merged"):
        first_path = task.result.stat[0].path if task.result.stat else ""
        found.append(("changed", first_path))
    found += [("watch", record_id) for record_id in _watched(task)]
    found += [("commit", commit) for commit in _named_commits(task)]
    return found


def _watched(task: Task) -> list[str]:
    names = [task.follow_up]
    if task.status != "merged":
        names += [*task.depends_on, task.milestone_id, task.review_id, task.run_id]
        if task.work:
            names += task.work.stacked_on
    return [name for name in names if name]


def _named_commits(task: Task) -> list[str]:
    commits = []
    if task.is_started and task.work:
        commits += task.work.commits
    if task.is_started and task.result:
        commits += task.result.commits
    if task.result and task.result.commits and task.status in ("accepted", "merged"):
        commits.append(task.result.head)
    if task.landing:
        commits.append(task.landing.commit)
    return commits


def entry(task: Task, world: World) -> Entry | None:
    if task.status in CLOSED and task.gate is None and task.follow_up is None:
        return None
    situation = _situation(task, world)
    _assume_commits_are_here(task, situation)
    if situation.lane != "parked":
        situation.assumes = _whose_it_is(task, situation) + situation.assumes
    found = entries.entry(task, task.title, (_stage(task, situation), task.priority), situation)
    if task.base_branch:
        found["baseBranch"] = task.base_branch
        for fact in situation.assumes:
            fact["base"] = task.base_branch
    found["branch"] = task.branch
    found["milestoneId"] = task.milestone_id
    found["priority"] = task.priority
    found["permit"] = _permit(task)
    if task.work and task.status not in ("accepted", "merged"):
        found["unaccepted"] = {"commit": next(iter(task.work.commits), None), "bases": task.bases}
    if task.run_id:
        from gitflow_state.rules.kinds import run  # on demand, as in `rules_for`

        run.steer(found, task, world)
    return found


def _stage(task: Task, situation: Situation) -> int:
    if situation.answer["action"] == "unblock":
        return actions.LAST
    if task.is_started:
        return actions.STARTED
    if task.status == "draft":
        return actions.DRAFT
    return actions.PLANNED


def _assume_commits_are_here(task: Task, situation: Situation) -> None:
    """Put that before the first fact about the branch, which only a clone with the commits can
    mend.
    """
    if not task.work or not task.work.commits:
        return
    for place, fact in enumerate(situation.assumes):
        if fact["fact"] in ("branch", "checkedOut", "tip"):
            situation.assumes.insert(place, task_facts.has_commits(task))
            return


def _whose_it_is(task: Task, situation: Situation) -> list[Fact]:
    """List the facts by which a Task is left to one clone. Any other may still answer its gate."""
    again = task.question_again()
    if again is None:
        is_planned_there = task.status in ("draft", "awaiting_execution_authorization")
        return entries.left_to_its_home(task) if is_planned_there else []
    trusted = entries.trusted(again, authorization_lines(task.whole(), task.plan()))
    if named := situation.answer if task.gate else situation.elsewhere:
        return [*entries.left_to_its_home(task, named), trusted]
    if task.status in WORKING:
        trusted["orGuest"] = True
    if task.running_steps:
        return [trusted]
    return [*entries.left_to_its_home(task), trusted]


def _waiting(task: Task, why: str, *assumes: Fact) -> Situation:
    return Situation("wait", wait(task.id, why), assumes)


def _situation(task: Task, world: World) -> Situation:
    if task.follow_up:
        return _waiting(task, f"{task.id} was sent back, and waits for {task.follow_up}")
    if task.status == "merged":
        return _at_gate(task, world)
    if why := membership.parked(task, world):
        return Situation("parked", actions.answer("idle", why, task.id))
    unmerged, dead = membership.dependencies(task, world)
    if task.status == "blocked":
        return _blocked(task, f"Blocked: {task.reason}")
    if dead and not task.running_steps:
        return _blocked(task, f"{listed(dead)} will never be merged, or was reverted")
    if task.gate:
        return _at_gate(task, world)
    if task.status == "draft":
        return _draft(task, unmerged)
    if task.status == "awaiting_execution_authorization":
        return _waiting(
            task, f"It is authorized with its Milestone {task.milestone_id}", *_plan_stands(task)
        )
    if task.running_steps:
        return _running(task)
    if task.status in WORKING:
        return _startable(task, unmerged, world)
    if task.status == "awaiting_review":
        return _in_review(task, world)
    if world.project.policy.landing == "local" or task.acceptance is None:
        return _mergeable(task, world)
    waits = (
        "waits for the forge; `git workflow sync` looks. If it landed changed, `task merge"
        " --landed COMMIT`"
    )
    return _published(task, "It is accepted", waits)


def _blocked(task: Task, why: str) -> Situation:
    return Situation("person", act("unblock", task.id, why, "task", "unblock", "--id", task.id))


def _at_gate(task: Task, world: World) -> Situation:
    answer = gates.ask(task, world)
    if task.status == "awaiting_execution_authorization":
        shown: Answer = {**answer, **_graph_use(task)}
        seen = _seen_here(task, answer, world)
        stands = [entries.only_at_home(task, fact) for fact in _plan_stands(task)]
        return Situation("person", shown, [*stands, *seen])
    if task.status == "awaiting_final_acceptance":
        return Situation("person", answer, [task_facts.branch_unmoved(task)])
    return Situation("person", answer)


def _seen_here(task: Task, answer: Answer, world: World) -> list[Fact]:
    """A gate shows only what changed. A clone that has not seen the rest is shown the whole."""
    question = task.question()
    if not question or not has_earlier_plan(task.whole()):
        return []
    lines = authorization_lines(task.whole(), task.plan())
    whole = entries.ask(question, answer["why"], lines, cautions.of_plan(task))
    earlier = task.definition_hash(task.previous_plan)
    return [{"fact": "trusted", "hash": earlier, "otherwise": {**whole, **_graph_use(task)}}]


def _plan_stands(task: Task) -> list[Fact]:
    fresh = task_facts.fresh_knowledge(task, with_targets=not task.is_started, voids=True)
    if task.branch:
        return [task_facts.branch_exists(task), fresh]
    return [fresh]


def _draft(task: Task, unmerged: list[str]) -> Situation:
    if task.reason:
        why = f"It needs a new Plan: {task.reason}"
    else:
        why = "It needs a Plan"
    answer = act(
        "plan", task.id, why, "task", "plan", "--id", task.id, "--plan", "FILE", **_goal(task)
    )
    if task.steps and not task.knowledge_map_hash and not task.reason:
        answer = _for_its_own_plan(task)
    if not task.origin or task.milestone_id:
        return Situation("work", answer)
    return Situation("wait" if unmerged else "backlog", answer)


def _for_its_own_plan(task: Task) -> Answer:
    """Say how a draft that came with Steps gets to its gate."""
    command = ["task", "plan", "--id", task.id]
    why = "Its Plan is ready to be put to the user"
    if lacking := [step.id for step in task.steps if not step.paths]:
        why = f"Say which files {listed(lacking, 5)} may change. `git workflow show` tells the work"
        command += ["--path", "GLOB"]
    return act("plan", task.id, why, *command, **_goal(task))


def _startable(task: Task, unmerged: list[str], world: World) -> Situation:
    if not task.is_started and membership.is_authorized_with_milestone(task, world):
        return _waiting(task, f"{task.id} waits for the authorization of {task.milestone_id}")
    if unmerged:
        return _waiting(task, f"{task.id} waits for {listed(unmerged)}")
    step = steps.ready_steps(task)[0]
    why, command = f"Step {step.id} is ready", ("step", "start", "--id", task.id)
    briefing = _briefing(task, step)
    assumes: list[Fact]
    if task.branch:
        assumes = [
            task_facts.branch_exists(task),
            task_facts.not_elsewhere(task, even_if_named=True),
        ]
    else:
        assumes = [task_facts.has_first_commit(task), task_facts.has_base(task)]
        assumes += entries.landed(task.id, task.depends_on)
    assumes.append(task_facts.fresh_knowledge(task, with_targets=steps.counts_targets(step)))
    aside = act("start_step", task.id, why, *command, "--worktree", **briefing)
    assumes.append({"fact": "canSwitch", "otherwise": aside})
    return Situation("work", act("start_step", task.id, why, *command, **briefing), assumes)


def _running(task: Task) -> Situation:
    step = task.running_steps[0]
    why, command = f"Step {step.id} is running", ["step", "complete", "--id", task.id]
    if task.is_spike:
        why = "The spike is running. To keep its code: `git workflow task new TITLE --adopt`"
        command += ["--summary", "FINDING"]
    answer = act("work", task.id, why, *command, **_briefing(task, step))
    return Situation("work", answer, task_facts.running_here(task))


def _in_review(task: Task, world: World) -> Situation:
    from gitflow_state.rules import reviews  # on demand, as in `rules_for`
    from gitflow_state.rules.kinds import review

    policy = world.project.policy
    if not review.is_up_to_a_teammate(task, world):
        situation = review.situation_of(task, world)
    elif policy.acceptance == "forge":
        why = "waits for an approval of its pull request; `git workflow sync` looks"
        return _published(task, "Its review is on the pull request", why)
    else:
        why = f"waits for a peer's review: {reviews.peer_command(task)}"
        situation = _waiting(task, f"{task.id} {why}")
        if policy.landing == "forge":
            situation = _published(task, "A peer must see its commits", why)
        situation.lane, situation.elsewhere = "work", review.for_a_peer(task)
        situation.assumes = [*review.first_by_runner(task), *situation.assumes]
    situation.assumes = [
        task_facts.not_elsewhere(task),
        task_facts.branch_unmoved(task),
        *situation.assumes,
    ]
    return situation


def _may_land_from_here(task: Task) -> Fact:
    """The main worktree may land any Task, since the agent in the other may have left."""
    fact = task_facts.not_elsewhere(task)
    fact["butForMain"] = True
    return fact


def _mergeable(task: Task, world: World) -> Situation:
    assert task.work
    unmoved = task_facts.branch_unmoved(task)
    if beneath := [
        name for name in task.work.stacked_on if _must_land_first(world.get(Task, name), task)
    ]:
        return _waiting(task, f"{task.id} is stacked on {listed(beneath)}", unmoved)
    merge = act("merge", task.id, "It is accepted", "task", "merge", "--id", task.id)
    return Situation("work", merge, [_may_land_from_here(task), unmoved, task_facts.has_base(task)])


def _must_land_first(beneath: Task, task: Task) -> bool:
    """Is `task` held up by one that it is stacked on?

    Two Tasks that took each other's commits can land once both are accepted.
    """
    is_mutual = beneath.status == "accepted" and beneath.work and task.id in beneath.work.stacked_on
    return beneath.status not in CLOSED and not is_mutual


def _published(task: Task, why: str, waits: str) -> Situation:
    """Say `publish` until the remote has the Task's head, and then what it `waits` for."""
    assert task.work
    published = task.publication
    assumes = [task_facts.branch_unmoved(task)]
    if published:
        assumes.append(task_facts.nothing_pushed(task, published))
    accepted_since = task.acceptance and task.acceptance.proof != "forge"
    if not published or published.head != task.work.head or (published.is_early and accepted_since):
        publish = act("publish", task.id, why, "task", "publish", "--id", task.id)
        return Situation("work", publish, [_may_land_from_here(task), *assumes])
    if task.status == "accepted":
        assumes.append(task_facts.home_unmoved(task, published))
    return Situation("work", wait(task.id, f"{task.id} {waits}"), assumes)


def _clipped(text: str) -> str:
    if len(text) <= _LONGEST_WORDS:
        return text
    return text[:_LONGEST_WORDS] + "... (`git workflow show` has the rest)"


def _goal(task: Task) -> Details:
    details: Details = {"title": task.title}
    if objective := task.plan_objective or (task.brief.goal if task.brief else None):
        details["objective"] = _clipped(objective)
    return details


def _briefing(task: Task, step: Step) -> Details:
    """Gather all that an agent needs to carry on with a Step, knowing nothing else."""
    shown: StepBriefing = {
        "id": step.id,
        "title": step.title,
        "paths": step.paths,
        "checks": step.checks,
    }
    if step.description:
        if step.repair:
            shown["description"] = step.description
        else:
            shown["description"] = _clipped(step.description)
    details: Details = {**_goal(task), **_graph_use(task), "step": shown}
    if task.verify:
        details["verify"] = task.verify
    if forbidden := task.forbidden + _excepted(task):
        details["forbidden"] = forbidden
    if task.rule:
        details["standingRule"] = limits(task.rule.whole())
    if documents := binding.to_read(task):
        details["read"] = documents
    if task.reason:
        details["answer"] = task.reason
    if targets := task.required_targets():
        details["knowledgeTargets"] = targets
    return details


def _excepted(task: Task) -> list[str]:
    """List what the Task's rule excepts. The hundred sensitive patterns are told in two words."""
    if task.rule is None:
        return []
    further = everyday.beyond_sensitive(task.rule.excepted)
    return task.rule.excepted if further is None else further


def _graph_use(task: Task) -> Details:
    if task.graph_use == "code-aware":
        return {"graphUse": task.graph_use}
    return {}


def _permit(task: Task) -> StepPermit | None:
    if not task.running_steps or task.grant is None:
        return None
    label = " and ".join(f'Step {step.id} "{step.title}"' for step in task.running_steps)
    permit = cast("StepPermit", {**steps.running_permit(task), "label": label})
    if task.rule:
        permit["forbiddenByPlan"] = task.forbidden
    return permit
