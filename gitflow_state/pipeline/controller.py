"""The one loop behind both ways of driving a run.

It keeps nothing in memory that the state does not hold.
"""

from __future__ import annotations

from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from gitflow_state.actions.context import Context
from gitflow_state.actions.refresh import refresh_task
from gitflow_state.agenda.reading import next_for
from gitflow_state.errors import Conflict
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Worker
from gitflow_state.model.run import PHASES, Job, Mode, Run
from gitflow_state.model.task import Task
from gitflow_state.pipeline import delivery, job_envelopes, ledger, settling
from gitflow_state.pipeline.control import Control
from gitflow_state.rules import reviews, runs
from gitflow_state.rules.knowledge import require_approved
from gitflow_state.rules.runs import JobEnd
from gitflow_state.state import local
from gitflow_state.state.local_gates import PersonNeeded
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import digest, listed
from gitflow_state.workers import review_subject, spending
from gitflow_state.workers.crews import Crew
from gitflow_state.workspace import byproducts, checkout, progress, seals

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer


_SEALED = ("review-implement", "qa-automation", "debug-investigator")


def launched_workers(repo: Repo) -> list[Worker]:
    return [worker for worker in PHASES if local.configured_runner(repo, worker)]


def _seal(repo: Repo) -> str:
    return digest(seals.seal(repo, tracked_only=True))


def _may_go_on(answer: Answer, run: Run, task: Task | None) -> bool:
    """Does `next` let a worker go on?

    Its facts are the guard: trust, knowledge, scope, dependencies and lease.
    """
    if answer["action"] == "wait" and task and task.lease:
        raise Conflict(
            "lease_held",
            answer["why"],
            hint="run it there, or use `git workflow lease takeover` first",
        )
    return answer["action"] in ("run", "dispatch") or (
        run.is_batch_done and answer["action"] == "plan"
    )


def _must_start_steps(run: Run, task: Task) -> bool:
    """Must Steps start first? Not if all that is left of their batch is to judge it."""
    if task.running_steps:
        return False
    unfinished = {step.id for step in task.unfinished_steps}
    return not run.is_batch_done or any(job.step in unfinished for job in run.batch_jobs)


@dataclass
class Controller:
    """Drives one run. `mode` is how far this command was asked to go.

    With `launches` off, every worker is left to the caller.
    """

    ctx: Context
    control: Control
    run_id: str
    mode: Mode | None = None
    launches: bool = False
    has_worked: bool = False  # the caller brings a contract, perhaps for a job that no one took
    seconds: float | None = None
    said: list[str] = field(default_factory=list)

    def place(self, run: Run, task: Task | None) -> AbstractContextManager[Context]:
        """Return the worktree that the workers use: this one, or the one that holds the Task's
        branch.
        """
        repo = self.ctx.repo
        if task and task.status != "draft" and task.branch and repo.tip(task.branch):
            if task.status == "awaiting_review" or (
                run.worktree and task.branch in worktrees.checkouts(repo)
            ):
                return self.ctx.on_branch(task.branch)
        return nullcontext(self.ctx)

    def advance(self) -> None:
        """Go on until it is a person's turn, or that of a worker which this controller does not
        launch.
        """
        while True:
            world = self.ctx.snapshot()
            run = world.get(Run, self.run_id)
            worker = runs.due_worker(run, world)
            if worker is None or self._is_beyond_its_mode(worker):
                return
            with self.place(run, runs.task_of(run, world)) as there:
                if there is not self.ctx:
                    world = there.snapshot()
                if not self._step(there, world, worker):
                    return

    def _is_beyond_its_mode(self, worker: Worker) -> bool:
        return self.mode in ("spec", "plan") and PHASES[worker] not in ("spec", self.mode)

    def _step(self, ctx: Context, world: Snapshot, worker: Worker) -> bool:
        """Do the one thing that is due in `worker`'s turn.

        Return False if this controller can do no more.
        """
        run = world.get(Run, self.run_id)
        task = runs.task_of(run, world)
        self.control.require()
        require_approved(world.knowledge)
        answer = next_for(world.state, run.task_id or run.id)
        if task and answer["action"] == "refresh":
            return bool(refresh_task(ctx, task.id))
        if not _may_go_on(answer, run, task):
            return False
        if task and self._stops_at_budget(world, run, task, worker):
            return False
        if task and worker == "implement-plan" and _must_start_steps(run, task):
            self.control.know_lease(task.lease_epoch + 1)
            delivery.start_steps(ctx, run, task)
            return True
        if run.is_batch_done:
            with self._attending(ctx, run, task, worker):
                settling.settle(ctx, self.control, world, run)
            return True
        return self._dispatch(ctx, world, run, worker)

    def _stops_at_budget(self, world: Snapshot, run: Run, task: Task, worker: Worker) -> bool:
        """Open the gate for more tokens, if further workers would have to start without any."""
        is_handed_out = any(job.handed_out_at for job in run.pending)
        if run.is_batch_done or is_handed_out or self.has_worked or runs.is_left_out(worker, task):
            return False
        try:
            spending.require_budget(world, task, worker)
        except PersonNeeded:
            return True
        return False

    def _dispatch(self, ctx: Context, world: Snapshot, run: Run, worker: Worker) -> bool:
        """Open the worker's batch, and launch it.

        Return False if its jobs are left to the caller.
        """
        task = runs.task_of(run, world)
        if runs.is_left_out(worker, task):
            self._open_batch(ctx, run, worker, is_claimed=True)
            return True
        runner = local.configured_runner(ctx.repo, worker)
        crew = None
        if runner and self.launches:
            crew = Crew(ctx.repo, worker, runner, self.seconds)
        if crew and task and worker == "review-implement":
            crew.require_countable(world, review_subject.of_task(task, world))
        if task and task.status == "awaiting_review" and (crew or not run.batch):
            checkout.require_clean(ctx.repo, task.all_paths())
        if run.batch is None:
            if task and worker == "implement-plan":
                delivery.begin_merge(ctx.repo, task)
            world, run = self._open_batch(ctx, run, worker, is_claimed=runner is None)
        if crew is None:
            return False
        with self._attending(ctx, run, task, worker):
            self._launch(ctx, crew, world, run)
        return True

    def _attending(
        self, ctx: Context, run: Run, task: Task | None, worker: Worker
    ) -> AbstractContextManager[None]:
        if task and worker == "implement-plan":
            return ledger.attending(ctx.repo, run, task, has_worked=self.has_worked)
        return nullcontext()

    def _open_batch(
        self, ctx: Context, seen: Run, worker: Worker, *, is_claimed: bool
    ) -> tuple[Snapshot, Run]:
        seal = _seal(ctx.repo) if worker in _SEALED else None
        with settling.changing(ctx, self.control, seen, "run dispatch") as (tx, run):
            task = runs.task_of(run, tx)
            if task and worker == "implement-plan":
                ledger.note_bystanders(ctx.repo, run, task, has_worked=self.has_worked)
            if task and worker == "review-implement":
                review, _ = review_subject.open_round(
                    ctx.repo, tx, review_subject.of_task(task, tx)
                )
                reviews.require_countable(review, "claimed" if is_claimed else "isolated", tx)
            local.trust(ctx.repo, run.request_hash())
            runs.open_batch(run, worker, task, seal, launched_workers(ctx.repo))
        return tx, run

    def _launch(self, ctx: Context, crew: Crew, world: Snapshot, run: Run) -> None:
        if crew.worker == "implement-plan":
            jobs = run.pending[: run.most_jobs]
        else:
            jobs = run.pending
        envelopes = [job_envelopes.build(ctx.repo, run, job, world) for job in jobs]
        with ExitStack() as stack:
            spinners = [stack.enter_context(ExitStack()) for _ in jobs]
            for job, spinner in zip(jobs, spinners, strict=True):
                spinner.enter_context(
                    progress.announce(f"{PHASES[job.worker]}: {job.label}, attempt {job.attempt}")
                )
            for report in stack.enter_context(closing(crew.run(envelopes))):
                spinners[report.index].close()
                if not self.record(
                    ctx, run, runs.task_of(run, world), jobs[report.index], report.end, report.log
                ):
                    return

    def record(
        self,
        ctx: Context,
        seen: Run,
        task_seen: Task | None,
        given: Job,
        end: JobEnd,
        log: str = "",
    ) -> bool:
        """Store how one job ended.

        Return False if its batch is over, so that the others need not finish.
        """
        if _has_broken_seal(ctx.repo, seen, end):
            changed, _ = worktrees.status(ctx.repo)
            cause = f"{listed(changed, 5) or 'HEAD'} changed, and was left in place"
            end = replace(end, contract=None, cause=cause, wrote=True)
        elif task_seen and given.worker == "qa-automation":
            byproducts.note(ctx.repo, task_seen.all_paths())
        with ctx.transaction("job submit") as tx:
            self.control.require()
            run = tx.get(Run, seen.id)
            if task_seen and tx.get(Task, task_seen.id).lease_epoch != task_seen.lease_epoch:
                raise Conflict(
                    "lease_held",
                    f"the lease on {task_seen.id} was taken over while {given.label} ran, so its"
                    " result was not recorded",
                    hint=(
                        f"leave it to the new holder; `git workflow next --id {task_seen.id}` says"
                        " where it stands"
                    ),
                )
            job = next((job for job in run.pending if job.id == given.id), None)
            if job is None:
                return False
            runs.end_job(run, job, end, tx)
        self.said.append(f"{job.label}, attempt {job.attempt}: {_told(end, log)}")
        return run.batch is not None


def _has_broken_seal(repo: Repo, run: Run, end: JobEnd) -> bool:
    """Have tracked files changed since a batch of readers opened?

    A sandboxed one cannot have done that.
    """
    assert run.batch
    if not run.batch.seal or end.independence == "isolated" or end.wrote:
        return False
    return _seal(repo) != run.batch.seal


def _told(end: JobEnd, log: str) -> str:
    if end.contract:
        return end.contract.status
    if log:
        return f"failed: {end.cause} (its output is in {log})"
    return f"failed: {end.cause}"
