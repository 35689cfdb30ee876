"""Reads the JSON that a launched host writes, which a failure or a kill may have cut short."""

from __future__ import annotations

import json

from gitflow_state.values import Json


def json_object(printed: bytes) -> Json:
    """Parse one JSON object. Anything else counts as an empty one."""
    try:
        value = json.loads(printed)
    except (RecursionError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def json_file(path: str) -> Json:
    try:
        with open(path, "rb") as file:
            return json_object(file.read())
    except OSError:
        return {}


def events(printed: bytes) -> list[Json]:
    """Parse output that has one JSON object a line."""
    return [event for line in printed.splitlines() if (event := json_object(line))]


def members(value: object) -> list[object]:
    """List the values of a JSON object, such as one that has an entry for each model."""
    return list(value.values()) if isinstance(value, dict) else []


def count(report: object, *path: str) -> int:
    """Return the number at `path` in nested objects, or 0 if there is none."""
    for key in path:
        report = report.get(key) if isinstance(report, dict) else None
    if isinstance(report, int) and not isinstance(report, bool):
        return max(report, 0)
    return 0


def tokens(*, read: int, cached: int, written: int) -> Json | None:
    """Return what `Host.tokens` does. `read` includes `cached`."""
    if not (read or cached or written):
        return None
    return {"input": max(read - cached, 0), "cached": cached, "output": written}
