"""Every kind of stored record, by the start of its id."""

from importlib import import_module

from gitflow_state.model.base import Record

# Imported on demand: defining a pydantic class costs about a millisecond, and a command needs few of them.
# `rules.KIND` in the third column derives the record's agenda entry and links.
KINDS = {
    "PROJECT-KNOWLEDGE-MAP": ("knowledge", "KnowledgeMap", "knowledge"),
    "PROJECT": ("project", "Project", "policy"),
    "TASK-": ("task", "Task", "task_agenda"),
    "REV-": ("review", "Review", "review_agenda"),
    "EXC-": ("exception", "Exemption", "exceptions"),
    "MS-": ("milestone", "Milestone", "milestone_agenda"),
    "DISC-": ("milestone", "Discovery", "discovery"),
    "GRAPH-": ("graph", "GraphBinding", "graph"),
    "PIPE-": ("run", "Run", "run_agenda"),
    "CONF-": ("divergence", "Divergence", "divergence"),
}


def kind_of(record_id: str) -> tuple[str, str, str]:
    for prefix, kind in KINDS.items():
        if record_id.startswith(prefix):
            return kind
    raise KeyError(record_id)


def class_of(record_id: str) -> type[Record]:
    module, name, _ = kind_of(record_id)
    found: type[Record] = getattr(import_module(f"gitflow_state.model.{module}"), name)
    return found
