"""Follows what a forge says of a Task's pull request, and tells it what has landed."""

from itertools import chain

from gitflow_state.actions.context import Context
from gitflow_state.errors import Broken
from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.guard.landings import has_touched, is_same_change
from gitflow_state.model.task import Task
from gitflow_state.rules import forge_reviews, quorum, results, reviews
from gitflow_state.sharing.forges.forge import Forge, PullRequest
from gitflow_state.sharing.forges.tally import Tally
from gitflow_state.sharing.remotes import Remote
from gitflow_state.state import layout, local
from gitflow_state.state.bases import base_name, home_tip
from gitflow_state.state.reader import State
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import inert
from gitflow_state.views.markdown import (
    needs_markdown,
    note_comment,
    note_heading,
    task_markdown,
    with_story,
)


def of_task(forge: Forge, state: State, task: Task) -> PullRequest | None:
    """Find a Task's pull request: its own, one opened by hand, or the one whose work it adopted."""
    assert task.branch and task.work
    head, known = task.work.head, None
    if task.publication and task.publication.number:
        known = forge.pull_request(task.publication.number)
        home = home_tip(state, task.base_branch)
        may_have_landed = home and has_touched(state, task.work.whole(), home)
        if known.status == "merged" or (known.status == "open" and not may_have_landed):
            return known
    base = base_name(state, task.base_branch)
    same = [pull for pull in forge.with_head(head) if pull.base == base]
    if merged := [pull for pull in same if pull.status == "merged"]:
        return merged[0]
    candidates = chain(filter(None, [known]), forge.of_branch(task.branch), same)
    return next((pull for pull in candidates if pull.status == "open"), known)


def open_or_update(forge: Forge, state: State, task: Task) -> tuple[PullRequest, bool]:
    """Return the Task's pull request, and whether it is new."""
    assert task.branch
    story, pull = task_markdown(task.dump()), of_task(forge, state, task)
    if not task.acceptance:
        policy, paths = Snapshot(state).project.policy, quorum.known_paths(task)
        story += needs_markdown(quorum.lacking_owners(policy, paths, [], quorum.authors(task)))
    if pull is None or pull.status != "open":
        base, title = base_name(state, task.base_branch), inert(task.title)[:250]
        return forge.open(task.branch, base, title, with_story("", story)), True
    forge.describe(pull.number, with_story(pull.text, story))
    return pull, False


def follow(
    ctx: Context, remote: Remote, forge: Forge, task_id: str, pull: PullRequest | None = None
) -> list[str]:
    """Accept a Task whose pull request is approved. Return what it lacks otherwise.

    Only its own clone sends it back, or withdraws an acceptance.
    """
    snapshot = ctx.snapshot()
    seen, policy = snapshot.get(Task, task_id), snapshot.project.policy
    pull = pull or of_task(forge, snapshot.state, seen)
    if pull is None or pull.status == "closed":
        return ["it has no open pull request; `git workflow task publish` opens one"]
    remote.fetch_commit(pull.head)
    tally = Tally(forge, pull, quorum.authors(seen))
    lacking = _mismatch(snapshot, seen, pull) or tally.lacking(policy, quorum.known_paths(seen))
    is_ours = seen.home == local.clone_id(ctx.repo) and pull.status == "open"
    is_this_work = seen.work and pull.head == seen.work.head
    objections = tally.objections(policy) if is_ours and is_this_work else []
    asked = {(one.login, one.at): [one.text, *forge.line_comments(pull, one)] for one in objections}
    with ctx.transaction("pull request") as tx:
        task = ctx.unchanged(tx, seen)
        tx.via = None
        approvals = [(one.login, one.at) for one in tally.approvals(policy)]
        recorded = task.acceptance.actors if task.acceptance else []
        if not lacking and not (recorded and set(recorded) <= dict(approvals).keys()):
            owning = tally.owning_authors(policy, quorum.known_paths(task))
            forge_reviews.accept(task, approvals, owning, pull.address, tx)
        elif lacking and is_ours:
            if task.acceptance and task.acceptance.proof == "forge":
                results.review_again(task)
            for said, lines in asked.items():
                forge_reviews.send_back(
                    task, said, "; ".join(filter(None, lines)), pull.address, tx
                )
    if lacking and pull.status == "merged":
        if seen.acceptance:  # it counted when it was recorded
            return []
        return [
            f"it was merged, although {lacking[0]}. To put that on record, a person runs `git"
            " workflow allow --commit RANGE` on what landed, and cancels the Task"
        ]
    return lacking


def _mismatch(world: Snapshot, task: Task, pull: PullRequest) -> list[str]:
    """Say why an approval of this pull request would be of something other than the Task's work."""
    if pull.base != (base := base_name(world.state, task.base_branch)):
        return [f"its pull request goes to {pull.base}, and the Task is for {base}"]
    if not _holds_work(world.state, task, pull):
        return [
            "its pull request has other content than its checks ran on; in the Task's clone, `git"
            " workflow next` takes that in after a sync"
        ]
    if (review := reviews.current(task, world)) and review.undecided:
        return ["a reviewer's findings still lack their decisions"]
    return []


def _holds_work(state: State, task: Task, pull: PullRequest) -> bool:
    """Is its head the Task's, or the same change after the forge has brought it up to date?"""
    assert task.work
    if pull.head == task.work.head:
        return True
    repo, home = state.repo, home_tip(state, pull.base)
    if home is None:
        return False
    merged_in = repo.merge_base(pull.head, f"{pull.landed}^" if pull.landed else home)
    rebased_on = repo.objects.id(f"{pull.head}~{len(task.work.commits)}")
    for fork in (merged_in, rebased_on):
        if fork and repo.is_ancestor(fork, home):
            net = changes.between(repo, fork, pull.head)
            if is_same_change(state, task.work.whole(), fork, pull.head, net):
                return True
    return False


def announce(repo: Repo, forge: Forge, noted: list[tuple[str, str]]) -> list[str]:
    """Put notes into pull requests, each given as its landing and a commit. Return what failed.

    A forge shows no notes of ours, and those that it does show are the team's own.
    """
    try:
        for landing, commit in noted:
            note = repo.run("notes", f"--ref={layout.NOTES_REF}", "show", commit)
            if note.ok and (pull := forge.of_commit(landing)):
                if not any(
                    text.startswith(note_heading(commit)) for text in forge.comments(pull.number)
                ):
                    forge.comment(pull.number, note_comment(commit, note.text[:50_000]))
    except Broken as error:
        return [f"could not put a note into its pull request: {error.message}"]
    return []
