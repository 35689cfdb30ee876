"""The policy, which changes only through a gate that the policy before it judges."""

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import PROOFS, Approval, Gate, Proof
from gitflow_state.model.project import Policy, PolicyChange, Project, Settings
from gitflow_state.rules import entries
from gitflow_state.rules.world import World
from gitflow_state.values import Json

links = entries.gate_links


def require_usable(policy: Policy) -> None:
    if policy.approval == "signed" and not policy.approvers:
        raise BadInput(
            "approvers_missing",
            "signed approvals need a list of approvers",
            hint="name an SSH allowed-signers file: `init --approvers FILE` or `policy set approvers FILE`",
        )


def propose(project: Project, policy: Policy) -> None:
    require_usable(policy)
    if policy == project.policy:
        project.proposed = project.gate = None
    elif policy != project.proposed:
        project.proposed = policy
        binds = {"previousPolicyHash": project.policy.hash(), "policyHash": policy.hash()}
        project.gate = Gate(kind="policy_change", binds=binds)


def least_proof(project: Project, kind: str) -> Proof:
    """Once there are approvers, only they can change the list, whatever the level for other gates."""
    policy, proposed = project.policy, project.proposed
    if kind == "policy_change" and proposed and policy.approvers and proposed.approvers != policy.approvers:
        return "signed"
    return policy.approval


def require_proof(project: Project, kind: str, proof: Proof, code: str) -> None:
    least = least_proof(project, kind)
    if PROOFS.index(proof) >= PROOFS.index(least):
        return
    if least == "signed":
        raise Refusal(
            "signature_required",
            "this gate needs an SSH signature by a listed approver",
            hint=f"an approver runs `git workflow approve {code} --key FILE`",
        )
    raise Refusal(
        "approval_not_witnessed",
        "the code is right, but only a person can approve, and no one was seen to",
        hint=f"show the gate and stop; the person runs `git workflow approve {code}` in their own terminal",
    )


def approve(project: Project, approval: Approval, world: World) -> None:
    assert project.proposed
    project.changes.append(PolicyChange(previous=project.policy, approval=approval))
    project.policy, project.proposed = project.proposed, None


def reject(project: Project, reason: str, world: World) -> None:
    project.proposed = None


def _shown(value: object) -> str:
    return (", ".join(value) if isinstance(value, list) else str(value or "")) or "none"


def policy_lines(policy: Policy) -> list[str]:
    return [f"  {key}: {_shown(value)}" for key, value in policy.whole().items() if value]


def change_lines(before: Policy, after: Policy) -> list[str]:
    old, new = before.whole(), after.whole()
    return [f"{key}: from {_shown(old[key])} to {_shown(new[key])}" for key in new if new[key] != old[key]]


def entry(project: Project, world: World) -> Json | None:
    if project.proposed is None:
        return None
    lines = change_lines(project.policy, project.proposed)
    return entries.entry(
        project, "Policy", "person", "00", entries.ask(project.question(), "Change the policy?", lines)
    )


def settings(world: World) -> Json:
    """The stored form of the `Settings`."""
    project, knowledge = world.project, world.knowledge
    return Settings(
        **dict(project.policy),
        project_id=project.project_id,
        baseline=project.baseline,
        open_work=project.open_work,
        hook_directories=project.hook_directories,
        approved=knowledge.approval is not None,
        canonical=dict(knowledge.canonical_files()),
    ).dump()
