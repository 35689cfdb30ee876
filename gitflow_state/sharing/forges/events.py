"""What a CI job was started for, as its forge's variables say."""

import os
import re
from dataclasses import dataclass

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.formats.inputs import read_json
from gitflow_state.values import Json


@dataclass
class Proposal:
    """A pull request that is to be checked.

    In a merge queue, `head` is the queue's commit, and `queued_on` the one that it stands on.
    """

    number: int
    base: str
    head: str
    queued_on: str | None = None


def proposal() -> Proposal | None:
    """Return what is to be checked, or None after a push."""
    env = os.environ
    if number := env.get("CI_MERGE_REQUEST_IID"):
        _require_not_in_fork()
        head = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA", "")
        return Proposal(int(number), env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", ""), head)
    if "push" in (env.get("GITHUB_EVENT_NAME"), env.get("CI_PIPELINE_SOURCE")):
        return None
    event = read_json(env["GITHUB_EVENT_PATH"]) if env.get("GITHUB_EVENT_PATH") else None
    if isinstance(event, dict) and (found := _of_event(event)):
        return found
    raise BadInput(
        "no_event",
        "no variable names a pull request, a merge queue or a push",
        hint="give the pull request's NUMBER; after a merge, give --record",
    )


def _of_event(event: Json) -> Proposal | None:
    match event:
        case {
            "pull_request": {"number": int(number), "base": {"ref": base}, "head": {"sha": head}}
        }:
            return Proposal(number, base, head)
        case {"merge_group": {"head_ref": ref, "base_ref": base, "head_sha": head, "base_sha": on}}:
            if named := re.search(r"/pr-(\d+)-[0-9a-f]+$", ref):
                return Proposal(int(named[1]), base.removeprefix("refs/heads/"), head, on)
    return None


def _require_not_in_fork() -> None:
    project = os.environ.get("CI_PROJECT_ID")
    if os.environ.get("CI_MERGE_REQUEST_PROJECT_ID", project) != project:
        raise Refusal(
            "runs_in_fork",
            "this pipeline runs in a fork, whose state and variables are its author's",
            hint="a maintainer runs the pipeline in the parent project",
        )
