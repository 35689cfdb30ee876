"""Judges a commit that is about to be made, or an edit that would lead to one."""

from __future__ import annotations

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.patterns import any_match
from gitflow_state.guard.knowledge import stale_for
from gitflow_state.guard.scope import FORBIDDEN, fault_lines, judge
from gitflow_state.state import fields, local
from gitflow_state.state.bases import is_base
from gitflow_state.state.reader import State
from gitflow_state.values import counted, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitflow_state.guard.exceptions import Exceptions
    from gitflow_state.state.agenda_types import Entry, StepPermit


def is_ungoverned(state: State, branch: str | None) -> bool:
    """Does the policy leave this branch alone? It never leaves a base alone."""
    if not branch or is_base(state, branch):
        return False
    return any_match(state.settings["ungoverned"], branch)


def judge_staged(state: State) -> None:
    """Raise a `Refusal` unless what is staged may be committed."""
    repo = state.repo
    head = repo.head()
    if needs_no_step(state):
        return
    staged, merged = changes.staged(repo), changes.merge_heads(repo)
    if merged and repo.branch and is_base(state, repo.branch):
        from gitflow_state.guard.local_base import require_accepted_merge

        require_accepted_merge(state, repo.branch, merged)
    if merged and not staged:
        return
    entry = state.branch_entry(repo.branch)
    refusal = path_refusal(state, entry, staged)
    if refusal is None:
        return
    from gitflow_state.guard.exceptions import Exceptions

    if not staged:
        if head and _rewords_covered_commit(state, entry, head, Exceptions(state)):
            return
        raise refusal
    unexcused = Exceptions(state).unexcused(list(staged), staged, head)
    if unexcused and (refusal := path_refusal(state, entry, unexcused)):
        raise refusal


def _rewords_covered_commit(
    state: State, entry: Entry | None, head: str, exceptions: Exceptions
) -> bool:
    """Is this an amend of only the message, of a commit that is the Task's or an exception's?

    Git tells its hooks the new commit's date, which an amend takes from HEAD. A mistake here lets
    an empty commit by.
    """
    repo = state.repo
    date = repo.git("rev-list", "-1", "--no-commit-header", "--format=@%at ", head)
    if not repo.env.get("GIT_AUTHOR_DATE", "").startswith(date):
        return False
    if entry and entry["id"] in state.linked("commit", head):
        return True
    [last] = changes.commits(repo, [head], changes.parents(repo, head))
    return bool(exceptions.cover(last.changes, last.first_parent, head))


def needs_no_step(state: State) -> bool:
    """Would a commit here be on an ungoverned branch, or the first of all?"""
    return is_ungoverned(state, state.repo.branch) or (
        state.repo.head() is None
        and not state.settings["baseline"]
        and not state.repo.git("rev-list", "-1", "--branches")
    )


def path_refusal(state: State, entry: Entry | None, paths: Iterable[str]) -> Refusal | None:
    """Say why these paths may not change now.

    `entry` is of the Task that owns the branch, if any.
    """
    if entry is None:
        if state.repo.branch:
            where = f"the branch {state.repo.branch}"
        else:
            where = "a detached HEAD"
        return Refusal(
            "no_running_step",
            f"no Step is running on {where}",
            hint="run `git workflow next`; for a small fix, a person can run `git workflow allow`",
        )
    permit = entry.get("permit")
    if permit is None:
        return _no_running_step(entry)
    state.record(entry["id"])  # refuses a field that this version does not know
    return _lapsed_permit(state, entry, permit) or _outside_permit(permit, paths)


def _no_running_step(entry: Entry) -> Refusal:
    status = entry["status"]
    hint = f"run `git workflow next --id {entry['id']}`"
    if status == "accepted":
        hint = (
            "run `git workflow task reopen`; for a small suggestion, a person can run `git workflow"
            " allow`"
        )
    if status == "awaiting_execution_authorization":
        code = "authorization_superseded"
    else:
        code = "no_running_step"
    message = f'no Step of "{entry["title"]}" is running: the Task is {status.replace("_", " ")}'
    return Refusal(code, message, hint=hint)


def _lapsed_permit(state: State, entry: Entry, permit: StepPermit) -> Refusal | None:
    """Refuse a Step that runs elsewhere, or whose knowledge is stale."""
    hint = f"run `git workflow next --id {entry['id']}`"
    for fact in fields.known_facts(entry):
        if fact["fact"] == "clone" and fact["clone"] != local.clone_id(state.repo):
            return Refusal(
                "lease_held", f"{permit['label']} is running in another clone", hint=hint
            )
        if fact["fact"] == "worktree" and fact["worktree"] != state.repo.worktree_name:
            return Refusal(
                "lease_held", f"{permit['label']} is running in another worktree", hint=hint
            )
        if fact["fact"] == "knowledge" and (stale := stale_for(state, fact)):
            return Refusal(
                "knowledge_stale",
                f"the Task's Knowledge Map is stale: {listed(stale, 3)} changed after the Plan was"
                " authorized",
                hint="run `git workflow refresh` to rebind it, then have the Plan authorized again",
            )
    return None


def _outside_permit(permit: StepPermit, paths: Iterable[str]) -> Refusal | None:
    faults = judge(permit, paths)
    if not faults:
        return None
    by_plan = permit.get("forbiddenByPlan", permit["forbidden"])
    for path, fault in faults.items():
        if fault == FORBIDDEN and not any_match(by_plan, path):
            faults[path] = "left out by the standing rule, so a person must authorize it"
    if FORBIDDEN in faults.values():
        way_on = "have the Plan amended"
    else:
        way_on = "ask for them: `git workflow task plan --path PATH`"
    verb = "is" if len(faults) == 1 else "are"
    return Refusal(
        "path_out_of_scope",
        f"{counted(len(faults), 'path')} {verb} outside {permit['label']}"
        f" ({listed(permit['paths'])})",
        lines=fault_lines(faults),
        hint=f"unstage them with `git restore --staged`, or {way_on}",
    )
