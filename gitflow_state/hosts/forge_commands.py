"""The commands of `gh`, `glab` and `tea` that approve or merge a pull request as the user."""

from __future__ import annotations

import re

PROGRAMS = ("gh", "glab", "tea")
_GROUPS = ("pr", "mr", "pull", "pulls")
_DECIDING = ("approve", "merge", "accept", "lgtm")
_ENDPOINT = r"(?:pulls|merge_requests)/[^/\s]+/(?:merge|reviews|approve)\b|/statuses/"
_MUTATION = (
    r"\b(?:addPullRequestReview|submitPullRequestReview|mergePullRequest|mergeRequestAccept"
    r"|enablePullRequestAutoMerge|enqueuePullRequest)\b"
)
_WRITING = r"-[fF]|--(?i:field|raw-field|input|form)\b|(?:-X|--method=?)?(?i:POST|PUT)$"


def decides(program: str, arguments: list[str], inputs: list[str]) -> bool:
    if arguments[-1:] in (["-h"], ["--help"]):
        return False
    if "api" in arguments:
        text = " ".join([*arguments, *inputs])
        writes = any(re.match(_WRITING, word) for word in arguments)
        return bool(re.search(_MUTATION, text) or (writes and re.search(_ENDPOINT, text)))
    at = next((n for n, word in enumerate(arguments) if word in _GROUPS), None)
    if at is None:
        return False
    rest = arguments[at + 1 :]
    # An option of the group, with its value, may stand before the verb.
    verbs = [
        word
        for before, word in zip(["", *rest], rest, strict=False)
        if "-" not in (before[:1], word[:1])
    ]
    if program == "tea":
        return verbs[:1] in (["a"], ["m"], ["review"], *([verb] for verb in _DECIDING))
    if verbs[:1] == ["review"]:
        return any(re.fullmatch(r"--approve(=true)?|-[a-z]*a[a-z]*", word) for word in rest)
    return verbs[:1] in [[verb] for verb in _DECIDING] or "--auto-merge" in rest
