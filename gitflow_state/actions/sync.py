"""`sync`: exchanges the state with a remote, by force only after a redaction.

Most syncs find nothing new, and loading the models would double their time. So what writes is
imported where it is due.
"""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gitflow_state.actions.context import Context
from gitflow_state.actions.news import catching_up
from gitflow_state.agenda.reading import next_for
from gitflow_state.errors import BadInput, Broken, Conflict, Refusal
from gitflow_state.formats.approvers import read_approvers
from gitflow_state.guard import wiring
from gitflow_state.sharing.remotes import Remote
from gitflow_state.state import layout, local, redacted
from gitflow_state.state.local_gates import PersonNeeded
from gitflow_state.state.reader import State, is_initialized
from gitflow_state.state.tracking import is_synced
from gitflow_state.values import Json, listed

_MOST_TRIES = 12


def sync(
    ctx: Context,
    remote: str | None = None,
    fetch_only: bool = False,
    join: bool = False,
    branch: str | None = None,
    approvers: str | None = None,
) -> Json:
    """Fetch, validate, merge, look for landings, and push.

    In a fresh clone it is the whole set-up.
    """
    pinned = read_approvers(approvers) if approvers else None
    with with_actor(ctx) as named:
        try:
            report = exchange(
                named, Remote(named.repo, remote, branch), fetch_only=fetch_only, join=join
            )
        finally:  # a clone that may fetch, but not push, is set up too
            left_to_do = set_up_clone(named, hooks=not fetch_only)
        if pinned:
            from gitflow_state.sharing import trust

            trust.pin(named.state(), pinned)
        return outcome_of_taking(named, {**report, "setUp": left_to_do})


def exchange(ctx: Context, remote: Remote, *, fetch_only: bool = False, join: bool = False) -> Json:
    """Take the remote's state and give it ours, again if someone else pushes in between."""
    repo = ctx.repo
    report: Json = {
        "remote": remote.label,
        "received": 0,
        "pushed": False,
        "landed": [],
        "warnings": [],
    }
    base = None
    if repo.objects.id(layout.STATE_REF):
        base = ctx.state().settings["base"]
    if remote.branch and (remote.branch == base or repo.tip(remote.branch)):
        raise BadInput(
            "branch_taken",
            f"{remote.branch} is a branch of your own",
            hint="try --branch workflow-state",
        )
    branches = []
    if base and remote.is_configured:
        branches = catching_up.branches_to_watch(ctx.state(), remote)
    seen = remote.look(*branches)
    if base is None and remote.state_ref not in seen and (carrier := remote.find_carrier()):
        return exchange(ctx, Remote(repo, remote.name, carrier), fetch_only=fetch_only, join=join)
    catch_up = catching_up.CatchUp(ctx, remote, report)
    for attempt in range(_MOST_TRIES):
        theirs, notes = remote.fetch(seen)
        _take(ctx, remote, theirs, notes, join, report)
        local.mark_synced(repo)
        catch_up.run(branches)
        failed = {} if fetch_only else _push(ctx, remote, theirs, notes, report)
        if failed:
            earlier, seen = seen, remote.look(*branches)
            if any(
                seen.get(ref) != earlier.get(ref) or "cannot lock ref" in why
                for ref, why in failed.items()
            ):
                # so that the losers of one race do not meet again
                time.sleep(random.uniform(0, 0.05 * attempt))
                continue
            if remote.state_ref in failed:
                raise _refused(remote, failed[remote.state_ref])
            report["warnings"].append(
                f"{remote.label} took the state, but not the notes: {failed[layout.NOTES_REF]}"
            )
        remote.remember_branch()
        if not fetch_only:
            catch_up.announce()
        return report
    raise Conflict(
        "remote_busy",
        f"others kept pushing to {remote.label}",
        hint="run the command again; if that fails too, look there for a stale .lock file",
    )


def _take(
    ctx: Context, remote: Remote, theirs: str | None, notes: str | None, join: bool, report: Json
) -> None:
    ours, our_notes = map(ctx.repo.objects.id, (layout.STATE_REF, layout.NOTES_REF))
    if not theirs and not ours:
        raise Broken(
            "not_initialized",
            f"neither this clone nor {remote.label} has workflow state",
            hint=(
                "run `git workflow init`; if your team keeps the state on a branch, add --branch"
                " NAME"
            ),
        )
    if ours and not redacted.is_scrubbed(ctx.state()):
        from gitflow_state.actions import redact

        redact.scrub(ctx)
    if not theirs or (theirs == ours and notes in (None, our_notes)):
        return
    from gitflow_state.sharing import intake

    taken = intake.take_state(ctx.repo, ctx.actor, theirs, notes, "sync", join)
    report["received"] += taken.pop("received")
    report["warnings"] += taken.pop("warnings")
    report.update(taken)


def share_exception_files(ctx: Context) -> None:
    """Put into the state the files of exceptions that have been committed since.

    Do it before the state leaves.
    """
    held = ctx.repo.git("for-each-ref", "--format=%(refname:lstrip=3)", layout.HELD_REFS).split()
    if not held:
        return
    from gitflow_state.sharing import exception_files

    with ctx.transaction("keep the files of exceptions") as tx:
        shared = exception_files.share(tx, held)
    exception_files.release(ctx.repo, shared)


def _push(
    ctx: Context, remote: Remote, theirs: str | None, notes: str | None, report: Json
) -> dict[str, str]:
    """Push what the remote lacks. Return why, for each ref that did not move."""
    repo = ctx.repo
    share_exception_files(ctx)
    # first: a note follows its record
    our_notes = None if remote.branch else repo.objects.id(layout.NOTES_REF)
    state = ctx.state()
    if state.format < layout.FORMAT:
        if is_synced(state, theirs):
            return {}
        state.require_writable_format()
        from gitflow_state.store import upgrade

        upgrade.raise_format(repo, ctx.actor)
        report["warnings"].append(
            f"the state now has format {layout.FORMAT}, which older versions cannot read"
        )
        state = ctx.state()
    refs = {}
    if not is_synced(state, theirs):
        refs[remote.state_ref] = state.commit
    if our_notes and our_notes != notes:
        refs[layout.NOTES_REF] = our_notes
    if not refs:
        return {}
    if waiting := redacted.unvouched(state):
        raise PersonNeeded(next_for(state, waiting[0]), is_done_by_a_yes=False)
    if remote.state_ref in refs:
        from gitflow_state.sharing import leaks

        leaks.require_none(state, theirs, remote.label)
    before = {remote.state_ref: theirs, layout.NOTES_REF: notes}
    failed = remote.push(refs, _from_before_a_redaction(state, refs, before))
    pushed = sorted(refs.keys() - failed)
    if remote.state_ref in pushed:
        report["pushed"] = True
        local.mark_shared(repo)
        if theirs is None:
            ids = state.ids()
            tasks = sum(name.startswith("TASK-") for name in ids)
            report["published"] = {"refs": pushed, "tasks": tasks, "records": len(ids)}
    return failed


def _from_before_a_redaction(
    state: State, refs: dict[str, str], before: dict[str, str | None]
) -> dict[str, str]:
    """Find what the remote has that is no part of our history. Its records have just been taken."""
    if not state.linked("redacted"):
        return {}
    theirs = {ref: old for ref in refs if (old := before[ref])}
    return {ref: old for ref, old in theirs.items() if not state.repo.is_ancestor(old, refs[ref])}


def _refused(remote: Remote, why: str) -> Refusal:
    if remote.branch:
        other = ""
    else:
        other = "if it takes only branches, run `git workflow sync --branch workflow-state`; else "
    return Refusal(
        "push_rejected",
        f"{remote.label} rejected {remote.state_ref}, and your state is kept here: {why}",
        hint=f"{other}fix what it reports, or send a file with `git workflow state export FILE`",
    )


@contextmanager
def with_actor(ctx: Context) -> Iterator[Context]:
    """Yield a context that names an actor.

    CI names no user, and taking state is no one's decision.
    """
    try:
        actor = ctx.actor
    except BadInput:
        actor = None
    if actor:
        yield ctx
    else:
        with Context(ctx.repo.directory, "git workflow") as named:
            yield named


def set_up_clone(ctx: Context, *, hooks: bool) -> list[str]:
    """Equip a clone that never ran `init`. Return what is left for a person to do."""
    repo = ctx.repo
    if hooks:
        local.set_guest(repo, False)
    if local.clone_id(repo) or not repo.top or not is_initialized(repo):
        return []
    from gitflow_state.actions import setup

    if not hooks:
        setup.show_notes(ctx)
        local.set_guest(repo, True)
        return []
    setup.equip(ctx)
    return wiring.remedy(repo, wiring.unwired(repo))


def outcome_of_taking(ctx: Context, report: Json) -> Json:
    """Answer a command that took state.

    Two versions of a record make it a conflict, once all else is done.
    """
    state = ctx.state()
    unresolved = state.linked("unresolved")
    # Plain `next` would pass over every Task of the other clones, which costs more than the rest of
    # a sync.
    entries = (
        *map(state.entry, unresolved[:1]),
        state.branch_entry(ctx.repo.branch),
        state.entry(layout.MAP_ID),
    )
    warnings = list(ctx.warnings)
    answer = {**ctx.outcome(layout.PROJECT_ID), **report, "diverged": unresolved}
    if entry := next(filter(None, entries), None):
        answer["next"] = next_for(state, entry["id"], named=False)
        answer["next"]["warnings"] += warnings
    if unresolved:
        changed = listed(state.divergence(name)["recordId"] for name in unresolved)
        raise Conflict(
            "sync_diverged",
            f"two clones changed {changed}. Both versions are kept, and all else is up to date",
            hint=f"`git workflow resolve --id {unresolved[0]}` shows them",
            extra=answer,
        )
    return answer
