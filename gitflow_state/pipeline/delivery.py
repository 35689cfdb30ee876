"""The implementers' side of the work tree: starting their Steps, and committing and checking what
they changed.
"""

import os

from gitflow_state import values
from gitflow_state.actions import steps
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.evidence import measuring
from gitflow_state.git import worktrees
from gitflow_state.git.patterns import any_match
from gitflow_state.git.process import nul_separated
from gitflow_state.git.repo import Repo
from gitflow_state.model.review import Decision
from gitflow_state.model.run import Job, Run
from gitflow_state.model.task import Step, Task
from gitflow_state.pipeline import job_envelopes, ledger
from gitflow_state.rules import findings, reviews, runs
from gitflow_state.rules.world import World
from gitflow_state.values import listed
from gitflow_state.workers.review_subject import Target, files_since_verdict
from gitflow_state.workspace import checkout, shelves

_WORKERS_FAULTS = (
    "check_failed",
    "check_timeout",
    "conflict_unresolved",
    "knowledge_target_unchanged",
    "no_change",
    "tree_changed_by_check",
    "work_lost",
)


class ScopeViolation(Exception):
    """Its words say what changed."""


def begin_merge(repo: Repo, task: Task) -> None:
    """Begin a repair Step's merge.

    Workers only edit files, so they must find the markers already there.
    """
    if worktrees.operation(repo):
        return
    for step in task.running_steps:
        if step.merges and measuring.open_conflicts(repo, step, "HEAD") is not None:
            repo.run("merge", "--quiet", "--no-commit", "--no-ff", "--no-squash", step.merges)


def start_steps(ctx: Context, run: Run, task: Task) -> None:
    """Start the Steps of the open batch, or else the next group."""
    held = {job.step for job in run.batch_jobs}
    group = [step for step in task.unfinished_steps if step.id in held] or runs.next_group(
        task, run.most_jobs
    )
    aside = run.worktree and ctx.repo.branch != task.branch
    if not aside and not task.is_started:
        shelved = {path for paths in shelves.paused_edits(ctx.state()).values() for path in paths}
        ledger.refuse_strange(
            ctx.repo, [path for path in ledger.uncommitted(ctx.repo, []) if path not in shelved]
        )
    steps.start(ctx, task.id, [step.id for step in group], aside)


def _pathspecs(paths: list[str]) -> bytes:
    """Mark each path as literal.

    The option `--literal-pathspecs` would reach the user's hooks too.
    """
    return nul_separated([f":(literal){path}" for path in paths])


def _conclude_merge(repo: Repo, paths: list[str]) -> Refusal | None:
    found = repo.run(
        "--literal-pathspecs", "grep", "-l", "-z", "-e", "^<<<<<<< ", "--", *paths
    ).text.split("\0")
    if marked := [path for path in paths if path in found]:
        return Refusal(
            "conflict_unresolved", f"conflict markers are left in {listed(marked)}", hint=""
        )
    repo.git("update-index", "--add", "--remove", "-z", "--stdin", data=nul_separated(paths))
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
    if step.repair:
        subject = f"Repair: {values.first_line(task.title)}"
    else:
        subject = values.first_line(step.title)
    message = ("-m", subject, "-m", f"Step {step.id} of {task.id}.")
    result = repo.run("commit", "--quiet", "--only", *message, *from_stdin, data=_pathspecs(paths))
    if result.ok or not set(paths).intersection(checkout.uncommitted(repo, step.paths)):
        return None
    return _failed(result.complaint)


def commit_group(repo: Repo, run: Run, task: Task) -> dict[str, Refusal]:
    """Commit each Step's paths separately, and return each job's failure.

    What is out of scope stays, and raises.
    """
    inside, outside = ledger.changes(repo, run, task)
    running = {step.id: step for step in task.running_steps}
    failed = {}
    for job in run.batch_jobs:
        step = running.get(job.step or "")
        if step is None:
            continue
        own = [path for path in inside if any_match(task.paths_of(step), path)]
        inside = [path for path in inside if path not in own]
        if (own or worktrees.operation(repo) == "merge") and (
            refusal := _commit(repo, task, step, own)
        ):
            failed[job.id] = refusal
    _refuse_strays(outside)
    return failed


def require_no_strays(repo: Repo, run: Run, task: Task) -> None:
    _, outside = ledger.changes(repo, run, task)
    _refuse_strays(outside)


def _refuse_strays(outside: list[str]) -> None:
    if outside:
        raise ScopeViolation(
            f"{listed(outside)} changed outside the Step's paths, and was left in place"
        )


def decide(repo: Repo, task: Task, job: Job, world: World) -> Refusal | BadInput | None:
    """Record the implementer's decisions on the review's findings.

    One that it does not mention is ACCEPTED.
    """
    review = reviews.current(task, world)
    assert review and job.contract
    files = files_since_verdict(repo, Target(task, review))
    ours = [path for path in files.changed if any_match(task.all_paths(), path)]
    given = {decision.finding: decision.model_copy() for decision in job.contract.decisions}
    decisions = []
    for finding in job_envelopes.to_decide(task, world):
        decision = given.get(finding.id) or Decision(
            finding=finding.id, decision="ACCEPTED", reason="not disputed"
        )
        decision.files = decision.files or [path for path in ours if path == finding.cited] or ours
        decisions.append(decision)
    try:
        findings.decide(review, task, decisions, files, world, by="the implementer")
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
