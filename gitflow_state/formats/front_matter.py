"""The YAML at the top of a Markdown file."""

import re

from gitflow_state.errors import BadInput
from gitflow_state.formats import limits


def read(text: str, name: str, *wanted: str) -> dict[str, list[str]]:
    """The texts under each wanted key, which is spelled in lower case with underscores.

    Other keys are not parsed at all, since `assignee: @name` is common and is not YAML.
    """
    if not text:
        return {}
    if len(text) > limits.FRONT_MATTER_CHARACTERS:
        raise limits.too_large(f"the front matter of {name} is larger than {limits.FRONT_MATTER_CHARACTERS >> 10} KiB")
    import yaml

    lines, keep = [], False
    for line in text.split("\n"):
        if key := re.match(r"([\w-]++):", line):
            keep = (spelled := key[1].lower().replace("-", "_")) in wanted
            line = spelled + line[len(spelled) :]
        lines.append(re.sub(r"^(\s*+)[*+•]\s", r"\1- ", line.expandtabs(2)) if keep else "")
    found: dict[str, list[str]] = {}
    depth, values = 0, None
    try:
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml
        for event in yaml.parse("\n".join(lines), loader):  # events: no recursion, and no alias is expanded
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.NESTING:
                raise limits.too_deep(name)
            if isinstance(event, yaml.ScalarEvent):
                if values is None:
                    values = found[event.value] = []
                    continue
                values += [event.value.strip()] if event.value.strip() not in ("", "null", "~") else []
            values = values if depth > 1 else None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise BadInput("invalid_yaml", f"the front matter of {name} is not YAML: {cause}", hint="correct it") from None
    return found
