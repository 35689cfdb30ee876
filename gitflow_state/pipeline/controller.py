"""The one loop behind both ways of driving a run. It keeps nothing in memory that the state does not hold."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field

from gitflow_state.actions.context import Context
from gitflow_state.actions.refresh import refresh_task
from gitflow_state.agenda.reading import next_for
from gitflow_state.errors import Conflict
from gitflow_state.evidence import checks
from gitflow_state.git import worktrees
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Contract, Worker
from gitflow_state.model.review import Independence
from gitflow_state.model.run import PHASES, Job, Mode, Run
from gitflow_state.model.task import Task
from gitflow_state.pipeline import delivery, job_envelopes, ledger, settling
from gitflow_state.pipeline.control import Control
from gitflow_state.rules import ownership, reviews
from gitflow_state.rules import runs as rules
from gitflow_state.rules.knowledge import require_approved
from gitflow_state.state import local
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import digest, listed
from gitflow_state.workers import contracts, crews, review_subject, runners, withholding
from gitflow_state.workspace import byproducts, checkout, seals

_SEALED = ("review-implement", "qa-automation", "debug-investigator")


def launched_workers(repo: Repo) -> list[Worker]:
    return [worker for worker in PHASES if runners.configured(repo, worker)]


def _seal(repo: Repo) -> str:
    return digest(seals.seal(repo, tracked_only=True))


def objection(repo: Repo, job: Job, task: Task | None, contract: Contract) -> str | None:
    """What is wrong with a contract that only the repository or the whole Plan can show."""
    if job.worker == "create-plan" and contract.plan:
        return ownership.conflict(contract.plan.steps)
    if job.worker == "review-implement" and task and task.work:
        return contracts.unfounded(repo, contract, [task.work.head, task.work.base])
    return None


@dataclass
class Controller:
    """`mode` is how far this command was asked to go. With `launches` off, every worker is left to the caller."""

    ctx: Context
    control: Control
    run_id: str
    mode: Mode | None = None
    launches: bool = False
    has_worked: bool = False  # the caller brings a contract, perhaps for a job that no one took
    seconds: float | None = None
    said: list[str] = field(default_factory=list)

    @contextmanager
    def place(self, run: Run, task: Task | None) -> Iterator[Context]:
        """The worktree that the workers use: this one, or the one that holds the Task's branch."""
        branch = task and task.status != "draft" and task.branch
        is_finished = task and task.status == "awaiting_review"
        is_aside = run.worktree and branch in worktrees.checkouts(self.ctx.repo)
        if branch and self.ctx.repo.tip(branch) and (is_finished or is_aside):
            with checkout.on_branch(self.ctx, branch) as there:
                yield there
        else:
            yield self.ctx

    def advance(self) -> None:
        """Go on until it is a person's turn, or that of a worker which this controller does not launch."""
        while True:
            world = self.ctx.snapshot()
            run = world.get(Run, self.run_id)
            worker, task = rules.due(run, world), rules.task_of(run, world)
            if worker is None or (self.mode in ("spec", "plan") and PHASES[worker] not in ("spec", self.mode)):
                return
            with self.place(run, task) as there:
                if not self._step(there, world if there is self.ctx else there.snapshot(), worker):
                    return

    def _step(self, ctx: Context, world: Snapshot, worker: Worker) -> bool:
        """The agenda's own facts are the guard before a dispatch: trust, knowledge, scope, dependencies and lease."""
        run = world.get(Run, self.run_id)
        task = rules.task_of(run, world)
        self.control.require()
        require_approved(world.knowledge)
        answer = next_for(world.state, run.task_id or run.id)
        is_over = run.batch is not None and not run.pending
        if answer["action"] == "refresh":
            return bool(refresh_task(ctx, answer["id"]))
        if answer["action"] == "wait" and task and task.lease:
            raise Conflict("lease_held", answer["why"], hint="run it there, or use `git workflow lease takeover` first")
        if answer["action"] not in ("run", "dispatch") and not (is_over and answer["action"] == "plan"):
            return False
        if task and worker == "implement-plan" and not task.running_steps:
            if not is_over or any(step.id == job.step for step in task.unfinished_steps for job in run.batch_jobs):
                self.control.know_lease(task.lease_epoch + 1)
                delivery.start_steps(ctx, run, task)
                return True
        if is_over:
            with self._attending(ctx, run, task, worker):
                settling.settle(ctx, self.control, world, run)
            return True
        runner = runners.configured(ctx.repo, worker)
        strict = worker == "review-implement" and world.project.policy.review == "strict"
        crew = crews.Crew(ctx.repo, worker, runner, self.seconds, strict) if runner and self.launches else None
        if crew and task and worker == "review-implement":
            if reviews.needs_independence(reviews.current(task, world), world):
                crew.require_seen(world.state, task.id)
        if task and task.status == "awaiting_review" and (crew or not run.batch):
            checkout.require_clean(ctx.repo, task.all_paths())
        if run.batch is None:
            if task and worker == "implement-plan":
                delivery.begin_merge(ctx.repo, task)
            world, run = self._open_batch(ctx, run, worker, is_claimed=runner is None)
        if crew:
            with self._attending(ctx, run, task, worker):
                self._launch(ctx, crew, world, run)
        return crew is not None

    def _attending(self, ctx: Context, run: Run, task: Task | None, worker: Worker) -> AbstractContextManager[None]:
        if task and worker == "implement-plan":
            return ledger.attending(ctx.repo, run, task, has_worked=self.has_worked)
        return nullcontext()

    def _open_batch(self, ctx: Context, seen: Run, worker: Worker, *, is_claimed: bool) -> tuple[Snapshot, Run]:
        seal = _seal(ctx.repo) if worker in _SEALED else None
        with settling.changing(ctx, self.control, seen, "run dispatch") as (tx, run):
            task = rules.task_of(run, tx)
            if task and worker == "implement-plan":
                ledger.note_bystanders(ctx.repo, run, task, has_worked=self.has_worked)
            if task and worker == "review-implement":
                target = review_subject.Target(task, reviews.current(task, tx))
                going, _ = review_subject.open_round(ctx.repo, tx, target)
                reviews.require_countable(going, "claimed" if is_claimed else "isolated", tx)
            run.launched = launched_workers(ctx.repo)
            local.trust(ctx.repo, run.request_hash())
            rules.open_batch(run, worker, task, seal)
        return tx, run

    def _launch(self, ctx: Context, crew: crews.Crew, world: Snapshot, run: Run) -> None:
        task = rules.task_of(run, world)
        jobs = run.pending[: run.most_jobs] if crew.worker == "implement-plan" else run.pending
        letters = [job_envelopes.build(ctx.repo, run, job, world) for job in jobs]
        with ExitStack() as stack:
            shown = [stack.enter_context(ExitStack()) for _ in jobs]
            for job, line in zip(jobs, shown, strict=True):
                line.enter_context(checks.announce(f"{PHASES[job.worker]}: {job.label}, attempt {job.attempt}"))
            for answer in stack.enter_context(closing(crew.run(letters))):
                shown[answer.index].close()
                job = jobs[answer.index]
                if answer.contract and (cause := objection(ctx.repo, job, task, answer.contract)):
                    answer.contract, answer.cause = None, cause
                if not self.record(ctx, run, job, answer, crew.name, crew.independence, task):
                    return

    def record(
        self, ctx: Context, seen: Run, given: Job, answer: crews.Answer, by: str, independence: Independence,
        task_seen: Task | None,
    ) -> bool:  # fmt: skip
        """Store how one job ended. False if its batch is over, so that the other workers need not finish."""
        assert seen.batch
        if seen.batch.seal and independence != "isolated" and not answer.wrote and _seal(ctx.repo) != seen.batch.seal:
            changed = listed(worktrees.status(ctx.repo)[0], 5) or "HEAD"
            answer.contract, answer.cause, answer.wrote = None, f"{changed} changed, and was left in place", True
        elif task_seen and given.worker == "qa-automation":
            byproducts.note(ctx.repo, task_seen.all_paths())
        with ctx.transaction("job submit") as tx:
            self.control.require()
            run = tx.get(Run, seen.id)
            task = rules.task_of(run, tx)
            if task and task_seen and task.lease_epoch != task_seen.lease_epoch:
                raise Conflict(
                    "lease_held",
                    f"the lease on {task.id} was taken over while {given.label} ran, so its result was not recorded",
                    hint=f"leave it to the new holder; `git workflow next --id {task.id}` says where it stands",
                )
            job = next((job for job in run.pending if job.id == given.id), None)
            if job is None:
                return False
            job.status, job.cause = "done" if answer.contract else "failed", answer.cause
            job.contract = answer.contract and withholding.of_contract(ctx.repo, answer.contract)
            job.by, job.finished_at, job.duration_ms = by, tx.now, round(answer.seconds * 1000)
            if job.worker.startswith("review-"):
                job.independence = independence if answer.contract else "unverified"
            going = reviews.current(task, tx) if task and job.worker == "review-implement" else None
            if going and answer.cause and (independence != "claimed" or answer.wrote):
                reviews.record_fault(going, job.label, answer.cause, tx)
            if answer.wrote:
                rules.stop(run, f"Scope violation: {job.label} may change no file, but {answer.cause}.", [], tx)
        how = answer.contract.status if answer.contract else f"failed: {answer.cause}"
        where = f" (its output is in {answer.log})" if answer.cause and answer.log else ""
        self.said.append(f"{job.label}, attempt {job.attempt}: {how}{where}")
        return run.batch is not None
