"""Sorts a Task's changed paths into tests, test configuration, source and the rest."""

import configparser
import json
import os
import re
import tomllib
from dataclasses import dataclass

from gitflow_state.evidence.path_kinds import PathKind, PathKinds
from gitflow_state.git.changes import Changes, blob_of, is_submodule
from gitflow_state.git.repo import Repo
from gitflow_state.state.reader import State

_LARGEST_MANIFEST = 1 << 20
# The keys by which a manifest says which tests run, and how.
_TEST_KEYS = {
    "package.json": ("jest", "mocha", "ava", "tap", "nyc", "c8", "scripts"),
    "pyproject.toml": ("tool.pytest", "tool.coverage", "tool.tox"),
    "setup.cfg": ("tool:pytest", "tox:tox", "coverage:run", "coverage:report"),
    "Cargo.toml": ("test", "package.autotests", "lib.test", "lib.doctest", "profile.test"),
}
_TASK_RUNNERS = {"make": r"(GNUm|[Mm])akefile", "just": r"[Jj]ustfile", "rake": "Rakefile"}
_COMMAND_START = r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*"
_SCRIPT = rf"""{_COMMAND_START}(?:(?:(?:ba|z)?sh|source|\.)\s+(?:-\w+\s+)*)?["']?([\w./-]+)"""
_CHECKING_SCRIPT = (
    r"\b(?:python[\d.]*|node|tsx|ruby|perl|php|lua|run)\s+(?:-\w+\s+)*"
    r"((?:[\w./-]*[/_-])?(?:checks?|verify|smoke)(?:[_-][\w-]+)?\.(?:py|[cm]?[jt]s|rb|pl|php|lua))\b"
)


@dataclass
class SortedChange:
    changes: Changes
    kinds: PathKinds
    by_kind: dict[PathKind, list[str]]

    def paths(self, *kinds: PathKind) -> list[str]:
        return [path for kind in kinds for path in self.by_kind.get(kind, [])]

    def is_added(self, path: str) -> bool:
        return self.changes[path][0] is None

    def is_deleted(self, path: str) -> bool:
        return self.changes[path][1] is None


def sort(state: State, changes: Changes, commands: list[str]) -> SortedChange:
    """Sort a change that `commands` will check. A submodule is of no kind."""
    repo = state.repo
    files = {path: sides for path, sides in changes.items() if not any(map(is_submodule, sides))}
    scripts = _scripts_of(commands)
    examiners = frozenset(
        path
        for path, (old, new) in files.items()
        if path in scripts
        or _is_read_by_task_runner(path, commands)
        or _test_part(repo, path, old) != _test_part(repo, path, new)
    )
    kinds = PathKinds(state.settings, examiners)
    by_kind: dict[PathKind, list[str]] = {}
    for path in files:
        by_kind.setdefault(kinds.of(path), []).append(path)
    return SortedChange(changes, kinds, by_kind)


def _scripts_of(commands: list[str]) -> set[str]:
    """List the words by which the checks may start a script of the repository's."""
    words = []
    for command in commands:
        words += re.findall(_SCRIPT, command) + re.findall(_CHECKING_SCRIPT, command)
    return {os.path.normpath(word) for word in words}


def _is_read_by_task_runner(path: str, commands: list[str]) -> bool:
    return any(
        re.fullmatch(file, os.path.basename(path))
        and any(re.search(rf"{_COMMAND_START}{runner}\b", command) for command in commands)
        for runner, file in _TASK_RUNNERS.items()
    )


def _test_part(repo: Repo, path: str, version: str | None) -> object:
    """Return what one version of a manifest says about tests. Any other file says nothing."""
    name = os.path.basename(path)
    if name not in _TEST_KEYS or version is None:
        return {}
    blob = blob_of(version)
    if (repo.objects.size(blob) or 0) > _LARGEST_MANIFEST:
        return blob
    try:
        manifest = _parsed(name, (repo.objects.read(blob) or b"").decode("utf-8-sig"))
    except (ValueError, RecursionError, configparser.Error):
        return {}
    part = {key: _at(manifest, key) for key in _TEST_KEYS[name]}
    if isinstance(scripts := part.get("scripts"), dict):
        part["scripts"] = _test_scripts(scripts)
    return {key: value for key, value in part.items() if value not in (None, {})}


def _parsed(name: str, text: str) -> object:
    if name.endswith(".json"):
        return json.loads(text)
    if name.endswith(".toml"):
        return tomllib.loads(text)
    sections = configparser.RawConfigParser(strict=False)
    sections.read_string(text)
    return {section: dict(sections[section]) for section in sections}


def _at(value: object, dotted_key: str) -> object:
    for key in dotted_key.split("."):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _test_scripts(scripts: dict[str, object]) -> dict[str, object]:
    """Pick npm's scripts that are named for tests, and those that these call."""
    chosen = {name: text for name, text in scripts.items() if "test" in name}
    called = set(re.findall(r"[\w:.-]+", " ".join(map(str, chosen.values()))))
    return {name: text for name, text in scripts.items() if name in chosen or name in called}
