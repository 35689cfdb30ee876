"""The table of stored gates: what each kind binds and shows, and what a yes and a no do.

The agenda, `approve`, `reject` and the auditor all read it. `state.gate_kinds` has the prefixes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic

from gitflow_state.errors import Refusal
from gitflow_state.model import passkeys
from gitflow_state.model.base import Approval, Cosigner, Gate, Record
from gitflow_state.model.evidence import Caution
from gitflow_state.model.exception import Exemption
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.project import Project
from gitflow_state.model.redaction import Redaction
from gitflow_state.model.task import Task
from gitflow_state.rules import (
    budgets,
    cautions,
    entries,
    exceptions,
    knowledge,
    milestones,
    policy,
    quorum,
    redactions,
    results,
    standing,
    tasks,
)
from gitflow_state.rules.world import R, World
from gitflow_state.values import Json
from gitflow_state.wording import project_gates, task_gates
from gitflow_state.wording.labels import as_lines, labelled_lines
from gitflow_state.wording.plans import brief_fields
from gitflow_state.wording.tokens import total_fields

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer
    from gitflow_state.state.gate_kinds import GateKind

Prompt = tuple[str, list[str]]  # the question, and the lines below it


@dataclass
class GateRule(Generic[R]):
    """One kind of gate, on one kind of `record`.

    `binds` gives what such a gate must bind now, or None if the record can have none as it stands.
    With `binds_more`, the gate may bind further keys. Its `cautions` lead what it shows. With
    `takes_quorum`, the policy may ask for more than one yes.
    """

    record: type[R]
    binds: Callable[[R, World], Json | None]
    shows: Callable[[R, World], Prompt]
    yes: Callable[[R, Approval, World], None]
    no: Callable[[R, str, World], None]
    binds_more: bool = False
    takes_quorum: bool = False
    cautions: Callable[[R, World], list[Caution]] = lambda record, world: []


def _show_map(record: KnowledgeMap, world: World) -> Prompt:
    if record.approval:
        return "Approve this change to the Knowledge Map?", project_gates.map_change_lines(
            record.whole()
        )
    return "Start with these rules, and this Knowledge Map?", project_gates.first_gate_lines(
        record.whole(), world.project.whole()
    )


def _show_policy(project: Project, world: World) -> Prompt:
    assert project.proposed
    return "Change the policy?", project_gates.policy_change_lines(
        project.policy.whole(), project.proposed.whole()
    )


def _show_exception(record: Exemption, world: World) -> Prompt:
    return "Allow this change without a Task?", project_gates.exception_lines(record.whole())


def _show_redaction(record: Redaction, world: World) -> Prompt:
    question = "Remove this from the state and its history, for good?"
    if not record.removes:
        question = "A redaction has changed work that was not synced yet. Vouch for that too?"
    return question, project_gates.redaction_lines(record.whole())


def _show_spec(task: Task, world: World) -> Prompt:
    return "Approve this spec?", as_lines(brief_fields(task.whole()["brief"]))


def _show_plan(task: Task, world: World) -> Prompt:
    whole = task.whole()
    if task_gates.has_earlier_plan(whole):
        lines = task_gates.amendment_lines(whole, task.plan())
    else:
        misfits = standing.misfits(task, world)
        lines = [f"Outside the rule {name}: {why}" for name, why in misfits.items()]
        lines += task_gates.authorization_lines(whole, task.plan())
    return "Authorize this Plan?", lines + _budget_lines(task, world)


def _budget_lines(task: Task, world: World) -> list[str]:
    """Tell what a Task has used, and what a yes lets it use. Its Plan tells its own budget."""
    policy = world.project.policy
    budget = budgets.limit(task, policy)
    lines = as_lines(total_fields(task.whole()["usage"], has_budget=bool(budget)))
    if budget and not task.token_budget:
        lines.append(f"Token budget: {budget:,}, by the policy")
    if budgets.exhaustion(task, policy):
        lines.append(f"The budget is spent. Your yes allows {budget:,} more tokens")
    return lines


def _show_result(task: Task, world: World) -> Prompt:
    question = "Accept this Result?"
    if task.status == "merged":
        question = f"It merged unattended, and its Milestone was cancelled. {question}"
    whole, budget = task.whole(), budgets.limit(task, world.project.policy)
    used = as_lines(total_fields(whole["usage"], has_budget=bool(budget)))
    return question, task_gates.acceptance_lines(whole) + used


def _show_milestone_plan(milestone: Milestone, world: World) -> Prompt:
    members = [(task.whole(), task.plan()) for task in milestones.members(milestone, world)]
    lines = task_gates.milestone_authorization_lines(milestone.whole(), members)
    if budget := world.project.policy.token_budget:
        lines.insert(-1, f"Token budget: {budget:,} for each Task that has none of its own")
    return "Authorize this Milestone, and the Plans of its Tasks?", lines


def _show_milestone_result(milestone: Milestone, world: World) -> Prompt:
    members = [task.whole() for task in milestones.members(milestone, world)]
    unaccepted = [task.whole() for task in milestones.unaccepted(milestone, world)]
    return "Accept this Milestone?", task_gates.milestone_acceptance_lines(
        milestone.whole(), members, unaccepted
    )


def _milestone_plan_cautions(milestone: Milestone, world: World) -> list[Caution]:
    """Gather the cautions of the members' Plans, each under its Task's title."""
    return [
        caution.model_copy(update={"why": f'in "{task.title}", {caution.why}'})
        for task in milestones.members(milestone, world)
        if task.status != "merged"
        for caution in cautions.of_plan(task)
    ]


def _policy_cautions(project: Project, world: World) -> list[Caution]:
    assert project.proposed
    rules = [rule for rule in project.proposed.standing if rule not in project.policy.standing]
    return cautions.of_rules(rules)


def _result_cautions(task: Task, world: World) -> list[Caution]:
    assert task.result
    return task.result.cautions


GATES: dict[GateKind, GateRule[Any]] = {
    "knowledge_map_approval": GateRule[KnowledgeMap](
        KnowledgeMap,
        binds=knowledge.gate_binds,
        shows=_show_map,
        yes=knowledge.approve,
        no=knowledge.reject,
    ),
    "policy_change": GateRule[Project](
        Project,
        binds=policy.gate_binds,
        shows=_show_policy,
        cautions=_policy_cautions,
        yes=policy.approve,
        no=policy.reject,
        binds_more=True,
        takes_quorum=True,
    ),
    "exception": GateRule[Exemption](
        Exemption,
        binds=exceptions.gate_binds,
        shows=_show_exception,
        yes=exceptions.approve,
        no=exceptions.reject,
        takes_quorum=True,
    ),
    "redaction": GateRule[Redaction](
        Redaction,
        binds=redactions.gate_binds,
        shows=_show_redaction,
        yes=redactions.approve,
        no=redactions.reject,
        takes_quorum=True,
    ),
    "spec_approval": GateRule[Task](
        Task, binds=tasks.spec_binds, shows=_show_spec, yes=tasks.approve_spec, no=tasks.reject_plan
    ),
    "task_execution_authorization": GateRule[Task](
        Task,
        binds=tasks.authorization_binds,
        shows=_show_plan,
        cautions=lambda task, world: cautions.of_plan(task),
        yes=tasks.authorize,
        no=tasks.reject_plan,
    ),
    "task_final_acceptance": GateRule[Task](
        Task,
        binds=results.acceptance_binds,
        shows=_show_result,
        cautions=_result_cautions,
        yes=results.accept,
        no=results.reject,
        takes_quorum=True,
    ),
    "milestone_execution_authorization": GateRule[Milestone](
        Milestone,
        binds=milestones.authorization_binds,
        shows=_show_milestone_plan,
        cautions=_milestone_plan_cautions,
        yes=milestones.authorize,
        no=milestones.reject_plan,
    ),
    "milestone_final_acceptance": GateRule[Milestone](
        Milestone,
        binds=milestones.acceptance_binds,
        shows=_show_milestone_result,
        yes=milestones.accept,
        no=milestones.reject_result,
    ),
}


def ask(record: Record, world: World) -> Answer:
    """Build the answer of `next` that shows a record's open gate."""
    question = record.question()
    assert question
    rule = GATES[question.kind]
    why, lines = rule.shows(record, world)
    signers = [one.actor for one in question.cosigners]
    lines += labelled_lines("Signed so far by", ", ".join(signers))
    lines += labelled_lines("Still needs", _lacking(record, signers, world))
    return entries.ask(question, why, lines, rule.cautions(record, world))


def _lacking(record: Record, signers: list[str], world: World) -> list[str]:
    assert record.gate
    if not GATES[record.gate.kind].takes_quorum:
        return []
    return quorum.lacking(record, signers, world.project.policy, quorum.known_paths(record))


def approve(record: Record, approval: Approval, world: World) -> list[str]:
    """Take a yes. If it is not yet enough, keep it on the gate, and return what is lacking."""
    assert record.gate
    earlier = [one.actor for one in approval.cosigners]
    if approval.actor in earlier and (lacking := _lacking(record, earlier, world)):
        raise Refusal(
            "already_signed",
            f"{approval.actor} has signed this gate already",
            hint=f"run `git workflow sync`; it still needs {lacking[0]}",
        )
    if isinstance(record, Task) and approval.signature:
        if quorum.is_taken_for_author(record, world.project.policy, world.clone):
            record.signed_at_home = approval.actor
    if lacking := _lacking(record, approval.actors, world):
        cosigner = Cosigner(**approval.model_dump(include=set(Cosigner.model_fields)))
        record.gate.cosigners = [*record.gate.cosigners, cosigner]
        return lacking
    record.gate = None
    GATES[approval.kind].yes(record, approval, world)
    return []


def add_cosigners(record: Record, others: list[Cosigner], world: World) -> None:
    """Take the signatures that another clone has given to the same gate meanwhile."""
    for other in others:
        question = record.question()
        if question and other.actor not in [one.actor for one in question.cosigners]:
            channel = "passkey" if passkeys.is_by_passkey(other.signature or "") else "ssh"
            signed = {**dict(question), **dict(other), "proof": "signed", "channel": channel}
            approve(record, Approval(**signed), world)


def reject(record: Record, reason: str, world: World) -> None:
    assert record.gate
    rule, record.gate = GATES[record.gate.kind], None
    rule.no(record, reason, world)


def binds_what_it_shows(record: Record, gate: Gate, world: World) -> bool:
    """Could the rules have opened this gate on the record as it stands?"""
    rule = GATES.get(gate.kind)
    if rule is None or not isinstance(record, rule.record):
        return False
    wanted = rule.binds(record, world)
    if wanted is None:
        return False
    if not rule.binds_more:
        return gate.binds == wanted
    grants_trust = gate.binds.keys() & {"definitionHash", "tasks", "inThisClone"}
    return not grants_trust and all(gate.binds.get(key) == value for key, value in wanted.items())
