"""A person's answers. Each is refused unless what waits is still what their page has shown."""

import base64

from gitflow_state.actions import comments, gates, inbox, passkeys, policy, resolve, tasks
from gitflow_state.errors import BadInput, Conflict, Refusal
from gitflow_state.model.passkeys import Assertion
from gitflow_state.state.local_gates import PersonNeeded
from gitflow_state.values import Json
from gitflow_state.web import forms
from gitflow_state.web.responses import Visit

_START_IT_YOURSELF = "run `git workflow ui` in your own terminal"


def _as_shown(visit: Visit, form: forms.Shown) -> inbox.Waiting:
    waiting = inbox.one(visit.ctx, form.id)
    if waiting is None or waiting.key != form.key:
        message = "this has changed or been answered since the page showed it, so nothing was done"
        raise Conflict("gate_changed", message, hint="load the page again")
    return waiting


def _code(visit: Visit, form: forms.Shown) -> str:
    gate = _as_shown(visit, form).answer.get("requiredHumanGate")
    if gate is None:
        raise BadInput("no_gate", "this is no gate", hint="load the page again")
    return gate["confirmationCode"]


def _told(outcome: Json, what: str) -> Json:
    """Say what was done, and what the person should know of it."""
    lacking = [f"It still needs {one}" for one in outcome.get("stillNeeds", [])]
    said = [what, *lacking, *outcome.get("done", []), *outcome["next"]["warnings"]]
    return {"id": outcome["id"], "said": said}


def approve(visit: Visit) -> Json:
    form = forms.Yes.of(visit)
    code = _code(visit, form)
    if form.touch:
        return _told(passkeys.approve(visit.ctx, code, Assertion(**dict(form.touch))), "Signed")
    if not visit.session.is_personal:
        message = "no person started this server at a terminal, so only a passkey approves here"
        raise Refusal("approval_not_witnessed", message, hint=_START_IT_YOURSELF)
    return _told(gates.approve_witnessed(visit.ctx, code, "inbox"), "Approved")


def challenge(visit: Visit) -> Json:
    signed, credentials = passkeys.challenge(visit.ctx, _code(visit, forms.Shown.of(visit)))
    return {"challenge": _text(signed), "credentials": list(map(_text, credentials))}


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def reject(visit: Visit) -> Json:
    """Say no to one of several gates, with the same words for each."""
    form = forms.Words.of(visit)
    if not form.text.strip():
        raise BadInput("no_reason", "a no needs a reason", hint="say what should change")
    return _told(gates.reject(visit.ctx, _code(visit, form), form.text.strip()), "Rejected")


def request_changes(visit: Visit) -> Json:
    code = _code(visit, forms.Shown.of(visit))
    outcome = comments.request_changes(visit.ctx, code, by_person=visit.session.is_personal)
    return _told(outcome, "Sent back with your comments")


def unblock(visit: Visit) -> Json:
    form = forms.Words.of(visit)
    task_id = _as_shown(visit, form).record["id"]
    try:
        outcome = tasks.unblock(visit.ctx, form.text.strip() or None, task_id)
    except PersonNeeded as need:  # it asks if these are the person's own words
        if not visit.session.is_personal or _needs_signature(visit, need):
            return {"id": task_id, "said": ["Confirm your answer"]}
        code = need.answer["requiredHumanGate"]["confirmationCode"]
        outcome = gates.approve_witnessed(visit.ctx, code, "inbox")
    return _told(outcome, "Answered")


def _needs_signature(visit: Visit, need: PersonNeeded) -> bool:
    return gates.needs_signature(visit.ctx, need.answer["requiredHumanGate"]["confirmationCode"])


def take_side(visit: Visit) -> Json:
    form = forms.Choice.of(visit)
    divergence = _as_shown(visit, form).record["id"]
    return _told(resolve.resolve(visit.ctx, form.side, divergence), f"Took {form.side}")


def keep_draft(visit: Visit) -> Json:
    form = forms.Draft.of(visit)
    comments.keep(visit.ctx, form.id, form.comment)
    return {}


def mark_seen(visit: Visit) -> Json:
    form = forms.Mark.of(visit)
    comments.mark_seen(visit.ctx, form.id, form.path, form.version)
    return {}


def enrol(visit: Visit) -> Json:
    """An agent can make a key in a browser of its own, so the terminal must confirm it."""
    form, confirm = forms.NewKey.of(visit), visit.session.confirm
    if confirm is None:
        message = "no person started this server at a terminal, so it enrols no key"
        raise Refusal("approval_not_witnessed", message, hint=_START_IT_YOURSELF)
    line, fingerprint = passkeys.new_key(form.name, form.public_key, form.credential)
    if not confirm(f"Have you just made the passkey {fingerprint}, for {form.name}?"):
        message = "the terminal did not confirm the passkey"
        raise Refusal("not_approved", message, hint="add it again, and answer y there")
    return _told(passkeys.enrol(visit.ctx, line), "Approve the new key to finish")


def fingerprint(visit: Visit) -> Json:
    form = forms.NewKey.of(visit)
    return {"fingerprint": passkeys.new_key(form.name, form.public_key, form.credential)[1]}


def require_signatures(visit: Visit) -> Json:
    return _told(policy.set_value(visit.ctx, "approval", ["signed"]), "Approve it to finish")
