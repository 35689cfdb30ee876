"""Reads the files that people and agents hand to a command."""

import json
import sys

from gitflow_state.errors import BadInput

MOST_BYTES = 1 << 20


def read_text(path: str, most: int = MOST_BYTES) -> str:
    """A UTF-8 file, with or without a byte-order mark; `-` is standard input."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read(most + 1)
        else:
            with open(path, "rb") as file:
                data = file.read(most + 1)
        if len(data) > most:
            raise BadInput("input_too_large", f"{path} is larger than {most >> 10} KiB", hint="split or shorten it")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise BadInput("file_unreadable", f"cannot read {path}: {error.strerror}", hint="check the path") from None
    except UnicodeDecodeError as error:
        raise BadInput("not_utf8", f"{path} is not UTF-8 at byte {error.start}", hint="save it as UTF-8") from None


def parse_json(text: str, name: str) -> object:
    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        found: dict[str, object] = {}
        for key, value in pairs:
            if key in found:
                raise ValueError(f'the key "{key}" appears twice in one object')
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise BadInput("invalid_json", f"{name} is not valid JSON: {cause}", hint="correct it, and try again") from None


def read_json(path: str) -> object:
    return parse_json(read_text(path), path)
