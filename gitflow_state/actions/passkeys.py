"""Enrolling a passkey as an approver's key, and approving with one."""

import re

from gitflow_state.actions import gates, policy
from gitflow_state.actions.context import Context
from gitflow_state.audit.signing import NAMESPACE
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.model import passkeys
from gitflow_state.model.passkeys import Assertion
from gitflow_state.state import local
from gitflow_state.state.layout import PROJECT_ID
from gitflow_state.values import Json

_NAME = re.compile(r"\w[\w.@+-]{0,199}")
_LONGEST_ID = 1023


def any_enrolled(ctx: Context) -> bool:
    return bool(passkeys.enrolled(ctx.state().settings["approvers"]))


def listed(ctx: Context) -> list[tuple[str, str | None]]:
    """List the approvers' names, each with its key's fingerprint if that is a passkey."""
    found = []
    for line in ctx.state().settings["approvers"]:
        keys = passkeys.enrolled([line]).values()
        found.append((line.split()[0], next(map(passkeys.fingerprint, keys), None)))
    return found


def new_key(name: str, spki: bytes, credential: bytes) -> tuple[str, str]:
    """Return the approver's line for a key that a browser has made, and its fingerprint."""
    if not _NAME.fullmatch(name):
        hint = "give an address or a login, such as ada@example.com"
        raise BadInput("invalid_approvers", f"'{name[:80]}' cannot name an approver", hint=hint)
    try:
        key = passkeys.public_key(spki)
        if not 0 < len(credential) <= _LONGEST_ID:
            raise ValueError("it has no id")
    except ValueError as error:
        hint = "try another authenticator"
        raise BadInput("invalid_passkey", f"that passkey is unfit: {error}", hint=hint) from None
    return passkeys.approver_line(name, key, credential), passkeys.fingerprint(key)


def enrol(ctx: Context, line: str) -> Json:
    """Open the gate that adds a key to the approvers. A person has confirmed it in this clone."""
    with ctx.transaction("policy set", any_version=True) as tx:
        latest = tx.project.proposed or tx.project.policy
        policy.propose(tx, {"approvers": list(dict.fromkeys([*latest.approvers, line]))})
        local.pin(ctx.repo, list(dict.fromkeys([*local.pinned(ctx.repo), line])))
    return ctx.outcome(PROJECT_ID)


def challenge(ctx: Context, code: str) -> tuple[bytes, list[bytes]]:
    """Return what a passkey signs to approve a gate, and the ids of those that may."""
    credentials = list(passkeys.enrolled(ctx.state().settings["approvers"]))
    return passkeys.challenge(gates.statement(ctx, code), NAMESPACE), credentials


def approve(ctx: Context, code: str, assertion: Assertion) -> Json:
    key = passkeys.enrolled(ctx.state().settings["approvers"]).get(assertion.credential)
    if key is None:
        hint = "enrol it under Keys, or use one that is"
        raise Refusal("unlisted_key", "that passkey is not an approver's", hint=hint)
    try:
        signature = assertion.as_ssh_signature(key, NAMESPACE)
    except ValueError as error:
        message = f"the passkey's answer cannot be read: {error}"
        raise BadInput("invalid_signature", message, hint="approve again") from None
    return gates.approve_signed(ctx, code, signature, "passkey")
