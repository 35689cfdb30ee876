"""Finds likely secrets in a Task's commits. It says where one is, and never its value."""

from collections.abc import Iterator

from gitflow_state.errors import BadInput
from gitflow_state.evidence.new_lines import new_lines
from gitflow_state.evidence.secret_detectors import sorts_in
from gitflow_state.git.changes import MERGED, Commit
from gitflow_state.git.repo import Repo
from gitflow_state.model.evidence import Caution
from gitflow_state.values import listed


def find(repo: Repo, commits: list[Commit], base: str) -> list[Caution]:
    """Look at what each commit adds, and at its message."""
    places: dict[tuple[str, str], str] = {}  # the first commit, for each path and sort
    for commit in reversed(commits):
        for path, lines in _additions(repo, commit, base):
            for sort in sorts_in(lines, path):
                places.setdefault((path, sort), commit.id)
    if not places:
        return []
    where = [
        f"{sort} in {path or 'the message'} (commit {commit[:12]})"
        for (path, sort), commit in places.items()
    ]
    paths = list(dict.fromkeys(path for path, _ in places if path))
    return [Caution(kind="secret", why=f"a likely secret: {listed(where, 5)}", paths=paths)]


def require_none(text: str, what: str) -> None:
    """Refuse words that would be stored and synced with a likely secret in them."""
    if sorts := sorts_in(text.encode().splitlines(), ""):
        raise BadInput(
            "secret", f"{what} holds a likely secret ({sorts[0]})", hint="say it without the value"
        )


def _additions(repo: Repo, commit: Commit, base: str) -> Iterator[tuple[str, list[bytes]]]:
    """Yield the new lines of each path, and those of the message under no path."""
    yield "", (repo.objects.read(commit.id) or b"").partition(b"\n\n")[2].splitlines()
    gone = [old for old, new in commit.changes.values() if old and not new]
    on_base = repo.objects.blobs(base, list(commit.changes))
    for path, (old, new) in commit.changes.items():
        if old == MERGED:
            old = on_base[path] and f"100644 {on_base[path]}"
        if new and new not in gone:  # a file that only moved holds nothing new
            yield path, new_lines(repo, old, new)
