"""Reads the files that people and agents hand to a command."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from glob import glob

from gitflow_state.errors import BadInput, UnclearPattern
from gitflow_state.formats import limits
from gitflow_state.formats.source import Source, parse_json
from gitflow_state.git.patterns import is_literal
from gitflow_state.git.process import nul_separated
from gitflow_state.git.repo import Repo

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


@dataclass
class Written:
    """A Plan as a file gives it. `plan` is its JSON value, in which a Step may lack paths."""

    plan: object
    text: str = ""  # of one in Markdown
    is_own: bool = True  # it was written for this tool
    file: str = ""

    def amend(self, **fields: object) -> None:
        """Put these fields in the place of the file's."""
        if isinstance(self.plan, dict):
            self.plan = {**self.plan, **fields}

    def add_checks(self, checks: Sequence[str]) -> None:
        verify = self.plan.get("verify", []) if isinstance(self.plan, dict) else None
        if checks and isinstance(verify, list):
            self.amend(verify=[*verify, *(check for check in checks if check not in verify)])


def parse_plan(source: Source, paths: Sequence[str] = ()) -> Written:
    """Read a Plan in JSON or Markdown. `paths` are for each Step that names none."""
    if (text := source.json_text()) is None:
        from gitflow_state.formats import plan_reader  # the Markdown parser takes 25 ms

        reading = plan_reader.understand(source)
        plan = plan_reader.as_plan(source, reading, list(paths))
        return Written(plan, reading.text, reading.is_own, source.name)
    value = parse_json(text, source.name)
    steps = value.get("steps") if isinstance(value, dict) else None
    for step in steps if paths and isinstance(steps, list) else []:
        if isinstance(step, dict) and not step.get("paths"):
            step["paths"] = list(paths)
    return Written(value)


def in_repository(repo: Repo, files: list[str]) -> dict[str, str]:
    """Return the path from the top for each of these files that could be committed."""
    found = {}
    for file in files:
        if repo.top and os.path.isfile(file):
            path = os.path.relpath(os.path.realpath(file), os.path.realpath(repo.top))
            if not path.startswith(("../", ".git/", ":", "!")) and is_literal(path):
                found[file] = path
    asked = nul_separated(list(found.values()))
    ignored = repo.run("check-ignore", "-z", "--stdin", data=asked).text.split("\0")
    return {file: path for file, path in found.items() if path not in ignored}


def _plan_source(path: str) -> Source:
    return Reader(MOST_BYTES).source(os.path.join(path, "plan.md") if os.path.isdir(path) else path)


@contextmanager
def plan_from(path: str, paths: Sequence[str] = ()) -> Iterator[Written]:
    """Read a file, `-`, or a folder that holds plan.md.

    Within the block, the refusal of a pattern also names its line.
    """
    source = _plan_source(path)
    try:
        yield parse_plan(source, paths)
    except UnclearPattern as error:
        forms = (error.pattern, json.dumps(error.pattern)[1:-1])
        whole = re.compile("|".join(rf"(?<![\w/*]){re.escape(form)}(?![\w/*])" for form in forms))
        if found := whole.search(source.text):
            line = source.text.count("\n", 0, found.start()) + 1
            error.message = f"{source.name}, line {line}: {error.message}"
        raise
