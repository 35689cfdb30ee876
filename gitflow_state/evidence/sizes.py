"""Counts changed lines, for the limit of a standing rule."""

from gitflow_state.git.repo import Repo
from gitflow_state.git.scratch import Scratch

_COUNT = ("diff-tree", "--stdin", "--always", "-r", "-M", "--numstat")


def changed_lines(repo: Repo, ranges: list[tuple[str, str]]) -> list[int]:
    """Count the lines added and removed from each base to its head. A rename has none."""
    request = "".join(f"{head} {base}\n" for base, head in ranges).encode()
    output = repo.git(*_COUNT, data=request)
    if "\n-\t-\t" in output:  # an attribute may be passing text off as binary
        with Scratch(repo) as scratch:
            output = scratch.git(*_COUNT, data=request)
    counts: list[int] = []
    for row in output.split("\n"):
        numbers = row.split("\t")[:-1]
        if not numbers:
            counts.append(0)
        elif numbers[0] != "-":
            counts[-1] += int(numbers[0]) + int(numbers[1])
    return counts


def excess(name: str, most: int | None, lines: int) -> str | None:
    """Say how work of this size lies outside a rule, if it does."""
    if most is None or lines <= most:
        return None
    return f"{lines} changed lines, where the standing rule {name} allows {most}"
