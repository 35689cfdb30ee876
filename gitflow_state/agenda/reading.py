"""Reads the one next action from the agenda, at a cost that does not grow with the state."""

from __future__ import annotations

from gitflow_state import __version__
from gitflow_state.agenda import facts
from gitflow_state.git import worktrees
from gitflow_state.guard import wiring
from gitflow_state.state import layout, local, local_gates, reports
from gitflow_state.state.reader import State
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_GATES_LISTED = 3
_STARTED_WATCHED = 10
_LONGEST_REPORT = 600
_NEEDS_REST = ("refresh", "start_step", "merge", "takeover", "validate")
_NEEDS_PERSON = ("approve", "unblock", "resolve")


def quiet(action: str, why: str, record_id: str | None = None) -> Json:
    return {"action": action, "role": None, "id": record_id, "why": why, "command": None, "canProceed": False}


def broken_assumption(state: State, entry: Json, *, named: bool) -> tuple[str, Json] | None:
    """The first fact that does not hold, and the answer for that. `named`: was this very record asked for?"""
    for fact in facts.assumed(entry):
        otherwise: Json | None = fact["otherwise"] if named else fact.get("unnamed", fact["otherwise"])
        if otherwise and (found := facts.check(state, fact)) is not None:
            return fact["fact"], {**otherwise, "why": f"{otherwise['why']}: {found}"} if found else otherwise
    return None


def answer(state: State, entry: Json, *, named: bool) -> Json:
    """What an entry says here and now."""
    for divergence in filter(None, map(state.entry, state.linked("diverged", entry["id"]))):
        return dict(divergence["answer"])
    if gate := local_gates.open_gate(state, entry["id"]):
        return dict(gate["answer"])
    broken = broken_assumption(state, entry, named=named)
    said = local_gates.with_rider(state.repo, broken[1] if broken else entry["answer"])
    return reports.revealed(state.repo, said, _LONGEST_REPORT)


def next_for(state: State, record_id: str, *, named: bool = True) -> Json:
    """What `next --id` says. Unless `named`, a record that is with another clone or worktree is left to that."""
    if entry := state.entry(record_id):
        return _with_warnings(state, answer(state, entry, named=named))
    if gate := local_gates.open_gate(state, record_id):
        return _with_warnings(state, gate["answer"])
    return _with_warnings(state, quiet("idle", f"{record_id} is {state.record(record_id)['status']}", record_id))


def next_action(state: State) -> Json:
    """What plain `next` says: this worktree's Task, then other work, then what waits for a person."""
    own = state.branch_entry(state.repo.branch)
    first_gate = None if state.settings["approved"] else state.entry(layout.MAP_ID)
    held: list[Json] = []
    waiting: Json | None = None
    chosen = first_gate and answer(state, first_gate, named=False)
    for entry in () if chosen else _candidates(state, own):
        result = answer(state, entry, named=False)
        if result["action"] == "wait":
            waiting = waiting or result
        elif result["action"] in _NEEDS_PERSON:
            held.append(result)
            if entry is not own and entry["lane"] != "work":
                break
        elif entry["lane"] != "backlog" or not held:
            chosen = result
            break
        else:
            break
    held.sort(key=lambda one: one["id"] != layout.PROJECT_ID)  # a new policy may be what the others wait for
    chosen = chosen or (held[0] if held else waiting) or quiet("idle", "Nothing is open")
    gates = [gate for gate in waiting_gates(state, _GATES_LISTED + 1) if gate["id"] != chosen["id"]][:_GATES_LISTED]
    return _with_warnings(state, {**chosen, "waitingGates": gates} if gates else chosen)


def _candidates(state: State, own: Json | None) -> Iterator[Json]:
    if own:
        yield own
    for lane in layout.LIVE_LANES:
        for entry in state.lane(lane):
            if not own or entry["id"] != own["id"]:
                yield entry
            if lane == "wait":
                break


def waiting_gates(state: State, most: int) -> list[Json]:
    gates: list[Json] = []
    for _, entry in zip(range(most), state.lane("person"), strict=False):
        is_another_s = any(fact["fact"] == "ours" and facts.check(state, fact) is not None for fact in entry["assumes"])
        if gate := answer(state, entry, named=is_another_s).get("requiredHumanGate"):
            gates.append({key: gate[key] for key in ("kind", "id", "confirmationCode")})
    return gates


def _in_the_way(state: State, result: Json) -> str | None:
    """The Git command that has stopped half-way here, unless starting this branch's own Step is the way on."""
    stopped = worktrees.operation(state.repo)
    own = state.branch_entry(state.repo.branch) if stopped and result["action"] == "start_step" else None
    return None if own and own["id"] == result["id"] else stopped


def _unaccepted_on_base(state: State, record_id: str | None) -> list[str]:
    """A fast-forward fires no hook. This looks at one record and the latest started Tasks; `verify` looks at all."""
    started = state.linked("started")
    names = dict.fromkeys([*started[-_STARTED_WATCHED:], *(name for name in started if name == record_id)])
    entries = [entry for entry in map(state.entry, names) if entry and entry.get("unaccepted")]
    from gitflow_state.guard.task_commits import is_merged_early, merged_unaccepted

    early = [entry["id"] for entry in entries if entry["id"] == record_id and is_merged_early(state, entry)]
    return [
        f"{state.settings['base']} holds work of {task_id} that no one has accepted, so `verify` fails: "
        "have that work accepted, or take its commits off the base"
        for task_id in dict.fromkeys(early + merged_unaccepted(state, entries))
    ]


def _with_warnings(state: State, result: Json) -> Json:
    warnings = list(result.get("warnings", []))
    if result["action"] in _NEEDS_REST and (stopped := _in_the_way(state, result)):
        why = f"A {stopped} has stopped half-way here. Resolve it and go on, or run `git {stopped} --abort`"
        result = {**quiet("resolve", why, result["id"]), "role": "worker", "command": ["git", stopped, "--continue"]}
    if state.repo.top and (hooks := wiring.unwired(state.repo)):
        warnings.append(f"{wiring.guard_off(hooks)}; `git workflow doctor` says how to turn it on")
    warnings += _unaccepted_on_base(state, result["id"])
    if result.get("graphUse"):
        from gitflow_state.state.code_graph import standing

        if (status := standing(state, "product")["status"]) != "current":
            warnings.append(f"the Plan is code-aware, but the product graph is {status}: read the files instead")
    if (pinned := state.settings["toolVersion"]) not in (None, __version__):
        warnings.append(f"the policy pins git workflow {pinned}, and this is {__version__}: nothing can be written")
    elif state.format < layout.FORMAT and local.is_shared(state.repo):
        warnings.append(f"the state has format {state.format}: nothing can be written before `doctor --repair`")
    return {**result, "warnings": warnings}


def ask(state: State, text: str | None) -> Json:
    """`next`, for the record that `text` names if it names one."""
    return next_action(state) if text is None else next_for(state, state.resolve(text))
