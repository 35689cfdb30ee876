"""The YAML at the top of a Markdown file."""

import re
from collections.abc import Iterator

from gitflow_state.errors import BadInput
from gitflow_state.formats import limits


def read(text: str, name: str, *wanted: str) -> dict[str, list[str]]:
    """Return the texts under each wanted key, which is spelled in lower case with underscores.

    Other keys are not parsed at all, since `assignee: @name` is common and is not YAML.
    """
    if not text:
        return {}
    if len(text) > limits.FRONT_MATTER_CHARACTERS:
        raise limits.too_large(
            f"the front matter of {name} is larger than {limits.FRONT_MATTER_CHARACTERS >> 10} KiB"
        )
    found: dict[str, list[str]] = {}
    values = None
    for depth, scalar in _events(_only(wanted, text), name):
        if scalar is not None and values is None:
            values = found[scalar] = []
            continue
        if scalar is not None and values is not None and scalar.strip() not in ("", "null", "~"):
            values.append(scalar.strip())
        if depth <= 1:
            values = None
    return found


def _only(wanted: tuple[str, ...], text: str) -> str:
    """Empty the lines of all other keys, and make one kind of bullet of all."""
    lines, is_wanted = [], False
    for line in text.split("\n"):
        if key := re.match(r"([\w-]++):", line):
            spelled = key[1].lower().replace("-", "_")
            is_wanted = spelled in wanted
            line = spelled + line[len(spelled) :]
        lines.append(re.sub(r"^(\s*+)[*+•]\s", r"\1- ", line.expandtabs(2)) if is_wanted else "")
    return "\n".join(lines)


def _events(text: str, name: str) -> Iterator[tuple[int, str | None]]:
    """Yield the depth after each YAML event, and its text if it is a scalar.

    That expands no alias.
    """
    import yaml  # 8 ms, and most files have no front matter

    depth = 0
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml
    try:
        for event in yaml.parse(text, loader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > limits.NESTING:
                raise limits.too_deep(name)
            yield depth, event.value if isinstance(event, yaml.ScalarEvent) else None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise BadInput(
            "invalid_yaml", f"the front matter of {name} is not YAML: {cause}", hint="correct it"
        ) from None
