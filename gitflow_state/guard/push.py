"""Judges the commits that a push would publish."""

from __future__ import annotations

import re
from collections.abc import Callable

from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.guard import layout
from gitflow_state.guard.commit import is_ungoverned
from gitflow_state.guard.commits import home_tip
from gitflow_state.guard.coverage import ACCEPTED, STARTED, Coverage, baseline
from gitflow_state.guard.state import State
from gitflow_state.values import Json, counted, digest

Update = tuple[str | None, str | None]  # a ref's old and new value


def remote_key(remote: str) -> str:
    """What stands for a remote's name, URL or path in a ref and in the configuration."""
    return remote if re.fullmatch(r"[\w-]+", remote) else f"url-{digest(remote)[:12]}"


def tracking_ref(remote: str, what: str = "state") -> str:
    """Where `sync` keeps what it last saw on a remote. Nothing there has been checked."""
    return f"refs/workflow/remotes/{remote_key(remote)}/{what}"


def is_synced(state: State, theirs: str | None) -> bool:
    """Two versions of the tool may word the agenda differently. That is no news, or they would push it in turns."""
    objects = state.repo.objects
    if theirs in (None, state.commit) or objects.id(f"{theirs}^{{tree}}") == state.tree:
        return theirs == state.commit
    parts = [layout.FORMAT_PATH, "records", "blobs"]
    if objects.id(f"{theirs}:{layout.RULES_PATH}") == objects.id(f"{state.tree}:{layout.RULES_PATH}"):
        parts += ["links", layout.SETTINGS_PATH]
    return all(objects.id(f"{theirs}:{part}") == objects.id(f"{state.tree}:{part}") for part in parts)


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
