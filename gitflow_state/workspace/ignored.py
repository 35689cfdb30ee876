"""The files that Git ignores in a work tree, apart from what is installed or cached there."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from gitflow_state.git.repo import Repo

REPLACEABLE = frozenset(["node_modules", "__pycache__"])  # no one keeps work in these
_INSTALLED_FOLDERS = frozenset(
    [
        *REPLACEABLE,
        "bower_components",
        "site-packages",
        "__pypackages__",
        "vendor",
        ".eggs",
        ".yarn",
        ".pnpm-store",
        ".tox",
        ".nox",
        ".venv",
        ".direnv",
        ".pixi",
        ".bundle",
        ".gradle",
        ".terraform",
        ".cache",
        ".husky",
    ]
)
# A folder that holds one of these is a repository, an environment or a cache.
_SIGNS = (".git", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


def entries(repo: Repo) -> list[str]:
    """List what Git ignores. A folder that is ignored whole ends in a slash."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return repo.git("ls-files", *options).split("\0")[:-1]


class Ignored:
    """Looks into no environment or cache, nor into a folder with one of the names `installed`."""

    def __init__(self, repo: Repo, installed: frozenset[str] = _INSTALLED_FOLDERS) -> None:
        self._repo, self._installed = repo, installed
        self.is_foreign = cache(self._is_foreign)

    def _is_foreign(self, folder: str) -> bool:
        """Does a folder lie in a repository, an environment or a cache of its own?"""
        if not folder:
            return False
        parent, name = os.path.split(folder)
        if name in self._installed or self.is_foreign(parent):
            return True
        return any(os.path.lexists(f"{self._repo.work_tree}/{folder}/{sign}") for sign in _SIGNS)

    def files(self, is_wanted: Callable[[str], bool] = bool) -> Iterator[str]:
        """Yield the files, also below each wanted folder. A repository is one, with a slash."""
        return self._files_in(entries(self._repo), is_wanted)

    def _files_in(self, names: Iterable[str], is_wanted: Callable[[str], bool]) -> Iterator[str]:
        for name in names:
            place = os.path.join(self._repo.work_tree, name)
            if not name.endswith("/"):
                if not self.is_foreign(os.path.dirname(name)):
                    yield name
            elif os.path.lexists(f"{place}.git"):
                yield name
            elif is_wanted(name) and not self.is_foreign(name[:-1]) and os.access(place, os.R_OK):
                with os.scandir(place) as children:
                    below = [name + _as_listed(child) for child in children]
                yield from self._files_in(below, is_wanted)


def _as_listed(child: os.DirEntry[str]) -> str:
    if child.is_dir(follow_symlinks=False):
        return f"{child.name}/"
    return child.name
