"""The pages on what waits for a person."""

from gitflow_state.actions import changed_files, comments, gates, inbox, passkeys, resolve
from gitflow_state.actions.inbox import Waiting
from gitflow_state.errors import BadInput, WorkflowError
from gitflow_state.values import Json
from gitflow_state.views import diff_rows, gate_sections
from gitflow_state.web import forms, looking_back
from gitflow_state.web.responses import Visit


def home(visit: Visit) -> str:
    given = visit.request.query_params.get("start", "")
    start = int(given) if given.isdecimal() and len(given) < 7 else 0
    waiting, more = inbox.waiting(visit.ctx, visit.session.order, start)
    running = inbox.running(visit.ctx)
    after = start + inbox.PAGE
    return visit.html("home", waiting=waiting, more=more, after=after, running=running)


def news(visit: Visit) -> Json:
    """Tell an open page what waits now, and the key of each record that it shows."""
    waiting, more = inbox.waiting(visit.ctx, visit.session.order)
    shown = {name: inbox.one(visit.ctx, name) for name in _named(visit)}
    return {
        "count": len(waiting) + more,
        "waiting": [
            {"id": one.record["id"], "key": one.key, "title": one.title, "why": one.answer["why"]}
            for one in waiting
        ],
        "keys": {name: one and one.key for name, one in shown.items()},
    }


def _named(visit: Visit) -> list[str]:
    return visit.request.query_params.getlist("id")[: inbox.PAGE]


def _ways_to_approve(visit: Visit, waiting: list[Waiting]) -> Json:
    if any(one.is_rehearsal for one in waiting):  # if it needs a signature, that is asked next
        return {"by_click": True, "by_passkey": False}
    codes = [one.answer["requiredHumanGate"]["confirmationCode"] for one in waiting]
    needs_signature = any(gates.needs_signature(visit.ctx, code) for code in codes)
    return {
        "by_click": visit.session.is_personal and not needs_signature,
        "by_passkey": passkeys.any_enrolled(visit.ctx),
        "needs_signature": needs_signature,
    }


def record(visit: Visit) -> str:
    """Show what a record asks of a person, or else its history."""
    waiting = inbox.one(visit.ctx, visit.request.path_params["id"])
    if waiting is None:
        return looking_back.history(visit)
    if waiting.answer["action"] == "resolve":
        return visit.html("divergence", item=waiting, **resolve.compare(visit.ctx, waiting.id))
    if "requiredHumanGate" not in waiting.answer:
        return visit.html("blocked", item=waiting)
    return _gate(visit, waiting)


def _gate(visit: Visit, waiting: Waiting) -> str:
    gate, options = waiting.answer["requiredHumanGate"], visit.request.query_params
    kept = comments.kept(visit.ctx, waiting.id)
    changes = diff_fault = None
    if waiting.has_diff:
        try:
            changes = changed_files.listed(
                visit.ctx, waiting.id, kept.seen, whole="whole" in options
            )
        except WorkflowError as error:
            diff_fault = error
    return visit.html(
        "gate",
        item=waiting,
        gate=gate,
        sections=gate_sections.of(gate, waiting.record),
        earlier=comments.sent(visit.ctx, waiting.record),
        drafts=[comment.dump() for comment in kept.comments],
        seen=kept.seen,
        changes=changes,
        diff_fault=diff_fault,
        split="split" in options,
        diff_rows=diff_rows,
        **_ways_to_approve(visit, [waiting]),
    )


def files(visit: Visit) -> Json:
    form = forms.WantedFiles.of(visit)
    wanted = [(file.part, file.path, file.version) for file in form.files]
    found = changed_files.some(
        visit.ctx, form.id, wanted, whole=form.is_whole, all_lines=form.all_lines
    )
    shown = {"split": form.is_split, "diff_rows": diff_rows}
    return {"patches": [visit.html("patch", file=file, **shown) for file in found]}


def several(visit: Visit) -> str:
    found = filter(None, (inbox.one(visit.ctx, name) for name in _named(visit)))
    waiting = [one for one in found if "requiredHumanGate" in one.answer and not one.is_rehearsal]
    if not waiting:
        raise BadInput("no_gate", "none of the chosen gates is open", hint="choose in the inbox")
    return visit.html(
        "several",
        waiting=waiting,
        lines_of=gate_sections.lines,
        drafts={one.id: comments.kept(visit.ctx, one.id).comments for one in waiting},
        has_diffs=any(one.has_diff for one in waiting),
        **_ways_to_approve(visit, waiting),
    )


def keys(visit: Visit) -> str:
    approval = visit.ctx.state().settings["approval"]
    name = visit.ctx.repo.config("user.email") or ""
    return visit.html("keys", keys=passkeys.listed(visit.ctx), approval=approval, name=name)
