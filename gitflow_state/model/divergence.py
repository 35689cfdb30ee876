"""Two versions of one record, which two clones changed, kept until a person resolves them."""

from typing import Literal

from pydantic import Field

from gitflow_state.model.base import Record, id_pattern
from gitflow_state.values import Json


class Divergence(Record):
    """`in_force` is also the record itself, which no command changes meanwhile."""

    PREFIX = "CONF-"

    kind: Literal["divergence"] = "divergence"
    id: str = Field(pattern=id_pattern(PREFIX))
    status: Literal["open", "resolved"] = "open"
    record_id: str
    in_force: Json
    set_aside: Json
    set_aside_in: str | None = None  # the clone whose own version was set aside
    taken: Literal["inForce", "setAside"] | None = None
    resolved_by: str | None = None
