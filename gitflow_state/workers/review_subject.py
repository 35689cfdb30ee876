"""What a review looks at, and what has changed in that since its last verdict."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import changes
from gitflow_state.git.repo import Repo
from gitflow_state.git.revisions import parse_range
from gitflow_state.model.review import Review, Round, Scope, Subject
from gitflow_state.model.task import Task
from gitflow_state.rules import findings, results, reviews
from gitflow_state.rules.tasks import require_status
from gitflow_state.rules.world import World
from gitflow_state.state import local
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import first_line
from gitflow_state.workspace import uncommitted_files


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


def plan_path(repo: Repo, given: str) -> str:
    """Return a plan file's path from the top of the work tree, which it must not leave even through
    a link.
    """
    path = uncommitted_files.from_top(repo, os.path.realpath(given))
    if not os.path.isfile(given):
        raise BadInput("file_unreadable", f"{given} is not a file", hint="check the path")
    return path


def of_task(task: Task, world: World) -> Target:
    return Target(task, reviews.current(task, world))


def plan_file(repo: Repo, review: Review) -> Path:
    assert review.plan_file
    return Path(repo.work_tree, plan_path(repo, os.path.join(repo.work_tree, review.plan_file)))


def present_subject(repo: Repo, target: Target) -> Subject:
    """Describe what is there now. For a Task, that is what its checks last ran on."""
    if task := target.task:
        require_status(task, "awaiting_review")
        assert task.branch and task.work
        is_a_teammate_s = not local.is_home(repo, task.home)
        if is_a_teammate_s and repo.objects.id(task.work.head):
            return reviews.subject_of(task)
        if is_a_teammate_s:
            raise Refusal(
                "commits_missing",
                f"this clone lacks the commits of {task.branch}",
                hint="have its owner run `git workflow task publish`, then run `git workflow sync`",
            )
        if (tip := repo.tip(task.branch)) != task.work.head:
            if tip:
                what = "has moved since its checks ran"
            else:
                what = "is not a branch of this clone"
            raise Refusal(
                "head_moved",
                f"{task.branch} {what}",
                hint=f"run `git workflow refresh --id {task.id}`",
            )
        return reviews.subject_of(task)
    review = target.review
    assert review
    require_here(repo, review)
    if review.paths:
        return _files_subject(repo, review.rounds[0].base, review.paths)
    if review.plan_file:
        return Subject(
            plan_file_hash=hashlib.sha256(plan_file(repo, review).read_bytes()).hexdigest()
        )
    last = review.rounds[-1]
    assert last.head
    head = repo.tip(review.branch) if review.branch else None
    if (
        head is None
        and review.answered
        and (here := repo.head())
        and repo.is_ancestor(last.head, here)
    ):
        head = here
    return Subject(base=last.base, head=head or last.head)


def _is_here(repo: Repo, review: Review) -> bool:
    return local.is_home(repo, review.home) and review.worktree in (None, repo.worktree_name)


def require_here(repo: Repo, review: Review) -> None:
    if not _is_here(repo, review):
        raise Refusal(
            "review_elsewhere",
            f"{review.id} is of files in another worktree",
            hint=f"go on there, or give it up: `git workflow review cancel --id {review.id}`",
        )


def _files_subject(repo: Repo, base: str | None, paths: list[str]) -> Subject:
    """Describe files as a change to `base`, which without a first commit is an empty one."""
    base = base or uncommitted_files.commit(repo, None, [])
    return Subject(base=base, head=uncommitted_files.commit(repo, base, paths))


def changed_since_verdict(repo: Repo, target: Target) -> list[str]:
    """The files that differ from what the last answered round saw."""
    review = target.review
    if review is None or not review.answered:
        return []
    seen = review.answered[-1]
    if review.plan_file:
        is_unchanged = present_subject(repo, target).plan_file_hash == seen.plan_file_hash
        return [] if is_unchanged else [review.plan_file]
    if target.task:
        head = repo.tip(target.task.branch or "") or (target.task.work and target.task.work.head)
    else:
        head = present_subject(repo, target).head
    assert seen.base and seen.head
    # a rebase and `gc` may have taken it
    since = seen.head if repo.objects.id(seen.head) else seen.base
    if not head:
        return []
    return list(changes.between(repo, since, head))


def files_since_verdict(repo: Repo, target: Target) -> findings.Files:
    assert target.review
    last = target.review.answered[-1]
    names = [finding.cited for finding in last.findings if finding.cited]
    head = last.head if last.head and repo.objects.id(last.head) else repo.head()
    cited = [path for path, blob in repo.objects.blobs(head, names).items() if blob]
    return findings.Files(changed_since_verdict(repo, target), cited)


def open_round(
    repo: Repo,
    world: Snapshot,
    target: Target,
    note: str = "",
    *,
    subject: Subject | None = None,
    scope: Scope | None = None,
    max_rounds: int | None = None,
) -> tuple[Review, Round]:
    """The open round for what is there now. The Review and the round are begun if need be."""
    if target.task and target.task.status == "awaiting_final_acceptance":
        results.review_again(target.task)
    subject = subject or present_subject(repo, target)
    if target.review is None:
        assert target.task and target.task.work
        scope = scope or (None if target.task.work.files else "plan-only")
        target.review = reviews.begin(world, target.task, scope=scope, maxRounds=max_rounds)
    review = target.review
    reviews.require_terms(review, scope, max_rounds)
    if review.open_round and review.open_round.subject() == subject:
        return review, review.open_round
    files = []
    if review.plan_file:
        files = [review.plan_file]
    elif subject.base and subject.head:
        files = list(changes.between(repo, subject.base, subject.head))
    return review, reviews.open_round(
        review, subject, files, changed_since_verdict(repo, target), note, world
    )


def standing_alone(
    world: Snapshot,
    plan: str | None,
    commits: str | None,
    scope: Scope | None,
    max_rounds: int | None,
) -> tuple[Target, Subject | None]:
    """Return the open Review of a plan file or a range.

    If there is none, begin it, and return its subject too.
    """
    repo = world.state.repo
    path = plan_path(repo, plan) if plan else None
    subject, branch = _range_subject(repo, commits) if commits else (None, None)
    title = path or f"The commits {commits}"
    for entry in world.state.lane("work"):
        if entry["id"].startswith("REV-") and entry["title"] == title:
            review = world.get(Review, entry["id"])
            if review.branch == branch and not review.paths and _is_here(repo, review):
                return Target(None, review), None
    if path and scope is None:
        scope = "plan-only"
    place = {"planFile": path, "worktree": repo.worktree_name} if path else {"branch": branch}
    review = reviews.begin(world, None, title=title, scope=scope, maxRounds=max_rounds, **place)
    return Target(None, review), subject


def of_files(
    world: Snapshot, given: list[str], description: str, scope: Scope | None, max_rounds: int | None
) -> tuple[Target, Subject | None]:
    """Return the open Review of these files. If there is none, begin it, as `standing_alone`."""
    repo = world.state.repo
    paths, title = uncommitted_files.named(repo, given), first_line(description)
    for entry in world.state.lane("work"):
        if entry["id"].startswith("REV-"):
            review = world.get(Review, entry["id"])
            is_same = review.paths == paths or (review.paths and review.title == title)
            if is_same and _is_here(repo, review):
                reviews.add_paths(review, paths)
                return Target(None, review), None
    reviews.require_few(paths)
    subject = _files_subject(repo, repo.head(), paths)
    review = reviews.begin(
        world,
        None,
        title=title,
        paths=paths,
        worktree=repo.worktree_name,
        scope=scope or _usual_scope(repo, subject),
        maxRounds=max_rounds,
    )
    return Target(None, review), subject


def _usual_scope(repo: Repo, subject: Subject) -> Scope:
    assert subject.base and subject.head
    changed = list(changes.between(repo, subject.base, subject.head))
    if not changed:
        return "architecture-check"
    return "plan-only" if all(path.endswith(".md") for path in changed) else "production-change"


def _range_subject(repo: Repo, commits: str) -> tuple[Subject, str | None]:
    """Return a range as a subject, and the branch at which it ends, if it does."""
    tips, excluded = parse_range(repo, commits)
    if excluded:
        base = repo.merge_base(tips[0], excluded[0])
    else:
        base = repo.objects.id(tips[0] + "^")
    if not base:
        raise BadInput(
            "unknown_revision",
            f"{commits} stands on no commit",
            hint="give a range such as main..HEAD",
        )
    end = commits.rpartition("..")[2].lstrip(".") or "HEAD"
    ref = repo.run("rev-parse", "--symbolic-full-name", end).text
    branch = None
    if ref.startswith("refs/heads/"):
        branch = ref.removeprefix("refs/heads/")
    return Subject(base=base, head=tips[0]), branch
