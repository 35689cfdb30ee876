"""Finds the files that new code names and the checks could read, although no commit has them."""

import os
import re
from collections.abc import Collection

from gitflow_state.evidence import built
from gitflow_state.evidence.commands import Outcome
from gitflow_state.evidence.new_lines import new_lines
from gitflow_state.evidence.path_kinds import is_code
from gitflow_state.evidence.strays import Strays
from gitflow_state.git.changes import Changes
from gitflow_state.git.repo import Repo
from gitflow_state.workspace import byproducts

_MOST_LOOKED_FOR = 200
_LOADS = r"\b(import|from|require|include|source|use|load)\b"


def named_files(
    repo: Repo, strays: Strays, changes: Changes, outcomes: Collection[Outcome]
) -> dict[str, str]:
    """Return each such file, with a changed file that names it."""
    data, code = _data(repo, strays), _code(repo, strays, changes, outcomes)
    found: dict[str, str] = {}
    if data or code:
        for path in changes:
            text = os.fsdecode(b"\n".join(new_lines(repo, *changes[path])))
            found |= {file: path for file in data if _is_quoted_in(text, file)}
            found |= {file: path for file in code if _is_loaded_in(text, file)}
    return found


def _data(repo: Repo, strays: Strays) -> list[str]:
    left_by_checks = byproducts.overlooked(repo)
    data = [path for path in strays.data if path not in left_by_checks]
    return [path for path in data if "." in os.path.basename(path)][:_MOST_LOOKED_FOR]


def _code(repo: Repo, strays: Strays, changes: Changes, outcomes: Collection[Outcome]) -> list[str]:
    """List the new ignored code that was not set aside, and that is no output of a build."""
    code = [path for path in strays.elsewhere if is_code(path) and path not in strays.code]
    output = set(built.by_a_check(repo, code, outcomes))
    sources = set(map(built.stem, changes))
    code = [path for path in code if path not in output and built.stem(path) not in sources]
    return code[:_MOST_LOOKED_FOR]


def _is_quoted_in(text: str, file: str) -> bool:
    """Does a string in the text end in this file's name?"""
    name = os.path.basename(file)
    return name in text and bool(re.search(rf"""["'`/]{re.escape(name)}["'`]""", text))


def _is_loaded_in(text: str, file: str) -> bool:
    """Does a line that loads code name this module, after its folder if it has one?"""
    folder, module = os.path.basename(os.path.dirname(file)), built.stem(file)
    if module not in text:
        return False
    place = rf"\b{re.escape(folder)}\b.*" if folder else ""
    return bool(re.search(rf"{_LOADS}.*{place}\b{re.escape(module)}\b", text))
