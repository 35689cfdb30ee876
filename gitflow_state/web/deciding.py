"""A person's answers. Each is refused unless what waits is still what their page has shown."""

import base64
from typing import TYPE_CHECKING

from gitflow_state.actions import comments, gates, inbox, passkeys, policy, resolve, review, tasks
from gitflow_state.errors import BadInput, Conflict, Refusal
from gitflow_state.model.passkeys import Assertion
from gitflow_state.model.review import Place
from gitflow_state.state.local_gates import PersonNeeded
from gitflow_state.values import Json
from gitflow_state.web import forms
from gitflow_state.web.responses import Visit
from gitflow_state.workspace.drafts import Comment

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer

_START_IT_YOURSELF = "run `git workflow ui` in your own terminal"


def _as_shown(visit: Visit, form: forms.Shown) -> inbox.Waiting:
    waiting = inbox.one(visit.ctx, form.id)
    if waiting is None or waiting.key != form.key:
        message = "this has changed or been answered since the page showed it, so nothing was done"
        raise Conflict("gate_changed", message, hint="load the page again")
    return waiting


def _gate_as_shown(visit: Visit, form: forms.Shown) -> inbox.Waiting:
    waiting = _as_shown(visit, form)
    if "requiredHumanGate" not in waiting.answer:
        raise BadInput("no_gate", "this is no gate", hint="load the page again")
    return waiting


def _code(answer: "Answer") -> str:
    return answer["requiredHumanGate"]["confirmationCode"]


def _told(outcome: Json, what: str) -> Json:
    """Say what was done, and what the person should know of it."""
    lacking = [f"It still needs {one}" for one in outcome.get("stillNeeds", [])]
    said = [what, *lacking, *outcome.get("done", []), *outcome["next"]["warnings"]]
    asks_again = outcome["next"].get("requiredHumanGate", {}).get("id") == outcome["id"]
    return {"id": outcome["id"], "said": said, "asksAgain": asks_again}


def approve(visit: Visit) -> Json:
    form = forms.Yes.of(visit)
    item = _gate_as_shown(visit, form)
    if item.is_rehearsal:
        return _review_and_accept(visit, item)
    code = _code(item.answer)
    if form.touch:
        return _told(passkeys.approve(visit.ctx, code, Assertion(**dict(form.touch))), "Signed")
    if not visit.session.is_personal:
        message = "no person started this server at a terminal, so only a passkey approves here"
        raise Refusal("approval_not_witnessed", message, hint=_START_IT_YOURSELF)
    return _told(gates.approve_witnessed(visit.ctx, code, "inbox"), "Approved")


def _review_and_accept(visit: Visit, item: inbox.Waiting) -> Json:
    """One yes serves both, if the gate that the review opens is the one that was shown."""
    ctx, shown = visit.ctx, item.answer["requiredHumanGate"]
    ctx.expected_revision = item.record["revision"]
    outcome = review.submit(ctx, "APPROVED", task_id=item.id, by_person=True)
    gate = outcome["next"].get("requiredHumanGate")
    is_same = gate and (gate["shows"], gate.get("head")) == (shown["shows"], shown["head"])
    if not is_same or gates.needs_signature(ctx, gate["confirmationCode"]):
        return _told(outcome, "Reviewed")
    return _told(gates.approve_witnessed(ctx, gate["confirmationCode"], "inbox"), "Approved")


def challenge(visit: Visit) -> Json:
    item = _gate_as_shown(visit, forms.Shown.of(visit))
    signed, credentials = passkeys.challenge(visit.ctx, _code(item.answer))
    return {"challenge": _text(signed), "credentials": list(map(_text, credentials))}


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def reject(visit: Visit) -> Json:
    """Say no from a page without comments. Any drafts go with it."""
    form = forms.Words.of(visit)
    item = _gate_as_shown(visit, form)
    if item.is_local:
        reason = form.text.strip() or "no, in the inbox"
        return _told(gates.reject(visit.ctx, _code(item.answer), reason), "Rejected")
    if item.has_diff:  # a no marks the change as seen
        raise BadInput("diff_unseen", "that page has no diff", hint="use the gate's own page")
    comments.keep(visit.ctx, item.id, Comment(id="together", place=Place(), text=form.text))
    outcome = comments.request_changes(visit.ctx, item, by_person=visit.session.is_personal)
    return _told(outcome, "Rejected")


def request_changes(visit: Visit) -> Json:
    item = _gate_as_shown(visit, forms.Shown.of(visit))
    outcome = comments.request_changes(visit.ctx, item, by_person=visit.session.is_personal)
    return _told(outcome, "Sent back with your comments")


def unblock(visit: Visit) -> Json:
    form = forms.Words.of(visit)
    task_id = _as_shown(visit, form).record["id"]
    try:
        outcome = tasks.unblock(visit.ctx, form.text.strip() or None, task_id)
    except PersonNeeded as need:  # it asks if these are the person's own words
        code = _code(need.answer)
        if not visit.session.is_personal or gates.needs_signature(visit.ctx, code):
            return {"id": task_id, "said": ["Confirm your answer"], "asksAgain": True}
        outcome = gates.approve_witnessed(visit.ctx, code, "inbox")
    return _told(outcome, "Answered")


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
    comments.mark_seen(visit.ctx, form.id, form.mark, is_seen=form.is_seen)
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
