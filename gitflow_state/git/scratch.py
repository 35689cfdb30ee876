"""Merges and replays in a throwaway repository, which has none of the user's merge drivers and
leaves no trace.
"""

from __future__ import annotations

import os
import tempfile

from gitflow_state.errors import Broken
from gitflow_state.git.process import Process, detached_environment
from gitflow_state.git.repo import Repo

_IDENTITY = {
    f"GIT_{who}_{what}": "replay" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Scratch:
    """A bare repository that borrows the objects of `repo`. Use it as a context manager."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._folder = tempfile.TemporaryDirectory(prefix="git-workflow-")
        self.path = path = self._folder.name
        os.mkdir(f"{path}/refs")
        os.mkdir(f"{path}/objects")
        with open(f"{path}/HEAD", "w") as head, open(f"{path}/config", "w") as config:
            head.write("ref: refs/heads/none\n")
            config.write(
                f"[core]\nrepositoryformatversion = 1\nbare = true\nattributesFile = {os.devnull}\n"
                f"[extensions]\nobjectformat = {repo.object_format}\n"
            )
        os.symlink(f"{repo.common_dir}/shallow", f"{path}/shallow")
        # In pre-receive the pushed objects lie in a quarantine, which only the environment names.
        stores = [
            f"{repo.common_dir}/objects",
            *filter(None, [repo.env.get("GIT_OBJECT_DIRECTORY")]),
        ]
        for number, store in enumerate(stores):
            os.symlink(os.path.abspath(store), f"{path}/borrowed{number}")
        self._env = {
            **detached_environment(),
            **_IDENTITY,
            "GIT_DIR": path,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(
                f"{path}/borrowed{n}" for n in range(len(stores))
            ),
        }

    def __enter__(self) -> Scratch:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def start(self, *arguments: str) -> Process:
        return Process(self.path, arguments, self._env)

    def git(self, *arguments: str, data: bytes = b"") -> str:
        return self.start(*arguments).succeed(data).text

    def commit(self, tree: str, *parents: str) -> str:
        return self.git("commit-tree", "-m", "replay", *(f"-p{parent}" for parent in parents), tree)

    def merge(self, pairs: list[tuple[str, str]]) -> list[tuple[str, list[str]]]:
        """The tree and the conflicted paths of the automatic merge of each pair of commits."""
        request = "".join(f"{ours} {theirs}\n" for ours, theirs in pairs).encode()
        command = (
            "merge-tree",
            "--stdin",
            "--name-only",
            "--no-messages",
            "--allow-unrelated-histories",
        )
        try:
            output = self.git(*command, data=request)
        except Broken:
            self._fetch_differences(pairs)
            output = self.git(*command, data=request)
        results = (item.split("\0") for item in output.split("\0\0")[:-1])
        return [(tree, conflicts) for _, tree, *conflicts in results]

    def _fetch_differences(self, pairs: list[tuple[str, str]]) -> None:
        """A partial clone fetches what it lacks only for its own Git, so that one is made to read
        both sides.
        """
        lines = [
            f"{side} {base}\n"
            for pair in pairs
            for base in self.start("merge-base", "--all", *pair).finish().text.split() or pair[:1]
            for side in pair
        ]
        env = {**self._repo.env, "GIT_ALTERNATE_OBJECT_DIRECTORIES": f"{self.path}/objects"}
        Process(self._repo.directory, ("diff-tree", "-r", "--shortstat", "--stdin"), env).succeed(
            "".join(lines).encode()
        )

    def apply(self, before: str, after: str, onto: str) -> str | None:
        """The tree `onto` with the change from tree `before` to tree `after`, or None if they
        conflict.
        """
        # Git 2.39 has no --merge-base, so throwaway commits supply one
        ancestor = self.commit(before)
        [(tree, conflicts)] = self.merge(
            [(self.commit(onto, ancestor), self.commit(after, ancestor))]
        )
        return None if conflicts else tree

    def apply_to_blob(self, before: str, after: str, onto: str) -> str | None:
        """The same for the three versions of one file, each given as `MODE ID`."""
        trees = []
        for mode, blob in (version.split() for version in (before, after, onto)):
            kind = "commit" if mode == "160000" else "blob"
            if kind == "blob" and not self.start("cat-file", "-e", blob).finish().ok:
                if self._repo.objects.size(blob) is None:  # a partial clone fetches it
                    return None
            trees.append(self.git("mktree", data=f"{mode} {kind} {blob}\tfile\n".encode()))
        tree = self.apply(*trees)
        return tree and self.git("ls-tree", "--format=%(objectmode) %(objectname)", tree)


def replays(repo: Repo, base: str, tree: str, new_base: str, new_head: str) -> bool:
    """Is `new_base..new_head` the change that made `tree` out of `base`, no more and no less?

    The way back comes first, because it recreates `tree` if that has been collected.
    """
    old = repo.objects.id(base + "^{tree}")
    new, landed = repo.objects.tree_of(new_base), repo.objects.tree_of(new_head)
    if old is None or old == new:
        return old == new and tree == landed
    with Scratch(repo) as scratch:
        return scratch.apply(new, landed, old) == tree and scratch.apply(old, tree, new) == landed
