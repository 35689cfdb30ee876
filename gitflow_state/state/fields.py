"""The fields of stored records, for readers that use no pydantic. `tools/schemas` writes fields.json."""

from __future__ import annotations

import json
import os

from gitflow_state import __version__
from gitflow_state.errors import Broken
from gitflow_state.values import Json

_tables: Json = {}


def too_new(what: str) -> Broken:
    """What this version does not know may be a restriction, so it is never ignored."""
    return Broken(
        "unsupported_schema",
        f"{what}, which git workflow {__version__} does not know",
        hint="upgrade gitflow-state to the version that wrote it; do not delete or edit the state",
    )


def _table(name: str) -> Json:
    if not _tables:
        with open(os.path.join(os.path.dirname(__file__), "fields.json"), "rb") as file:
            _tables.update(json.load(file))
    found: Json = _tables[name]
    return found


def complete(stored: Json, model: str, where: str) -> Json:
    """A copy of `stored` with the default of each field that it leaves out, at every depth."""
    shape = _table("models")[model]
    if unknown := stored.keys() - shape["fields"]:
        raise too_new(f"{where} has the field {min(unknown)}")
    found = {**shape["defaults"], **stored}
    for name, inner in shape["nested"].items():
        value = found.get(name)
        if isinstance(value, dict):
            found[name] = complete(value, inner, where)
        elif value and isinstance(value, list):
            found[name] = [complete(item, inner, where) if isinstance(item, dict) else item for item in value]
    return found


def complete_record(stored: Json) -> Json:
    kind, record_id = str(stored.get("kind")), str(stored.get("id"))
    if kind not in _table("kinds"):
        raise too_new(f"{record_id} is of the kind {kind}")
    return complete(stored, _table("kinds")[kind], record_id)
