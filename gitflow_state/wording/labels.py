"""A record is told as fields, each a label and a text. Whoever prints one makes it inert."""

from __future__ import annotations

Field = tuple[str, str]


def labelled(label: str, values: list[str] | str | None) -> list[Field]:
    """Make a field of each value that is not empty."""
    if isinstance(values, str):
        values = [values]
    return [(label, value) for value in values or [] if value]


def as_lines(fields: list[Field]) -> list[str]:
    return [f"{label}: {text}" for label, text in fields]


def labelled_lines(label: str, values: list[str] | str | None) -> list[str]:
    return as_lines(labelled(label, values))


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def spaced(name: str) -> str:
    return name.replace("_", " ").lower()


def moment(timestamp: str) -> str:
    """Cut a timestamp to its day and minute."""
    return f"{timestamp[:10]} {timestamp[11:16]}"
