"""Reads a CODEOWNERS file, as GitHub and GitLab write it."""

import re

from codeowners import CodeOwners

from gitflow_state.errors import BadInput
from gitflow_state.formats.inputs import read_text
from gitflow_state.git.patterns import is_literal
from gitflow_state.model.project import Owners

# GitLab's `^[Name][2] @default`: optional, with a number of approvals, and owners for bare paths.
_SECTION = re.compile(
    r"(?P<optional>\^?)\[(?P<name>[^\]]+)\](?:\[(?P<count>\d+)\])?(?P<names>\s.*)?"
)


def patterns(written: str) -> list[str]:
    """Turn a path as CODEOWNERS writes it into patterns that match the same files."""
    path = written.replace("\\ ", " ").replace("\\#", "#")
    pattern = path.removeprefix("./").strip("/")
    if pattern in ("", "**") or path == "*":
        return ["**"]
    if "/" not in path.rstrip("/"):
        pattern = f"**/{pattern}"
    if path.endswith("/"):
        return [f"{pattern}/**"]
    if is_literal(pattern) or path.endswith(("/*", "/**")):
        return [pattern]
    return [pattern, f"{pattern}/**"]


def entry(written: str, names: list[str], count: int = 1, section: str = "") -> Owners:
    bare = list(dict.fromkeys(name.removeprefix("@") for name in names))
    if teams := [name for name in bare if "/" in name or name.startswith("@")]:
        raise BadInput(
            "invalid_owners",
            f"@{teams[0]} is a team, whose members only the forge knows",
            hint="name its members instead, in a copy of the file if you like",
        )
    if bare and count > len(bare):
        message = f"{written} needs {count} approvals, and has fewer owners"
        raise BadInput("invalid_owners", message, hint="name more owners, or ask for fewer")
    fields = {"paths": patterns(written), "names": bare, "count": count, "section": section}
    return Owners.parse(fields, "owners")


def read_owners(path: str) -> list[Owners]:
    found: list[Owners] = []
    section = _SECTION.fullmatch("[Owners]")
    assert section
    for number, raw in enumerate(read_text(path).splitlines(), 1):
        line = re.split(r"(?:^|\s)#", raw)[0].strip()
        try:
            if heading := _SECTION.fullmatch(line):
                section = heading
            elif line and not section["optional"]:
                found.append(_read_line(line, section))
        except BadInput as error:
            error.message = f"line {number} of {path}: {error.message}"
            raise
    if not any(owners.names for owners in found):
        raise BadInput("invalid_owners", f"{path} names no owner", hint="add a line: /src/ @ada")
    return found


def _read_line(line: str, section: re.Match[str]) -> Owners:
    hint = "write a path, then each owner as @login or as an e-mail address"
    try:
        [(_, written, owners, _, _)] = CodeOwners(line).paths
    except (ValueError, re.error):
        raise BadInput("invalid_owners", "its path is no pattern", hint=hint) from None
    words = line.replace("\\ ", "_").split()
    if written.startswith("!") or len(owners) != len(words) - 1 or "\\." in written:
        raise BadInput("invalid_owners", "it is not a path followed by owners", hint=hint)
    if re.search(r"(?<![\w/*.-])\.[*+]|/\.[*+]$", written):
        hint = "write it as a glob, such as src/**"
        raise BadInput("invalid_owners", f"{written} may be a regular expression", hint=hint)
    names = [name for _, name in owners] or (section["names"] or "").split()
    name = "" if section["name"] == "Owners" else section["name"].casefold()
    return entry(written, names, max(1, int(section["count"] or 1)), name)
