"""What `next` says besides its answer."""

from __future__ import annotations

from gitflow_state import __version__
from gitflow_state.guard import wiring
from gitflow_state.state import code_graph, layout, local
from gitflow_state.state.bases import base_name, home_tip, local_tip
from gitflow_state.state.reader import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer, Entry


_STARTED_WATCHED = 10


def about(state: State, answer: Answer) -> list[str]:
    warnings = []
    is_only_reading = local.is_guest(state.repo) and not local.clone_id(state.repo)
    if state.repo.top and not is_only_reading and (hooks := wiring.unwired(state.repo)):
        warnings.append(f"{wiring.guard_off(hooks)}; `git workflow doctor` says how to turn it on")
    for base, task_id in _unaccepted_on_bases(state, answer["id"]):
        warnings.append(
            f"{base} holds work of {task_id} that no one has accepted, so"
            " `verify` fails: have that work accepted, or take its commits off the base"
        )
    if (
        answer.get("graphUse")
        and (status := code_graph.standing(state, "product")["status"]) != "current"
    ):
        warnings.append(
            f"the Plan is code-aware, but the product graph is {status}: read the files instead"
        )
    if not state.is_pinned_version():
        pinned = state.settings["toolVersion"]
        warnings.append(
            f"the policy pins git workflow {pinned}, and this is {__version__}: nothing can be"
            " written"
        )
    elif state.format < layout.FORMAT and local.is_shared(state.repo):
        warnings.append(
            f"the state has format {state.format}: nothing can be written before `doctor --repair`"
        )
    return warnings


def _unaccepted_on_bases(state: State, record_id: str | None) -> list[tuple[str, str]]:
    """List each base with each Task whose work someone has put there before it was accepted.

    A fast-forward fires no hook. This looks at one record, the latest started Tasks, and a
    cancelled Task whose head is the base's tip. `verify` looks at all.
    """
    started = state.linked("started")
    watched = started[-_STARTED_WATCHED:]
    if record_id in started and record_id not in watched:
        watched.append(record_id)
    entries = [entry for entry in map(state.entry, watched) if entry and "unaccepted" in entry]
    by_base: dict[str, list[Entry]] = {base_name(state): []}
    for entry in entries:
        by_base.setdefault(base_name(state, entry.get("baseBranch")), []).append(entry)
    return [
        (base, task_id)
        for base, own in by_base.items()
        for task_id in _unaccepted_on(state, base, own, record_id)
    ]


def _unaccepted_on(
    state: State, base: str, entries: list[Entry], record_id: str | None
) -> list[str]:
    tips = {tip for tip in (local_tip(state, base), home_tip(state, base)) if tip}
    found = [
        entry["id"]
        for entry in entries
        if entry["id"] == record_id and _has_unrecorded_commits_on_base(state, entry)
    ]
    found += _with_first_commit_in(state, entries, tips)
    for tip in tips:
        if not state.linked("commit", tip):
            found += state.linked("dropped", tip)
    return list(dict.fromkeys(found))


def _with_first_commit_in(state: State, entries: list[Entry], tips: set[str]) -> list[str]:
    """List the Tasks whose first recorded commit `tips` hold, without an exception."""
    firsts = {}
    for entry in entries:
        commit, bases = entry["unaccepted"]["commit"], entry["unaccepted"]["bases"]
        if (
            commit
            and not tips.issubset(bases)
            and state.repo.objects.id(commit)
            and not state.is_excepted(commit)
        ):
            firsts[entry["id"]] = commit
    if not firsts:
        return []
    apart = state.repo.only_in(firsts.values(), tips)
    return [task_id for task_id, commit in firsts.items() if commit not in apart]


def _has_unrecorded_commits_on_base(state: State, entry: Entry) -> bool:
    """Does the local base hold commits of a Task that has not completed a Step, and so has recorded
    none?
    """
    bases = entry["unaccepted"]["bases"]
    if entry["unaccepted"]["commit"] or not entry["branch"]:
        return False
    name = entry.get("baseBranch")
    base, tip = local_tip(state, name), state.repo.tip(entry["branch"])
    if not base or not tip or base in bases or base == home_tip(state, name):
        return False
    fork = state.repo.merge_base(tip, base)
    if not fork or fork in bases:
        return False
    from gitflow_state.guard.coverage import Coverage
    from gitflow_state.guard.task_commits import own_commits

    covers = Coverage(state, own_commits(state, entry["id"], fork, bases, name)).covers
    return any(entry["id"] in cover.records for cover in covers.values())
