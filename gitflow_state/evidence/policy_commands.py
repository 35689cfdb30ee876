"""The policy's checks, set-up and rules count in a clone once a person has seen them there."""

from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Model
from gitflow_state.model.project import Policy
from gitflow_state.state import local
from gitflow_state.store import local_questions
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import digest
from gitflow_state.wording.labels import indented
from gitflow_state.wording.standing import rule_lines


def _grant(policy: Policy) -> str:
    return digest(["policy", policy.checks, policy.setup, *map(Model.dump, policy.standing)])


def trust(repo: Repo, policy: Policy) -> None:
    if policy.commands() or policy.standing:
        local.trust(repo, _grant(policy))


def unseen(repo: Repo, policy: Policy) -> dict[str, list[str]]:
    """Return the lines that a person must still see here, under what a yes to them grants."""
    if not (policy.commands() or policy.standing) or local.is_trusted(repo, _grant(policy)):
        return {}
    lines = [f"A yes lets this clone run the policy's command: {one}" for one in policy.commands()]
    for rule in policy.standing:
        lines += ["A yes puts this in force in this clone:", *indented(rule_lines(rule.whole()))]
    return {_grant(policy): lines}


def require_seen(world: Snapshot, record_id: str) -> None:
    if not world.project.policy.commands():
        return
    for grant, lines in unseen(world.state.repo, world.project.policy).items():
        why = "The policy's commands were approved in another clone. Let this one run them?"
        raise local_questions.ask(
            world.state, record_id, "policy_commands", why, lines, grants=[grant]
        )
