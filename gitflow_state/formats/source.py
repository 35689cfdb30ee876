"""The text of a file, and the JSON in it. Nothing here needs a Markdown parser."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from gitflow_state.errors import BadInput
from gitflow_state.formats import limits

_WRAPPED = re.compile(r"(\s*+)(`{3,9})(?:json[lc]?|markdown|md)?[ \t]*\n")
# Up to two lines of title may stand above the JSON.
_JSON_START = re.compile(
    r'\s*+(?:(?=\{|\[\s*+[\["])|(?:[^\n`]{1,200}+\n\s*+){0,2}?(?=(?:\[\s*+)?\{\s*+"))'
)


@dataclass
class Source:
    """`beside(glob)` gives the texts of the files that match in this file's folder, by their
    relative paths.
    """

    name: str
    text: str
    beside: Callable[[str], dict[str, str]] = lambda glob: {}

    def __post_init__(self) -> None:
        self.text = self.text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if wrapped := _WRAPPED.match(self.text):  # as agents answer, and as people copy from a chat
            inner, fence, after = self.text[wrapped.end() :].rpartition(f"\n{wrapped[2]}")
            if fence and not after.strip():
                self.text = f"{wrapped[1]}\n{inner}"

    def json_text(self) -> str | None:
        """The JSON with its line numbers kept, or None if this is not JSON."""
        if self.name.lower().endswith((".md", ".markdown")) and not self.text.lstrip().startswith(
            "{"
        ):
            return None
        if start := _JSON_START.match(self.text):
            return "\n" * start[0].count("\n") + self.text[start.end() :]
        if self.name.lower().endswith((".json", ".jsonl")):
            return self.text
        return None


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key}" appears twice in one object')
        found[key] = value
    return found


def parse_json(
    text: str, name: str, make_object: Callable[[list[tuple[str, object]]], object] = _unique
) -> object:
    try:
        value = json.loads(text, object_pairs_hook=make_object)
    except RecursionError:
        raise limits.too_deep(name) from None
    except ValueError as error:
        raise BadInput(
            "invalid_json", f"{name} is not valid JSON: {error}", hint="correct it, and try again"
        ) from None
    level = [value]
    for _ in range(limits.NESTING + 1):
        nested = [
            one.values() if isinstance(one, dict) else one
            for one in level
            if isinstance(one, (dict, list))
        ]
        if not nested:
            return value
        level = [child for children in nested for child in children]
    raise limits.too_deep(name)


def strings(value: object) -> list[str]:
    """The texts and numbers in a JSON value that should be one of them, or a list of them."""
    listed = value if isinstance(value, list) else [value]
    values = (int(one) if isinstance(one, float) and one.is_integer() else one for one in listed)
    return [text for one in values if type(one) in (str, int, float) and (text := str(one).strip())]


def string(value: object) -> str:
    return "\n".join(strings(value))
