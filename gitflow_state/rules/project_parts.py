"""Finds the parts of a monorepo, such as its services, from where its documents lie."""

import posixpath
from collections.abc import Iterable

_GUIDES = ("AGENTS", "AGENT", "CLAUDE", "GEMINI", "README", ".cursorrules", ".windsurfrules")
# What lies in one of these belongs to the folder above it.
_FOR_DOCUMENTS = """
    doc docs documentation handbook wiki guide guides manual adr adrs decision decisions rfc rfcs
    architecture design internals runbook runbooks conventions guidelines
""".split()  # noqa: SIM905


def _home(path: str) -> str:
    """Return the folder that a document is about, if its place says so."""
    *folders, name = path.split("/")
    for depth, folder in enumerate(folders):
        if folder.startswith(".") or folder.lower() in _FOR_DOCUMENTS:
            return "/".join(folders[:depth])
    return "/".join(folders) if _has_name_of_guide(name) else ""


def _has_name_of_guide(name: str) -> bool:
    return name in _GUIDES or name.partition(".")[0].upper() in _GUIDES


def parts_of(documents: Iterable[str]) -> set[str]:
    """List the folders with instructions for agents, a README or a folder of documents."""
    return set(map(_home, documents)) - {""}


def is_guide(path: str) -> bool:
    """Is it the README of a part, or its instructions for agents?"""
    folder, name = posixpath.split(path)
    return bool(folder) and _has_name_of_guide(name) and _home(path) == folder
