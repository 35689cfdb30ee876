"""Judges the commits that a push would publish."""

from __future__ import annotations

from collections.abc import Callable

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.guard.coverage import ACCEPTED, STARTED, Coverage, baseline
from gitflow_state.guard.staged import is_ungoverned
from gitflow_state.state.bases import home_tip
from gitflow_state.state.reader import State
from gitflow_state.values import Json, counted

Update = tuple[str | None, str | None]  # a ref's old and new value


def judge_push(
    state: State,
    ref: str,
    update: Update,
    source: str | None = None,
    distrust: Callable[[Json], str | None] | None = None,
    home: str | None = None,
) -> set[str]:
    """Raise a `Refusal` unless the remote's `ref` may move. Returns the ids of the records that this rests on.

    `source` is the branch that holds the commits. On a server, `home` is its own base.
    """
    repo, base, (old, new) = state.repo, state.settings["base"], update
    to_base = ref == f"refs/heads/{base}"
    branch = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None
    if not (branch or ref.startswith("refs/tags/")) or is_ungoverned(state, branch):
        return set()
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
        return set()
    open_work = [] if to_base else state.settings["openWork"]
    commits = changes.commits(repo, [tip], [old, home or home_tip(state), *baseline(state, tip), *open_work])
    coverage = Coverage(state, commits, distrust, source)
    if faults := coverage.below(ACCEPTED if to_base else STARTED):
        raise Refusal(
            "unaccepted_commit" if to_base else "uncovered_commit",
            f"{counted(len(faults), 'commit')} may not go to {ref}",
            lines=faults[:20],
            hint=("run `git workflow sync` first; if that is done, " if distrust else "")
            + "finish the Task (`git workflow next`), or have a person run `git workflow allow --commit RANGE`",
        )
    return {name for cover in coverage.covers.values() for name in cover.records}
