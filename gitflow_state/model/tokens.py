"""Tokens, as the runners report them, and budgets of them."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field

from gitflow_state.model.base import Model

_TYPED = re.compile(r"(?i)(\d{1,3}(?:[, _]\d{3})+|\d+|\d+\.\d+(?= ?[km])) ?([km]?)(?: tokens)?")
_FACTORS = {"": 1, "k": 1000, "m": 1_000_000}
_MOST = 10**12


def _number(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not (typed := _TYPED.fullmatch(value.strip()[:40])):
        raise ValueError("should be a number of tokens, such as 500000, 500k or 1.5M")
    return round(float(re.sub(r"[, _]", "", typed[1])) * _FACTORS[typed[2].lower()])


Budget = Annotated[
    int,
    Field(ge=1, le=_MOST, strict=True),
    BeforeValidator(_number, json_schema_input_type=int | str),
]
Count = Annotated[int, Field(ge=0, le=_MOST)]


class Tokens(Model):
    """What one worker used. `input` is without what it read from a cache."""

    input: Count = 0
    cached: Count = 0
    output: Count = 0


class Usage(Model):
    """The sum over one worker's attempts, of which some may have reported nothing."""

    worker: str
    attempts: int = 0
    unreported: int = 0
    input: int = 0
    cached: int = 0
    output: int = 0
