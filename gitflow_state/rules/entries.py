"""The parts of an agenda entry: an answer for `next`, and the facts that it assumes."""

from gitflow_state.agenda.reading import quiet
from gitflow_state.model.base import Approval, Question, Record
from gitflow_state.values import Json

Link = tuple[str, str]


def act(action: str, role: str, record_id: str, why: str, *command: str, **more: object) -> Json:
    """An answer with a command, given without `git workflow`."""
    answer = {"action": action, "role": role, "id": record_id, "why": why, "command": ["git", "workflow", *command]}
    return {**answer, "canProceed": action not in ("unblock", "resolve"), **more}


def refresh(record_id: str, why: str) -> Json:
    return act("refresh", "coordinator", record_id, why, "refresh", "--id", record_id)


def ask(question: Question | None, why: str, lines: list[str]) -> Json:
    """A gate: all that it binds, all that it authorizes in words, and the line to send back."""
    assert question
    code = question.code()
    gate = {"kind": question.kind, "id": question.id, "revision": question.revision, "confirmationCode": code}
    return {
        "action": "approve",
        "role": "person",
        "id": question.id,
        "why": why,
        "command": None,
        "canProceed": False,
        "requiredHumanGate": {**question.binds, **gate, "shows": lines, "reply": f"approve {code}"},
    }


def fact(name: str, otherwise: Json | None, **values: object) -> Json:
    """`otherwise` answers when the fact does not hold, and `unnamed` replaces it for plain `next`.

    A fact with `voids` set withholds the record's gate from `approve` too.
    """
    return {"fact": name, "otherwise": otherwise, **values}


def entry(record: Record, title: str, lane: str, order: str, answer: Json, *assumes: Json, **more: object) -> Json:
    """Within a lane, entries rank by `order`, then oldest first."""
    return {
        "id": record.id,
        "title": title,
        "status": record.status,
        "lane": lane,
        "rank": order + record.id[-26:],
        "answer": answer,
        "assumes": list(assumes),
        **more,
    }


def gate_links(record: Record) -> list[Link]:
    return [("code", question.code())] if (question := record.question()) else []


def question_again(record: Record, authorizations: list[Approval], definition_hash: str) -> Question:
    """The gate for a clone in which a record's commands were not authorized. It stands while the authorization does."""
    return Question(
        kind="milestone_execution_authorization" if record.id.startswith("MS-") else "task_execution_authorization",
        binds={"definitionHash": definition_hash, "inThisClone": True},
        nonce=authorizations[-1].nonce,
        project_id=record.project_id,
        id=record.id,
        revision=len(authorizations),
    )


def trusted(again: Question, lines: list[str]) -> Json:
    """Plain `next` leaves work that was authorized elsewhere to that clone; `next --id` asks again."""
    gate = ask(again, "This was authorized in another clone. Let this one run its commands?", lines)
    elsewhere = quiet("wait", f"{again.id} is with the clone that authorized it", again.id)
    return fact("trusted", gate, hash=again.binds["definitionHash"], unnamed=elsewhere)


def left_to_its_home(record: Record) -> list[Json]:
    """Until it is authorized, plain `next` offers work only in one clone, or two would do it."""
    elsewhere = quiet("wait", f"{record.id} is with another clone; `next --id {record.id}` takes it up here", record.id)
    return [fact("ours", None, clone=record.home, unnamed=elsewhere)] if record.home else []


def landed(record_id: str, task_ids: list[str]) -> list[Json]:
    """Another clone may have merged these Tasks, or someone may have reset the base."""
    why = "Pull the base, merge back what it lost, or `allow --commit` what a rebase changed. It lacks"
    behind = act("resolve", "person", record_id, why)
    return [fact("landed", {**behind, "command": ["git", "pull"]}, ids=task_ids)] if task_ids else []
