"""Lets standing rules authorize Plans, as far as this clone trusts them and Git bears them out."""

from gitflow_state.evidence import measuring, policy_commands, sizes
from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.guard.coverage import ACCEPTED, Coverage
from gitflow_state.model.project import StandingRule
from gitflow_state.model.task import Task, Work
from gitflow_state.rules import standing, tasks
from gitflow_state.state import local
from gitflow_state.state.bases import base_tip, baseline
from gitflow_state.state.reader import State
from gitflow_state.store.transaction import Transaction

_FURTHEST_BACK = 100  # commits to one document


def excess(repo: Repo, rule: StandingRule, work: Work) -> str | None:
    """Say how a Task's work has outgrown a rule, if it has."""
    if rule.max_lines is None or work.base == work.head:
        return None
    [lines] = sizes.changed_lines(repo, [(work.base, work.head)])
    return sizes.excess(rule.name, rule.max_lines, lines)


def authorize_asked(tx: Transaction) -> None:
    """Answer each authorization gate that a transaction has opened, if a rule covers it."""
    for task in list(tx.records.values()):
        if isinstance(task, Task) and task.status == "awaiting_execution_authorization":
            before = tx.stored_form(task)
            if task.gate and (before is None or before.gate != task.gate):
                _authorize(tx, task, before)


def _authorize(tx: Transaction, task: Task, before: Task | None) -> None:
    terms = standing.covering(task, tx)
    if before and not _documents_are_vouched_for(tx.state, before, task):
        tasks.leave_to_person(task)
        return
    if not terms or policy_commands.unseen(tx.repo, tx.project.policy):
        return
    tip = task.branch and tx.repo.tip(task.branch)
    work = tip and not task.is_spike and measuring.measure(tx.state, task, tip, task.bases).work
    for term in terms:
        if not (how := work and excess(tx.repo, term.rule, work)):
            tasks.authorize_by_rule(task, term, tx)
            local.trust(tx.repo, task.definition_hash())
            return
    tasks.outgrow(task, str(how), tx)


def _documents_are_vouched_for(state: State, before: Task, now: Task) -> bool:
    """Did each document that was bound anew change only as a person accepted or allowed?

    The Task's own change to one of its targets is within its authorization.
    """
    tip = (now.branch and state.repo.tip(now.branch)) or base_tip(state, now.base_branch)
    if not tip or not before.authorizations:
        return True
    for path, blob in before.knowledge_files.items():
        if now.knowledge_files.get(path, blob) != blob:
            own = now.id if path in before.knowledge_targets else None
            if not _changes_are_vouched_for(state, tip, path, blob, own):
                return False
    return True


def _changes_are_vouched_for(
    state: State, tip: str, path: str, since: str | None, own: str | None
) -> bool:
    """Judge the commits to a file after the last that had the blob `since`."""
    repo = state.repo
    walk = ("rev-list", "--topo-order", f"-{_FURTHEST_BACK}", tip, "--", f":(top,literal){path}")
    had_it = (
        one for one in repo.git(*walk).split() if repo.objects.blobs(one, [path])[path] == since
    )
    if (start := next(had_it, None)) is None:
        return False
    commits = changes.commits(repo, [tip], [start, *baseline(state, tip)])
    covers = Coverage(state, commits, branch=repo.branch).covers
    for cover in (covers[commit.id] for commit in commits if path in commit.changes):
        if cover.records != [own] and (cover.level < ACCEPTED or _by_no_one(state, cover.records)):
            return False
    return True


def _by_no_one(state: State, records: list[str]) -> bool:
    accepted = (state.task(name)["acceptance"] for name in records if name.startswith("TASK-"))
    return any(acceptance and acceptance["rule"] for acceptance in accepted)
