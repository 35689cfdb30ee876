"""Our part of a host's file, and how to add it to the file's text and take it out again.

None is a missing file.
"""

import json
import re
import tomllib
from dataclasses import dataclass

from gitflow_state.errors import BadInput
from gitflow_state.values import Json

MARK = "Written by `git workflow agent install`, which replaces it."
_BOM = "\ufeff"


def unusable(path: str, cause: str) -> BadInput:
    return BadInput(
        "invalid_settings",
        f"{path} {cause}",
        hint="correct that file and run the command again; nothing has changed",
    )


def meaning(path: str, text: str | None) -> object:
    """What a file says, whatever its layout. Empty lists and objects say nothing."""

    def pruned(value: object) -> object:
        if not isinstance(value, dict):
            return value
        return {key: kept for key, item in value.items() if (kept := pruned(item)) not in ({}, [])}

    if path.endswith(".json"):
        return pruned(_load(path, text))
    return (text or "").strip()


@dataclass
class OwnFile:
    path: str
    text: str
    is_server = False

    def add(self, text: str | None) -> str | None:
        if text is not None and MARK not in text:
            raise BadInput(
                "file_exists",
                f"{self.path} exists, and git workflow did not write it",
                hint="move it away and run the command again; nothing has changed",
            )
        if text and text.replace("\r\n", "\n") == self.text:
            return text
        return self.text

    def remove(self, text: str | None) -> str | None:
        return None if text and MARK in text else text


@dataclass
class JsonPart:
    """Entries of one top-level object: hook groups, whose commands hold `sign`, or else an MCP
    server.
    """

    path: str
    key: str
    entries: Json
    sign: str | None

    @property
    def is_server(self) -> bool:
        return self.sign is None

    def add(self, text: str | None) -> str | None:
        settings = _load(self.path, text)
        section = self._section(settings)
        if self.is_server:
            return _dump(self.path, {**settings, self.key: {**self.entries, **section}}, text)
        if all(
            group in section.get(name, [])
            for name, groups in self.entries.items()
            for group in groups
        ):
            return text
        section = self._without_ours(section)
        added = {name: section.get(name, []) + groups for name, groups in self.entries.items()}
        return _dump(self.path, {**settings, self.key: {**section, **added}}, text)

    def remove(self, text: str | None) -> str | None:
        settings = _load(self.path, text)
        section = self._section(settings)
        if (left := self._without_ours(section)) == section:
            return text
        settings[self.key] = left
        if not left:
            del settings[self.key]
        if not settings:
            return None
        return _dump(self.path, settings, text)

    def _section(self, settings: Json) -> Json:
        section = settings.get(self.key, {})
        if not isinstance(section, dict):
            raise unusable(self.path, f'has a "{self.key}" that is not an object')
        if self.is_server:
            return section
        for name in self.entries:
            if not isinstance(section.get(name, []), list):
                raise unusable(self.path, f'has a "{self.key}.{name}" that is not a list')
        return section

    def _without_ours(self, section: Json) -> Json:
        if self.is_server:
            return {
                name: entry for name, entry in section.items() if entry != self.entries.get(name)
            }
        left = {}
        for name, groups in section.items():
            if not self._holds_ours(groups):
                left[name] = groups
            elif kept := [rest for group in groups for rest in self._rest_of(group)]:
                left[name] = kept
        return left

    def _holds_ours(self, value: object) -> bool:
        return str(self.sign) in json.dumps(value)

    def _rest_of(self, group: Json) -> list[Json]:
        """Return a group without our hook. The user may have put one of their own into it."""
        if not self._holds_ours(group):
            return [group]
        theirs = [hook for hook in group.get("hooks", []) if not self._holds_ours(hook)]
        return [{**group, "hooks": theirs}] if theirs else []


def _load(path: str, text: str | None) -> Json:
    text = (text or "").removeprefix(_BOM)
    try:
        settings = json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        if text.startswith(("//", "/*"), error.pos):
            cause = "a comment, which would be lost"
        else:
            cause = error.msg
        raise unusable(
            path, f"is not valid JSON at line {error.lineno}, column {error.colno}: {cause}"
        ) from None
    except (RecursionError, ValueError):
        raise unusable(path, "is nested too deeply, or holds too long a number") from None
    if not isinstance(settings, dict):
        raise unusable(path, "should hold a JSON object from line 1")
    return settings


def _dump(path: str, settings: Json, before: str | None) -> str | None:
    """Write settings in the indentation and line ends that the file had."""
    if settings == _load(path, before):
        return before
    before = before or ""
    indent = re.search(r"\n([ \t]+)\S", before)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    if "\r\n" in before:
        text = text.replace("\n", "\r\n")
    if before.startswith(_BOM):
        text = _BOM + text
    return text


@dataclass
class TomlBlock:
    """One table, appended as text, so that the file's comments and order stay.

    `earlier` are the values that a released version wrote.
    """

    path: str
    table: tuple[str, str]
    values: Json
    earlier: Json
    is_server = True

    def _block(self, text: str, values: Json) -> str:
        rows = [
            f"[{'.'.join(self.table)}]",
            *(f"{key} = {json.dumps(value)}" for key, value in values.items()),
        ]
        return "".join(row + ("\r\n" if "\r\n" in text else "\n") for row in ["", *rows])

    def _parsed(self, text: str) -> Json:
        try:
            return tomllib.loads(text.removeprefix(_BOM))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            cause = str(error).replace("end of document", f"line {len(text.splitlines())}")
            raise unusable(self.path, f"is not valid TOML: {cause}") from None

    def add(self, text: str | None) -> str | None:
        text = text or ""
        if (found := self._found(text)) == self.earlier:
            return text.replace(self._block(text, self.earlier), self._block(text, self.values))
        if found is not None:
            return text
        try:
            self._parsed(added := text + self._block(text, self.values))
        except BadInput:
            raise unusable(
                self.path, f"gives {self.table[0]} inline, so no table can be added to it"
            ) from None
        return added

    def remove(self, text: str | None) -> str | None:
        """Take the table out, unless the user has changed it and so made it theirs."""
        for values in (self.values, self.earlier):
            if text and self._found(text) == values:
                return text.replace(self._block(text, values), "") or None
        return text

    def _found(self, text: str) -> object:
        servers = self._parsed(text).get(self.table[0])
        return servers.get(self.table[1]) if isinstance(servers, dict) else None


Part = OwnFile | JsonPart | TomlBlock
