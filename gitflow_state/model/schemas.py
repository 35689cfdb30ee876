"""What is generated from the models: the published JSON Schemas, and the guard's table of fields."""

from collections.abc import Iterator
from typing import get_args

from gitflow_state.model.base import Model
from gitflow_state.model.contract import Contract
from gitflow_state.model.plan import Brief, Plan
from gitflow_state.model.project import Settings
from gitflow_state.model.records import KINDS, class_of
from gitflow_state.values import Json

INPUTS: dict[str, type[Model]] = {"plan": Plan, "brief": Brief, "contract": Contract}


def schemas() -> dict[str, Json]:
    """Each schema by its file name. A record's is named after its `kind`."""
    records = {model.model_fields["kind"].default.replace("_", "-"): model for model in map(class_of, KINDS)}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": dialect | model.model_json_schema() for name, model in (records | INPUTS).items()}


def _models_in(annotation: object) -> Iterator[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def field_tables() -> Json:
    """For `guard.fields`: each stored model's fields, the models within them, and the defaults that are left out."""
    records = [class_of(prefix) for prefix in KINDS]
    pending: list[type[Model]] = [*records, Settings]
    shapes: Json = {}
    while pending:
        model = pending.pop()
        fields = {field.alias: field for field in model.model_fields.values()}
        nested = {name: inner for name, field in fields.items() for inner in _models_in(field.annotation)}
        shapes[model.__name__] = {
            "fields": list(fields),
            "nested": {name: inner.__name__ for name, inner in nested.items()},
            "defaults": {name: field.default for name, field in fields.items() if field.exclude_if},
        }
        pending += [inner for inner in nested.values() if inner.__name__ not in shapes]
    kinds = {model.model_fields["kind"].default: model.__name__ for model in records}
    return {"kinds": kinds, "models": dict(sorted(shapes.items()))}
