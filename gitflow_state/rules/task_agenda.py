"""What `next` says about a Task in each state, the facts that this assumes, and what its gates decide."""

from gitflow_state.agenda.reading import quiet
from gitflow_state.guard.scope import started_permit
from gitflow_state.model import words
from gitflow_state.model.base import Approval, Gate, Question
from gitflow_state.model.task import CLOSED, FINISHING, STRICT, WORKING, Step, Task
from gitflow_state.rules import binding, entries, membership, results, rules_for, steps, tasks
from gitflow_state.rules.entries import act, ask, fact, refresh
from gitflow_state.rules.world import World
from gitflow_state.values import Json, listed

_LONGEST_WORDS = 300
FETCH_IT = "push it where it is and fetch it here, or if it is lost for good, make the branch again with `git branch`"


def approve(task: Task, approval: Approval, world: World) -> None:
    if approval.kind == "task_execution_authorization":
        tasks.authorize(task, approval, world)
    elif approval.kind == "spec_approval":
        task.brief_approval = approval
    else:
        results.accept(task, approval)


def reject(task: Task, reason: str, world: World) -> None:
    if task.status not in ("awaiting_final_acceptance", "merged"):
        return tasks.reject_plan(task, reason, world)
    tasks.note(task, "rejection", f"the Result: {reason}", world)
    if task.status == "merged":
        tasks.follow_up(task, reason, world)
    else:
        tasks.open_repair(task, f"The Result was rejected: {reason}")


def settle(task: Task, world: World) -> None:
    """Follow the policy, and the Milestone, which takes over the Task's gates or hands them back."""
    if task.status == "awaiting_final_acceptance" and world.project.policy.review == "strict":
        if task.review and task.review.independence not in STRICT:
            results.review_again(task)
    if task.status == "awaiting_execution_authorization":
        if membership.is_authorized_with_milestone(task, world) == bool(task.gate):
            tasks.request_authorization(task, world)
    elif task.status == "accepted" and task.acceptance is None and not membership.is_unattended(task, world):
        results.request_acceptance(task)
    elif task.follow_up and world.get(Task, task.follow_up).status in CLOSED:
        task.follow_up, task.gate = None, Gate(kind="task_final_acceptance", binds=task.acceptance_binds())


def question_again(task: Task) -> Question | None:
    if task.authorization is None or task.status in CLOSED:
        return None
    return entries.question_again(task, task.authorizations, task.definition_hash())


def links(task: Task) -> list[entries.Link]:
    found = entries.gate_links(task)
    if again := question_again(task):
        found.append(("code", again.code()))
    if task.origin:
        found.append(("origin", task.origin))
    if task.branch:
        found.append(("branch", task.branch))
    if task.status == "cancelled":
        return [*found, ("dropped", task.work.head)] if task.work and task.work.commits else found
    if task.follow_up:
        found.append(("watch", task.follow_up))
    if task.status != "merged":
        found += [
            ("watch", name) for name in (*task.depends_on, task.milestone_id, task.review_id, task.run_id) if name
        ]
        found += [("watch", name) for name in task.work.stacked_on] if task.work else []
        found += [("started", "")] if task.is_started else []
    for work in (task.work, task.result) if task.is_started else ():
        found += [("commit", commit) for commit in work.commits] if work else []
    if task.result and task.status in ("accepted", "merged"):
        found.append(("changed", task.result.stat[0].path if task.result.stat else ""))
        if task.result.commits:
            found.append(("commit", task.result.head))
    if task.landing:
        found.append(("commit", task.landing.commit))
    return found


def entry(task: Task, world: World) -> Json | None:
    if task.status in CLOSED and task.gate is None and task.follow_up is None:
        return None
    lane, answer, assumes = _situation(task, world)
    needs_branch = [at for at, one in enumerate(assumes) if one["fact"] in ("branch", "checkedOut", "tip")]
    if needs_branch and task.work and task.work.commits:
        absent = quiet("wait", f"This clone lacks the commits of {task.branch}; {FETCH_IT}", task.id)
        assumes.insert(needs_branch[0], fact("fetched", absent, branch=task.branch, commit=task.work.head))
    if lane != "parked" and (again := question_again(task)):
        assumes.insert(0, entries.trusted(again, words.authorization_lines(task)))
    elif lane != "parked" and task.status in ("draft", "awaiting_execution_authorization"):
        assumes = [*entries.left_to_its_home(task), *assumes]
    stage = 0 if task.is_started else 2 if task.status == "draft" else 1
    order = f"{3 if answer['action'] == 'unblock' else stage}{task.priority}"
    summary = {"branch": task.branch, "milestoneId": task.milestone_id, "priority": task.priority}
    found = entries.entry(task, task.title, lane, order, answer, *assumes, **summary, permit=_permit(task))
    if task.work and task.status not in ("accepted", "merged"):
        found["unaccepted"] = {"commit": next(iter(task.work.commits), None), "bases": task.bases}
    return rules_for(task.run_id).steer(found, task, world) if task.run_id else found


def _situation(task: Task, world: World) -> tuple[str, Json, list[Json]]:
    if task.follow_up:
        return "wait", quiet("wait", f"{task.id} was sent back, and waits for {task.follow_up}", task.id), []
    if task.status == "merged":
        question = "It merged unattended, and its Milestone was cancelled. Accept this Result?"
        return "person", ask(task.question(), question, words.acceptance_lines(task)), []
    if why := membership.parked(task, world):
        return "parked", quiet("idle", why, task.id), []
    waiting, dead = membership.dependencies(task, world)
    if task.status == "blocked" or (dead and not task.running_steps):
        why = f"Blocked: {task.reason}" if task.status == "blocked" else f"{listed(dead)} will never be merged"
        return "person", act("unblock", "person", task.id, why, "task", "unblock", "--id", task.id), []
    if task.status == "draft":
        return _draft(task, waiting)
    if task.status == "awaiting_execution_authorization":
        bound = [_branch_exists(task)] * bool(task.branch) + [fresh(task, with_targets=not task.is_started, voids=True)]
        if task.gate is None:
            return "wait", quiet("wait", f"It is authorized with its Milestone {task.milestone_id}", task.id), bound
        gate = ask(task.question(), "Authorize this Plan?", words.authorization_lines(task))
        return "person", {**gate, **_graph_use(task)}, bound
    if task.running_steps:
        return _running(task)
    if task.status in WORKING:
        return _startable(task, waiting, world)
    return _finishing(task, world)


def _draft(task: Task, waiting: list[str]) -> tuple[str, Json, list[Json]]:
    if task.gate:
        return "person", ask(task.question(), "Approve this spec?", words.brief_lines(task.brief)), []
    why = f"It needs a new Plan: {task.reason}" if task.reason else "It needs a Plan"
    answer = act("plan", "planner", task.id, why, "task", "plan", "--id", task.id, "--plan", "FILE", **_goal(task))
    if task.origin and not task.milestone_id:
        return "wait" if waiting else "backlog", answer, []
    return "work", answer, []


def _startable(task: Task, waiting: list[str], world: World) -> tuple[str, Json, list[Json]]:
    if not task.is_started and membership.is_authorized_with_milestone(task, world):
        waiting = [f"the authorization of {task.milestone_id}"]
    if waiting:
        return "wait", quiet("wait", f"{task.id} waits for {listed(waiting)}", task.id), []
    step = steps.ready_steps(task)[0]
    command = ("step", "start", "--id", task.id)
    answer = act("start_step", "worker", task.id, f"Step {step.id} is ready", *command, **_briefing(task, step))
    unchanged = fresh(task, with_targets=steps.counts_targets(step))
    here = fact("canSwitch", {**answer, "command": [*answer["command"], "--worktree"]})
    if task.branch:
        return "work", answer, [_branch_exists(task), _not_elsewhere(task, always=True), unchanged, here]
    root = act("commit_root", "worker", task.id, "The repository has no commit to branch from")
    root["command"] = ["git", "commit", "--allow-empty", "--only", "--message", "Start the history"]
    needed = entries.landed(task.id, task.depends_on)
    return "work", answer, [fact("born", root), _has_base(task), *needed, unchanged, here]


def _running(task: Task) -> tuple[str, Json, list[Json]]:
    assert task.lease and task.work
    lease, step = task.lease, task.running_steps[0]
    held = f"Step {step.id} of {task.id} is running"
    takeover = ("lease", "takeover", "--id", task.id)
    amend = ("task", "plan", "--id", task.id, "--plan", "FILE")
    answer = act("work", "worker", task.id, f"Step {step.id} is running", "step", "complete", "--id", task.id)
    return "work", {**answer, **_briefing(task, step)}, [
        fact("clone", quiet("wait", f"{held} in another clone", task.id), clone=lease.clone),
        fact(
            "worktreeExists", act("takeover", "coordinator", task.id, f"{held} in a worktree that is gone", *takeover),
            worktree=lease.worktree,
        ),
        fact("worktree", quiet("wait", f"{held} in another worktree", task.id), worktree=lease.worktree),
        fact("checkedOut", refresh(task.id, f"{held}, but {task.branch} is not checked out"), branch=task.branch),
        fact(
            "covered", act("plan", "planner", task.id, "Amend the Plan, which does not cover a commit", *amend),
            id=task.id, branch=task.branch, judged=[*task.bases, task.work.head],
            permit=started_permit(task.dump()),
        ),
        fresh(task, with_targets=False),
    ]  # fmt: skip


def _finishing(task: Task, world: World) -> tuple[str, Json, list[Json]]:
    assert task.work and task.status in FINISHING
    moved = refresh(task.id, f"{task.branch} has moved since its checks ran")
    unmoved = fact("tip", moved, branch=task.branch, commit=task.work.head, voids=True)
    if task.status == "awaiting_final_acceptance":
        return "person", ask(task.question(), "Accept this Result?", words.acceptance_lines(task)), [unmoved]
    if task.status == "awaiting_review":
        answer, assumed = rules_for("REV-").answer_for(task, world)
        return "work", answer, [_not_elsewhere(task, always=False), unmoved, *assumed]
    assumes = [{**_not_elsewhere(task, always=False), "butForMain": True}, unmoved]
    if world.project.policy.landing == "local" or task.acceptance is None:
        if beneath := [name for name in task.work.stacked_on if _must_land_first(world.get(Task, name), task)]:
            return "wait", quiet("wait", f"{task.id} is stacked on {listed(beneath)}", task.id), [unmoved]
        merge = act("merge", "coordinator", task.id, "It is accepted", "task", "merge", "--id", task.id)
        return "work", merge, [*assumes, _has_base(task)]
    if published := task.publication:
        pushed = refresh(task.id, f"Someone has pushed to {task.branch} on {published.remote}")
        ref, known = f"refs/remotes/{published.remote}/{task.branch}", [published.head, published.taken]
        assumes.append(fact("pushed", pushed, ref=ref, known=known, commit=task.work.head))
    if task.publication is None or task.publication.head != task.work.head:
        return (
            "work",
            act("publish", "coordinator", task.id, "It is accepted", "task", "publish", "--id", task.id),
            assumes,
        )
    landed = fact("home", refresh(task.id, "The home base has moved"), commit=task.publication.home_seen)
    why = (
        f"{task.id} waits for the forge; `git workflow sync` looks. If it landed changed, `task merge --landed COMMIT`"
    )
    return "work", quiet("wait", why, task.id), [*assumes[1:], landed]


def _must_land_first(beneath: Task, task: Task) -> bool:
    """Two Tasks that took each other's commits can land once both are accepted."""
    entwined = beneath.status == "accepted" and beneath.work and task.id in beneath.work.stacked_on
    return beneath.status not in CLOSED and not entwined


def _has_base(task: Task) -> Json:
    why = "The base branch was renamed or deleted, so restore it or name the new one"
    return fact("hasBase", act("resolve", "person", task.id, why, "policy", "set", "base", "BRANCH"))


def _branch_exists(task: Task) -> Json:
    return fact("branch", refresh(task.id, f"The branch {task.branch} is gone"), branch=task.branch)


def _not_elsewhere(task: Task, *, always: bool) -> Json:
    answer = quiet("wait", f"{task.id} is with another worktree", task.id)
    return fact("notElsewhere", answer if always else None, branch=task.branch, unnamed=answer)


def fresh(task: Task, *, with_targets: bool, voids: bool = False) -> Json:
    files, otherwise = binding.relied_on(task, with_targets=with_targets), refresh(task.id, "Its knowledge is stale")
    return fact("knowledge", otherwise, branch=task.branch, files=files, canonical=task.canonical_files, voids=voids)


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_WORDS else text[:_LONGEST_WORDS] + "... (`git workflow show` has the rest)"


def _goal(task: Task) -> Json:
    objective = task.plan_objective or (task.brief and task.brief.goal)
    return {"title": task.title, **({"objective": _clipped(objective)} if objective else {})}


def _briefing(task: Task, step: Step) -> Json:
    """All that an agent needs to carry on with a Step, knowing nothing else."""
    about = {"description": step.description if step.repair else _clipped(step.description)} if step.description else {}
    optional = {"forbidden": task.forbidden, "read": sorted(task.canonical_files), "answer": task.reason}
    optional["knowledgeTargets"] = task.knowledge_targets if task.targets_must_change else []
    return {
        **_goal(task),
        "step": {"id": step.id, "title": step.title, **about, "paths": step.paths, "checks": step.checks},
        **{key: value for key, value in optional.items() if value},
        **_graph_use(task),
    }


def _graph_use(task: Task) -> Json:
    return {"graphUse": task.graph_use} if task.graph_use == "code-aware" else {}


def _permit(task: Task) -> Json | None:
    if not (running := task.running_steps) or task.grant is None:
        return None
    return {
        "label": " and ".join(f'Step {step.id} "{step.title}"' for step in running),
        "paths": task.paths_of(*running),
        "forbidden": task.grant.forbidden,
        "protected": task.grant.protected,
    }
