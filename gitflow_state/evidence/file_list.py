"""Lists a change's files for a gate, so that nothing which needs a look is left out."""

from collections.abc import Iterator

from gitflow_state.evidence.path_kinds import PathKinds
from gitflow_state.git import changes
from gitflow_state.git.changes import Changes, mode_of
from gitflow_state.git.repo import Repo
from gitflow_state.model.task import FileMark, FileStat

_LARGEST_LISTED = 40


def files_of(repo: Repo, base: str, tip: str, net: Changes, kinds: PathKinds) -> list[FileStat]:
    """List by path the files that are never cut, and the largest of the others."""
    files = sorted(_all_files(repo, base, tip, net), key=_size, reverse=True)
    kept, others = [], []
    for file in files:
        lost_test_lines = file.removed and kinds.of(file.path) == "test"
        if file.marks or file.was or lost_test_lines or kinds.sensitivity(file.path):
            kept.append(file)
        else:
            others.append(file)
    return sorted(kept + others[:_LARGEST_LISTED], key=lambda file: file.path)


def _size(file: FileStat) -> int:
    return file.added + file.removed


def _all_files(repo: Repo, base: str, tip: str, net: Changes) -> Iterator[FileStat]:
    output = repo.git(
        "diff-tree", "-r", "-z", "-M", "--numstat", "--ignore-submodules=none", base, tip
    )
    fields = iter(output.split("\0")[:-1])
    for row in fields:
        added, removed, path = row.split("\t", 2)
        was = None
        if not path:  # a rename, whose two paths follow
            was, path = next(fields), next(fields)
            yield FileStat(path=was, added=0, removed=0, marks=["moved_away"])
        is_binary = added == "-"
        if is_binary:
            added = removed = "0"
        marks = _marks(net[was or path][0], net[path][1], is_binary=is_binary)
        yield FileStat(path=path, added=int(added), removed=int(removed), marks=marks, was=was)


def _marks(old: str | None, new: str | None, *, is_binary: bool) -> list[FileMark]:
    modes = [mode_of(version) for version in (old, new) if version]
    marks: list[FileMark] = []
    if new is None:
        marks.append("deleted")
    if changes.SUBMODULE_MODE in modes:
        marks.append("submodule")
    elif changes.SYMLINK_MODE in modes:
        marks.append("symlink")
    elif len(set(modes)) > 1:
        marks.append("now_executable" if modes[1] == changes.EXECUTABLE_MODE else "not_executable")
    if is_binary:
        marks.append("binary")
    return marks
