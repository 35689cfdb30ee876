"""Proposes a category for a document from its path alone."""

import re

from gitflow_state.model.knowledge import Category, MapEntry, Role

_DOCUMENT = re.compile(
    r"(?i)(\.(md|mdx|mdc|markdown|rst|adoc|org)|(^|/)(readme|contributing|install|hacking)(\.txt)?)$"
)
_NOT_OURS = re.compile(
    r"(?i)(^|/)(node_modules|vendor(ed)?|_vendor|third[-_]?party|external|deps|dist|site-packages|\.?venv|"
    r"fixtures?|testdata|examples?|samples?|templates?|issue_template|\.changeset|changelog\.d)/"
)
_HISTORY = re.compile(
    r"(?i)change-?log|changes|history|news|release[-_]?notes|licen[sc]e|code[-_]of[-_]conduct"
)
_AGENT_FILES = re.compile(
    r"(^|/)((AGENTS?|CLAUDE|GEMINI|copilot-instructions)\.md|\.cursorrules|\.windsurfrules)$|^\.cursor/rules/"
)
_PLACES = ("", "docs", "doc", "documentation", ".github")
_WORDS: dict[Category, str] = {
    "decisions": "adrs?|decisions?|rfcs?",
    "architecture": "architecture|design|internals",
    "conventions": "contributing|conventions?|style|styleguide|guidelines|hacking",
    "testing": "tests?|testing|qa",
    "build": "build|building|install|installation|development|developing|setup",
    "operations": (
        "operations|ops|deploy|deploying|deployment|runbooks?|release|releasing|security|monitoring"
    ),
    "product": "product|prd|requirements|vision|roadmap|overview",
}


def category_of(path: str) -> Category | None:
    is_document = _DOCUMENT.search(path)
    if not (is_document or path.endswith("rules")) or _NOT_OURS.search(path):
        return None
    if _AGENT_FILES.search(path):
        return "agent-instructions"
    directory, _, name = path.lower().rpartition("/")
    stem = name.partition(".")[0]
    if not is_document or _HISTORY.search(stem):
        return None
    if stem == "readme" and directory in _PLACES:
        return "product"
    for word in _telling_words(directory, stem):
        for category, words in _WORDS.items():
            if re.fullmatch(words, word):
                return category
    return None


def _telling_words(directory: str, stem: str) -> list[str]:
    """List the words of a path that may name its category, the most telling first.

    A folder of documents, such as docs/adr, says more than a file's name. Elsewhere only a README
    takes after its folder.
    """
    if directory.partition("/")[0] in _PLACES:
        return directory.split("/") + re.split(r"[-_ ]", stem)
    if stem == "readme" or re.fullmatch(_WORDS["decisions"], directory):
        return directory.split("/")
    return []


def additions(files: dict[str, str], known: list[MapEntry], ignored: list[str]) -> list[MapEntry]:
    """Make entries for `files`, a path's blob each.

    The shallowest leads a category that has no leader.
    """
    skipped = {*ignored, *(entry.path for entry in known)}
    led = {entry.category for entry in known if entry.role == "canonical"}
    categories = {
        path: category for path in files if path not in skipped and (category := category_of(path))
    }
    found = []
    for path in sorted(
        categories, key=lambda path: (path.count("/"), "readme" not in path.lower(), path)
    ):
        role: Role = "supporting" if categories[path] in led else "canonical"
        found.append(MapEntry(path=path, category=categories[path], role=role, blob=files[path]))
        led.add(categories[path])
    return found
