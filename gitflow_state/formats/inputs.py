"""Reads the files that people and agents hand to a command."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from glob import glob

from gitflow_state.errors import BadInput, UnclearPattern
from gitflow_state.formats import limits
from gitflow_state.formats.source import Source, parse_json

MOST_BYTES = limits.PLAN_BYTES


def _too_large(what: str, most: int) -> BadInput:
    size = f"{most >> 20} MiB" if most >> 20 else f"{most >> 10} KiB"
    return limits.too_large(f"{what} larger than {size}")


def read_text(path: str, most: int = MOST_BYTES) -> str:
    """A UTF-8 file, with or without a byte-order mark; `-` is standard input."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read(most + 1)
        else:
            with open(path, "rb") as file:
                data = file.read(most + 1)
        if len(data) > most:
            raise _too_large(f"{path} is", most)
        return data.decode("utf-8-sig")
    except OSError as error:
        raise BadInput(
            "file_unreadable", f"cannot read {path}: {error.strerror}", hint="check the path"
        ) from None
    except UnicodeDecodeError as error:
        raise BadInput(
            "not_utf8", f"{path} is not UTF-8 at byte {error.start}", hint="save it as UTF-8"
        ) from None


def read_json(path: str) -> object:
    return parse_json(read_text(path), path)


class Reader:
    """Reads files, and those that they lead to, within one limit for all of them."""

    def __init__(self, most: int) -> None:
        self._most = self._left = most

    def _text(self, path: str) -> str:
        text = read_text(path, self._most)
        self._left -= len(text.encode())
        if self._left < 0:
            raise _too_large(f"{path} and the files before it are together", self._most)
        if "\0" in text:
            raise BadInput(
                "not_utf8",
                f"{path} is not UTF-8 text: it holds a NUL byte",
                hint="save it as UTF-8",
            )
        return text

    def source(self, path: str) -> Source:
        def beside(pattern: str) -> dict[str, str]:

            folder = os.path.dirname(path) or "."
            names = [] if path == "-" else sorted(glob(pattern, root_dir=folder))
            return {
                name: self._text(file)
                for name in names
                if os.path.isfile(file := os.path.join(folder, name))
            }

        return Source(path, self._text(path), beside)


def parse_plan(source: Source) -> object:
    """A Plan in JSON or Markdown, as the JSON value."""
    if (text := source.json_text()) is not None:
        return parse_json(text, source.name)
    from gitflow_state.formats import plan_reader  # the Markdown parser takes 25 ms

    return plan_reader.read(source)


def _plan_source(path: str) -> Source:
    return Reader(MOST_BYTES).source(os.path.join(path, "plan.md") if os.path.isdir(path) else path)


def read_plan(path: str) -> object:
    """`path` is a file, `-`, or a folder that holds plan.md."""
    return parse_plan(_plan_source(path))


@contextmanager
def plan_from(path: str) -> Iterator[object]:
    """`read_plan`, for a block in which the refusal of a pattern also names its line."""
    source = _plan_source(path)
    try:
        yield parse_plan(source)
    except UnclearPattern as error:
        forms = (error.pattern, json.dumps(error.pattern)[1:-1])
        whole = re.compile("|".join(rf"(?<![\w/*]){re.escape(form)}(?![\w/*])" for form in forms))
        if found := whole.search(source.text):
            line = source.text.count("\n", 0, found.start()) + 1
            error.message = f"{source.name}, line {line}: {error.message}"
        raise
