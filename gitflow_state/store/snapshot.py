"""One commit of the state, read as validated records."""

from pydantic import ValidationError

from gitflow_state.model.base import Record, Via, now, problems
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.project import Project
from gitflow_state.model.records import class_of
from gitflow_state.rules.world import R
from gitflow_state.state import fields, layout
from gitflow_state.state.reader import State, damaged


def parse(record_id: str, raw: object) -> Record:
    """Validate a stored record. What a later version may have added is told apart from damage."""
    try:
        record = class_of(record_id).model_validate(raw)
    except ValidationError as error:
        for problem in error.errors():
            where = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                raise fields.too_new(f"{record_id} has the field {where}") from None
            if problem["type"] == "literal_error":
                raise fields.too_new(
                    f"{record_id} has {str(problem['input'])[:80]} as its {where}"
                ) from None
        raise damaged(f"{record_id}: {problems(error)[0]}") from None
    if record.id != record_id:
        raise damaged(f"{record_id} holds {record.id}")
    return record


class Snapshot:
    """A `World` for the rules. Each record is parsed once, and changes to it stay in memory.

    Without a state it has only the records that are added, so rules can be run without Git.
    """

    def __init__(self, state: State | None, actor: str = "") -> None:
        self._state, self.actor, self.now = state, actor, now()
        self.via: Via | None = None
        self.clone: str | None = None
        self.records: dict[str, Record] = {}

    @property
    def state(self) -> State:
        assert self._state
        return self._state

    @property
    def state_commit(self) -> str | None:
        return self._state.commit if self._state else None

    def has(self, record_id: str) -> bool:
        return record_id in self.records or (self._state is not None and self._state.has(record_id))

    def linked(self, kind: type[R], link: str, key: str = "") -> list[R]:
        """Return the stored records that have a link, oldest first."""
        return [self.get(kind, name) for name in self.state.linked(link, key)]

    def record(self, record_id: str) -> Record:
        if record_id not in self.records:
            self.records[record_id] = self._load(record_id)
        return self.records[record_id]

    def _load(self, record_id: str) -> Record:
        return parse(record_id, self.state.record(record_id))

    def get(self, kind: type[R], record_id: str) -> R:
        record = self.record(record_id)
        if not isinstance(record, kind):
            raise damaged(f"{record_id} is named where a {kind.__name__} should be")
        return record

    def add(self, record: Record) -> None:
        self.records[record.id] = record

    @property
    def project(self) -> Project:
        return self.get(Project, layout.PROJECT_ID)

    @property
    def knowledge(self) -> KnowledgeMap:
        return self.get(KnowledgeMap, layout.MAP_ID)
