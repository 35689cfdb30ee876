"""Changes to the hosts' files in one worktree. All are worked out before the first is written."""

import os
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gitflow_state.errors import BadInput
from gitflow_state.git.repo import Repo
from gitflow_state.hosts.known import SETUPS
from gitflow_state.hosts.settings import Part, unusable
from gitflow_state.state import local

_MOST_BYTES = 4 << 20


class Files:
    """The text of each file that has been looked at, `before` and `after` the changes.

    None is no file.
    """

    def __init__(self, repo: Repo) -> None:
        self.top, self.name = Path(repo.work_tree), repo.worktree_name
        self._repo = repo
        places = [place for host in SETUPS.values() for place in host.places]
        self._tracked = set(repo.git("ls-files", "-z", "--", *places).split("\0"))
        self.before: dict[str, str | None] = {}
        self.after: dict[str, str | None] = {}

    def real(self, path: str) -> str:
        """Where a file lies once links are followed, from the top of the worktree."""
        return os.path.relpath(os.path.realpath(self.top / path), self.top)

    def is_tracked(self, path: str) -> bool:
        if (real := self.real(path)) == path or real.startswith("../"):
            return path in self._tracked
        return bool(self._repo.git("--literal-pathspecs", "ls-files", "--", real))

    def text(self, path: str) -> str | None:
        if path not in self.before:
            self.before[path] = self.after[path] = self._read(path)
        return self.after[path]

    def _read(self, path: str) -> str | None:
        # A link that came with the repository must not choose which of the user's files is written.
        links = self._tracked & {path, *map(str, PurePosixPath(path).parents)}
        if links and self.real(path).startswith(("../", ".git/")):
            raise unusable(path, f"leaves the work tree through the tracked link {min(links)}")
        try:
            about = (self.top / path).stat()
            if not stat.S_ISREG(about.st_mode) or about.st_size > _MOST_BYTES:
                raise unusable(path, f"is not a plain file of at most {_MOST_BYTES >> 20} MiB")
            data = (self.top / path).read_bytes()
            return data.decode()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise unusable(path, f"cannot be read: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise unusable(path, f"is not UTF-8 at line {line}") from None

    def add(self, part: Part, shared: bool) -> bool:
        """Add a part.

        Return False if an MCP server's entry was left out, because its file is tracked.
        """
        text = self.text(part.path)
        if (added := part.add(text)) != text and not shared and self.is_tracked(part.path):
            if part.is_server:
                return False
            raise BadInput(
                "settings_tracked",
                f"{part.path} is tracked, so a change to it is a change for the team",
                hint="pass --shared to make it; nothing has changed",
            )
        self.after[part.path] = added
        return True

    def changed(self) -> list[str]:
        return [path for path, text in self.after.items() if text != self.before[path]]

    def save(self) -> None:
        for path in self.changed():
            file = Path(os.path.realpath(self.top / path))
            if (text := self.after[path]) is not None:
                mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o666
                local.write(str(file), text.encode(errors="backslashreplace"), mode)
                continue
            file.unlink()
            with suppress(OSError):  # up to the first folder that holds something else
                for parent in PurePosixPath(path).parents[:-1]:
                    (self.top / parent).rmdir()
