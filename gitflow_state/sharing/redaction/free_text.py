"""Which strings of a stored record are free text: a redaction changes no others.

Each clone must come to the same history, so a field never leaves these lists.
"""

from collections.abc import Callable, Iterator
from typing import Any

MARK = "REDACTED"

# These stop meaning anything once their record is closed.
WHILE_OPEN = frozenset(["branch", "checks", "setup", "verify"])
_FREE = WHILE_OPEN | frozenset(
    """
    acceptance acceptanceCriteria adopted answers blockers cancellationReason cause claim command
    constraints description difference evidence failingNames failsOnOldCode failsWithoutSource
    feedback fixScope flaky goal impact knowledgeImpactReason note notShown objection objective
    openFindings origin outcome outOfScope planObjective planReason planText question questions
    reason
    rejectedFindings report request risks successSignal suggestion summary tasks text title why
    """.split()  # noqa: SIM905
)


def _is_free(holder: dict[str, Any], key: str) -> bool:
    if key == "scope":  # a Brief's is a list, and a Review's one of four words
        return isinstance(holder[key], list)
    return key in _FREE or (key == "name" and holder.get("kind") == "run")


def strings(value: Any, field: str = "", is_free: bool = False) -> Iterator[tuple[str, str, bool]]:
    """Yield each string with its field, and whether it is free text."""
    if isinstance(value, str):
        yield value, field, is_free
    elif isinstance(value, list):
        for item in value:
            yield from strings(item, field, is_free)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not key.isidentifier():  # a path or an id
                yield key, field, False
            yield from strings(item, f"{field}.{key}".lstrip("."), _is_free(value, key))


def changed(value: Any, change: Callable[[str, bool], str], is_free: bool = False) -> Any:
    """Copy a value, with `change` given each string and whether it is free text."""
    if isinstance(value, str):
        return change(value, is_free)
    if isinstance(value, list):
        return [changed(item, change, is_free) for item in value]
    if isinstance(value, dict):
        return {key: changed(item, change, _is_free(value, key)) for key, item in value.items()}
    return value


def without(text: str, secrets: list[str]) -> str:
    for secret in sorted(secrets, key=lambda one: (-len(one), one)):
        text = text.replace(secret, MARK)
    return text
