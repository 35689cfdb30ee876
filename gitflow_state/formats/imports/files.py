"""Finds and reads the files of one import."""

import os
import re
from collections.abc import Iterator, Sequence

from gitflow_state.errors import BadInput
from gitflow_state.formats import imports, limits
from gitflow_state.formats.imports.drafts import File
from gitflow_state.formats.imports.items import require_few
from gitflow_state.formats.inputs import Reader, in_repository
from gitflow_state.git.repo import Repo
from gitflow_state.values import digest

_IMPORTABLE = re.compile(
    r"(?i)(?:.*/)?(?:tasks\.md|tasks\.json|issues\.jsonl|beads\.jsonl|PLAN_[^/]*/plan\.md"
    r"|(?:tasks|drafts|completed)/[a-z]+-\d[^/]*\.md)"
)
_NOT_SEARCHED = (".git", "node_modules", ".venv", "archive", "templates")


def _files_in(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    found = []
    for folder, below, names in os.walk(path):
        below[:] = [name for name in below if name not in _NOT_SEARCHED]
        files = (os.path.join(folder, name) for name in names)
        found += [
            file
            for file in files
            if _IMPORTABLE.fullmatch(os.path.abspath(file)) and os.path.isfile(file)
        ]
    if not found and not os.path.isfile(os.path.join(path, "plan.md")):
        raise imports.unknown(f"{path} holds no file to import")
    yield from sorted(found) or [os.path.join(path, "plan.md")]


def _place(path: str, text: str, top: str | None) -> str:
    """Name a file the same in every clone and worktree, without a path of this machine."""
    if path == "-" or not os.path.isfile(path):  # a pipe is known by its words, whatever is ticked
        return "stdin-" + digest(re.findall(r"[^\W_]+", re.sub(r"\[.?\]", "", text).lower()))[:12]
    real = os.path.realpath(path)
    if top and real.startswith(inside := os.path.realpath(top) + os.sep):
        return real.removeprefix(inside)
    return f"{digest(real)[:12]}/{os.path.basename(real)}"


def read_files(paths: Sequence[str], repo: Repo) -> tuple[list[File], dict[str, BadInput]]:
    """Return the files that can be read, and why each other cannot. One at least must be."""
    reader, files, found = Reader(limits.IMPORT_BYTES), [], 0
    faults: dict[str, BadInput] = {}
    distinct = {os.path.realpath(file): file for given in paths for file in _files_in(given)}
    for path in distinct.values():
        try:
            source = reader.source(path)
            files.append(File(path, _place(path, source.text, repo.top), imports.read(source)))
        except BadInput as error:
            if error.code in ("input_too_large", "file_unreadable"):
                raise
            faults[path] = error
            continue
        found += files[-1].listing.found
        require_few(found)
    if not files:
        raise next(iter(faults.values()))
    checklists = in_repository(repo, [file.name for file in files])
    for file in files:
        file.checklist = checklists.get(file.name)
    return files, faults


def add_tracked_paths(files: list[File], repo: Repo) -> None:
    """Add the tracked path for each that an item's text gives only the end of, where only one ends
    so.

    Texts name `cli/main.py` for `src/app/cli/main.py`.
    """
    listings = [file.listing for file in files if file.listing.format not in ("lp", "plan")]
    tops = [top for listing in listings for top in listing.items]
    guessed = [item for top in tops for item in top.whole() if item.paths]
    head = repo.head()
    if not guessed or not head:
        return
    ends = _tracked_by_end(
        repo, head, {path.rstrip("/") for item in guessed for path in item.paths}
    )
    for item in guessed:
        candidates = [ends[path.rstrip("/")] for path in item.paths]
        only = dict.fromkeys(found[0] for found in candidates if len(found) == 1)
        item.paths += [
            path for path in only if path not in item.paths and f"{path}/" not in item.paths
        ]


def _tracked_by_end(repo: Repo, commit: str, ends: set[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {end: [] for end in ends}
    tracked = repo.git("ls-tree", "-r", "-t", "-z", "--full-tree", "--name-only", commit)
    for path in tracked.split("\0"):
        end = path
        while end:
            if end in found:
                found[end].append(path)
            end = end.partition("/")[2]
    return found
