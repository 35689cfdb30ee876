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
    try:
        record = class_of(record_id).model_validate(raw)
    except KeyError:
        raise fields.too_new(f"{record_id} is a kind of record") from None
    except ValidationError as error:
        for problem in error.errors():
            where = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                raise fields.too_new(f"{record_id} has the field {where}") from None
            if problem["type"] == "literal_error":
                raise fields.too_new(f"{record_id} has {str(problem['input'])[:80]} as its {where}") from None
        raise damaged(f"{record_id}: {problems(error)[0]}") from None
    if record.id != record_id:
        raise damaged(f"{record_id} holds {record.id}")
    return record


class Snapshot:
    """A `World` for the rules. Each record is parsed once, and changes to it stay in memory."""

    def __init__(self, state: State | None, actor: str = "") -> None:
        self._state, self.actor, self.now = state, actor, now()
        self.via: Via | None = None
        self.clone: str | None = None
        self.records: dict[str, Record] = {}

    @property
    def state(self) -> State:
        assert self._state
        return self._state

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
