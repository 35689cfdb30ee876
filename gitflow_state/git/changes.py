"""What commits, trees and the index change, path by path.

A rename is a deletion and an addition.
"""

from __future__ import annotations

import os

from gitflow_state.git.repo import Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# Each path maps to its old and new `MODE ID`, with None where the file is absent.
Changes = dict[str, tuple[str | None, str | None]]

# The old side of what a merge adds. Conflict markers name the branches, so that side has no stable
# id.
MERGED = "merged"

SYMLINK_MODE, SUBMODULE_MODE, EXECUTABLE_MODE = "120000", "160000", "100755"

_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_PLAIN_LOG = (
    "--no-show-signature",
    "--no-notes",
    "--no-color",
    "--no-relative",
    "--encoding=UTF-8",
    "--root",
)


class Commit:
    """For a merge, `changes` is what it adds to the automatic merge of its parents.

    `time` is the committer's.
    """

    __slots__ = ("author", "changes", "email", "id", "parents", "subject", "time", "tree")

    def __init__(self, commit_id: str, tree: str, parents: list[str], subject: str) -> None:
        self.id, self.tree, self.parents, self.subject = commit_id, tree, parents, subject
        self.author, self.email, self.time = "", "", 0
        self.changes: Changes = {}

    @property
    def first_parent(self) -> str | None:
        return self.parents[0] if self.parents else None

    @property
    def is_clean_merge(self) -> bool:
        return len(self.parents) > 1 and not self.changes


def mode_of(version: str) -> str:
    return version.partition(" ")[0]


def blob_of(version: str) -> str:
    return version.partition(" ")[2]


def is_submodule(version: str | None) -> bool:
    return version is not None and mode_of(version) == SUBMODULE_MODE


def _read_change(header: str, fields: Iterator[str], into: Changes) -> None:
    old_mode, new_mode, old, new, _ = header.lstrip("\n:").split()
    into[next(fields)] = (
        None if old_mode == "000000" else f"{old_mode} {old}",
        None if new_mode == "000000" else f"{new_mode} {new}",
    )


def _parse(output: str) -> Changes:
    changes: Changes = {}
    fields = iter(output.split("\0")[:-1])
    for header in fields:
        _read_change(header, fields, changes)
    return changes


def between(repo: Repo, old: str, new: str) -> Changes:
    return _parse(repo.git("diff-tree", "-r", *_RAW, old, new))


def edits_of(
    repo: Repo, path: str, tip: str, excluded: str | None
) -> list[tuple[str | None, str | None]]:
    """What each ordinary commit that `tip` holds and `excluded` do not did to one file."""
    revisions = [tip, f"^{excluded}"] if excluded else [tip]
    options = ("--no-follow", "--min-parents=1", "--max-parents=1", "--format=", "--ignore-missing")
    output = repo.git(
        "--literal-pathspecs", "log", *_RAW, *_PLAIN_LOG, *options, *revisions, "--", path
    )
    fields, found = iter(output.split("\0")[:-1]), []
    for header in fields:
        one: Changes = {}
        _read_change(header, fields, one)
        if path in one:
            found.append(one[path])
    return found


def merge_heads(repo: Repo) -> list[str]:
    """The commits that a merge under way brings in."""
    try:
        with open(os.path.join(repo.git_dir, "MERGE_HEAD")) as file:
            return file.read().split()
    except FileNotFoundError:
        return []


def unmerged(repo: Repo) -> list[str]:
    """List the paths that still have conflicts."""
    return repo.git("diff", "--name-only", "--diff-filter=U", "-z").split("\0")[:-1]


def parents(repo: Repo, commit: str) -> list[str]:
    return repo.git("rev-parse", f"{commit}^@").split()


def staged(repo: Repo) -> Changes:
    """What the commit under way would change.

    Git itself reads the index, which may be a lock file.
    """
    head = repo.head()
    others = merge_heads(repo)
    if head and others:
        merge = Commit("", repo.git("write-tree"), [head, *others], "")
        _find_additions(repo, [merge])
        return merge.changes
    old = head or repo.git("hash-object", "-t", "tree", "--stdin")
    return _parse(repo.git("diff-index", "--cached", "--ita-invisible-in-index", *_RAW, old))


def commits(repo: Repo, tips: Iterable[str], excluded: Iterable[str | None] = ()) -> list[Commit]:
    """The history of `tips` less that of `excluded`, children first.

    Missing exclusions are ignored.
    """
    revisions = [*tips, *(f"^{commit}" for commit in excluded if commit)]
    output = repo.git(
        "log",
        *_RAW,
        *_PLAIN_LOG,
        "--diff-merges=off",
        "--topo-order",
        "--format=%H %T %P%x00%s%x00%an%x00%ae%x00%ct",
        "--ignore-missing",
        "--stdin",
        data="".join(f"{revision}\n" for revision in revisions).encode(),
    )
    found: list[Commit] = []
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if field[0] in "\n:":
            _read_change(field, fields, found[-1].changes)
        else:
            commit_id, tree, *parent_ids = field.split()
            commit = Commit(commit_id, tree, parent_ids, next(fields))
            commit.author, commit.email = next(fields), next(fields)
            commit.time = int(next(fields) or 0)
            found.append(commit)
    if merges := [commit for commit in found if len(commit.parents) > 1]:
        _find_additions(repo, merges)
    return found


def paths_in(history: Iterable[Commit]) -> list[str]:
    return sorted({path for commit in history for path in commit.changes})


def authors_of(history: Iterable[Commit]) -> list[str]:
    """List each name and each address."""
    return sorted({name for commit in history for name in (commit.author, commit.email)})


def arrivals(history: list[Commit]) -> dict[str, Commit]:
    """Give for each commit the one on the first-parent line that brought it in."""
    by_id = {commit.id: commit for commit in history}
    line, commit = [], next(iter(history), None)
    while commit:
        line.append(commit)
        commit = by_id.get(commit.first_parent or "")
    found: dict[str, Commit] = {}
    for entry in reversed(line):
        pending = [entry.id]
        while pending:
            if (name := pending.pop()) in by_id and name not in found:
                found[name] = entry
                pending += by_id[name].parents
    return {commit.id: found.get(commit.id, commit) for commit in history}


def _find_additions(repo: Repo, merges: list[Commit]) -> None:
    # `tempfile` is too slow to import for an ordinary commit
    from gitflow_state.git.scratch import Scratch

    with Scratch(repo) as scratch:
        first_two = scratch.merge([(merge.parents[0], merge.parents[1]) for merge in merges])
        for merge, (tree, conflicts) in zip(merges, first_two, strict=True):
            for number, parent in enumerate(merge.parents[2:], 2):
                [(tree, more)] = scratch.merge(
                    [(scratch.commit(tree, *merge.parents[:number]), parent)]
                )
                conflicts += more
            if tree != merge.tree:
                added = _parse(scratch.git("diff-tree", "-r", *_RAW, tree, merge.tree))
                merge.changes = {path: (MERGED, new) for path, (_, new) in added.items()}
            # A conflict without markers, such as a binary file's, is a choice even if the tree
            # shows none.
            unmarked = [path for path in conflicts if path not in merge.changes]
            for path, blob in repo.objects.blobs(merge.tree, unmarked).items():
                merge.changes[path] = (MERGED, blob and f"100644 {blob}")
