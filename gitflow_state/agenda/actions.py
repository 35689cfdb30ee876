"""The one list of what `next` can say, and of how the entries of a lane rank."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Action, Answer, Role


# Who takes each action. With no role, there is nothing to do.
ROLES: dict[Action, Role | None] = {
    "approve": "person",
    "unblock": "person",
    "resolve": "person",
    "plan": "planner",
    "materialize": "planner",
    "commit_root": "worker",
    "start_step": "worker",
    "work": "worker",
    "respond": "worker",
    "review": "reviewer",
    "refresh": "coordinator",
    "takeover": "coordinator",
    "merge": "coordinator",
    "publish": "coordinator",
    "validate": "coordinator",
    "run": "coordinator",
    "dispatch": "coordinator",
    "wait": None,
    "idle": None,
}

# These move the work tree, so a merge or a rebase that has stopped half-way comes first.
NEED_REST: tuple[Action, ...] = ("refresh", "start_step", "merge", "takeover", "validate")

# Within a lane, entries rank by stage, then by priority, then oldest first. A Task has its Plan's
# priority.
STARTED, PLANNED, DRAFT, LAST = range(4)
POLICY_RANK = (STARTED, 0)
DIVERGENCE_RANK = (STARTED, 1)
EXCEPTION_RANK = (STARTED, 2)
MILESTONE_RANK = (PLANNED, 2)
WITHOUT_TASK_RANK = (PLANNED, 9)  # a Review or an investigation that stands alone
DISCOVERY_RANK = (LAST, 2)
MAP_RANK = (LAST, 9)


def needs_person(answer: Answer) -> bool:
    return ROLES[answer["action"]] == "person"


def is_quiet(answer: Answer) -> bool:
    """Is there nothing to do?"""
    return ROLES[answer["action"]] is None


def answer(
    action: Action, why: str, record_id: str | None = None, command: list[str] | None = None
) -> Answer:
    """Build an answer of `next`. An agent can proceed unless it needs a person, or no one."""
    role = ROLES[action]
    return {
        "action": action,
        "role": role,
        "id": record_id,
        "why": why,
        "command": command,
        "canProceed": role not in (None, "person"),
    }
