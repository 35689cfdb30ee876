"""A run of the pipeline on one Task."""

from typing import Literal

from pydantic import Field

from gitflow_state.model.base import Record, id_pattern


class Run(Record):
    PREFIX = "PIPE-"

    kind: Literal["run"] = "run"
    id: str = Field(pattern=id_pattern(PREFIX))
    task_id: str
