"""Reads a Plan's patterns as their author meant them, and writes them out in the glob rules of the
guard.

What a stored pattern matches never changes. So all leniency is here, where the gate shows its
result.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Protocol

from gitflow_state.errors import BadInput, UnclearPattern
from gitflow_state.git.patterns import is_literal, matches
from gitflow_state.model.plan import Plan
from gitflow_state.model.project import StandingRule
from gitflow_state.model.task import Task

_MOST_CHOICES = 1000
_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
# a folder such as [id]
_ROUTE = re.compile(r"(?<![^/])\[{1,2}(?:\.\.\.)?[A-Za-z_]\w[\w-]*\]{1,2}(?![^/])")
_LIST = re.compile(r"[/*.][^,;]*(?<!\\)[,;]\s*\S*[/*.]|(?:[*/]|\.\w{1,4})\s+\S*[/*]")
_OTHER_SYNTAX = re.compile(r"^\^|\$$|\||!\(|\.[*+]\\\.")
_ONE_EXTENSION = re.compile(r"\.\{(\w+)\}$")
_FILE_NAME = re.compile(r"\.env.*|.+\.(?!d$|app$|git$)[a-z\d*]{1,4}")


class Files(Protocol):
    """What the commit that a Task starts from holds."""

    def has(self, path: str) -> bool: ...

    def all(self) -> list[str]: ...


def read(plan: Plan, task: Task, files: Files) -> Plan:
    """Return the Plan with each pattern written out.

    A completed Step keeps those it was done under.
    """
    known = task.all_paths() if task.knowledge_map_hash else []
    completed = {step.id: step.paths for step in task.steps if step.evidence}
    allowed = partial(_allowed, files=files, known=known)
    value = plan.dump()
    for step in value["steps"]:
        as_given = [pattern.removeprefix("./") for pattern in step["paths"]]
        if completed.get(step["id"]) == as_given:
            step["paths"] = as_given
        else:
            step["paths"] = _written_out(step["paths"], allowed, files)
    value["repairPaths"] = _written_out(plan.repair_paths, allowed, files)
    value["forbidden"] = _written_out(plan.forbidden, partial(_forbidden, files=files), files)
    targets = (choice for target in plan.knowledge_targets for choice in _choices(target, files))
    value["knowledgeTargets"] = [target.removeprefix("./") for target in targets]
    return Plan.parse(value, "Plan")


def read_rule(rule: StandingRule, files: Files) -> StandingRule:
    """Return a standing rule with its patterns read as a Plan's are."""
    paths = _written_out(rule.paths, partial(_allowed, files=files, known=[]), files)
    excepted = _written_out(rule.excepted, partial(_forbidden, files=files), files)
    return StandingRule.parse({**rule.dump(), "paths": paths, "excepted": excepted}, "rule")


def _written_out(
    patterns: list[str], reading: Callable[[str], list[str]], files: Files
) -> list[str]:
    choices = [choice for pattern in patterns for choice in _choices(pattern, files)]
    found = [pattern for choice in choices for pattern in reading(choice)]
    if found == patterns:
        return patterns
    return list(dict.fromkeys(found))


def _choices(pattern: str, files: Files) -> list[str]:
    """Return one pattern for each choice in braces."""
    if files.has(pattern):
        return [pattern]
    found, pending = [], [_ONE_EXTENSION.sub(r".\1", _as_glob(pattern))]
    while pending:
        one = pending.pop()
        if braces := _BRACES.search(one):
            before, after = one[: braces.start()], one[braces.end() :]
            pending += [before + part.strip() + after for part in reversed(braces[1].split(","))]
        elif _LIST.search(one):
            raise UnclearPattern(
                pattern,
                "as several paths: give each by itself",
                "as one name: write the separator in it as `?`",
            )
        else:
            found.append(one)
        if len(found) + len(pending) > _MOST_CHOICES:
            raise BadInput(
                "input_too_large",
                f"{pattern} has more than {_MOST_CHOICES} choices",
                hint="use a `*`",
            )
    return found


def _as_glob(pattern: str) -> str:
    """Take off the quotes and Windows separators of a pattern, and refuse other syntax."""
    text = pattern[1:-1] if re.fullmatch(r"""(["'`]).+\1""", pattern) else pattern
    if _OTHER_SYNTAX.search(text):
        raise UnclearPattern(
            pattern,
            "as a regular expression or an extended glob, which a Plan does not take: write"
            " `src/**/*.{js,ts}`",
            "as a name with those characters: write each as `?`",
        )
    slashed = text.replace("\\", "/")
    if "/" not in text and re.search(r"\\\w", text):
        return slashed
    if "/" not in text and re.search(r"\w\\\*", text):
        raise UnclearPattern(
            pattern, f"with Windows separators: `{slashed}`", "with a real `*`: write that as `[*]`"
        )
    return text


def _mended(pattern: str) -> str:
    """Write out common slips: `src/**.py` and `src/*` reach into folders, and `[id]` is a name."""
    if re.search(r"[*?]", pattern):
        pattern = _ROUTE.sub(lambda route: route[0].replace("[", "\\["), pattern)
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", pattern)
    return re.sub(r"(?<![^/])\*$", "**", pattern).replace("**/**", "**")


def _and_below(pattern: str) -> list[str]:
    """Add a pattern for what lies below a glob that may name a folder. A plain path holds that."""
    last = pattern.rpartition("/")[2]
    is_file = _FILE_NAME.fullmatch(last)
    if is_literal(pattern) or is_file or last.endswith("**"):
        return [pattern]
    return [pattern, f"{pattern}/**"]


def _allowed(pattern: str, files: Files, known: list[str]) -> list[str]:
    """Read a pattern that may change.

    One of `known`, the Task's earlier paths, is not asked again.
    """
    if pattern.startswith("./") or is_literal(pattern) or files.has(pattern):
        return [pattern.removeprefix("./")]
    mended = _mended(pattern)
    if "/" not in mended and mended != "**" and re.search(r"[*?]", mended):
        anywhere = f"**/{mended}"
        if anywhere in known:
            places = set()
        else:
            places = {"/" in path for path in files.all() if matches(anywhere, path)}
        if len(places) > 1:
            raise UnclearPattern(
                pattern, f"in every folder: `{anywhere}`", f"at the top only: `./{mended}`"
            )
        mended = anywhere
    if is_literal(mended.rpartition("/")[2]):
        return _and_below(mended)
    return [mended]


def _forbidden(pattern: str, files: Files) -> list[str]:
    """Read a forbidden pattern. Of two readings, a prohibition takes the wider."""
    if pattern.startswith("./") or files.has(pattern):
        return [pattern.removeprefix("./")]
    mended = _mended(pattern)
    first, slash, _ = mended.partition("/")
    anywhere = _and_below(f"**/{mended}")
    if not slash and mended != "**":
        if is_literal(mended):
            return [mended, *anywhere]
        return anywhere
    if is_literal(first) and not files.has(first):
        if any(matches(deep, path) for path in files.all() for deep in anywhere):
            return [mended, *anywhere]
    return _and_below(mended)
