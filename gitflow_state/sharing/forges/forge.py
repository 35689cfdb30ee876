"""What every forge must answer, and the one way in which its program is called."""

import json
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar, Literal

from gitflow_state.errors import Broken
from gitflow_state.values import Json

CheckState = Literal["pending", "success", "failure"]
_SECONDS = 120
_MOST_PAGES = 200


@dataclass
class PullRequest:
    """`source` names the repository that has its branch, and `landed` is the merge's commit.

    `fork` is the commit of the base that it stands on, as far as the forge says.
    """

    number: int
    address: str
    status: Literal["open", "merged", "closed"]
    opener: str
    base: str
    branch: str
    head: str
    source: str
    landed: str | None
    fork: str | None
    text: str


@dataclass
class Verdict:
    """What one login last said of a pull request, at the commit `head`."""

    login: str
    approves: bool
    head: str
    at: str
    text: str = ""
    review_id: int | None = None


@dataclass
class Events:
    """What has been done to a pull request. `pushers` is None until the last push is on record."""

    pushers: list[str] | None
    retargeted_at: list[str]


class Forge(ABC):
    """One repository on a forge. `slug` is its path there, and `fork` that of the user's fork."""

    program: ClassVar[str]
    how_to_log_in: ClassVar[str]

    def __init__(self, host: str, slug: str, fork: str | None = None) -> None:
        self.host, self.slug, self.fork = host, slug, fork

    @abstractmethod
    def request(self, path: str, method: str = "GET", fields: dict[str, str] | None = None) -> Any:
        """Call the API, at a path below the repository's own."""

    @abstractmethod
    def pull_request(self, number: int) -> PullRequest: ...

    @abstractmethod
    def of_branch(self, branch: str) -> Iterator[PullRequest]:
        """Yield the pull requests from one of the user's branches, newest first."""

    @abstractmethod
    def with_head(self, commit: str) -> list[PullRequest]:
        """List the recent pull requests that have this head, from whichever branch or fork."""

    @abstractmethod
    def line_comments(self, pull: PullRequest, verdict: Verdict) -> list[str]:
        """List what a review says of single lines, each with its file."""

    @abstractmethod
    def of_commit(self, commit: str) -> PullRequest | None:
        """Find the pull request that landed as this commit."""

    @abstractmethod
    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest: ...

    @abstractmethod
    def describe(self, number: int, text: str) -> None: ...

    @abstractmethod
    def verdicts(self, pull: PullRequest) -> list[Verdict]:
        """List each login's last approval or request for changes, unless that was dismissed."""

    @abstractmethod
    def writers(self, pull: PullRequest) -> list[str]:
        """List the logins that its commits give as their authors."""

    @abstractmethod
    def events(self, pull: PullRequest) -> Events: ...

    @abstractmethod
    def comments(self, number: int) -> list[str]: ...

    @abstractmethod
    def comment(self, number: int, text: str) -> None: ...

    @abstractmethod
    def report(self, commit: str, name: str, state: CheckState, summary: str) -> None:
        """Set the commit status that a protected branch can require."""

    def pages(self, path: str) -> Iterator[Json]:
        """Yield a whole list. A server may cut pages short, so only an empty one ends it."""
        for page in count(1):
            if not (items := self.request(f"{path}&page={page}")):
                return
            if page == _MOST_PAGES or not isinstance(items, list):
                raise self._unreadable()
            yield from items

    def call(self, *arguments: str, data: str = "") -> Any:
        """Run the program, and return the JSON that it prints."""
        command = [self.program, *arguments]
        try:
            done = subprocess.run(
                command, input=data.encode(), capture_output=True, timeout=_SECONDS, check=False
            )
        except FileNotFoundError:
            hint = f"install it, and run `{self.how_to_log_in}`"
            raise Broken("forge_missing", f"{self.program} is not on PATH", hint=hint) from None
        except subprocess.TimeoutExpired:
            raise self._failure(0, f"no answer in {_SECONDS} seconds") from None
        out, err = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        told = re.search(r"\bHTTP(?:/[\d.]+)? (\d{3})\b", err)
        status = int(told[1]) if told else 0
        if done.returncode or status >= 300:  # `tea` exits 0 whatever the server says
            raise self._failure(status, err if done.returncode else out)
        try:
            return json.loads(out or "null")
        except ValueError:
            raise self._unreadable() from None

    def _failure(self, status: int, complaint: str) -> Broken:
        said = " ".join(complaint.split())[:300]
        if status == 429 or (status == 403 and "rate limit" in said.lower()):
            hint = "wait a while, then run the command again"
            return Broken("forge_rate_limit", f"{self.host} limits the rate: {said}", hint=hint)
        if status == 401 or self.how_to_log_in in said:
            message = f"{self.program} has no valid login for {self.host}: {said}"
            return Broken("forge_login", message, hint=f"run `{self.how_to_log_in}`")
        hint = f"check that {self.program} can reach {self.slug}, then run the command again"
        code = "forge_not_found" if status == 404 else "forge_failed"
        return Broken(code, f"{self.program} failed on {self.host}: {said}", hint=hint)

    def _unreadable(self) -> Broken:
        message = f"{self.host} answered {self.program} with something other than its API's data"
        hint = "check `git config workflow.forge`, and the program's login"
        return Broken("forge_failed", message, hint=hint)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Blame an answer of the wrong shape on the forge. Only reading it belongs in the block."""
        try:
            yield
        except (KeyError, TypeError):
            raise self._unreadable() from None
