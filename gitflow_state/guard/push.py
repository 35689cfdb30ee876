"""Judges the commits that a push would publish."""

from __future__ import annotations

from collections.abc import Callable

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.guard.coverage import ACCEPTED, STARTED, Coverage
from gitflow_state.guard.staged import is_ungoverned
from gitflow_state.state.bases import baseline, home_tip, is_base
from gitflow_state.state.reader import State
from gitflow_state.values import counted

# What covers these commits, of this branch, on their way to this base.
Judge = Callable[[list[changes.Commit], str | None, str | None], Coverage]
Update = tuple[str | None, str | None]  # a ref's old and new value


def judge_push(
    state: State,
    ref: str,
    update: Update,
    source: str | None = None,
    judge: Judge | None = None,
    home: str | None = None,
) -> set[str]:
    """Raise a `Refusal` unless the remote's `ref` may move.

    Return the ids of the records relied on.

    `source` is the branch that holds the commits. A server has its own `judge`, and `home` is its
    own base.
    """
    old, new = update
    if not _is_governed(state, ref):
        return set()
    name = ref.removeprefix("refs/heads/")
    to_base = ref.startswith("refs/heads/") and is_base(state, name)
    is_retired = new is None and name != state.settings["base"]  # as a release branch may be
    if to_base and old and not is_retired:
        _require_fast_forward(state, name, old, new)
    tip = new and state.repo.objects.id(new + "^{commit}")
    if not tip:
        return set()
    known = [old, home or home_tip(state), *baseline(state, tip)]
    if not to_base:
        known += state.settings["openWork"]
        if (entry := state.branch_entry(source)) and "baseBranch" in entry:
            known.append(home_tip(state, entry["baseBranch"]))
    commits = changes.commits(state.repo, [tip], known)
    onto = name if to_base else None
    coverage = (
        judge(commits, source, onto) if judge else Coverage(state, commits, None, source, onto)
    )
    if faults := coverage.below(ACCEPTED if to_base else STARTED):
        hint = (
            "finish the Task (`git workflow next`), or have a person run `git workflow allow"
            " --commit RANGE`"
        )
        if judge:
            hint = f"run `git workflow sync` first; if that is done, {hint}"
        code = "unaccepted_commit" if to_base else "uncovered_commit"
        raise Refusal(
            code,
            f"{counted(len(faults), 'commit')} may not go to {ref}",
            lines=faults[:20],
            hint=hint,
        )
    return {name for cover in coverage.covers.values() for name in cover.records}


def _is_governed(state: State, ref: str) -> bool:
    if ref.startswith("refs/heads/"):
        return not is_ungoverned(state, ref.removeprefix("refs/heads/"))
    return ref.startswith("refs/tags/")


def _require_fast_forward(state: State, base: str, old: str, new: str | None) -> None:
    if not state.repo.objects.id(old):
        raise Refusal(
            "fetch_first",
            f"the remote's {base} has commits that this clone lacks",
            hint="fetch first: `git pull`",
        )
    if not new or not state.repo.is_ancestor(old, new):
        raise Refusal(
            "base_rewind",
            f"this would remove commits from the remote's {base}",
            hint="`git pull`, then push again",
        )
