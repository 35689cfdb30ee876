"""What the page's script sends."""

from typing import Literal, Self

from pydantic import Base64Bytes, Field

from gitflow_state.formats.source import parse_json
from gitflow_state.model.base import Model
from gitflow_state.web.responses import Visit
from gitflow_state.workspace.drafts import Comment


class Form(Model):
    @classmethod
    def of(cls, visit: Visit) -> Self:
        return cls.parse(parse_json(visit.body.decode(errors="replace"), "the request"), "request")


class About(Form):
    id: str


class Shown(About):
    """`key` names what the page has shown of the record."""

    key: str


class Touch(Model):
    credential: Base64Bytes
    authenticator_data: Base64Bytes
    client_data: Base64Bytes
    signature: Base64Bytes


class Yes(Shown):
    touch: Touch | None = None


class Words(Shown):
    text: str = Field(default="", max_length=10_000)


class Choice(Shown):
    side: Literal["ours", "theirs"]


class Draft(About):
    comment: Comment


class Mark(About):
    mark: str = Field(max_length=20_000)
    is_seen: bool


class WantedFile(Model):
    part: int
    path: str
    version: str


class WantedFiles(About):
    files: list[WantedFile] = Field(max_length=50)
    is_whole: bool
    is_split: bool
    all_lines: bool = False


class NewKey(Form):
    name: str
    public_key: Base64Bytes
    credential: Base64Bytes
