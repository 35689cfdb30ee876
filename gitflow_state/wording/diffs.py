"""A diff, as lines of a gate."""

from gitflow_state.values import short_id

_WORTH_KEEPING = ("rename from ", "rename to ", "old mode ", "new mode ", "Binary files ")


def whole_diff_line(record_id: str) -> str:
    return f"Whole diff: git workflow show --diff {short_id(record_id)}"


def diff_lines(patch: str) -> list[str]:
    """Indent a patch, with a file's name in the place of its header."""
    lines = []
    in_header, old_name = False, ""
    for line in patch.split("\n"):
        if line.startswith(("diff --git ", "@@ ")):
            in_header = line.startswith("diff")
        if not in_header:
            lines.append(line.expandtabs(4))
        elif line.startswith("--- "):
            old_name = line[4:]
        elif line.startswith("+++ "):
            name = old_name if line == "+++ /dev/null" else line[4:]
            path = name.strip('"\t').partition("/")[2]
            lines.append(f"In {path}:")
        elif line.startswith(_WORTH_KEEPING):
            lines.append(line)
    return [f"  {line}" for line in lines if line]
