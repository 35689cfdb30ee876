"""By which policies a required check judges a pull request.

Without signatures, anyone who can push can change the policy. So a change that asks for less counts
on the forge only once an administrator has named its hash there.
"""

from gitflow_state.errors import Refusal
from gitflow_state.model.project import Policy, Project
from gitflow_state.rules import succession
from gitflow_state.state.pins import pin_of

VARIABLE = "WORKFLOW_POLICY"


def how_to_confirm(policy: Policy) -> str:
    pin = pin_of(policy.dump())
    return f"an administrator confirms the policy in force by setting {VARIABLE} to {pin}"


def policies_due(project: Project, pin: str | None) -> list[Policy]:
    """List every policy since the pinned one, or else since acceptance first went to the forge."""
    policies = succession.policies(project)
    if not pin:
        on_forge = (n for n, policy in enumerate(policies) if policy.acceptance == "forge")
        return policies[next(on_forge, -1) :]
    if pinned := [n for n, policy in enumerate(policies) if pin_of(policy.dump()) == pin.strip()]:
        return policies[pinned[-1] :]
    raise Refusal(
        "policy_not_pinned",
        f"the state has never had the policy that {VARIABLE} names, so it may have been replaced",
        hint=f"find out who pushed it. If all is well, {how_to_confirm(project.policy)}",
    )
