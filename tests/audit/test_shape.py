"""Whose fault is it? A record that would break a rule is refused first, and a bug stays a bug."""

import copy
import json
from contextlib import suppress
from pathlib import Path
from typing import get_args

import in_memory
import pytest
from harness import STATE, Checkout
from teamwork import member

from gitflow_state.actions.context import Context
from gitflow_state.actions.sync import sync
from gitflow_state.audit import consistency, shape
from gitflow_state.errors import WorkflowError
from gitflow_state.model.task import TaskStatus
from gitflow_state.rules import succession
from gitflow_state.rules.kinds import rules_for
from gitflow_state.state.layout import FORMAT
from gitflow_state.store.snapshot import Snapshot, parse


def stored_world(folder):
    """The released state, which has every kind of record."""
    checkout = Checkout(folder)
    checkout.git("init", "-q", "--bare")
    bundle = Path(__file__).parents[1] / f"stored/format-{FORMAT}.bundle"
    checkout.git("fetch", "-q", bundle, f"{STATE}:{STATE}")
    world = Snapshot(None)
    for path in checkout.git("ls-tree", "-r", "--name-only", STATE, "records").split():
        world.add(parse(Path(path).name, json.loads(checkout.git("show", f"{STATE}:{path}"))))
    return world


def world_of_every_status(folder):
    world = in_memory.new_world()
    for status in get_args(TaskStatus):
        in_memory.task_in(status, world)
    for status in ("awaiting_execution_authorization", "active", "awaiting_final_acceptance"):
        in_memory.milestone_in(status, world)
    in_memory.exception(world)
    return world


def variants(value):
    """Yield copies of a JSON value, each with one part emptied, dropped or replaced."""
    if isinstance(value, dict):
        parts = value.items()
    elif isinstance(value, list):
        parts = enumerate(value)
    else:
        yield {str: "other", int: 99, bool: not value}.get(type(value), "other")
        return
    for key, part in parts:
        changed = copy.copy(value)
        del changed[key]
        yield changed
        for other in (None, *variants(part)):
            changed = copy.copy(value)
            changed[key] = other
            yield changed


def with_each_status(record):
    for status in get_args(type(record).model_fields["status"].annotation):
        yield {**record.dump(), "status": status}


def take_in(old, new, world):
    """Do with a record what `sync` does with one that it has fetched."""
    if shape.malformed(new) or shape.dangling(new, world):
        return False
    if new.kind in ("project", "knowledge_map") and consistency.inconsistency(new, world):
        return False
    if consistency.hazard(new, world):
        return False
    succession.rewrite(old, new)
    consistency.inconsistency(new, world)
    consistency.unbacked(new, world)
    rules_for(new.id).links(new)
    rules_for(new.id).entry(new, world)
    return True


@pytest.mark.parametrize("make", [stored_world, world_of_every_status])
def test_no_record_that_passes_the_checks_breaks_a_rule(make, tmp_path):
    world = make(tmp_path)
    taken = 0
    for old in list(world.records.values()):
        for stored in (*variants(old.dump()), *with_each_status(old)):
            with suppress(WorkflowError):
                world.add(new := parse(old.id, stored))
                taken += take_in(old, new, world)
        world.add(old)
    assert taken > 100


def test_a_bug_of_ours_is_not_blamed_on_a_teammate(project, monkeypatch):
    remote = project.add_remote()
    project.wf("sync")
    other = member(remote, "other")
    other.authorized()
    other.wf("sync")
    monkeypatch.setattr(consistency, "hazard", lambda record, world: record.no_such_field)

    with Context(str(project.path)) as ctx, pytest.raises(AttributeError, match="no_such_field"):
        sync(ctx)
