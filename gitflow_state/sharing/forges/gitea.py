"""Gitea, through `tea`. Its API follows GitHub's, so only the differences are here."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gitflow_state.errors import Broken
from gitflow_state.sharing.forges.forge import Events, PullRequest
from gitflow_state.sharing.forges.github import GitHub, login_of
from gitflow_state.values import Json

_EMPTY_PAGES = 3  # in a row, which end a timeline
_RECENT = 50  # closed pull requests among which a Task's is looked for


class Gitea(GitHub):
    program = "tea"
    how_to_log_in = "tea login add"
    asks_for_changes = "REQUEST_CHANGES"

    @cached_property
    def login(self) -> str:
        """The login that `tea` has for this host. Left to itself it may take another's."""
        for login in self.call("login", "list", "--output", "json") or []:
            address = urlsplit(login["url"])
            if self.host in (address.netloc, address.hostname, login["ssh_host"]):
                return str(login["name"])
        message = f"tea has no login for {self.host}"
        raise Broken("forge_login", message, hint=f"run `{self.how_to_log_in}`")

    def is_known(self) -> bool:
        with suppress(Broken):
            return bool(self.login)
        return False

    def request(self, path: str, method: str = "GET", fields: dict[str, str] | None = None) -> Any:
        options = ["--login", self.login, "--include", "--method", method]
        with tempfile.TemporaryDirectory() as folder:
            for name, value in (fields or {}).items():  # `tea` cuts an argument at its first comma
                Path(folder, name).write_text(value, encoding="utf-8")
                options += ["-F", f"{name}=@{folder}/{name}"]
            return self.call("api", *options, f"repos/{self.slug}/{path}")

    @cached_property
    def _recent(self) -> list[PullRequest]:
        """Gitea can list pull requests neither by branch nor by head."""
        still_open = self.pages("pulls?state=open&sort=recentupdate&limit=50")
        closed = islice(self.pages("pulls?state=closed&sort=recentupdate&limit=50"), _RECENT)
        return [self._pull(found) for found in (*still_open, *closed)]

    def of_branch(self, branch: str) -> Iterator[PullRequest]:
        own = (branch, (self.fork or self.slug).lower())
        return (pull for pull in self._recent if (pull.branch, pull.source.lower()) == own)

    def with_head(self, commit: str) -> list[PullRequest]:
        return [pull for pull in self._recent if pull.head == commit]

    def of_commit(self, commit: str) -> PullRequest | None:
        try:
            return self._pull(self.request(f"commits/{commit}/pull"))
        except Broken as error:
            if error.code != "forge_not_found":
                raise
            return None

    def _timeline(self, pull: PullRequest) -> list[Json]:
        """Gitea takes line comments out of a page after cutting it, so one may be empty."""
        found: list[Json] = []
        page, empty = 0, 0
        while empty < _EMPTY_PAGES:
            page += 1
            events = self.request(f"issues/{pull.number}/timeline?limit=50&page={page}") or []
            empty = 0 if events else empty + 1
            found += events
        return found

    def events(self, pull: PullRequest) -> Events:
        timeline = self._timeline(pull)
        with self.reading():
            pushes = [event for event in timeline if event["type"] == "pull_push"]
            moves = [one["created_at"] for one in timeline if one["type"] == "change_target_branch"]
            if not any(pull.head in push["body"] for push in pushes):
                return Events(None, moves)
            return Events([login_of(push["user"]) for push in pushes], moves)

    def comments(self, number: int) -> list[str]:
        found = self.request(f"issues/{number}/comments")  # this list has no pages
        with self.reading():
            return [comment["body"] for comment in found]
