"""The one path through which every kind of gate is approved or rejected."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from gitflow_state.actions import tasks
from gitflow_state.actions.context import Context
from gitflow_state.agenda import facts
from gitflow_state.agenda.actions import answer, is_quiet
from gitflow_state.agenda.reading import next_action, next_for, waiting_gates, with_small_diff
from gitflow_state.audit import signing
from gitflow_state.errors import Refusal
from gitflow_state.evidence import policy_commands
from gitflow_state.git.repo import Repo
from gitflow_state.model.base import Approval, Channel, Proof, Question, Record
from gitflow_state.model.exception import Exemption
from gitflow_state.model.project import Policy
from gitflow_state.model.redaction import Redaction
from gitflow_state.model.task import Task
from gitflow_state.rules import budgets, policy
from gitflow_state.rules import gates as gate_rules
from gitflow_state.rules import tasks as task_rules
from gitflow_state.state import fields, local, local_gates, reports
from gitflow_state.state.gate_kinds import GATE_KINDS, tidy_code
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json
from gitflow_state.wording.project_gates import shows_commands

if TYPE_CHECKING:
    from gitflow_state.model.stage import StageName
    from gitflow_state.state.agenda_types import Answer, Entry
    from gitflow_state.state.local_gates import LocalGate
    from gitflow_state.store.transaction import Transaction


_LONGEST_REPORT = 2000
_MOST_WAITING = 100


def find(state: State, code: str) -> Answer:
    """Return the answer of `next` that shows the open gate with this code."""
    code = tidy_code(code)
    if own := local_gates.with_code(state, code):
        return own["answer"]
    for entry in state.linked_entries("code", code):
        if found := _answer_with_code(state, entry, code):
            return reports.revealed(
                state.repo, local_gates.with_rider(state.repo, found), _LONGEST_REPORT
            )
    raise Refusal(
        "invalid_code",
        f"no open gate has the code {code}: it is mistyped, already answered, or void because"
        " something changed",
        hint="`git workflow next` shows the current gate",
    )


def shown(state: State, code: str) -> Answer:
    """Return the same as a person reads it, with a small diff in full."""
    return with_small_diff(state, find(state, code))


def waiting(state: State) -> list[str]:
    """List the codes of the gates that wait for this clone's person, those of `next` first."""
    gates = [next_action(state).get("requiredHumanGate"), *waiting_gates(state, _MOST_WAITING)]
    codes = [gate["confirmationCode"] for gate in gates if gate]
    return list(dict.fromkeys(codes + [gate["code"] for gate in local_gates.all_open(state)]))


def _answer_with_code(state: State, entry: Entry, code: str) -> Answer | None:
    """Find a gate in an entry: as its own answer, or as that for a fact which does not hold."""
    if _has_code(entry["answer"], code):
        _require_standing(state, entry, code)
        for fact in entry["assumes"]:  # a clone that never saw the earlier Plan is shown all of it
            if (whole := fact["otherwise"]) and _has_code(whole, code):
                if not facts.holds(state, fact):
                    return whole
        return entry["answer"]
    others = (fact["otherwise"] for fact in entry["assumes"])
    return next((answer for answer in others if answer and _has_code(answer, code)), None)


def _has_code(answer: Answer, code: str) -> bool:
    return "requiredHumanGate" in answer and answer["requiredHumanGate"]["confirmationCode"] == code


def _require_standing(state: State, entry: Entry, code: str) -> None:
    """Refuse a gate that Git has moved away from. Only the record's own clone can tell."""
    for fact in fields.known_facts(entry):
        if fact["fact"] == "ours" and not facts.holds(state, fact):
            return
        if fact.get("voids") and fact["otherwise"] and not facts.holds(state, fact):
            raise Refusal(
                "outdated_code",
                f"the code {code} is void. {fact['otherwise']['why']}",
                hint=f"run `git workflow next --id {entry['id']}`",
            )


def _question(snapshot: Snapshot, code: str) -> tuple[Record, Question]:
    """Find what a code asks: a local gate, the record's own, or the one for this clone."""
    gate = find(snapshot.state, code)["requiredHumanGate"]
    record, code = snapshot.record(gate["id"]), gate["confirmationCode"]
    if own := local_gates.with_code(snapshot.state, code):
        return record, Question.model_validate(own["question"])
    question = record.question()
    if question is None or question.code() != code:
        question = record.question_again()
    assert question
    return record, question


def needs_signature(ctx: Context, code: str) -> bool:
    snapshot = ctx.snapshot(any_version=True)
    _, question = _question(snapshot, code)
    return policy.least_proof(snapshot.project, question.kind) == "signed"


def approve(ctx: Context, code: str, key: str | None = None) -> Json:
    """Approve with the proof `relayed`, or `signed` if an SSH key is given.

    The policy decides if that counts.
    """
    if key is None:
        return _approve(ctx, code, "relayed", "command")
    return approve_signed(ctx, code, signing.sign(statement(ctx, code), key), "ssh")


def statement(ctx: Context, code: str) -> bytes:
    """Return what a signature of a gate covers."""
    _, question = _question(ctx.snapshot(any_version=True), code)
    return question.statement()


def approve_signed(ctx: Context, code: str, signature: str, channel: Channel) -> Json:
    return _approve(ctx, code, "signed", channel, signature)


def approve_witnessed(ctx: Context, code: str, channel: Channel) -> Json:
    """Approve with the proof `witnessed`.

    Only for a door that has itself seen a person say yes to this gate.
    """
    return _approve(ctx, code, "witnessed", channel)


def _may_move_the_pin(code: str) -> bool:
    return tidy_code(code).startswith(GATE_KINDS["policy_change"].prefix + "-")


def _approve(
    ctx: Context, code: str, proof: Proof, channel: Channel, signature: str | None = None
) -> Json:
    with ctx.transaction("approve", any_version=_may_move_the_pin(code)) as tx:
        record, question = _question(tx, code)
        ctx.expect(record)
        policy.require_proof(tx.project, question.kind, proof, question.code())
        if signature:
            tx.actor = signing.require_signer(
                question.statement(), signature, tx.project.policy.approvers
            )
        is_from_elsewhere = signature or record.home != tx.clone
        if is_from_elsewhere and question.kind in ("task_final_acceptance", "exception"):
            from gitflow_state.audit import shown_work  # 2 ms

            shown_work.require_true(ctx.repo, record, tx.project.policy)
        tx.event = f"approve {question.kind} ({proof})"
        if proof != "relayed":
            tx.via = None  # the proof says more
        own = local_gates.with_code(tx.state, question.code())
        lacking = []
        if question == record.question():
            approval = Approval(
                **question.dump(),
                actor=tx.actor,
                at=tx.now,
                proof=proof,
                channel=channel,
                signature=signature,
            )
            before = tx.project.policy
            if lacking := gate_rules.approve(record, approval, tx):
                tx.event = f"cosign {question.kind}"
            elif isinstance(record, Redaction):
                from gitflow_state.sharing.redaction import asking  # 30 ms

                asking.carry_out(tx, record)
            if _has_shown_commands(question, before, tx.project.policy):
                policy_commands.trust(ctx.repo, tx.project.policy)
        elif own and isinstance(record, Task):
            _do_deed(ctx, tx, record, own)
        _trust_what_was_shown(ctx.repo, question, own)
        if isinstance(record, Exemption) and not lacking:
            # 2 ms, which other gates need not pay
            from gitflow_state.sharing import exception_files

            exception_files.hold(tx.state, record.whole())
        local_gates.drop(ctx.repo, record.id)
    if lacking:
        return _cosigned(ctx, question, lacking)
    if isinstance(record, Redaction):
        from gitflow_state.actions import redact  # as above

        redact.scrub(ctx)
        done = [
            "no ref here leads to it now; `git gc --prune=now` deletes the old objects",
            "`git workflow sync` replaces the remote's history",
        ]
        return _outcome(ctx, question, proof=proof, done=done)
    is_due = isinstance(record, Task) and (record.start_when_authorized or record.resumes)
    if is_due and question.kind == "task_execution_authorization":
        from gitflow_state.actions import steps  # 4 ms, which other approvals need not pay

        return {**steps.start_if_due(ctx, record.id), "proof": proof}
    return _outcome(ctx, question, proof=proof)


def _do_deed(ctx: Context, tx: Transaction, task: Task, gate: LocalGate) -> None:
    """Carry out what a local gate has asked for, if a yes does that itself."""
    match gate["question"]["kind"]:
        case "task_cancellation":
            tasks.close(ctx, tx, task, gate["reason"])
        case "pipeline_answer":
            tx.reason = gate["reason"] or None
            task_rules.unblock(task, tx.reason, tx)
        case "budget_renewal":
            budgets.renew(task, tx.project.policy)
        case "stage_waiver":
            from gitflow_state.rules import waivers  # 4 ms

            tx.reason = gate["reason"]
            waivers.waive(task, cast("StageName", gate["subject"]), gate["reason"], tx)


def _cosigned(ctx: Context, question: Question, lacking: list[str]) -> Json:
    """Answer for a yes that is not yet enough, without asking the same person again."""
    why = f"It still needs {'; '.join(lacking)}. `git workflow sync` lets them see it"
    outcome = ctx.outcome(question.id, proof="signed", stillNeeds=lacking)
    waiting = {**answer("wait", why, question.id), "warnings": outcome["next"]["warnings"]}
    return {**outcome, "next": waiting}


def _has_shown_commands(question: Question, before: Policy, now: Policy) -> bool:
    """Did a gate show the commands of the policy? The first does, and one that changes them."""
    if question.binds.get("policyHash") != now.hash():
        return False
    is_first = question.kind == "knowledge_map_approval"
    return is_first or shows_commands(before.whole(), now.whole())


def _trust_what_was_shown(repo: Repo, question: Question, own: LocalGate | None) -> None:
    """Let this clone run the commands that a person has just seen."""
    for binds in (question.binds, *question.binds.get("tasks", {}).values()):
        if "definitionHash" in binds:
            local.trust(repo, binds["definitionHash"])
    if shown := own or local_gates.rider(repo, question.id, question.code()):
        for grant in shown["grants"]:
            local.trust(repo, grant)


def _outcome(ctx: Context, question: Question, **more: object) -> Json:
    """Answer for the gate's record.

    If that needs nothing more, an agent is told what else does, or it would stop.
    """
    outcome = ctx.outcome(question.id, **more)
    if facts.is_elsewhere(ctx.state(), question.id):
        outcome["next"] = next_for(ctx.state(), question.id, named=False)
        outcome["done"] = ["`git workflow sync` sends your answer to the clone that has it"]
    is_for_an_agent = (
        ctx.via in ("chat", "elicitation") or question.kind == "milestone_execution_authorization"
    )
    if (
        is_for_an_agent
        and is_quiet(outcome["next"])
        and not is_quiet(upcoming := next_action(ctx.state()))
    ):
        outcome["next"] = {**upcoming, "warnings": outcome["next"]["warnings"]}
    return outcome


def reject(ctx: Context, code: str, reason: str) -> Json:
    """Say no. That lets nothing through, so it needs no proof."""
    with ctx.transaction("reject", any_version=_may_move_the_pin(code)) as tx:
        record, question = _question(tx, code)
        ctx.expect(record)
        tx.event, tx.reason = f"reject {question.kind}", reason
        if question == record.question():
            gate_rules.reject(record, reason, tx)
        elif question.kind == "budget_renewal" and isinstance(record, Task):
            task_rules.block(record, f"Its budget was not renewed: {reason}", tx)
        local_gates.drop(ctx.repo, record.id)
    return _outcome(ctx, question)
