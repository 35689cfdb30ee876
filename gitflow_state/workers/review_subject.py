"""Finds the Review that a command means, and looks at what it reviews."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.model.review import Review, Round, Scope, Subject
from gitflow_state.model.task import Task
from gitflow_state.rules import results
from gitflow_state.rules import reviews as rules
from gitflow_state.rules.tasks import require_status
from gitflow_state.store.snapshot import Snapshot


@dataclass
class Target:
    """A Task, whose Review may not have begun, or a Review that stands alone."""

    task: Task | None
    review: Review | None

    @property
    def id(self) -> str:
        record = self.task or self.review
        assert record
        return record.id


def find(ctx: Context, world: Snapshot, text: str | None, *, ended: bool = False) -> Target:
    """What `text` names; else the current branch's Task; else the only Review that stands alone; else the only Task.

    With `ended`, a Review that has ended is found too.
    """
    state = world.state
    if text is None:
        own = state.branch_entry(ctx.repo.branch)
        in_review = own and (own["status"] == "awaiting_review" or rules.current(world.get(Task, own["id"]), world))
        if not in_review and any(entry["id"].startswith("REV-") for entry in state.lane("work")):
            text = ctx.choose(state, None, "REV-")
    if text is None or not (name := state.resolve(text)).startswith("REV-"):
        task = ctx.task(world, text, "awaiting_review")
        last = world.get(Review, task.review_id) if ended and task.review_id else rules.current(task, world)
        return Target(task, last)
    review = ctx.expect(world.get(Review, name))
    if not ended:
        rules.require_open(review)
    owner = world.get(Task, review.task_id) if review.task_id else None
    if owner and owner.review_id != review.id:
        raise Refusal(
            "review_closed", f"a block has ended {review.id}", hint=f"run `git workflow next --id {owner.id}`"
        )
    return Target(owner, review)


def plan_path(repo: Repo, given: str) -> str:
    """A plan file's path from the top of the work tree, which it must not leave even through a link."""
    path = os.path.relpath(os.path.realpath(given), os.path.realpath(repo.work_tree))
    if path.split(os.sep)[0] == os.pardir:
        raise BadInput("outside_repository", f"{given} lies outside the work tree", hint="copy it into the work tree")
    if not os.path.isfile(given):
        raise BadInput("file_unreadable", f"{given} is not a file", hint="check the path")
    return path


def plan_file(repo: Repo, review: Review) -> Path:
    assert review.plan_file
    return Path(repo.work_tree, plan_path(repo, os.path.join(repo.work_tree, review.plan_file)))


def present_subject(repo: Repo, target: Target) -> Subject:
    """What is there now. For a Task, that is what its checks last ran on."""
    if task := target.task:
        require_status(task, "awaiting_review")
        assert task.branch and task.work
        if (tip := repo.tip(task.branch)) != task.work.head:
            what = "has moved since its checks ran" if tip else "is not a branch of this clone"
            raise Refusal("head_moved", f"{task.branch} {what}", hint=f"run `git workflow refresh --id {task.id}`")
        return rules.subject_of(task)
    review = target.review
    assert review
    if review.plan_file:
        return Subject(plan_file_hash=hashlib.sha256(plan_file(repo, review).read_bytes()).hexdigest())
    last = review.rounds[-1]
    assert last.head
    head = repo.tip(review.branch) if review.branch else None
    if head is None and review.answered and (here := repo.head()) and repo.is_ancestor(last.head, here):
        head = here
    return Subject(base=last.base, head=head or last.head)


def changed_since_verdict(repo: Repo, target: Target) -> list[str]:
    """The files that differ from what the last answered round saw."""
    review = target.review
    if review is None or not review.answered:
        return []
    seen = review.answered[-1]
    if review.plan_file:
        return [review.plan_file] * (present_subject(repo, target).plan_file_hash != seen.plan_file_hash)
    head = repo.tip(target.task.branch or "") if target.task else present_subject(repo, target).head
    assert seen.base and seen.head
    since = seen.head if repo.objects.id(seen.head) else seen.base  # a rebase and `gc` may have taken it
    return list(changes.between(repo, since, head)) if head else []


def files_since_verdict(repo: Repo, target: Target) -> rules.Files:
    assert target.review
    last = target.review.answered[-1]
    names = [finding.cited for finding in last.findings if finding.cited]
    head = last.head if last.head and repo.objects.id(last.head) else repo.head()
    cited = [path for path, blob in repo.objects.blobs(head, names).items() if blob]
    return rules.Files(changed_since_verdict(repo, target), cited)


def open_round(
    repo: Repo, world: Snapshot, target: Target, note: str = "", *, subject: Subject | None = None,
    scope: Scope | None = None, max_rounds: int | None = None,
) -> tuple[Review, Round]:  # fmt: skip
    """The open round for what is there now. The Review and the round are begun if need be."""
    if target.task and target.task.status == "awaiting_final_acceptance":
        results.review_again(target.task)
    subject = subject or present_subject(repo, target)
    if target.review is None:
        assert target.task and target.task.work
        scope = scope or (None if target.task.work.files else "plan-only")
        target.review = rules.begin(world, target.task, scope=scope, maxRounds=max_rounds)
    review = target.review
    rules.require_terms(review, scope, max_rounds)
    if review.open_round and review.open_round.subject() == subject:
        return review, review.open_round
    files = list(changes.between(repo, subject.base, subject.head)) if subject.base and subject.head else []
    files = [review.plan_file] if review.plan_file else files
    return review, rules.open_round(review, subject, files, changed_since_verdict(repo, target), note, world)
