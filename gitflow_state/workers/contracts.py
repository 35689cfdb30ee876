"""Reads the contract that a worker printed, and checks it."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from gitflow_state.errors import BadInput
from gitflow_state.formats import lp_contracts
from gitflow_state.formats.source import parse_json
from gitflow_state.git.repo import Repo
from gitflow_state.model.contract import MOST_BYTES, Contract, Worker
from gitflow_state.rules import ownership
from gitflow_state.values import DATA


def _invalid(cause: str) -> BadInput:
    return BadInput(
        "invalid_contract", cause, hint="give one JSON object that fits the envelope's outputSchema"
    )


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(
        json.loads(Path(DATA, "schemas", "contract.schema.json").read_bytes())
    )


def _without_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value


def contract_value(text: str) -> object:
    """Parse the JSON that a worker's output is or ends with, or has in a fence.

    Words under the fence join the report. Two contracts are none.
    """
    text = text.lstrip("\ufeff").strip()
    if not text:
        raise _invalid("it printed no contract")
    start = _start_of_json(text)
    if start is None or '"status"' in text[:start]:
        raise _invalid("it printed prose in place of a contract")
    if len(text[start:].encode(errors="replace")) > MOST_BYTES:
        raise _invalid(f"its contract is larger than {MOST_BYTES >> 10} KiB")
    body, _, after = text[start:].partition("\n```")
    if '"status"' in after:
        raise _invalid("it printed prose in place of a contract")
    value = parse_json(body.removesuffix("```"), "its contract")
    if isinstance(value, dict) and after.strip() and isinstance(value.get("report", ""), str):
        value["report"] = f"{value.get('report', '')}\n\n{after.strip()}".strip()
    return value


def _start_of_json(text: str) -> int | None:
    if fence := re.search(r"(?:\A|\n)```(?:json)?\s*\n(?=\{)", text):
        return fence.end()
    if brace := re.search(r"^\{", text, re.MULTILINE):
        return brace.start()
    return None


def unsound(repo: Repo, contract: Contract, worker: Worker, reviewed: list[str]) -> str | None:
    """Say what is wrong with a valid contract, as only the whole Plan or the repository can show.

    `reviewed` are the head and the base of a change that a panel reviews. A finding may cite only
    their files.
    """
    if worker == "create-plan" and contract.plan:
        return ownership.conflict(contract.plan.steps)
    if not reviewed:
        return None
    for path in filter(None, (finding.surely_cited for finding in contract.findings)):
        if not any(repo.objects.blobs(commit, [path])[path] for commit in reviewed):
            return f"a finding cites {path}, which does not exist at the reviewed commit"
    return None


def checked_contract(value: object, worker: Worker, persona: str | None) -> Contract:
    try:
        value = _without_nulls(value)
    except RecursionError:
        raise _invalid("its contract is nested too deeply") from None
    if worker.startswith("review-") and isinstance(value, dict):
        value = lp_contracts.as_ours(value)
    contract = Contract.parse(value, "contract")
    if error := best_match(_validator().iter_errors(value)):
        raise _invalid(
            f"the contract does not fit its schema at {error.json_path}: {error.message[:200]}"
        )
    if fault := contract.fault(worker, persona):
        raise _invalid(f"the contract is not valid: {fault}")
    return contract
