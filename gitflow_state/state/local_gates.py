"""Questions for this clone's person alone, which are never synced. A record has at most one at a time.

A local gate is a whole `answer`, which holds while its record stays at `revision`. A rider adds `lines` to the stored
gate whose `code` it names. A yes to either trusts its `grants` here.
"""

from __future__ import annotations

import json
import os

from gitflow_state.git.repo import Repo
from gitflow_state.state import local
from gitflow_state.state.reader import State
from gitflow_state.values import Json


def _read(repo: Repo, record_id: str) -> Json:
    found: Json = json.loads(local.read(local.path(repo, "gates", record_id)) or "{}")
    return found


def keep(repo: Repo, record_id: str, question: Json) -> None:
    local.write(local.path(repo, "gates", record_id), json.dumps(question).encode(), 0o600)


def drop(repo: Repo, record_id: str) -> None:
    if os.path.exists(file := local.path(repo, "gates", record_id)):
        os.unlink(file)


def open_gate(state: State, record_id: str) -> Json | None:
    found = _read(state.repo, record_id)
    is_open = "answer" in found and state.has(record_id) and state.stored(record_id)["revision"] == found["revision"]
    return found if is_open else None


def with_code(state: State, code: str) -> Json | None:
    folder = local.path(state.repo, "gates")
    for record_id in os.listdir(folder) if os.path.isdir(folder) else []:
        if "." not in record_id and (found := open_gate(state, record_id)) and found["code"] == code:
            return found
    return None


def rider(repo: Repo, record_id: str, code: str) -> Json | None:
    found = _read(repo, record_id)
    return found if "lines" in found and found["code"] == code else None


def with_rider(repo: Repo, answer: Json) -> Json:
    """An answer of `next`, with all that its gate shows in this clone."""
    gate = answer.get("requiredHumanGate")
    if not gate or not (found := rider(repo, gate["id"], gate["confirmationCode"])):
        return answer
    return {**answer, "requiredHumanGate": {**gate, "shows": gate["shows"] + found["lines"]}}
