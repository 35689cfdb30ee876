"""Every kind of stored record, by the start of its id."""

from importlib import import_module

from gitflow_state.model.base import Record
from gitflow_state.state import fields

# The module and the class. They are imported on demand: all of them would add 11 ms to a command.
KINDS = {
    "PROJECT-KNOWLEDGE-MAP": ("knowledge", "KnowledgeMap"),
    "PROJECT": ("project", "Project"),
    "TASK-": ("task", "Task"),
    "REV-": ("review", "Review"),
    "EXC-": ("exception", "Exemption"),
    "MS-": ("milestone", "Milestone"),
    "DISC-": ("milestone", "Discovery"),
    "GRAPH-": ("graph", "GraphBinding"),
    "PIPE-": ("run", "Run"),
    "RED-": ("redaction", "Redaction"),
    "CONF-": ("divergence", "Divergence"),
}


def prefix_of(record_id: str) -> str:
    """Return the key of `KINDS` that an id starts with."""
    for prefix in KINDS:
        if record_id.startswith(prefix):
            return prefix
    raise fields.too_new(f"{record_id} is a kind of record")


def class_of(record_id: str) -> type[Record]:
    module, name = KINDS[prefix_of(record_id)]
    found: type[Record] = getattr(import_module(f"gitflow_state.model.{module}"), name)
    return found
