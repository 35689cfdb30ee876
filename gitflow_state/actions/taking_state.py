"""What `sync` and `state import` do before and after they take state. It needs no model where nothing is new."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from gitflow_state.actions.context import Context
from gitflow_state.agenda.reading import next_for
from gitflow_state.errors import BadInput, Conflict
from gitflow_state.guard import wiring
from gitflow_state.state import layout, local
from gitflow_state.values import Json, listed


@contextmanager
def with_actor(ctx: Context) -> Iterator[Context]:
    """CI names no user, and taking state is no one's decision."""
    try:
        actor = ctx.actor
    except BadInput:
        actor = None
    with nullcontext(ctx) if actor else Context(ctx.repo.directory, "git workflow") as named:
        yield named


def set_up(ctx: Context, *, hooks: bool) -> list[str]:
    """Equip a clone that never ran `init`. Returns what is left for a person to do."""
    repo = ctx.repo
    if local.clone_id(repo) or not repo.top:
        return []
    from gitflow_state.actions import setup
    from gitflow_state.store.lock import locked

    if not setup.is_initialized(repo):
        return []
    if not hooks:
        with locked(repo):
            setup.show_notes(repo)
        return []
    setup.equip(ctx)
    return wiring.remedy(repo, off) if (off := wiring.unwired(repo)) else []


def outcome(ctx: Context, report: Json) -> Json:
    """The answer of a command that took state. Two versions of a record make it a conflict, once all else is done."""
    state = ctx.state()
    unresolved = state.linked("unresolved")
    answer = {**ctx.outcome(layout.PROJECT_ID), **report, "diverged": unresolved}
    # Plain `next` would pass over every Task of the other clones, which costs more than the rest of a sync.
    entries = (*map(state.entry, unresolved[:1]), state.branch_entry(ctx.repo.branch), state.entry(layout.MAP_ID))
    if entry := next(filter(None, entries), None):
        answer["next"] = next_for(state, entry["id"], named=False)
    if unresolved:
        raise Conflict(
            "sync_diverged",
            f"two clones changed {listed(state.record(name)['recordId'] for name in unresolved)}."
            " Both versions are kept, and all else is up to date",
            hint=f"`git workflow resolve --id {unresolved[0]}` shows them",
            extra=answer,
        )
    return answer
