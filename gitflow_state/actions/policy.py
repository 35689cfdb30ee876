"""Changing the policy."""

import re

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput
from gitflow_state.formats.approvers import read_approvers
from gitflow_state.git.repo import Repo
from gitflow_state.model.project import Policy
from gitflow_state.rules import policy as rules
from gitflow_state.state import local
from gitflow_state.state.bases import home_ref
from gitflow_state.state.layout import PROJECT_ID
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json

KEYS = ("approval", "approvers", "review", "landing", "ungoverned", "base", "toolVersion")


def require_branch(repo: Repo, base: str) -> None:
    if base != repo.branch and not repo.tip(base) and not home_ref(repo, base):
        raise BadInput("unknown_branch", f"there is no branch {base}", hint="`git branch` lists them")


def propose(tx: Transaction, changes: Json) -> None:
    if changes:
        policy = Policy.parse({**(tx.project.proposed or tx.project.policy).dump(), **changes}, "policy")
        if "base" in changes:
            require_branch(tx.repo, policy.base)
        rules.propose(tx.project, policy)
        bind_history(tx)


def bind_history(tx: Transaction) -> None:
    """A policy gate also binds the baseline, and the state whose approvals the old policy goes on judging."""
    if gate := tx.project.gate:
        gate.binds = {"projectHash": tx.project.foundation_hash(), "state": tx.state.commit, **gate.binds}


def set_value(ctx: Context, key: str, values: list[str]) -> Json:
    """Open the gate for a change. `ungoverned` takes any number of values, and `toolVersion` one or none."""
    if key not in KEYS:
        raise BadInput("unknown_policy_key", f"the policy has no key {key}", hint=f"it has {', '.join(KEYS)}")
    value: object = [pattern for pattern in values if pattern]
    if key != "ungoverned":
        if len(values) != 1 and (values or key != "toolVersion"):
            raise BadInput("invalid_policy", f"{key} takes one value", hint=f"git workflow policy set {key} VALUE")
        value = read_approvers(values[0]) if key == "approvers" else values[0] if values else None
    if key == "toolVersion" and values and not re.fullmatch(r"\d+(\.\d+)+[\w.+]*", values[0]):
        raise BadInput("invalid_policy", f"{values[0]} is not an exact version", hint="give one such as 1.2.0")
    with ctx.transaction("policy set", any_version=True) as tx:
        ctx.expect(tx.project)
        propose(tx, {key: value})
        if key == "approvers" and isinstance(value, list):
            local.pin(ctx.repo, value)
    return ctx.outcome(PROJECT_ID)
