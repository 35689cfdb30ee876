"""Changing the policy."""

import re

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.formats.approvers import read_approvers
from gitflow_state.git.repo import Repo
from gitflow_state.model.project import Policy
from gitflow_state.rules import policy as policy_rules
from gitflow_state.state import local
from gitflow_state.state.bases import home_ref
from gitflow_state.state.layout import PROJECT_ID
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json


def require_branch(repo: Repo, base: str) -> None:
    if base != repo.branch and not repo.tip(base) and not home_ref(repo, base):
        raise BadInput(
            "unknown_branch", f"there is no branch {base}", hint="`git branch` lists them"
        )


def propose(tx: Transaction, changes: Json) -> None:
    """Propose the policy with these keys changed, on top of a change that is already waiting."""
    latest = tx.project.proposed or tx.project.policy
    policy = Policy.parse({**latest.dump(), **changes}, "policy")
    if "base" in changes:
        require_branch(tx.repo, policy.base)
    policy_rules.propose(tx.project, policy, tx)


def set_value(ctx: Context, key: str, values: list[str]) -> Json:
    """Open the gate for a change to one key."""
    value = _read_value(key, values)
    with ctx.transaction("policy set", any_version=True) as tx:
        ctx.expect(tx.project)
        propose(tx, {key: value})
        if key == "approvers" and isinstance(value, list):
            local.pin(ctx.repo, value)
    return ctx.outcome(PROJECT_ID)


def _read_value(key: str, values: list[str]) -> list[str] | str | None:
    """Read what was typed for a key.

    A list takes any number of values, and an optional key one or none.
    """
    known = {str(field.alias): field for field in Policy.model_fields.values()}
    if key not in known:
        raise BadInput(
            "unknown_policy_key", f"the policy has no key {key}", hint=f"it has {', '.join(known)}"
        )
    if key != "approvers" and isinstance(known[key].default, list):
        return [value for value in values if value]
    if not any(values) and known[key].default is None:
        return None
    if len(values) != 1:
        raise BadInput(
            "invalid_policy", f"{key} takes one value", hint=f"git workflow policy set {key} VALUE"
        )
    [value] = values
    if key == "approvers":
        return read_approvers(value)
    if key == "toolVersion" and not re.fullmatch(r"\d+(\.\d+)+[\w.+]*", value):
        raise BadInput(
            "invalid_policy", f"{value} is not an exact version", hint="give one such as 1.2.0"
        )
    return value
