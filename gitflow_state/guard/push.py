"""Judges the commits that a push would publish."""

from __future__ import annotations

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.guard.commit import is_ungoverned
from gitflow_state.guard.commits import home_tip
from gitflow_state.guard.coverage import ACCEPTED, STARTED, Coverage, baseline
from gitflow_state.guard.state import State
from gitflow_state.values import counted


def judge_push(state: State, ref: str, old: str | None, new: str | None, source: str | None = None) -> None:
    """Raise a `Refusal` unless the remote's `ref` may move from `old` to `new`, which the branch `source` holds."""
    repo, base = state.repo, state.settings["base"]
    to_base = ref == f"refs/heads/{base}"
    branch = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
    if not (branch or ref.startswith("refs/tags/")) or is_ungoverned(state, branch):
        return
    if to_base and old:
        if not repo.objects.id(old):
            raise Refusal(
                "fetch_first", f"the remote's {base} has commits that this clone lacks", hint="fetch first: `git pull`"
            )
        if not new or not repo.is_ancestor(old, new):
            raise Refusal(
                "base_rewind", f"this would remove commits from the remote's {base}", hint="`git pull`, then push again"
            )
    tip = new and repo.objects.id(new + "^{commit}")
    if not tip:
        return
    commits = changes.commits(repo, [tip], [old, home_tip(state), *baseline(state, tip)])
    if faults := Coverage(state, commits, branch=source).below(ACCEPTED if to_base else STARTED):
        raise Refusal(
            "unaccepted_commit" if to_base else "uncovered_commit",
            f"{counted(len(faults), 'commit')} may not go to {ref}",
            lines=faults[:20],
            hint="finish the Task (`git workflow next`), or have a person run `git workflow allow --commit RANGE`",
        )
