"""The fields of stored records, for readers that use no pydantic.

`tools/schemas` writes fields.json.
"""

from __future__ import annotations

import json
import os

from gitflow_state import __version__
from gitflow_state.errors import Broken
from gitflow_state.values import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from gitflow_state.state.agenda_types import Entry, Fact
    from gitflow_state.state.record_types import RecordJson


_tables: Json = {}


def too_new(what: str) -> Broken:
    """Refuse what this version does not know. It may be a restriction, so it is never ignored."""
    return Broken(
        "unsupported_schema",
        f"{what}, which git workflow {__version__} does not know",
        hint="upgrade gitflow-state to the version that wrote it; do not delete or edit the state",
    )


def _table(name: str) -> Any:
    if not _tables:
        with open(os.path.join(os.path.dirname(__file__), "fields.json"), "rb") as file:
            _tables.update(json.load(file))
    return _tables[name]


def names(model: str) -> list[str]:
    """List a model's fields, as they are stored."""
    return list(_table("models")[model]["fields"])


def complete(stored: Mapping[str, Any], model: str, where: str) -> Any:
    """Copy `stored`, with the default of each field that it leaves out, at every depth."""
    shape = _table("models")[model]
    if unknown := stored.keys() - shape["fields"]:
        raise too_new(f"{where} has the field {min(unknown)}")
    found = {**shape["defaults"], **stored}
    for name, inner in shape["nested"].items():
        value = found.get(name)
        if isinstance(value, dict):
            found[name] = complete(value, inner, where)
        elif value and isinstance(value, list):
            found[name] = [
                complete(item, inner, where) if isinstance(item, dict) else item for item in value
            ]
    return found


def complete_record(stored: Mapping[str, Any]) -> RecordJson:
    kind, record_id = str(stored.get("kind")), str(stored.get("id"))
    if kind not in _table("kinds"):
        raise too_new(f"{record_id} is of the kind {kind}")
    record: RecordJson = complete(stored, _table("kinds")[kind], record_id)
    return record


def known_facts(entry: Entry) -> list[Fact]:
    """Return the facts that an entry assumes, and refuse one that this version cannot check."""
    for fact in entry["assumes"]:
        if fact["fact"] not in _table("facts"):
            raise too_new(f"the agenda of {entry['id']} assumes the fact {fact['fact']}")
    return entry["assumes"]
