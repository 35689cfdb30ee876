"""Each status against each event, without Git.

A row gives the status after each event, or `!` and the code of the refusal.
"""

from typing import get_args

import in_memory
import pytest

from gitflow_state.audit import consistency, shape
from gitflow_state.errors import Refusal, WorkflowError
from gitflow_state.model.milestone import Milestone
from gitflow_state.model.task import Task, TaskStatus
from gitflow_state.rules import gates, milestones, succession, tasks
from gitflow_state.rules.kinds import rules_for

ASKS_PLAN = "awaiting_execution_authorization"
ASKS_RESULT = "awaiting_final_acceptance"


def approve(record, world):
    require_gate(record)
    in_memory.approve(record, world)


def reject(record, world):
    require_gate(record)
    gates.reject(record, "No", world)


def require_gate(record):
    if record.gate is None:
        raise Refusal("no_gate", "no gate is open", hint="")


TASK_EVENTS = {
    "plan": lambda task, world: tasks.set_plan(task, in_memory.plan("Another title"), world),
    "approve": approve,
    "reject": reject,
    "start": in_memory.start,
    "complete": in_memory.complete,
    "rebind": tasks.rebind_knowledge,
    "block": lambda task, world: tasks.block(task, "No key", world),
    "unblock": lambda task, world: tasks.unblock(task, "Here it is", world),
    "reopen": lambda task, world: tasks.reopen(task, "One more thing", world),
    "cancel": lambda task, world: tasks.cancel(task, "Not needed", world),
}
OPEN_TASK = {
    "plan": ASKS_PLAN,
    "approve": "!no_gate",
    "reject": "!no_gate",
    "start": "!wrong_status",
    "complete": "!no_running_step",
    "rebind": "!knowledge_unchanged",
    "block": "blocked",
    "unblock": "!not_blocked",
    "reopen": "!wrong_status",
    "cancel": "cancelled",
}
CLOSED_TASK = OPEN_TASK | dict.fromkeys(
    ["plan", "rebind", "block", "unblock", "reopen", "cancel"], "!task_closed"
)
TASKS = {
    "draft": OPEN_TASK | {"rebind": "!wrong_status"},
    ASKS_PLAN: {
        **OPEN_TASK,
        "approve": "authorized",
        "reject": "draft",
        "start": "!not_authorized",
        "reopen": "!not_authorized",
    },
    "authorized": OPEN_TASK | {"start": "in_progress"},
    "in_progress": {
        **OPEN_TASK,
        "start": "!lease_held",
        "complete": "awaiting_review",
        "rebind": "!step_in_progress",
    },
    "awaiting_review": OPEN_TASK | {"reopen": "in_progress"},
    ASKS_RESULT: {
        **OPEN_TASK,
        "approve": "accepted",
        "reject": "in_progress",
        "reopen": "in_progress",
    },
    "accepted": OPEN_TASK | {"reopen": "in_progress"},
    "merged": CLOSED_TASK,
    "blocked": {
        **OPEN_TASK,
        "plan": "!task_blocked",
        "rebind": "!task_blocked",
        "block": "!task_blocked",
        "unblock": ASKS_PLAN,
    },
    "cancelled": CLOSED_TASK,
    "concluded": CLOSED_TASK,
}

MILESTONE_EVENTS = {
    "amend": lambda record, world: milestones.amend(record, [], {"title": "New"}, "Why", world),
    "approve": approve,
    "reject": reject,
    "validate": lambda record, world: milestones.validate(
        record, in_memory.evidence(world), None, world
    ),
    "cancel": lambda record, world: milestones.cancel(record, "Not needed", world),
}
OPEN_MILESTONE = {
    "amend": ASKS_PLAN,
    "approve": "!no_gate",
    "reject": "!no_gate",
    "validate": "!not_authorized",
    "cancel": "cancelled",
}
CLOSED_MILESTONE = OPEN_MILESTONE | dict.fromkeys(
    ["amend", "validate", "cancel"], "!milestone_closed"
)
MILESTONES = {
    "draft": OPEN_MILESTONE | {"amend": "draft"},
    ASKS_PLAN: OPEN_MILESTONE | {"approve": "active", "reject": "draft"},
    "active": OPEN_MILESTONE | {"validate": "!members_not_merged"},
    ASKS_RESULT: {
        **OPEN_MILESTONE,
        "approve": "accepted",
        "reject": "active",
        "validate": ASKS_RESULT,
    },
    "accepted": CLOSED_MILESTONE,
    "cancelled": CLOSED_MILESTONE,
}


def outcome(record, event, world):
    """A refusal must change nothing, and any other event leave a record that is believed."""
    before = record.model_copy(deep=True)
    try:
        event(record, world)
    except WorkflowError as error:
        assert record == before
        return f"!{error.code}"
    in_memory.settle(world)
    record.revision += 1
    assert shape.malformed(record) is None
    assert consistency.hazard(record, world) is None
    assert consistency.inconsistency(record, world) is None
    assert succession.rewrite(before, record) is None
    is_over = record.status in ("merged", "cancelled") or getattr(record, "is_closed", False)
    assert (rules_for(record.id).entry(record, world) is None) == is_over
    return record.status


def outcomes(make, status, events):
    found = {}
    for name, event in events.items():
        world = in_memory.new_world()
        found[name] = outcome(make(status, world), event, world)
    return found


@pytest.mark.parametrize("status", get_args(TaskStatus))
def test_a_task_meets_each_event(status):
    assert outcomes(in_memory.task_in, status, TASK_EVENTS) == TASKS[status]


@pytest.mark.parametrize("status", get_args(Milestone.model_fields["status"].annotation))
def test_a_milestone_meets_each_event(status):
    assert outcomes(in_memory.milestone_in, status, MILESTONE_EVENTS) == MILESTONES[status]


@pytest.mark.parametrize(
    "status, action",
    [
        ("draft", "plan"),
        (ASKS_PLAN, "approve"),
        ("authorized", "start_step"),
        ("in_progress", "work"),
        ("awaiting_review", "review"),
        (ASKS_RESULT, "approve"),
        ("accepted", "merge"),
        ("blocked", "unblock"),
    ],
)
def test_each_open_status_has_its_next_action(status, action):
    world = in_memory.new_world()
    task = in_memory.task_in(status, world)
    assert rules_for(Task.PREFIX).entry(task, world)["answer"]["action"] == action
