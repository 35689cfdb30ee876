"""Records made by the rules alone: no Git, no files and no process."""

from gitflow_state.model.base import Approval
from gitflow_state.model.evidence import Evidence
from gitflow_state.model.exception import Edit
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.plan import Plan
from gitflow_state.model.project import Policy, Project
from gitflow_state.model.task import Landing, ReviewOutcome, Work
from gitflow_state.rules import exceptions, gates, knowledge, milestones, results, steps, tasks
from gitflow_state.rules.kinds import rules_for
from gitflow_state.store.snapshot import Snapshot

PROJECT_ID = "a" * 24
COMMIT = "c" * 40
HOLDER = ("clone", "worktree")


def new_world(**policy):
    """A Project whose Knowledge Map is approved."""
    world = Snapshot(None, actor="Tester")
    policy = Policy(base="main", **policy)
    world.add(Project(project_id=PROJECT_ID, baseline=[COMMIT], policy=policy))
    world.add(KnowledgeMap(project_id=PROJECT_ID))
    knowledge.propose(world.knowledge, [], world)
    approve(world.knowledge, world)
    return world


def settle(world):
    """Let each record follow the others, as a write does."""
    for record in list(world.records.values()):
        rules_for(record.id).settle(record, world)


def approve(record, world, proof="witnessed"):
    question = record.question().dump()
    approval = Approval(**question, actor="Tester", at=world.now, proof=proof, channel="terminal")
    gates.approve(record, approval, world)
    record.revision += 1


def plan(title="Rate limiting"):
    step = {"title": "Limiter", "paths": ["src/**"], "checks": ["true"]}
    return Plan.parse({"title": title, "steps": [step]}, "Plan")


def evidence(world):
    return Evidence(commit=COMMIT, tree=COMMIT, checks=[], actor="Tester", recorded_at=world.now)


def _work():
    hashes = {"paths_hash": "1" * 64, "changes_hash": "2" * 64}
    return Work(base=COMMIT, head=COMMIT, tree=COMMIT, commits=[COMMIT], files=1, stat=[], **hashes)


def start(task, world):
    chosen = steps.choose(task, [], HOLDER, world)
    task.branch, task.work = "task/limits", task.work or _work()
    steps.start(task, chosen, HOLDER, world)


def complete(task, world):
    steps.complete(task, steps.running_step(task), _work(), evidence(world), shortfall=None)


def _review(task, world):
    outcome = ReviewOutcome(id="REV-1", reviewer="Tester", independence="isolated", rounds=1)
    results.present(task, outcome, world)


def _land(task, world):
    results.land(task, Landing(commit=COMMIT, how="merge", at=world.now))


_WAY_ON = {
    "draft": lambda task, world: tasks.set_plan(task, plan(), world),
    "awaiting_execution_authorization": approve,
    "authorized": start,
    "in_progress": complete,
    "awaiting_review": _review,
    "awaiting_final_acceptance": approve,
    "accepted": _land,
}


def advance(task, status, world):
    while task.status != status:
        _WAY_ON[task.status](task, world)
    return task


def task_in(status, world):
    """A one-Step Task, brought to `status` by the shortest way that has a Plan."""
    task = tasks.draft("Rate limiting", world)
    if status == "blocked":
        tasks.block(advance(task, "in_progress", world), "No key", world)
    elif status == "cancelled":
        tasks.cancel(advance(task, "in_progress", world), "Not needed", world)
    elif status == "concluded":
        task.is_spike = True
        tasks.conclude(advance(task, "in_progress", world), "It works", world)
    return advance(task, status, world)


def milestone_in(status, world):
    """A Milestone of one Task, which is merged once the Milestone awaits acceptance."""
    task = task_in("draft" if status == "draft" else "awaiting_execution_authorization", world)
    milestone = milestones.create({"title": "Launch"}, [task], world)
    settle(world)
    settle(world)
    if status == "cancelled":
        milestones.cancel(milestone, "Not needed", world)
    if milestone.status != status:
        approve(milestone, world)
    if milestone.status != status:
        advance(task, "merged", world)
        milestones.validate(milestone, evidence(world), None, world)
    if milestone.status != status:
        approve(milestone, world)
    assert milestone.status == status
    return milestone


def exception(world):
    """An exception that awaits approval."""
    edit = Edit(path="README.md", old=None, new=f"100644 {COMMIT}")
    return exceptions.request("A typo", COMMIT, [], [edit], [], world)
