"""The policy's checks and set-up run in a clone only once a person has seen them there."""

from gitflow_state.git.repo import Repo
from gitflow_state.model.project import Policy
from gitflow_state.state import local
from gitflow_state.store import local_questions
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import digest


def _grant(policy: Policy) -> str:
    return digest(["policy", policy.checks, policy.setup])


def trust(repo: Repo, policy: Policy) -> None:
    if policy.commands():
        local.trust(repo, _grant(policy))


def unseen(repo: Repo, policy: Policy) -> dict[str, list[str]]:
    """Return the lines that a person must still see here, under what a yes to them grants."""
    if not policy.commands() or local.is_trusted(repo, _grant(policy)):
        return {}
    lines = [f"A yes lets this clone run the policy's command: {one}" for one in policy.commands()]
    return {_grant(policy): lines}


def require_seen(world: Snapshot, record_id: str) -> None:
    for grant, lines in unseen(world.state.repo, world.project.policy).items():
        why = "The policy's commands were approved in another clone. Let this one run them?"
        raise local_questions.ask(
            world.state, record_id, "policy_commands", why, lines, grant=grant
        )
