"""Two versions of one record, which two clones changed, kept until a person resolves them."""

from typing import Literal

from pydantic import Field

from gitflow_state.model.base import Record, id_pattern


class Divergence(Record):
    PREFIX = "CONF-"

    kind: Literal["divergence"] = "divergence"
    id: str = Field(pattern=id_pattern(PREFIX))
    record_id: str
