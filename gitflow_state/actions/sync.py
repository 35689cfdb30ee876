"""`sync`: exchanges the state with a remote, without ever forcing a push.

Most syncs find nothing new, and loading the models would double their time. So what writes is imported where it is due.
"""

import random
import time
from collections import Counter

from gitflow_state.actions import taking_state
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Broken, Conflict, Refusal, WorkflowError
from gitflow_state.guard.landings import is_in_history
from gitflow_state.sharing import remotes
from gitflow_state.sharing.remotes import Remote
from gitflow_state.state import layout, local
from gitflow_state.state.bases import home_ref, home_tip
from gitflow_state.state.reader import State
from gitflow_state.state.tracking import is_synced
from gitflow_state.values import Json

_MOST_TRIES = 12


def sync(
    ctx: Context,
    remote: str | None = None,
    fetch_only: bool = False,
    join: bool = False,
    branch: str | None = None,
    approvers: str | None = None,
) -> Json:
    """Fetch, validate, merge, look for landings, and push. In a fresh clone it is the whole set-up."""
    pinned = None
    if approvers:
        from gitflow_state.formats.approvers import read_approvers

        pinned = read_approvers(approvers)
    with taking_state.with_actor(ctx) as named:
        try:
            report = exchange(named, Remote(named.repo, remote, branch), fetch_only=fetch_only, join=join)
        finally:  # a clone that may fetch, but not push, is set up too
            left = taking_state.set_up(named, hooks=not fetch_only)
        report["setUp"] = left
        if pinned:
            from gitflow_state.sharing import trust

            trust.pin(named.state(), pinned)
        return taking_state.outcome(named, report)


def exchange(ctx: Context, remote: Remote, *, fetch_only: bool = False, join: bool = False) -> Json:
    repo = ctx.repo
    report: Json = {"remote": remote.label, "received": 0, "pushed": False, "landed": [], "warnings": []}
    base = ctx.state().settings["base"] if repo.objects.id(layout.STATE_REF) else None
    if remote.branch and (remote.branch == base or repo.tip(remote.branch)):
        raise BadInput("branch_taken", f"{remote.branch} is a branch of your own", hint="try --branch workflow-state")
    branches = [base, *_published(ctx.state(), remote)] if base and remote.is_configured else []
    seen = remote.look(*branches)
    if base is None and remote.state_ref not in seen and (carrier := remote.find_carrier()):
        return exchange(ctx, Remote(repo, remote.name, carrier), fetch_only=fetch_only, join=join)
    for attempt in range(_MOST_TRIES):
        theirs, notes = remote.fetch(seen)
        ours = repo.objects.id(layout.STATE_REF)
        if theirs and (theirs != ours or notes not in (None, repo.objects.id(layout.NOTES_REF))):
            from gitflow_state.sharing import intake

            taken = intake.adopt(ctx, theirs, notes, "sync", join)
            report |= {**taken, **{key: report[key] + taken[key] for key in ("received", "warnings")}}
        elif not ours:
            raise Broken(
                "not_initialized",
                f"neither this clone nor {remote.label} has workflow state",
                hint="run `git workflow init`; if your team keeps the state on a branch, add --branch NAME",
            )
        _recognise_landings(ctx, remote, report, has_base=bool(branches))
        failed = {} if fetch_only else _push(ctx, remote, theirs, notes, report)
        if failed:
            earlier, seen = seen, remote.look(*branches)
            if any(seen.get(ref) != earlier.get(ref) or "cannot lock ref" in why for ref, why in failed.items()):
                time.sleep(random.uniform(0, 0.05 * attempt))  # so that the losers of one race do not meet again
                continue
            if remote.state_ref in failed:
                raise _refused(remote, failed[remote.state_ref])
            report["warnings"].append(f"{remote.label} took the state, but not the notes: {failed[layout.NOTES_REF]}")
        remote.remember_branch()
        return report
    raise Conflict(
        "remote_busy",
        f"others kept pushing to {remote.label}",
        hint="run the command again; if that fails too, look there for a stale .lock file",
    )


def _accepted(state: State) -> list[str]:
    return [name for name in state.linked("started") if (state.entry(name) or {}).get("status") == "accepted"]


def _published(state: State, remote: Remote) -> list[str]:
    """The branches that this clone has published there, to which reviewers may have pushed."""
    tasks = map(state.record, _accepted(state))
    there = (task for task in tasks if task["publication"] and task["publication"]["remote"] == remote.name)
    return [task["branch"] for task in there if state.repo.tip(task["branch"])]


def _push(ctx: Context, remote: Remote, theirs: str | None, notes: str | None, report: Json) -> dict[str, str]:
    repo = ctx.repo
    if repo.git("for-each-ref", "--count=1", layout.HELD_REFS):
        from gitflow_state.sharing import exception_files

        exception_files.share(ctx)
    our_notes = None if remote.branch else repo.objects.id(layout.NOTES_REF)  # first: a note follows its record
    state = ctx.state()
    if state.format < layout.FORMAT:
        if is_synced(state, theirs):
            return {}
        state.require_writable_format()
        from gitflow_state.store import upgrade

        upgrade.raise_format(ctx)
        report["warnings"].append(f"the state now has format {layout.FORMAT}, which older versions cannot read")
        state = ctx.state()
    refs = {} if is_synced(state, theirs) else {remote.state_ref: state.commit}
    refs |= {layout.NOTES_REF: our_notes} if our_notes and our_notes != notes else {}
    failed = remote.push(refs) if refs else {}
    if remote.state_ref in refs and remote.state_ref not in failed:
        report["pushed"] = True
        local.mark_shared(repo)
        if theirs is None:
            kinds = Counter(name.partition("-")[0] for name in state.ids())
            report["published"] = {
                "refs": sorted(refs.keys() - failed),
                "tasks": kinds["TASK"],
                "records": kinds.total(),
            }
    return failed


def _refused(remote: Remote, why: str) -> Refusal:
    other = "" if remote.branch else "if it takes only branches, run `git workflow sync --branch workflow-state`; else "
    return Refusal(
        "push_rejected",
        f"{remote.label} rejected {remote.state_ref}, and your state is kept here: {why}",
        hint=f"{other}fix what it reports, or send a file with `git workflow state export FILE`",
    )


def _recognise_landings(ctx: Context, remote: Remote, report: Json, *, has_base: bool) -> None:
    """`has_base`: has the remote's base just been fetched?"""
    state = ctx.state()
    accepted = _accepted(state)
    base = state.settings["base"]
    home = home_ref(ctx.repo, base) or (
        f"refs/remotes/origin/{base}" if remote.name == "origin" and not has_base else None
    )
    if accepted and home and not (has_base and home == f"refs/remotes/{remote.name}/{base}"):
        result = remotes.fetch(ctx.repo, home.split("/")[2], {f"refs/heads/{base}": home})
        report["warnings"] += [] if result.ok else [f"could not fetch the home base: {result.complaint}"]
    for task_id in accepted:
        try:
            if not _has_news(ctx.state(), task_id):
                continue
            from gitflow_state.actions import landed

            if landed.recognise(ctx, task_id):
                report["landed"].append(task_id)
        except WorkflowError as error:
            report["warnings"].append(f"could not look for the landing of {task_id}: {error.message}")


def _has_news(state: State, task_id: str) -> bool:
    """Has the home base moved since this clone's published Task last looked, or has either base the Task's change?"""
    task, home = state.record(task_id), home_tip(state)
    if task["publication"] and task["publication"]["homeSeen"] != home:
        return True
    bases = {home, state.repo.tip(state.settings["base"])}
    return any(is_in_history(state, task, base) for base in bases if base)
