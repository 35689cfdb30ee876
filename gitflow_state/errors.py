"""The errors that commands report. Each says what happened and what to do next."""

from __future__ import annotations

from gitflow_state.values import Json, inert


class WorkflowError(Exception):
    """`message` is one line; `lines` list what it concerns; `extra` adds to the JSON answer."""

    exit_status = 1

    def __init__(
        self,
        code: str,
        message: str,
        *,
        hint: str,
        lines: list[str] | None = None,
        extra: Json | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.message, self.hint = code, message, hint
        self.lines = lines or []
        self.extra = extra or {}

    def as_json(self) -> Json:
        message = "\n  ".join([self.message, *self.lines])
        return {**self.extra, "error": {"code": self.code, "message": message, "hint": self.hint}}

    def as_text(self, label: str = "error") -> str:
        details = "".join(f"  {inert(line)}\n" for line in self.lines)
        return f"{label}: {inert(self.message)}\n{details}hint: {inert(self.hint)}\n"


class Refusal(WorkflowError):
    """A rule said no, or a check failed."""


class BadInput(WorkflowError):
    exit_status = 2


class UnclearPattern(BadInput):
    def __init__(self, pattern: str, one: str, other: str) -> None:
        super().__init__(
            "unclear_pattern",
            f"the pattern {pattern} can be read in two ways",
            lines=[one, other],
            hint="write the one that you mean; nothing has changed",
        )
        self.pattern = pattern


class Conflict(WorkflowError):
    """Someone else got there first."""

    exit_status = 3


class Broken(WorkflowError):
    """The environment or the store is unusable."""

    exit_status = 4


def from_os_error(error: OSError) -> Broken:
    return Broken(
        "system_error",
        str(error),
        hint=(
            "check that the disk has room and that the Git directory is writable, then run the"
            " command again"
        ),
    )
