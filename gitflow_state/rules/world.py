"""What a rule may know besides the record that it is given."""

from typing import Protocol, TypeVar

from gitflow_state.model.base import Record, Via
from gitflow_state.model.knowledge import KnowledgeMap
from gitflow_state.model.project import Project

R = TypeVar("R", bound=Record)


class World(Protocol):
    actor: str
    via: Via | None
    clone: str | None
    now: str

    @property
    def state_commit(self) -> str | None:
        """The commit of the state that is being changed."""

    @property
    def project(self) -> Project: ...

    @property
    def knowledge(self) -> KnowledgeMap: ...

    def get(self, kind: type[R], record_id: str) -> R: ...

    def add(self, record: Record) -> None: ...
