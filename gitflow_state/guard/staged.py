"""Judges a commit that is about to be made, or an edit that would lead to one."""

from __future__ import annotations

from gitflow_state.agenda import facts
from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.patterns import any_match
from gitflow_state.guard.scope import fault_lines, judge
from gitflow_state.state.reader import State
from gitflow_state.values import Json, counted, listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def is_ungoverned(state: State, branch: str | None) -> bool:
    return bool(branch and branch != state.settings["base"] and any_match(state.settings["ungoverned"], branch))


def judge_staged(state: State) -> None:
    """Raise a `Refusal` unless what is staged may be committed."""
    repo = state.repo
    head = repo.head()
    if is_ungoverned(state, repo.branch) or _is_root_commit(state, head):
        return
    staged, merged = changes.staged(repo), changes.merge_heads(repo)
    if merged and repo.branch == state.settings["base"]:
        from gitflow_state.guard.local_base import require_accepted_merge

        require_accepted_merge(state, merged)
    if merged and not staged:
        return
    entry = state.branch_entry(repo.branch)
    if path_refusal(state, entry, staged):
        from gitflow_state.guard.exceptions import Exceptions

        if not staged and head and _keeps_author_date(state, head):  # an amend of the message alone shows no change
            [last] = changes.commits(repo, [head], repo.git("rev-parse", f"{head}^@").split())
            is_the_task_s = entry and entry["id"] in state.linked("commit", head)
            if is_the_task_s or Exceptions(state).cover(last.changes, last.first_parent, head):
                return
        exceptions = Exceptions(state)
        rest = [path for path in staged if exceptions.cover({path: staged[path]}, head) is None]
        if (rest or not staged) and (refusal := path_refusal(state, entry, rest)):
            raise refusal


def _keeps_author_date(state: State, head: str) -> bool:
    """Git tells its hooks the new commit's date, which an amend takes from HEAD. A mistake lets an empty commit by."""
    date = state.repo.git("rev-list", "-1", "--no-commit-header", "--format=@%at ", head)
    return state.repo.env.get("GIT_AUTHOR_DATE", "").startswith(date)


def _is_root_commit(state: State, head: str | None) -> bool:
    return head is None and not state.settings["baseline"] and not state.repo.git("rev-list", "-1", "--branches")


def path_refusal(state: State, entry: Json | None, paths: Iterable[str]) -> Refusal | None:
    """Why these paths may not change now on the branch of `entry`, which is None if no Task owns it."""
    if entry is None:
        where = f"the branch {state.repo.branch}" if state.repo.branch else "a detached HEAD"
        return Refusal(
            "no_running_step",
            f"no Step is running on {where}",
            hint="run `git workflow next`; for a small fix, a person can run `git workflow allow --reason TEXT`",
        )
    permit, follow = entry.get("permit"), f"run `git workflow next --id {entry['id']}`"
    if permit is None:
        lapsed = entry["status"] == "awaiting_execution_authorization"
        if entry["status"] == "accepted":
            follow = "run `git workflow task reopen`; for a small suggestion, a person can run `git workflow allow`"
        return Refusal(
            "authorization_superseded" if lapsed else "no_running_step",
            f'no Step of "{entry["title"]}" is running: the Task is {entry["status"].replace("_", " ")}',
            hint=follow,
        )
    state.record(entry["id"])  # refuses a field that this version does not know
    for fact in facts.assumed(entry):
        if fact["fact"] in ("clone", "worktree") and facts.check(state, fact) is not None:
            return Refusal("lease_held", f"{permit['label']} is running in another {fact['fact']}", hint=follow)
        if fact["fact"] == "knowledge" and (found := facts.check(state, fact)):
            return Refusal(
                "knowledge_stale",
                f"the Task's Knowledge Map is stale: {found} changed after the Plan was authorized",
                hint="run `git workflow refresh` to rebind it, then have the Plan authorized again",
            )
    if faults := judge(permit, paths):
        is_askable = not any(any_match(permit["forbidden"], path) for path in faults)
        way_on = "ask for them: `git workflow task plan --path PATH`" if is_askable else "have the Plan amended"
        return Refusal(
            "path_out_of_scope",
            f"{counted(len(faults), 'path')} {'is' if len(faults) == 1 else 'are'} outside {permit['label']}"
            f" ({listed(permit['paths'])})",
            lines=fault_lines(faults),
            hint=f"unstage them with `git restore --staged`, or {way_on}",
        )
    return None
