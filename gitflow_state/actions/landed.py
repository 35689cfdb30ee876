"""Recognises that accepted work has reached the base, however it got there."""

from gitflow_state.actions import exceptions, knowledge
from gitflow_state.actions.context import Context
from gitflow_state.actions.revisions import parse_range
from gitflow_state.errors import Refusal
from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.git.scratch import Scratch
from gitflow_state.guard import local
from gitflow_state.guard.commits import home_tip
from gitflow_state.guard.coverage import UNATTENDED, Coverage
from gitflow_state.guard.landings import is_in_history
from gitflow_state.guard.state import State
from gitflow_state.model.exception import Edit
from gitflow_state.model.task import Landing, Result, Task
from gitflow_state.rules import result, tasks
from gitflow_state.store.transaction import Transaction
from gitflow_state.values import Json, inert

_LINES_SHOWN = 300


def record(tx: Transaction, task: Task, landing: Landing) -> None:
    assert task.work
    result.land(task, landing)
    known = all(tx.repo.objects.id(commit) for commit in (task.work.base, task.work.head))
    before, after = (task.work.base, task.work.head) if known else (landing.commit + "^", landing.commit)
    knowledge.propose_landed(tx, landing.commit, changes.between(tx.repo, before, after))


def _entry_point(repo: Repo, commit: str, base: str) -> str:
    """The first commit on the base's own line that contains `commit`."""
    line = repo.git("rev-list", "--first-parent", "--parents", base, f"^{commit}").splitlines()
    if not line or line[-1].split()[1:2] == [commit]:
        return commit
    later = set(repo.git("rev-list", "--ancestry-path", base, f"^{commit}").split())
    return next(first for row in reversed(line) if (first := row.split()[0]) in later)


def find(state: State, task: Task, base: str, now: str) -> Landing | None:
    """Where an accepted Task's change lies in the history of `base`: merged, squashed or rebased."""
    assert task.work and task.result
    repo = state.repo
    if repo.is_ancestor(task.work.head, base):
        return Landing(commit=_entry_point(repo, task.work.head, base), how="merge", at=now)
    if not is_in_history(state, task.whole(), base):
        return None
    coverage = Coverage(state, changes.commits(repo, [base], [task.result.base, *task.bases]))
    last = coverage.landings.get(task.id)
    if last and all(coverage.covers[commit].level >= UNATTENDED for commit in coverage.commits_of(task.id)):
        return Landing(commit=last, how="replay", at=now)
    return None


def recognise(ctx: Context, task_id: str) -> bool:
    """Record an accepted Task as merged if the home base or the local base has it."""
    snapshot = ctx.snapshot()
    state, seen = snapshot.state, snapshot.get(Task, task_id)
    if seen.status != "accepted" or state.linked("diverged", task_id):
        return False
    home, policy = home_tip(state), snapshot.project.policy
    bases = dict.fromkeys([home, ctx.repo.tip(policy.base) if policy.landing == "local" or not home else None])
    landing = next(filter(None, (find(state, seen, base, snapshot.now) for base in bases if base)), None)
    is_watching = seen.publication and local.is_trusted(ctx.repo, seen.definition_hash())
    if landing or (is_watching and seen.publication and seen.publication.home_seen != home):
        with ctx.transaction("refresh") as tx:
            task = ctx.unchanged(tx, seen)
            if landing:
                record(tx, task, landing)
            elif task.publication:
                task.publication.home_seen = home
    return landing is not None


def declare(ctx: Context, commits: str, task_id: str | None = None) -> Json:
    """Record that a commit, or a range, landed an accepted Task. If it is not the same change, a person decides."""
    snapshot, repo = ctx.snapshot(), ctx.repo
    state, seen = snapshot.state, ctx.task(snapshot, task_id, "accepted")
    (tip, *_), excluded = parse_range(repo, commits)
    if seen.landing and repo.is_ancestor(seen.landing.commit, tip):
        return ctx.outcome(seen.id, commit=seen.landing.commit)
    tasks.require_status(seen, "accepted")
    base = state.settings["base"]
    if not any(head and repo.is_ancestor(tip, head) for head in (home_tip(state), repo.tip(base))):
        raise Refusal("not_on_base", f"{tip[:12]} is not on {base}", hint="run `git fetch`, and name a commit of it")
    if landing := find(state, seen, tip, snapshot.now):
        with ctx.transaction("task merge --landed") as tx:
            record(tx, ctx.unchanged(tx, seen), landing)
        return ctx.outcome(seen.id, commit=landing.commit)
    assert seen.result
    before = excluded[0] if excluded else repo.objects.id(tip + "^")
    run = changes.commits(repo, [tip], [*excluded, before])[::-1]
    if not before or not run or repo.is_ancestor(tip, seen.result.base):
        raise Refusal(
            "not_a_landing", f"{commits} holds no commit that is newer than the Task", hint=f"see `git log {base}`"
        )
    edits = [Edit(path=path, old=old, new=new) for one in run for path, (old, new) in one.changes.items()]
    difference = _difference(repo, seen.result, before, tip)
    with ctx.transaction("task merge --landed") as tx:
        reason = f"{ctx.unchanged(tx, seen).id} landed with a difference"
        gate = exceptions.ask(tx, reason, before, [one.id for one in run], edits, lands=seen.id, difference=difference)
    return ctx.outcome(gate.id, task=seen.id)


def _difference(repo: Repo, accepted: Result, before: str, tip: str) -> list[str]:
    """A patch from what should have landed to what did."""
    if not all(repo.objects.id(name) for name in (accepted.base, accepted.tree)):
        return [f"The accepted commits are not in this clone. See `git diff {before[:12]} {tip[:12]}`"]
    with Scratch(repo) as scratch:
        wanted = scratch.apply(repo.objects.tree_of(accepted.base), accepted.tree, repo.objects.tree_of(before))
        # Where the accepted change no longer applies, the files that either change touches are compared.
        paths = (
            []
            if wanted
            else [*changes.between(repo, accepted.base, accepted.tree), *changes.between(repo, before, tip)]
        )
        patch = scratch.git("--literal-pathspecs", "diff-tree", "-p", wanted or accepted.tree, tip, "--", *paths)
    lines = [inert(line.expandtabs())[:500] for line in patch.split("\n") if not line.startswith(("index ", "diff "))]
    more = len(lines) - _LINES_SHOWN
    return lines[:_LINES_SHOWN] + [f"and {more} more lines: see `git diff {before[:12]} {tip[:12]}`"] * (more > 0)
