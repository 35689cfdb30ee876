"""A repository as seen from one worktree."""

from __future__ import annotations

import os

from gitflow_state.errors import Broken
from gitflow_state.git.objects import Objects
from gitflow_state.git.process import Process, Result, detached_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_QUESTIONS = (
    ("--show-object-format",),
    ("--git-dir",),
    ("--git-common-dir",),
    ("--git-path", "hooks"),
    ("--show-toplevel",),
)


class Repo:
    """Without `path` it is the repository that Git would use here, which is what hooks need."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.env = dict(os.environ) if path is None else detached_environment()
        self.env["GIT_GRAFT_FILE"] = os.devnull + "/none"  # grafts would change what an id shows
        self.directory = "." if path is None else os.fspath(path)
        # Gemini CLI empties core.hooksPath for its shell commands. That stays so; only this
        # question ignores it.
        muting = _gemini_muting(self.env)
        self.hooks_muted = bool(muting)
        questions = (
            "rev-parse",
            "--path-format=absolute",
            *(word for q in _QUESTIONS for word in q),
        )
        where = Process(
            self.directory, questions, {**self.env, **dict.fromkeys(muting, "workflow.unused")}
        )
        head = self.start("symbolic-ref", "-q", "HEAD")
        self.objects = Objects(self.directory, self.env)
        self._config: dict[str, str] | None = None
        result = where.finish()  # without a work tree only the last question fails
        self.branch = _branch(head.finish())
        answers = result.text.split("\n")
        if not result.out:
            self.close()
            raise Broken(
                "not_a_repository",
                result.complaint,
                hint="run this inside a Git repository, or pass --repo PATH",
            )
        if len(answers) != 4 + result.ok:  # a path holds a line break
            answers = [self.run("rev-parse", "--path-format=absolute", *q).text for q in _QUESTIONS]
        self.object_format, self.git_dir, self.common_dir, self.hooks_dir = answers[:4]
        self.top = answers[4] if result.ok else None
        self.directory = self.top or self.git_dir
        self._packed_refs = self._stamp_packed_refs()

    def close(self) -> None:
        self.objects.close()

    def __enter__(self) -> Repo:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, *arguments: str) -> Process:
        return Process(self.directory, arguments, self.env)

    def run(self, *arguments: str, data: bytes = b"") -> Result:
        return self.start(*arguments).finish(data)

    def git(self, *arguments: str, data: bytes = b"") -> str:
        """Run a command that must succeed, and return its output."""
        return self.start(*arguments).succeed(data).text

    @property
    def work_tree(self) -> str:
        if self.top is None:
            raise Broken(
                "no_work_tree",
                "this needs a work tree",
                hint="run it in a checkout: `git worktree list`",
            )
        return self.top

    @property
    def worktree_name(self) -> str:
        """Git's own name for this worktree, which survives a move; `.` for the main one."""
        if self.git_dir == self.common_dir:
            return "."
        return os.path.basename(self.git_dir)

    def head(self) -> str | None:
        return self.objects.id("HEAD")

    def tip(self, branch: str) -> str | None:
        return self.objects.id("refs/heads/" + branch)

    def only_in(self, tips: Iterable[str], excluded: Iterable[str | None]) -> set[str]:
        """The ids in the history of `tips` less that of `excluded`. Missing commits are ignored."""
        revisions = [*tips, *(f"^{commit}" for commit in excluded if commit)]
        request = "".join(f"{revision}\n" for revision in revisions).encode()
        return set(self.git("rev-list", "--ignore-missing", "--stdin", data=request).split())

    def reread(self, *, keep_config: bool = False) -> None:
        """Forget the refs, the branch and the configuration, which may have changed.

        Git reads a loose ref afresh each time, so it is started again only if others have moved.
        """
        if not keep_config:
            self._config = None
        stamp = self._stamp_packed_refs()
        if stamp == self._packed_refs and self._is_on_its_branch() and not self.objects.is_closed:
            return
        self._packed_refs = stamp
        head = self.start("symbolic-ref", "-q", "HEAD")
        self.objects.restart(self.directory)
        self.branch = _branch(head.finish())

    def _stamp_packed_refs(self) -> tuple[int, int] | None:
        try:
            about = os.stat(f"{self.common_dir}/packed-refs")
        except OSError:
            return None
        return about.st_ino, about.st_ctime_ns

    def _is_on_its_branch(self) -> bool:
        """Does the file HEAD plainly name `branch`? With reftable it never does."""
        if self.branch is None:
            return False
        try:
            with open(f"{self.git_dir}/HEAD", "rb") as file:
                return file.read() == os.fsencode(f"ref: refs/heads/{self.branch}\n")
        except OSError:
            return False

    def config(self, key: str) -> str | None:
        """A value by its key as Git prints it, with section and name in lower case."""
        if self._config is None:
            pairs = (
                item.partition("\n") for item in self.git("config", "-z", "--list").split("\0")
            )
            self._config = {name: value for name, _, value in pairs}
        return self._config.get(key)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return older == newer or self.run("merge-base", "--is-ancestor", older, newer).ok

    def merge_base(self, one: str, other: str) -> str | None:
        return self.run("merge-base", one, other).text or None


def _gemini_muting(env: dict[str, str]) -> list[str]:
    keys = []
    if "GEMINI_CLI" in env:
        keys = [name for name in env if name.startswith("GIT_CONFIG_KEY_")]
    return [
        key
        for key in keys
        if env[key] == "core.hooksPath" and not env.get(key.replace("KEY", "VALUE"))
    ]


def _branch(result: Result) -> str | None:
    if not result.ok:
        return None
    return result.text.removeprefix("refs/heads/")
