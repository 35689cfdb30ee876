"""What an agent says for a gate to show."""

from gitflow_state.errors import BadInput

LONGEST_CLAIM, LONGEST_SUMMARY = 300, 2000


def one_line(text: str, what: str, most: int) -> str:
    """Return a text as it is stored and synced, or refuse it."""
    from gitflow_state.evidence import secrets  # 4 ms

    line = " ".join(text.split()).encode(errors="replace").decode()
    if not 0 < len(line) <= most:
        hint = f"give one line of at most {most}"
        raise BadInput("usage", f"{what} has {len(line)} characters", hint=hint)
    secrets.require_none(line, what)
    return line


def summary(text: str | None) -> str | None:
    return None if text is None else one_line(text, "the summary", LONGEST_SUMMARY)
