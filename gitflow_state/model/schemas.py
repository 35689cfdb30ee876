"""The published JSON Schemas, generated from the models. `tools/schemas` writes them to schemas/."""

from gitflow_state.model.base import Model
from gitflow_state.model.contract import Contract
from gitflow_state.model.plan import Brief, Plan
from gitflow_state.model.records import KINDS, class_of
from gitflow_state.values import Json

INPUTS: dict[str, type[Model]] = {"plan": Plan, "brief": Brief, "contract": Contract}


def schemas() -> dict[str, Json]:
    """Each schema by its file name. A record's is named after its `kind`."""
    records = {model.model_fields["kind"].default.replace("_", "-"): model for model in map(class_of, KINDS)}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": dialect | model.model_json_schema() for name, model in (records | INPUTS).items()}
