"""Gives a Task its Plan, read against the files that it will work on."""

import re
import shlex
from functools import cached_property

from gitflow_state.errors import BadInput
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import Task
from gitflow_state.rules import plan_patterns, tasks
from gitflow_state.state.bases import base_tip, is_base
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json
from gitflow_state.workspace import authorship, documents

_MOST_PATHS = 1000


def _commit_of(tx: Transaction, task: Task) -> str | None:
    """The tip of the Task's branch, or the commit that its branch will start from."""
    return (task.branch and tx.repo.tip(task.branch)) or base_tip(tx.state, task.base_branch)


def follow_branch(tx: Transaction, task: Task) -> None:
    """Reconcile the Map with what the Task works on."""
    documents.follow(tx, _commit_of(tx, task))


class Files:
    """What one commit holds, for `plan_patterns`."""

    def __init__(self, repo: Repo, commit: str | None) -> None:
        self._repo = repo
        self._commit = commit

    def has(self, path: str) -> bool:
        return self._repo.objects.blobs(self._commit, [path])[path] is not None

    def all(self) -> list[str]:
        return self._listing

    @cached_property
    def _listing(self) -> list[str]:
        if self._commit is None:
            return []
        names = self._repo.git("ls-tree", "-r", "-z", "--full-tree", "--name-only", self._commit)
        return names.split("\0")[:-1]


def read_patterns(tx: Transaction, task: Task, plan: Plan) -> Plan:
    return plan_patterns.read(plan, task, Files(tx.repo, _commit_of(tx, task)))


def open_repair_over(tx: Transaction, task: Task, why: str, paths: list[str]) -> None:
    """Open a repair Step that must change `paths`.

    Those beyond the Plan are put to a person at once.
    """
    tasks.open_repair(task, why)
    beyond = [path for path in paths if not any_match([*task.all_paths(), *task.forbidden], path)]
    if beyond:
        plan = Plan.model_validate(task.plan())
        plan.repair_paths = [*plan.repair_paths, *beyond][:1000]
        follow_branch(tx, task)
        tasks.set_plan(task, plan, tx)
        authorship.note(tx, task)


def give_plan_over(tx: Transaction, task: Task, files: list[str], fields: Json) -> None:
    """Give a Task the one-Step Plan that may change exactly these files, or else their folders.

    `fields` may have the Plan's `objective` and its Step's `checks`.
    """
    paths = [re.sub(r"^[:!~\s]|\s$", "?", file) for file in files]  # which no pattern may have
    if len(paths) > _MOST_PATHS:
        paths = list(dict.fromkeys(path.partition("/")[0] for path in paths))
    step = {"title": task.title, "paths": paths, "checks": fields.get("checks", [])}
    plan = {"title": task.title, "objective": fields.get("objective"), "steps": [step]}
    follow_branch(tx, task)
    tasks.set_plan(task, Plan.parse(plan, "Plan"), tx)


def _as_read(tx: Transaction, task: Task, plan: Plan) -> Plan:
    plan = read_patterns(tx, task, plan)
    plan.depends_on = list(
        dict.fromkeys(tx.state.resolve(name, "TASK-") for name in plan.depends_on)
    )
    return plan


def give_plan(tx: Transaction, task: Task, plan: Plan, reason: str | None = None) -> None:
    plan = _as_read(tx, task, plan)
    follow_branch(tx, task)
    tasks.set_plan(task, plan, tx, reason)
    authorship.note(tx, task)


def offer_plan(tx: Transaction, task: Task, plan: Plan) -> None:
    """Put a Plan before the panel of the Task's run. What is plainly wrong is refused at once."""
    from gitflow_state.rules import ownership, runs  # 4 ms

    read = _as_read(tx, task, plan.model_copy(deep=True))
    if overlap := ownership.conflict(read.steps):
        raise BadInput(
            "ownership_overlap", overlap, hint="correct the Plan, and run the command again"
        )
    if task.status == "awaiting_execution_authorization" and read.dump() == task.plan():
        give_plan(tx, task, plan)  # which at most binds it to newer documents
    else:
        runs.offer_plan(task, plan, tx)


def base_for(tx: Transaction, branch: str | None) -> str | None:
    """Return what a Task records of the base that it is given, or refuse that."""
    if branch and not is_base(tx.state, branch):
        branch = re.sub(r"^(origin|upstream)/", "", branch)
    if branch in (None, tx.project.policy.base):
        return None
    if not is_base(tx.state, branch):
        wanted = shlex.join([*tx.project.policy.bases, str(branch)])
        raise BadInput(
            "not_a_base",
            f"{branch} is not one of the policy's bases",
            hint=f"a person can make it one: `git workflow policy set bases {wanted}`",
        )
    if not base_tip(tx.state, branch):
        raise BadInput("unknown_branch", f"there is no branch {branch}", hint="run `git fetch`")
    return branch
