"""The one driver of workers, for a run and for `review run` alike.

It launches them, and takes from each a contract that is fit to store, or the cause of its failure.
"""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gitflow_state.errors import BadInput, Broken, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.hosts.host import WORKER_MARK
from gitflow_state.hosts.known import HOSTS
from gitflow_state.model.contract import Contract, Worker
from gitflow_state.model.review import Independence
from gitflow_state.model.tokens import Tokens
from gitflow_state.rules import reviews
from gitflow_state.rules.runs import JobEnd
from gitflow_state.state import reports
from gitflow_state.store import local_questions
from gitflow_state.store.snapshot import Snapshot
from gitflow_state.values import Json, listed
from gitflow_state.workers import contracts, reviewers, runners, sandbox, tripwires, withholding
from gitflow_state.workers.review_subject import Target
from gitflow_state.workspace import logs, processes, seals
from gitflow_state.workspace.processes import FolderLaunch, time_limit

if TYPE_CHECKING:
    from gitflow_state.hosts.host import Access

_NOT_FOUND = 127


@dataclass
class Ended:
    """How the worker of envelope number `index` ended.

    `log` is the local folder with its raw output.
    """

    index: int
    end: JobEnd
    log: str = ""


class Crew:
    """Runs envelopes of one worker.

    Readers go into a sandbox if one works here. Without one, and in a review of a change, a seal
    shows whether they wrote. QA gets a shell only in a sandbox, which lets it write the work tree.
    """

    def __init__(self, repo: Repo, worker: Worker, runner: str, seconds: float | None) -> None:
        runners.require_installed(runner, worker)
        self.repo = repo
        self.worker = worker
        self.runner = runner
        self.name = runners.label(runner)
        self.seconds = time_limit(repo, "workflow.runnerTimeout", seconds)
        self.read_only = worker not in ("implement-plan", "qa-automation")
        self.sandbox = sandbox.find(repo, runner) if self.read_only else None
        self.independence: Independence = "isolated" if self.sandbox else "sealed"
        self.access: Access = "read" if self.read_only else "checks"
        if worker == "qa-automation" and (around_shell := sandbox.find_for_shell(repo, runner)):
            self.sandbox, self.access = around_shell, "shell"
        if worker.startswith("review-") and not reviewers.is_seen(repo, runner):
            self.independence = "claimed"

    def require_countable(self, world: Snapshot, target: Target, *, strict: bool = False) -> None:
        """Refuse to launch reviewers whose approval would not count.

        A person may let a command count.
        """
        if (strict or world.project.policy.review == "strict") and not self.sandbox:
            raise Refusal(
                "isolation_unavailable",
                "a strict review needs a sandbox, and none works here; no reviewer was launched",
                hint=(
                    "install bubblewrap (`apt install bubblewrap`), or have a person submit the"
                    " review at a terminal"
                ),
            )
        if self.independence == "claimed" and (
            strict or reviews.needs_independence(target.review, world)
        ):
            why = "Does this command review independently of the author?"
            lines = [reviewers.line_for(self.runner)]
            grant = reviewers.grant_for(self.repo, self.runner)
            raise local_questions.ask(
                world.state, target.id, "reviewer_command", why, lines, grants=[grant]
            )

    def run(self, envelopes: list[Json]) -> Generator[Ended, None, None]:
        """Run all at once, and yield each report as its worker ends.

        Closing the generator ends the others.
        """
        if self.sandbox and self.sandbox.leak:
            cause = f"the write probe succeeded in '{self.sandbox.leak}' under {self.sandbox.name}"
            for index in range(len(envelopes)):
                yield Ended(index, JobEnd(self.name, self.independence, cause=cause, wrote=True))
            return
        if self.read_only and not self.sandbox and sandbox.must_be_its_own(self.runner):
            cause = f"{self.name}'s own sandbox does not work here, so it could read no file"
            for index in range(len(envelopes)):
                yield Ended(index, JobEnd(self.name, self.independence, cause=cause))
            return
        before = seals.seal(self.repo) if self._is_sealed() else None
        wires = self._tripwires()
        with tempfile.TemporaryDirectory(prefix="git-workflow-") as scratch:
            launches = [
                self._prepare(envelope, f"{scratch}/{index}")
                for index, envelope in enumerate(envelopes)
            ]
            with closing(processes.together(launches)) as ended:
                for launch in ended:
                    index = launches.index(launch)
                    end = JobEnd(self.name, self.independence, seconds=launch.took)
                    end.tokens = self._tokens(launch, f"{scratch}/{index}")
                    if before and (changed := seals.differences(before, seals.seal(self.repo))):
                        end.cause = f"the seal is broken: {listed(changed, 5)} changed"
                        end.wrote = True
                    elif changed := tripwires.tripped(wires, self._tripwires()):
                        end.cause = f"settings that start commands changed: {listed(changed, 5)}"
                        end.wrote = True
                    else:
                        result = self._read(launch, envelopes[index], f"{scratch}/{index}")
                        if isinstance(result, str):
                            end.cause = result
                        else:
                            end.contract = withholding.of_contract(self.repo, result)
                    yield Ended(index, end, launch.folder)

    def _tripwires(self) -> dict[str, object]:
        return tripwires.lay(self.repo, HOSTS[self.runner]) if self.access == "shell" else {}

    def _is_sealed(self) -> bool:
        """Must the work tree stay as it is?

        Before there is a change to vouch for, a sandbox is enough.
        """
        return self.read_only and (not self.sandbox or self.worker == "review-implement")

    def _prepare(self, envelope: Json, scratch: str) -> FolderLaunch:
        os.mkdir(scratch)
        name = time.strftime(f"%Y%m%d-%H%M%S-{envelope['persona'] or self.worker}-")
        folder = tempfile.mkdtemp("", name, logs.folder(self.repo))
        text = runners.input_text(self.runner, reports.revealed(self.repo, envelope))
        Path(folder, "input").write_text(text, encoding="utf-8", errors="backslashreplace")
        line = runners.command_line(
            self.runner, envelope, scratch, self.repo.work_tree, self.access
        )
        line += runners.options(self.repo, self.runner, self.worker)
        if self.sandbox:
            line = self.sandbox.prefix + line
        launch = FolderLaunch(line, self.repo.work_tree, self.seconds, folder)
        launch.env[WORKER_MARK] = self.worker
        return launch

    def _tokens(self, launch: FolderLaunch, scratch: str) -> Tokens | None:
        reported = runners.tokens(self.runner, Path(launch.file("stdout")).read_bytes(), scratch)
        return Tokens.model_validate(reported) if reported else None

    def _read(self, launch: FolderLaunch, envelope: Json, scratch: str) -> Contract | str:
        """Return a worker's contract, or why there is none."""
        if cause := self._failure(launch):
            return cause
        try:
            text = runners.answer(
                self.runner, Path(launch.file("stdout")).read_bytes(), scratch
            ).decode()
        except UnicodeDecodeError:
            return "its output is not UTF-8"
        except ValueError as error:
            return self._with_complaint(launch, str(error))
        try:
            contract = contracts.checked_contract(
                contracts.contract_value(text), self.worker, envelope["persona"]
            )
        except BadInput as error:  # what is wrong with an answer may quote it
            return reports.withhold(self.repo, "; ".join([error.message, *error.lines])[:2000])
        reviewed = []
        if envelope["persona"] and envelope["head"]:
            reviewed = [envelope["head"], envelope["base"]]
        return contracts.unsound(self.repo, contract, self.worker, reviewed) or contract

    def _failure(self, launch: FolderLaunch) -> str | None:
        if launch.stopped:
            return launch.stopped
        if launch.status == _NOT_FOUND:
            said = Path(launch.file("stderr")).read_text(errors="replace").strip()[-300:]
            raise runners.missing(self.worker, said or "its program was not found")
        if launch.status < 0:
            return f"it was killed by signal {-launch.status}"
        if launch.status:
            return self._with_complaint(launch, f"it exited with status {launch.status}")
        return None

    def _with_complaint(self, launch: FolderLaunch, cause: str) -> str:
        """Add the host's own words, which stay in this clone. A fault of its account stops all."""
        printed, errors = (Path(launch.file(name)).read_bytes() for name in ("stdout", "stderr"))
        said = runners.complaint(self.runner, printed, errors)
        if runners.is_about_the_account(said):
            raise Broken(
                "runner_unavailable",
                f"{self.name} cannot work as {self.worker}: {said}",
                hint=f"log {self.name} in, or wait for its quota; then run this command again",
            )
        return f"{cause}: {reports.withhold(self.repo, said)}" if said else cause
