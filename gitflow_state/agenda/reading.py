"""Reads the one next action from the agenda, at a cost that does not grow with the state."""

from __future__ import annotations

from itertools import islice

from gitflow_state.agenda import actions, facts, warnings
from gitflow_state.git import worktrees
from gitflow_state.state import detours, fields, layout, local_gates, reports
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitflow_state.state.agenda_types import Answer, Entry, Fact, WaitingGate


_GATES_LISTED = 3
_LONGEST_REPORT = 600


def ask(state: State, text: str | None) -> Answer:
    """Answer `next`, for the record that `text` names if it names one."""
    if text is None:
        return next_action(state)
    return next_for(state, state.resolve(text))


def next_for(state: State, record_id: str, *, named: bool = True) -> Answer:
    """Answer `next --id`.

    Unless `named`, a record that is with another clone or worktree is left to that.
    """
    if entry := state.entry(record_id):
        answer = answer_now(state, entry, named=named)
    elif gate := local_gates.open_gate(state, record_id):
        answer = gate["answer"]
    else:
        answer = actions.answer(
            "idle", f"{record_id} is {state.record(record_id)['status']}", record_id
        )
    return _finished(state, answer)


def next_action(state: State) -> Answer:
    """Answer plain `next`: this worktree's Task, then other work, then what waits for a person."""
    answer = _most_pressing(state)
    others = [
        gate for gate in waiting_gates(state, _GATES_LISTED + 1) if gate["id"] != answer["id"]
    ]
    if others:
        answer = {**answer, "waitingGates": others[:_GATES_LISTED]}
    return _finished(state, answer)


def _most_pressing(state: State) -> Answer:
    if not state.settings["approved"] and (first_gate := state.entry(layout.MAP_ID)):
        return answer_now(state, first_gate, named=False)
    own = state.branch_entry(state.repo.branch)
    for_a_person: list[Answer] = []
    waiting: list[Answer] = []
    for entry in _candidates(state, own):
        answer = answer_now(state, entry, named=False)
        if answer["action"] == "wait":
            waiting.append(answer)
        elif actions.needs_person(answer):
            for_a_person.append(answer)
            if entry is not own and entry["lane"] != "work":
                break  # no work is left, and this is the best of what needs a person
        elif entry["lane"] == "backlog" and for_a_person:
            break
        else:
            return answer
    # A new policy may be what the others wait for.
    for_a_person.sort(key=lambda answer: answer["id"] != layout.PROJECT_ID)
    return [*for_a_person, *waiting, actions.answer("idle", "Nothing is open")][0]


def _candidates(state: State, own: Entry | None) -> Iterator[Entry]:
    """Yield this worktree's entry, then the others, best first.

    Of those that wait, one is enough.
    """
    if own:
        yield own
    for lane in layout.LIVE_LANES:
        for entry in state.lane(lane):
            if not own or entry["id"] != own["id"]:
                yield entry
            if lane == "wait":
                break


def broken_assumption(state: State, entry: Entry, *, named: bool) -> tuple[Fact, Answer] | None:
    """Find the first fact that does not hold, and its answer.

    `named`: was this very record asked for?
    """
    for fact in fields.known_facts(entry):
        otherwise = fact["otherwise"]
        if not named and "unnamed" in fact:
            otherwise = fact["unnamed"]
        if otherwise is None or (found := facts.violation(state, fact)) is None:
            continue
        if found:
            otherwise = {**otherwise, "why": f"{otherwise['why']}: {found}"}
        return fact, otherwise
    return None


def answer_now(state: State, entry: Entry, *, named: bool) -> Answer:
    """Return what an entry says here and now."""
    if divergences := state.linked_entries("diverged", entry["id"]):
        return divergences[0]["answer"]
    if gate := local_gates.open_gate(state, entry["id"]):
        return gate["answer"]
    answer = entry["answer"]
    if broken := broken_assumption(state, entry, named=named):
        _, answer = broken
    return reports.revealed(state.repo, local_gates.with_rider(state.repo, answer), _LONGEST_REPORT)


def waiting_gates(state: State, most: int) -> list[WaitingGate]:
    """List the gates of the first `most` entries that wait for a person, also those of other
    clones.
    """
    gates: list[WaitingGate] = []
    for entry in islice(state.lane("person"), most):
        is_elsewhere = facts.is_elsewhere(state, entry["id"])
        if gate := answer_now(state, entry, named=is_elsewhere).get("requiredHumanGate"):
            gates.append(
                {
                    "kind": gate["kind"],
                    "id": gate["id"],
                    "confirmationCode": gate["confirmationCode"],
                }
            )
    return gates


def _finished(state: State, answer: Answer) -> Answer:
    """Add the warnings. A Git command or a detour that is in the way takes the answer's place."""
    if detours.is_open(state.repo):
        answer = _on_a_detour(state, answer)
    elif stopped := _stopped_operation(state, answer):
        why = (
            f"A {stopped} has stopped half-way here. Resolve it and go on, or run `git {stopped}"
            " --abort`"
        )
        answer = actions.answer("resolve", why, answer["id"], ["git", stopped, "--continue"])
        answer["role"] = "worker"
    is_spike = "--summary" in (answer["command"] or [])
    if "step" in answer and state.settings["checks"] and not is_spike:
        answer = {**answer, "policyChecks": state.settings["checks"]}
    return {**with_small_diff(state, answer), "warnings": warnings.about(state, answer)}


def with_small_diff(state: State, answer: Answer) -> Answer:
    gate = answer.get("requiredHumanGate")
    if gate and gate["kind"] in (
        "task_final_acceptance",
        "milestone_final_acceptance",
        "exception",
    ):
        from gitflow_state.agenda import small_diffs  # `tempfile` takes 5 ms

        return small_diffs.with_diff(state, answer)
    return answer


def _on_a_detour(state: State, answer: Answer) -> Answer:
    """Answer while checks have the work tree. What needs a person does not depend on that."""
    if not detours.is_attended(state.repo):
        why = "Checks were interrupted here, and the work tree must be put back"
        return actions.answer("refresh", why, answer["id"], ["git", "workflow", "refresh"])
    if actions.needs_person(answer):
        return answer
    return actions.answer("wait", "Checks are running in this worktree", answer["id"])


def _stopped_operation(state: State, answer: Answer) -> str | None:
    """Name the Git command that has stopped half-way here, if it keeps this action from being
    taken.
    """
    if answer["action"] not in actions.NEED_REST:
        return None
    stopped = worktrees.operation(state.repo)
    if stopped and answer["action"] == "start_step":
        own = state.branch_entry(state.repo.branch)
        if own and own["id"] == answer["id"]:
            return None  # only a running Step can conclude its own branch's merge
    return stopped
