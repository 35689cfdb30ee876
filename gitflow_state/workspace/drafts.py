"""A person's unsent comments, and the files that they have seen. Both stay in this clone."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import Field, ValidationError

from gitflow_state.errors import BadInput, Broken
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Model
from gitflow_state.model.review import MOST_FINDINGS, Place
from gitflow_state.state import local

LONGEST_COMMENT = 4000
_LONGEST_OF_ALL = 90_000  # with their places, so that they fit a reason or a Step's description
_writing = threading.Lock()


class Comment(Model):
    """`version` is that of the file whose lines it counts."""

    id: str = Field(pattern=r"^[\w-]{1,40}$")
    place: Place
    version: str = Field(default="", max_length=200)
    quote: str = Field(default="", max_length=200)  # of the first of its lines
    text: str = Field(max_length=LONGEST_COMMENT)


class Drafts(Model):
    comments: list[Comment] = []
    seen: list[str] = []  # the mark of each file

    def put(self, comment: Comment) -> None:
        """Add a comment, or take a new text for it. One without words is dropped."""
        known = {one.id: one for one in [*self.comments, comment]}
        self.comments = [one for one in known.values() if one.text.strip()]
        length = sum(len(one.model_dump_json()) for one in self.comments)
        if len(self.comments) > MOST_FINDINGS or length > _LONGEST_OF_ALL:
            message = (
                f"one review takes at most {MOST_FINDINGS} comments, and {_LONGEST_OF_ALL:,}"
                " characters"
            )
            raise BadInput("input_too_large", message, hint="send those that you have")


def _file(repo: Repo, record_id: str) -> str:
    return local.path(repo, "drafts", record_id)


def read(repo: Repo, record_id: str) -> Drafts:
    try:
        return Drafts.model_validate_json(local.read(_file(repo, record_id)) or "{}")
    except ValidationError:
        message = f"your draft comments in {_file(repo, record_id)} are damaged"
        raise Broken("drafts_damaged", message, hint="copy what you need, and remove it") from None


@contextmanager
def changing(repo: Repo, record_id: str) -> Iterator[Drafts]:
    with _writing:
        drafts = read(repo, record_id)
        yield drafts
        local.write(_file(repo, record_id), drafts.model_dump_json().encode(), 0o600)


def owners(repo: Repo) -> list[str]:
    folder = local.path(repo, "drafts")
    return [name for name in os.listdir(folder) if "." not in name] if os.path.isdir(folder) else []


def discard(repo: Repo, record_id: str) -> None:
    os.unlink(_file(repo, record_id))
