"""The implementers' side of the work tree: starting their Steps, and committing and checking what they changed."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from gitflow_state.actions import checkout, shelves, steps, work
from gitflow_state.actions.context import Context
from gitflow_state.actions.review_subject import Target, files_since_verdict
from gitflow_state.agents.sandbox import fingerprint
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.guard import local
from gitflow_state.guard.patterns import any_match
from gitflow_state.guard.scope import judge
from gitflow_state.model.review import Decision
from gitflow_state.model.run import Job, Run
from gitflow_state.model.task import Step, Task
from gitflow_state.pipeline import envelopes
from gitflow_state.rules import review
from gitflow_state.rules import run as rules
from gitflow_state.rules.world import World
from gitflow_state.values import listed

_BEAT_SECONDS = 0.2
_WORKERS_FAULTS = (
    "check_failed", "check_timeout", "conflict_unresolved", "knowledge_target_unchanged", "no_change",
    "tree_changed_by_check", "work_lost",
)  # fmt: skip


class ScopeViolation(Exception):
    """Its words say what changed."""


def begin_merge(repo: Repo, task: Task) -> None:
    """Workers only edit files, so a repair Step for a conflict finds the markers already in them."""
    for step in () if worktrees.operation(repo) else task.running_steps:
        if step.merges and work.open_conflicts(repo, step, "HEAD") is not None:
            repo.run("merge", "--quiet", "--no-commit", "--no-ff", "--no-squash", step.merges)


def _dirt(repo: Repo, paths: list[str]) -> list[str]:
    """What a merge has staged by itself is no one's edit."""
    found = checkout.dirt(repo, paths)
    if worktrees.operation(repo) != "merge":
        return found
    edited = repo.git("ls-files", "-z", "--modified", "--deleted", "--others", "--exclude-standard").split("\0")
    unmerged = repo.git("diff-files", "-z", "--name-only", "--diff-filter=U").split("\0")
    return [path for path in found if path in edited or path in unmerged]


def _refuse_strange(repo: Repo, paths: list[str]) -> None:
    if paths:
        raise Refusal(
            "dirty_tree",
            f"{repo.top} has uncommitted changes that no worker of this run has made",
            lines=paths[:20],
            hint="commit or undo them, or set them aside with `git stash`; then run this again",
        )


def start_steps(ctx: Context, run: Run, task: Task) -> None:
    """The Steps of the open batch, or else the next group."""
    held = {job.step for job in run.batch_jobs}
    group = [step for step in task.unfinished_steps if step.id in held] or rules.group(task, run.most_jobs)
    aside = run.worktree and ctx.repo.branch != task.branch
    if not aside and not task.is_started:
        shelved = {path for paths in shelves.paused_edits(ctx.state()).values() for path in paths}
        _refuse_strange(ctx.repo, [path for path in _dirt(ctx.repo, []) if path not in shelved])
    steps.start(ctx, task.id, [step.id for step in group], aside)


@dataclass
class _Ledger:
    """Whose the uncommitted files in one worktree are. It stays in this clone."""

    bystanders: dict[str, str] = field(default_factory=dict)  # the fingerprint of each untracked file of the user's
    contracts: list[str] = field(default_factory=list)  # the files in which contracts were handed in
    made: list[str] | None = field(default_factory=list)  # the workers' edits; None while a worker may be at work
    controller: int | None = None  # the process that watches the workers; the file's time shows when it last lived

    @property
    def is_orphaned(self) -> bool:
        return self.controller not in (None, os.getpid())

    @staticmethod
    def file(repo: Repo, run: Run) -> str:
        return local.path(repo, "runs", run.id, f"files-{repo.worktree_name}")

    @classmethod
    def load(cls, repo: Repo, run: Run) -> "_Ledger":
        return cls(**json.loads(local.read(cls.file(repo, run)) or "{}"))

    def save(self, repo: Repo, run: Run) -> None:
        local.write(self.file(repo, run), json.dumps(asdict(self)).encode())


def note_bystanders(repo: Repo, run: Run, task: Task, *, has_worked: bool) -> None:
    """Before a batch, tell the user's files from the workers', so that only the workers' are ever committed.

    `has_worked`: the worker hands in a job that it never took, so what has changed since the Step started is its.
    """
    ledger, paths = _Ledger.load(repo, run), task.all_paths()
    untracked = worktrees.status(repo)[1]
    if ledger.is_orphaned and not has_worked and worktrees.operation(repo) != "merge":
        end = os.stat(_Ledger.file(repo, run)).st_mtime + 2 * _BEAT_SECONDS
        later = [path for path in _dirt(repo, paths) if _changed_at(os.path.join(repo.work_tree, path)) > end]
        _refuse_strange(repo, [path for path in later if path not in ledger.bystanders and path not in untracked])
        ledger.bystanders |= dict.fromkeys(later, "")
    if ledger.made is None or has_worked or worktrees.operation(repo) == "merge":
        users = {*ledger.bystanders, *shelves.found_at_start(repo, task.id)}.intersection(untracked)
        made = [path for path in _dirt(repo, paths) if path not in users]
    else:
        made = ledger.made
    made = [path for path in made if any_match(paths, path)]
    _refuse_strange(repo, [path for path in _dirt(repo, []) if path not in made])
    others = [path for path in untracked if path not in made]
    checkout.overlook(repo, [path for path in others if any_match(paths, path)])
    ledger.bystanders = {path: fingerprint(os.path.join(repo.work_tree, path)) for path in others}
    ledger.made = ledger.controller = None
    ledger.save(repo, run)


def _changed_at(file: str) -> float:
    """For a deleted file, the time of its folder."""
    return os.lstat(file).st_ctime if os.path.lexists(file) else _changed_at(os.path.dirname(file))


def _beat(file: str, stop: threading.Event) -> None:
    while not stop.wait(_BEAT_SECONDS):
        os.utime(file)


@contextmanager
def attending(repo: Repo, run: Run, task: Task, *, has_worked: bool) -> Iterator[None]:
    """Around launching and settling a batch. What changes after an interruption is not the workers'."""
    ledger = _Ledger.load(repo, run)
    if ledger.made is not None or ledger.is_orphaned:
        note_bystanders(repo, run, task, has_worked=has_worked)
    ledger = _Ledger.load(repo, run)
    ledger.controller = os.getpid()
    ledger.save(repo, run)
    stop = threading.Event()
    threading.Thread(target=_beat, args=(_Ledger.file(repo, run), stop), daemon=True).start()
    try:
        yield
    except BaseException:
        if _Ledger.load(repo, run).controller == os.getpid():
            note_made(repo, run, task)
        raise
    finally:
        stop.set()


def note_made(repo: Repo, run: Run, task: Task) -> None:
    """After a batch, remember what its workers have left uncommitted. Whatever comes later is someone else's."""
    ledger = _Ledger.load(repo, run)
    ledger.made = [path for path in _dirt(repo, task.all_paths()) if path not in ledger.bystanders]
    ledger.controller = None
    ledger.save(repo, run)


def excuse(repo: Repo, run: Run, file: str) -> None:
    """The file in which a contract was handed in is no part of the work, whatever it holds later."""
    ledger = _Ledger.load(repo, run)
    ledger.contracts.append(os.path.relpath(os.path.realpath(file), os.path.realpath(repo.work_tree)))
    ledger.save(repo, run)


def _changes(repo: Repo, run: Run, task: Task) -> tuple[list[str], list[str]]:
    """What the workers changed within the permit of the running Steps, and outside it.

    A change to an untracked file of the user's is outside, since committing it would publish the whole file.
    """
    assert task.grant
    ledger, paths = _Ledger.load(repo, run), task.all_paths()
    untracked = set(worktrees.status(repo)[1])
    handed_in = untracked.intersection(ledger.contracts)
    users = {path: mark for path, mark in ledger.bystanders.items() if path not in handed_in}
    dirt = [path for path in _dirt(repo, paths) if path not in handed_in and path not in users]
    new = [path for path in untracked - handed_in if not any_match(paths, path) and path not in users]
    touched = [
        path
        for path in untracked.intersection(users)
        if users[path] != fingerprint(os.path.join(repo.work_tree, path))
        and (not any_match(paths, path) or path not in checkout.overlooked(repo))
    ]
    permit = {**task.grant.dump(), "paths": task.paths_of(*task.running_steps)}
    outside = judge(permit, dirt)
    return [path for path in dirt if path not in outside], sorted({*outside, *new, *touched})


def _pathspecs(paths: list[str]) -> bytes:
    """`--literal-pathspecs` would reach the user's hooks too."""
    return b"\0".join(b":(literal)" + os.fsencode(path) for path in paths)


def _conclude_merge(repo: Repo, paths: list[str]) -> Refusal | None:
    found = repo.run("--literal-pathspecs", "grep", "-l", "-z", "-e", "^<<<<<<< ", "--", *paths).text.split("\0")
    if marked := [path for path in paths if path in found]:
        return Refusal("conflict_unresolved", f"conflict markers are left in {listed(marked)}", hint="")
    repo.git("update-index", "--add", "--remove", "-z", "--stdin", data=b"".join(os.fsencode(p) + b"\0" for p in paths))
    result = repo.run("commit", "--quiet", "--no-edit", "--cleanup=strip")
    return None if result.ok else _failed(result.complaint)


def _failed(complaint: str) -> Refusal:
    return Refusal("commit_failed", "`git commit` failed", lines=[complaint[-4000:]], hint="")


def _commit(repo: Repo, task: Task, step: Step, paths: list[str]) -> Refusal | None:
    """Commit just these paths, through the repository's hooks."""
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    if worktrees.operation(repo) == "merge":
        return _conclude_merge(repo, paths)
    if present := [path for path in paths if os.path.lexists(os.path.join(repo.work_tree, path))]:
        repo.git("add", *from_stdin, data=_pathspecs(present))
    subject = f"Repair: {review.gist(task.title)}" if step.repair else review.gist(step.title)
    message = ("-m", subject, "-m", f"Step {step.id} of {task.id}.")
    result = repo.run("commit", "--quiet", "--only", *message, *from_stdin, data=_pathspecs(paths))
    if result.ok or not set(paths).intersection(checkout.dirt(repo, step.paths)):
        return None
    return _failed(result.complaint)


def commit_group(repo: Repo, run: Run, task: Task) -> dict[str, Refusal]:
    """Commit each Step's paths separately. Returns each job's failure; what is out of scope stays, and raises."""
    inside, outside = _changes(repo, run, task)
    failed = {}
    for job in run.batch_jobs:
        for step in (step for step in task.running_steps if step.id == job.step):
            own = [path for path in inside if any_match(task.paths_of(step), path)]
            inside = [path for path in inside if path not in own]
            if (own or worktrees.operation(repo) == "merge") and (refusal := _commit(repo, task, step, own)):
                failed[job.id] = refusal
    if outside:
        raise ScopeViolation(f"{listed(outside)} changed outside the Step's paths, and was left in place")
    return failed


def strays(repo: Repo, run: Run, task: Task) -> list[str]:
    return _changes(repo, run, task)[1]


def decide(repo: Repo, task: Task, job: Job, world: World) -> Refusal | BadInput | None:
    """Record the implementer's decisions on the review's findings. One that it does not mention is ACCEPTED."""
    going = review.current(task, world)
    assert going and job.contract
    files = files_since_verdict(repo, Target(task, going))
    ours = [path for path in files.changed if any_match(task.all_paths(), path)]
    given = {decision.finding: decision.model_copy() for decision in job.contract.decisions}
    decisions = []
    for finding in envelopes.to_decide(task, world):
        decision = given.get(finding.id) or Decision(finding=finding.id, decision="ACCEPTED", reason="not disputed")
        decision.files = decision.files or [path for path in ours if path == finding.cited] or ours
        decisions.append(decision)
    try:
        review.decide(going, task, decisions, files, world, by="the implementer")
    except (Refusal, BadInput) as refusal:
        return refusal
    return None


def complete(ctx: Context, task: Task, job: Job) -> Refusal | None:
    """Run the Step's checks. Returns the failure that another attempt could put right."""
    try:
        steps.complete(ctx, task.id, job.step)
    except Refusal as refusal:
        if refusal.code == "path_out_of_scope":
            raise ScopeViolation(f"{refusal.message}: {listed(refusal.lines)}") from None
        if refusal.code not in _WORKERS_FAULTS:
            raise
        return refusal
    return None
