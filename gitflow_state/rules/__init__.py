"""Transitions. A rule changes the records that it is given or raises a refusal; it touches neither Git nor a terminal.

The module that `model.records` names for a kind of record has `entry(record, world)` and `links(record)`. It has
`approve` and `reject` if the kind has gates, and `settle` if the record must follow changes to those it watches.
"""

from importlib import import_module
from types import ModuleType

from gitflow_state.model.records import kind_of


def rules_for(record_id: str) -> ModuleType:
    return import_module(f"gitflow_state.rules.{kind_of(record_id)[2]}")
