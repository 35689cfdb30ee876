"""Reads a Plan's patterns as their author meant them, and writes them out in the glob rules of the guard.

What a stored pattern matches never changes. So all leniency is here, where the gate shows its result.
"""

import re
from typing import Protocol

from gitflow_state.errors import BadInput, UnclearPattern
from gitflow_state.git.patterns import literal_prefix, matches
from gitflow_state.model.plan import Plan
from gitflow_state.model.task import Task

_MOST_CHOICES = 1000
_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_ROUTE = re.compile(r"(?<![^/])\[{1,2}(?:\.\.\.)?[A-Za-z_]\w[\w-]*\]{1,2}(?![^/])")  # a folder such as [id]
_LIST = re.compile(r"[/*.][^,;]*(?<!\\)[,;]\s*\S*[/*.]|(?:[*/]|\.\w{1,4})\s+\S*[/*]")
_OTHER_SYNTAX = re.compile(r"^\^|\$$|\||!\(|\.[*+]\\\.")
_ONE_EXTENSION = re.compile(r"\.\{(\w+)\}$")
_FILE_NAME = re.compile(r"\.env.*|.+\.(?!d$|app$|git$)[a-z\d*]{1,4}")


class Files(Protocol):
    """What the commit that a Task starts from holds."""

    def has(self, path: str) -> bool: ...

    def all(self) -> list[str]: ...


def read(plan: Plan, task: Task, files: Files) -> Plan:
    """The Plan with each pattern written out. A completed Step keeps the patterns that it was done under."""
    known = task.all_paths() if task.knowledge_map_hash else []
    completed = {step.id: step.paths for step in task.steps if step.evidence}

    def meant(patterns: list[str], *, forbids: bool = False) -> list[str]:
        choices = [choice for pattern in patterns for choice in _choices(pattern, files)]
        read_out = (_forbidden(one, files) if forbids else _allowed(one, files, known) for one in choices)
        found = [pattern for several in read_out for pattern in several]
        return patterns if found == patterns else list(dict.fromkeys(found))

    value = plan.dump()
    for step in value["steps"]:
        as_given = [pattern.removeprefix("./") for pattern in step["paths"]]
        step["paths"] = as_given if completed.get(step["id"]) == as_given else meant(step["paths"])
    value["repairPaths"] = meant(plan.repair_paths)
    value["forbidden"] = meant(plan.forbidden, forbids=True)
    targets = (choice for target in plan.knowledge_targets for choice in _choices(target, files))
    value["knowledgeTargets"] = [target.removeprefix("./") for target in targets]
    return Plan.parse(value, "Plan")


def _choices(pattern: str, files: Files) -> list[str]:
    """One pattern for each choice in braces, without the quotes or Windows separators that it came with."""
    if files.has(pattern):
        return [pattern]
    text = pattern[1:-1] if re.fullmatch(r"""(["'`]).+\1""", pattern) else pattern
    if _OTHER_SYNTAX.search(text):
        raise UnclearPattern(
            pattern,
            "as a regular expression or an extended glob, which a Plan does not take: write `src/**/*.{js,ts}`",
            "as a name with those characters: write each as `?`",
        )
    if "/" not in text and re.search(r"\\\w", text):
        text = text.replace("\\", "/")
    elif "/" not in text and re.search(r"\w\\\*", text):
        slashed = text.replace("\\", "/")
        raise UnclearPattern(pattern, f"with Windows separators: `{slashed}`", "with a real `*`: write that as `[*]`")
    found, pending = [], [_ONE_EXTENSION.sub(r".\1", text)]
    while pending:
        one = pending.pop()
        if braces := _BRACES.search(one):
            pending += [one[: braces.start()] + part.strip() + one[braces.end() :] for part in braces[1].split(",")][
                ::-1
            ]
        elif _LIST.search(one):
            raise UnclearPattern(
                pattern, "as several paths: give each by itself", "as one name: write the separator in it as `?`"
            )
        else:
            found.append(one)
        if len(found) + len(pending) > _MOST_CHOICES:
            raise BadInput("input_too_large", f"{pattern} has more than {_MOST_CHOICES} choices", hint="use a `*`")
    return found


def _is_literal(pattern: str) -> bool:
    return literal_prefix(pattern) == pattern


def _mended(pattern: str) -> str:
    """`src/**.py` and `src/*` reach into folders, and the brackets of `app/[id]/**` are part of a name."""
    if re.search(r"[*?]", pattern):
        pattern = _ROUTE.sub(lambda route: route[0].replace("[", "\\["), pattern)
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", pattern)
    return re.sub(r"(?<![^/])\*$", "**", pattern).replace("**/**", "**")


def _and_below(pattern: str) -> list[str]:
    """Only a plain path holds what lies below it. A glob that may name a folder needs a second pattern for that."""
    last = pattern.rpartition("/")[2]
    is_file = _FILE_NAME.fullmatch(last)
    return [pattern] if _is_literal(pattern) or is_file or last.endswith("**") else [pattern, f"{pattern}/**"]


def _allowed(pattern: str, files: Files, known: list[str]) -> list[str]:
    if pattern.startswith("./") or _is_literal(pattern) or files.has(pattern):
        return [pattern.removeprefix("./")]
    mended = _mended(pattern)
    if "/" not in mended and mended != "**" and re.search(r"[*?]", mended):
        anywhere = f"**/{mended}"
        places = set() if anywhere in known else {"/" in path for path in files.all() if matches(anywhere, path)}
        if len(places) > 1:
            raise UnclearPattern(pattern, f"in every folder: `{anywhere}`", f"at the top only: `./{mended}`")
        mended = anywhere
    return _and_below(mended) if _is_literal(mended.rpartition("/")[2]) else [mended]


def _forbidden(pattern: str, files: Files) -> list[str]:
    """Of two readings, a prohibition takes the wider."""
    if pattern.startswith("./") or files.has(pattern):
        return [pattern.removeprefix("./")]
    mended = _mended(pattern)
    first, slash, _ = mended.partition("/")
    anywhere = _and_below(f"**/{mended}")
    if not slash and mended != "**":
        return [mended, *anywhere] if _is_literal(mended) else anywhere
    if _is_literal(first) and not files.has(first):
        if any(matches(deep, path) for path in files.all() for deep in anywhere):
            return [mended, *anywhere]
    return _and_below(mended)
