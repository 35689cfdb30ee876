"""Launches workers through their runners, and takes from each a valid contract or the cause of its failure."""

import json
import os
import re
import tempfile
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from gitflow_state.actions import permission, reviewers
from gitflow_state.actions.inputs import parse_json
from gitflow_state.agents import logs, runners, sandbox
from gitflow_state.agents.processes import Launch, time_limit, together
from gitflow_state.errors import BadInput, Refusal
from gitflow_state.git.repo import Repo
from gitflow_state.guard import reports
from gitflow_state.guard.state import State
from gitflow_state.model.contract import MOST_BYTES, Contract, Worker
from gitflow_state.model.review import Independence
from gitflow_state.values import DATA, Json, listed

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


def _invalid(cause: str) -> BadInput:
    return BadInput("invalid_contract", cause, hint="give one JSON object that fits the envelope's outputSchema")


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(json.loads(Path(DATA, "schemas", "contract.schema.json").read_bytes()))


def _without_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def contract_value(text: str) -> object:
    """The JSON that a worker's output is or ends with, bare or in a fence. Two contracts are none."""
    text = text.lstrip("\ufeff").strip()
    fenced = re.search(r"(?:\A|\n)```(?:json)?\s*\n(?=\{)", text) if text.endswith("```") else None
    bare = re.search(r"^\{", text, re.MULTILINE)
    start = fenced.end() if fenced else bare.start() if bare else None
    if start is None or '"status"' in text[:start]:
        raise _invalid("it printed prose in place of a contract" if text else "it printed no contract")
    if len(text[start:].encode(errors="replace")) > MOST_BYTES:
        raise _invalid(f"its contract is larger than {MOST_BYTES >> 10} KiB")
    return parse_json(text[start:].removesuffix("```"), "its contract")


def checked_contract(value: object, worker: Worker, persona: str | None) -> Contract:
    try:
        value = _without_nulls(value)
    except RecursionError:
        raise _invalid("its contract is nested too deeply") from None
    contract = Contract.parse(value, "contract")
    if error := best_match(_validator().iter_errors(value)):
        raise _invalid(f"the contract does not fit its schema at {error.json_path}: {error.message[:200]}")
    if fault := contract.fault(worker, persona):
        raise _invalid(f"the contract is not valid: {fault}")
    return contract


def unfounded(repo: Repo, contract: Contract, commits: list[str]) -> str | None:
    """A finding may cite only a file of the reviewed commit, or one that the change deleted."""
    for path in filter(None, (finding.surely_cited for finding in contract.findings)):
        if not any(repo.objects.blobs(commit, [path])[path] for commit in commits):
            return f"a finding cites {path}, which does not exist at the reviewed commit"
    return None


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
            raise permission.ask(state, record_id, "reviewer_command", why, lines, grant=grant)

    def run(self, envelopes: list[Json]) -> Generator[Answer, None, None]:
        """All at once. Each answer comes as its worker ends; closing the generator ends the others."""
        if self.sandbox and self.sandbox.leak:
            cause = f"the write probe succeeded in '{self.sandbox.leak}' under {self.sandbox.name}"
            yield from (Answer(index, cause=cause, wrote=True) for index in range(len(envelopes)))
            return
        before = sandbox.seal(self.repo) if self.read_only else None
        # Before there is a change to vouch for, a person may well edit files while a sandboxed worker reads.
        excused = self.sandbox and self.worker != "review-implement"
        with tempfile.TemporaryDirectory(prefix="git-workflow-") as scratch:
            launches = [self._prepare(envelope, f"{scratch}/{n}") for n, envelope in enumerate(envelopes)]
            with closing(together(launches)) as ended:
                for launch in ended:
                    index = launches.index(launch)
                    answer = Answer(index, log=launch.folder, seconds=launch.took)
                    if before and not excused and (changed := sandbox.broken(before, sandbox.seal(self.repo))):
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
