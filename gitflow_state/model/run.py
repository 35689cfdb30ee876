"""A run of the pipeline: its stage, its budgets, and the log of every job with its contract."""

from typing import Literal

from pydantic import Field

from gitflow_state.model.base import Model, Record, Text, Title, id_pattern
from gitflow_state.model.contract import Contract, Worker
from gitflow_state.model.plan import Plan
from gitflow_state.model.review import Finding, Independence
from gitflow_state.model.tokens import Tokens
from gitflow_state.values import digest

Mode = Literal["spec", "plan", "implement", "cook", "debug"]
Phase = Literal["spec", "plan", "delivery", "debug"]
PHASES: dict[Worker, Phase] = {
    "create-spec": "spec",
    "review-spec": "spec",
    "create-plan": "plan",
    "review-plan": "plan",
    "implement-plan": "delivery",
    "review-implement": "delivery",
    "qa-automation": "delivery",
    "debug-investigator": "debug",
}
REPAIR_ROUNDS = 3


class Job(Model):
    """One attempt of one worker.

    It is `done` with a contract, `failed` with a cause, or `void` if it was overtaken.
    """

    id: str
    worker: Worker
    persona: str | None = None
    step: str | None = None
    attempt: int = 1
    status: Literal["pending", "done", "failed", "void"] = "pending"
    contract: Contract | None = None
    cause: Text | None = None
    by: str | None = None
    independence: Independence | None = None  # of a judge
    tokens: Tokens | None = None
    handed_out_at: str | None = None
    finished_at: str | None = None
    duration_ms: int | None = None

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.worker, self.persona, self.step)))

    @property
    def is_judge(self) -> bool:
        """Does it judge others' work, and make none?"""
        return self.worker.startswith(("review-", "qa-"))


class Batch(Model):
    """The jobs whose results are judged together.

    `basis` names the state of the Task that they were given.
    """

    worker: Worker
    jobs: list[str]
    basis: str
    seal: str | None = None


class Run(Record):
    """A run of `debug` has no Task. `stage` is the next worker while the Task is a draft."""

    PREFIX = "PIPE-"

    kind: Literal["run"] = "run"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal["open", "waiting", "finished", "cancelled"] = "open"
    task_id: str | None = None
    name: Title
    request: Text
    plan_file: str | None = None  # the hash of its path
    mode: Mode
    most_jobs: int = Field(default=4, ge=1, le=64)
    worktree: bool = False
    launched: list[Worker] = []  # the workers that had a runner when it was last driven

    offered: Plan | None = None  # from a file or `task plan`, in the planner's place
    offered_after: int = 0  # how many jobs there were by then

    stage: Worker | None = None
    batch: Batch | None = None
    jobs: list[Job] = []
    repairs: dict[Phase, int] = {}
    is_delivered: bool = False
    findings: list[Finding] = []
    feedback: Text = ""
    questions: list[Text] = []
    answers: list[Text] = []
    reason: Text | None = None  # why it last stopped for the user

    @property
    def delivers(self) -> bool:
        """Does it go on to implement the Plan?"""
        return self.mode in ("implement", "cook")

    @property
    def is_over(self) -> bool:
        return self.status in ("finished", "cancelled")

    @property
    def batch_jobs(self) -> list[Job]:
        if self.batch is None:
            return []
        return [job for job in self.jobs if job.id in self.batch.jobs]

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.batch_jobs if job.status == "pending"]

    @property
    def is_batch_done(self) -> bool:
        """Is there a batch whose jobs have all ended, and which waits to be judged?"""
        return self.batch is not None and not self.pending

    @property
    def plan(self) -> Plan | None:
        """The latest Plan: the one that was offered, unless the planner has revised it since."""
        for job in reversed(self.jobs[self.offered_after :]):
            if job.worker == "create-plan" and job.contract and job.contract.plan:
                return job.contract.plan
        return self.offered

    def request_hash(self) -> str:
        return digest([self.project_id, self.id, self.request])

    def latest(self, worker: Worker) -> Contract | None:
        """Return the last contract of a worker."""
        for job in reversed(self.jobs):
            if job.worker == worker and job.contract:
                return job.contract
        return None
