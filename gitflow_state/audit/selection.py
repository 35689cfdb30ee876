"""Which commits an audit is about: those that reached the branch in a period, and touch a path."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from gitflow_state.errors import BadInput
from gitflow_state.git.changes import Commit
from gitflow_state.git.patterns import any_match
from gitflow_state.git.repo import Repo


def _moment(option: str, text: str | None, *, is_end: bool) -> float | None:
    """Read a date, or a date with a time. A day counts whole, and without a zone it is local."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        if is_end and len(text.strip()) <= len("2027-01-31"):
            moment += timedelta(days=1, seconds=-1)
        return moment.timestamp()
    except (ValueError, OverflowError):
        hint = "write it as 2027-01-31, or 2027-01-31T18:00+01:00"
        raise BadInput("invalid_date", f"{option} {text} is no date", hint=hint) from None


class Selection:
    """`paths` are files, folders or globs, from the top of the repository."""

    def __init__(self, since: str | None, until: str | None, paths: Sequence[str]) -> None:
        self._since = _moment("--since", since, is_end=False)
        self._until = _moment("--until", until, is_end=True)
        if self._since and self._until and self._since > self._until:
            raise BadInput("invalid_date", f"{since} is after {until}", hint="swap them")
        # As for Git, a glob without a slash means any depth, and one may name a folder.
        self._paths = {path: [path, f"{path}/**"] for path in paths}
        for path in paths:
            if "/" not in path and "*" in path:
                self._paths[path].append(f"**/{path}")
        self.is_narrow = bool(since or until or paths)

    def of(self, commits: list[Commit], arrivals: dict[str, Commit]) -> list[Commit]:
        found = [commit for commit in commits if self._is_in_period(arrivals[commit.id].time)]
        if patterns := [pattern for group in self._paths.values() for pattern in group]:
            return [commit for commit in found if _touches(commit, patterns)]
        return found

    def _is_in_period(self, time: int) -> bool:
        return (self._since or time) <= time <= (self._until or time)

    def require_known_paths(self, repo: Repo, commits: list[Commit], tip: str) -> None:
        """Refuse a path that never was, for which "all covered" would be no answer."""
        for path, patterns in self._paths.items():
            if any(_touches(commit, patterns) for commit in commits):
                continue
            if not repo.git("rev-list", "-1", tip, "--", f":(top){path}"):
                hint = "check its spelling, and the folder that you are in"
                raise BadInput("unknown_path", f"no commit has ever changed {path}", hint=hint)

    def unjudged(self, repo: Repo, baseline: list[str]) -> int:
        """Count the commits from before `init` that belong to the selection."""
        options = [f"--since=@{self._since:.0f}"] if self._since else []
        options += [f"--until=@{self._until:.0f}"] if self._until else []
        paths = [f":(top){path}" for path in self._paths]
        counting = ("rev-list", "--count", "--ignore-missing", *options, *baseline, "--", *paths)
        return int(repo.git(*counting)) if baseline else 0


def _touches(commit: Commit, patterns: list[str]) -> bool:
    return any(any_match(patterns, path) for path in commit.changes)
