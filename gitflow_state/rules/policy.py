"""The policy, which changes only through a gate that the policy before it judges."""

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model.base import PROOFS, Approval, Gate, Proof
from gitflow_state.model.project import Policy, PolicyChange, Project, Settings
from gitflow_state.rules import quorum
from gitflow_state.rules.world import World
from gitflow_state.values import Json


def require_usable(policy: Policy) -> None:
    if policy.approval == "signed" and not policy.approvers:
        raise BadInput(
            "approvers_missing",
            "signed approvals need a list of approvers",
            hint=(
                "name an SSH allowed-signers file: `init --approvers FILE` or `policy set approvers"
                " FILE`"
            ),
        )
    if fault := _fault(policy):
        why, setting = fault
        raise BadInput("invalid_policy", why, hint=f"first run `git workflow policy set {setting}`")


def _fault(policy: Policy) -> tuple[str, str] | None:
    """Say why no one could meet a policy, or why it would prove nothing, and what to set."""
    is_on_forge = policy.acceptance == "forge"
    if is_on_forge and policy.approval == "signed":
        why = "an approval on the forge is the forge's word, and does not count under `signed`"
        return why, "acceptance gate"
    if is_on_forge and policy.landing != "forge":
        return "`acceptance: forge` needs `landing: forge`", "landing forge"
    if is_on_forge and not quorum.logins(policy):
        return "`acceptance: forge` needs the logins whose approval counts", "reviewers LOGIN..."
    if policy.review == "peer" or policy.owners:
        if not is_on_forge and policy.approval != "signed":
            why = (
                "a name is only a claim, so peers and owners need signatures or the forge's logins"
            )
            return why, "approval signed`, or `acceptance forge"
    if not quorum.wants_two_keys(policy):
        return None
    approvers = quorum.approver_names(policy)
    if len(set(approvers)) < 2:
        return "peers and owners need at least two approvers", "approvers FILE"
    named = (name for owners in policy.owners for name in owners.names)
    if keyless := [name for name in named if not quorum.among(name, approvers)]:
        return f"the owner {keyless[0]} is not among the approvers", "approvers FILE"
    return None


def gate_binds(project: Project, world: World) -> Json | None:
    if project.proposed is None:
        return None
    return {
        "previousPolicyHash": project.policy.hash(),
        "policyHash": project.proposed.hash(),
        "projectHash": project.foundation_hash(),
    }


def propose(project: Project, policy: Policy, world: World) -> None:
    """Ask for this policy.

    The gate also binds the state whose approvals the old one goes on judging.
    """
    require_usable(policy)
    if policy == project.policy:
        project.proposed = project.gate = None
    elif policy != project.proposed:
        project.proposed = policy
        binds = gate_binds(project, world)
        assert binds
        project.gate = Gate(kind="policy_change", binds={**binds, "state": world.state_commit})


def least_proof(project: Project, kind: str) -> Proof:
    """Return the proof that a kind of gate needs.

    Once there are approvers, only they can change the list, whatever the level for other gates.
    """
    policy, proposed = project.policy, project.proposed
    if (
        kind == "policy_change"
        and proposed
        and policy.approvers
        and proposed.approvers != policy.approvers
    ):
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
        hint=(
            f"show the gate and stop; the person runs `git workflow approve {code}` in their own"
            " terminal"
        ),
    )


def approve(project: Project, approval: Approval, world: World) -> None:
    assert project.proposed
    project.changes.append(PolicyChange(previous=project.policy, approval=approval))
    project.policy, project.proposed = project.proposed, None


def reject(project: Project, reason: str, world: World) -> None:
    project.proposed = None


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
