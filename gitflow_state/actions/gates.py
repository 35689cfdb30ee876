"""The one path through which every kind of gate is approved or rejected."""

from gitflow_state.actions import tasks
from gitflow_state.actions.context import Context
from gitflow_state.agenda import facts
from gitflow_state.agenda.reading import next_action
from gitflow_state.errors import Refusal, WorkflowError
from gitflow_state.model.base import Approval, Channel, Proof, Question, Record
from gitflow_state.model.task import Task
from gitflow_state.rules import policy, rules_for
from gitflow_state.sharing import exception_files
from gitflow_state.state import local, local_gates, reports
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json


def tidy(code: str) -> str:
    """Crockford's alphabet forgives letter case and look-alikes."""
    prefix, dash, rest = code.strip().upper().partition("-")
    return prefix + dash + rest.translate(str.maketrans("OIL", "011"))


def find(state: State, code: str) -> Json:
    """The answer of `next` that shows the open gate with this code."""
    code = tidy(code)
    if own := local_gates.with_code(state, code):
        return dict(own["answer"])
    for entry in filter(None, map(state.entry, state.linked("code", code))):
        elsewhere = any(f["fact"] == "trusted" and facts.check(state, f) is not None for f in entry["assumes"])
        for answer in (entry["answer"], *(fact["otherwise"] for fact in entry["assumes"])):
            if answer and answer.get("requiredHumanGate", {}).get("confirmationCode") == code:
                if answer is entry["answer"]:
                    _require_standing(state, entry, code, elsewhere)
                return reports.revealed(state.repo, local_gates.with_rider(state.repo, dict(answer)), 2000)
    raise Refusal(
        "invalid_code",
        f"no open gate has the code {code}: it is mistyped, already answered, or void because something changed",
        hint="`git workflow next` shows the current gate",
    )


def _require_standing(state: State, entry: Json, code: str, elsewhere: bool) -> None:
    """Git may have moved since the gate opened. A clone that lacks the Task's branch has nothing to compare."""
    for fact in entry["assumes"]:
        unknown = elsewhere and fact.get("branch") and not state.repo.tip(fact["branch"])
        if fact.get("voids") and not unknown and facts.check(state, fact) is not None:
            raise Refusal(
                "outdated_code",
                f"the code {code} is void. {fact['otherwise']['why']}",
                hint=f"run `git workflow next --id {entry['id']}`",
            )


def _question(snapshot: Snapshot, code: str) -> tuple[Record, Question]:
    record = snapshot.record(find(snapshot.state, code)["id"])
    if own := local_gates.with_code(snapshot.state, tidy(code)):
        return record, Question.model_validate(own["question"])
    question = record.question()
    if question is None or question.code() != tidy(code):
        question = rules_for(record.id).question_again(record)
    assert question
    return record, question


def needs_signature(ctx: Context, code: str) -> bool:
    snapshot = ctx.snapshot(any_version=True)
    return policy.least_proof(snapshot.project, _question(snapshot, code)[1].kind) == "signed"


def approve(ctx: Context, code: str, key: str | None = None) -> Json:
    """Approve with the proof `relayed`, or `signed` if an SSH key is given. The policy decides if that counts."""
    if key is None:
        return _approve(ctx, code, "relayed", "command")
    from gitflow_state.audit import signing

    signature = signing.sign(_question(ctx.snapshot(any_version=True), code)[1].statement(), key)
    return _approve(ctx, code, "signed", "ssh", signature)


def approve_witnessed(ctx: Context, code: str, channel: Channel) -> Json:
    """Only for an interface that has itself seen a person say yes to this gate."""
    return _approve(ctx, code, "witnessed", channel)


def _signer(snapshot: Snapshot, question: Question, signature: str) -> str:
    from gitflow_state.audit import signing

    if name := signing.signer(question.statement(), signature, snapshot.project.policy.approvers):
        return name
    raise Refusal(
        "unlisted_key", "that key is not an approver's", hint="`git workflow policy show` lists the approvers"
    )


def _approve(ctx: Context, code: str, proof: Proof, channel: Channel, signature: str | None = None) -> Json:
    with ctx.transaction("approve", any_version=tidy(code).startswith("POL-")) as tx:
        record, question = _question(tx, code)
        ctx.expect(record)
        policy.require_proof(tx.project, question.kind, proof, question.code())
        tx.actor = _signer(tx, question, signature) if signature else tx.actor
        tx.event = f"approve {question.kind} ({proof})"
        tx.via = ctx.via if proof == "relayed" else None  # the proof says more
        own = local_gates.with_code(tx.state, question.code())
        if own and question.kind == "task_cancellation":
            tasks.close(ctx, tx, tx.get(Task, record.id), own["reason"])
        elif not own and not question.binds.get("inThisClone"):
            proven = {"actor": tx.actor, "at": tx.now, "proof": proof, "channel": channel, "signature": signature}
            record.gate = None
            rules_for(record.id).approve(record, Approval.model_validate({**question.dump(), **proven}), tx)
        for binds in (question.binds, *question.binds.get("tasks", {}).values()):
            if "definitionHash" in binds:
                local.trust(ctx.repo, binds["definitionHash"])
        if shown := own or local_gates.rider(ctx.repo, record.id, question.code()):
            for grant in shown["grants"]:
                local.trust(ctx.repo, grant)
        if question.kind == "exception":
            exception_files.hold(tx.state, record.whole())
        local_gates.drop(ctx.repo, record.id)
    if getattr(record, "start_when_authorized", False) and question.kind == "task_execution_authorization":
        return {**_start(ctx, record.id), "proof": proof}
    return _outcome(ctx, question, proof=proof)


def _outcome(ctx: Context, question: Question, **more: object) -> Json:
    """An agent stops at `wait` and `idle`. Where the record itself needs nothing more, it is told what else does."""
    answer = ctx.outcome(question.id, **more)
    is_for_an_agent = ctx.via in ("chat", "elicitation") or question.kind == "milestone_execution_authorization"
    if is_for_an_agent and answer["next"]["action"] in ("wait", "idle"):
        if (upcoming := next_action(ctx.state()))["action"] not in ("wait", "idle"):
            answer["next"] = {**upcoming, "warnings": answer["next"]["warnings"]}
    return answer


def _start(ctx: Context, task_id: str) -> Json:
    """The approval stands even if the Step cannot start yet."""
    from gitflow_state.actions import steps

    try:
        return steps.start(ctx, task_id)
    except WorkflowError as error:
        answer = ctx.outcome(task_id)
        answer["next"]["warnings"].append(f"the Step has not started: {error.message}; {error.hint}")
        return answer


def reject(ctx: Context, code: str, reason: str) -> Json:
    """Say no. That lets nothing through, so it needs no proof."""
    with ctx.transaction("reject", any_version=tidy(code).startswith("POL-")) as tx:
        record, question = _question(tx, code)
        ctx.expect(record)
        tx.event, tx.reason = f"reject {question.kind}", reason
        if not local_gates.with_code(tx.state, question.code()) and not question.binds.get("inThisClone"):
            record.gate = None
            rules_for(record.id).reject(record, reason, tx)
        local_gates.drop(ctx.repo, record.id)
    return _outcome(ctx, question)
