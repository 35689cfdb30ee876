"""Launches workers through their runners, and takes from each a valid contract or the cause of its failure."""

import json
import os
import tempfile
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import Contract, Worker
from gitflow_state.model.review import Independence
from gitflow_state.state import reports
from gitflow_state.state.reader import State
from gitflow_state.store import local_questions
from gitflow_state.values import Json, listed
from gitflow_state.workers import reviewers, runners, sandbox
from gitflow_state.workers.contracts import checked_contract, contract_value
from gitflow_state.workspace import logs, seals
from gitflow_state.workspace.processes import Launch, time_limit, together

_NOT_FOUND = 127


@dataclass
class Answer:
    """How one worker ended: with `contract`, or with `cause`. `log` is the local folder that has its raw output."""

    index: int
    contract: Contract | None = None
    cause: str | None = None
    log: str = ""
    seconds: float = 0
    wrote: bool = False


class Crew:
    """Runs envelopes of one worker. Readers go into a sandbox if one works here, and are always under a seal."""

    def __init__(self, repo: Repo, worker: Worker, runner: str, seconds: float | None, strict: bool = False) -> None:
        runners.require_installed(runner, worker)
        self.repo, self.worker, self.runner, self.name = repo, worker, runner, runners.label(runner)
        self.seconds = time_limit(repo, "workflow.runnerTimeout", seconds)
        self.read_only = worker not in ("implement-plan", "qa-automation")
        self.sandbox = sandbox.find(repo, runner) if self.read_only else None
        self.independence: Independence = "isolated" if self.sandbox else "sealed"
        if worker.startswith("review-") and not reviewers.is_seen(repo, runner):
            self.independence = "claimed"
        if strict and not self.sandbox:
            raise Refusal(
                "isolation_unavailable",
                "a strict review needs a sandbox, and none works here; no reviewer was launched",
                hint="install bubblewrap (`apt install bubblewrap`), or have a person submit the review at a terminal",
            )

    def require_seen(self, state: State, record_id: str) -> None:
        """Where only an independent review will do, ask a person whether this command is one."""
        if self.independence == "claimed":
            why, lines = "Does this command review independently of the author?", [reviewers.line_for(self.runner)]
            grant = reviewers.grant_for(self.repo, self.runner)
            raise local_questions.ask(state, record_id, "reviewer_command", why, lines, grant=grant)

    def run(self, envelopes: list[Json]) -> Generator[Answer, None, None]:
        """All at once. Each answer comes as its worker ends; closing the generator ends the others."""
        if self.sandbox and self.sandbox.leak:
            cause = f"the write probe succeeded in '{self.sandbox.leak}' under {self.sandbox.name}"
            yield from (Answer(index, cause=cause, wrote=True) for index in range(len(envelopes)))
            return
        before = seals.seal(self.repo) if self.read_only else None
        # Before there is a change to vouch for, a person may well edit files while a sandboxed worker reads.
        excused = self.sandbox and self.worker != "review-implement"
        with tempfile.TemporaryDirectory(prefix="git-workflow-") as scratch:
            launches = [self._prepare(envelope, f"{scratch}/{n}") for n, envelope in enumerate(envelopes)]
            with closing(together(launches)) as ended:
                for launch in ended:
                    index = launches.index(launch)
                    answer = Answer(index, log=launch.folder, seconds=launch.took)
                    if before and not excused and (changed := seals.differences(before, seals.seal(self.repo))):
                        answer.cause, answer.wrote = f"the seal is broken: {listed(changed, 5)} changed", True
                    else:
                        self._read(answer, launch, envelopes[index]["persona"], f"{scratch}/{index}")
                    yield answer

    def _prepare(self, envelope: Json, scratch: str) -> Launch:
        os.mkdir(scratch)
        name = time.strftime(f"%Y%m%d-%H%M%S-{envelope['persona'] or self.worker}-")
        folder = tempfile.mkdtemp("", name, logs.folder(self.repo))
        Path(folder, "input").write_text(json.dumps(reports.revealed(self.repo, envelope)))
        line = runners.command_line(self.runner, envelope, scratch, read_only=self.read_only)
        return Launch(
            [*(self.sandbox.prefix if self.sandbox else []), *line], folder, self.repo.work_tree, self.seconds
        )

    def _read(self, answer: Answer, launch: Launch, persona: str | None, scratch: str) -> None:
        if launch.status == _NOT_FOUND and not launch.stopped:
            said = Path(launch.file("stderr")).read_text(errors="replace").strip()[-300:]
            raise runners.missing(self.worker, said or "its program was not found")
        if launch.stopped or launch.status:
            how = (
                f"was killed by signal {-launch.status}" if launch.status < 0 else f"exited with status {launch.status}"
            )
            answer.cause = launch.stopped or f"it {how}"
            return
        try:
            text = runners.answer(self.runner, Path(launch.file("stdout")).read_bytes(), scratch).decode()
            answer.contract = checked_contract(contract_value(text), self.worker, persona)
        except UnicodeDecodeError:
            answer.cause = "its output is not UTF-8"
        except ValueError as error:
            answer.cause = str(error)
        except BadInput as error:
            # What is wrong with an answer may quote it.
            answer.cause = reports.withhold(self.repo, "; ".join([error.message, *error.lines])[:2000])
