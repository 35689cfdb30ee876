import json
from pathlib import Path

from gitflow_state.model.schemas import field_tables, record_types, schemas


def test_published_schemas_are_what_the_models_generate():
    published = {
        file.name: json.loads(file.read_text())
        for file in (Path(__file__).parents[2] / "schemas").iterdir()
    }
    assert published == schemas(), "run tools/schemas"


def test_the_guard_s_table_of_fields_is_what_the_models_generate():
    table = json.loads((Path(__file__).parents[2] / "gitflow_state/state/fields.json").read_text())
    assert table == field_tables(), "run tools/schemas"


def test_the_types_of_the_records_are_what_the_models_generate():
    stored = (Path(__file__).parents[2] / "gitflow_state/state/record_types.py").read_text()
    assert stored == record_types(), "run tools/schemas"
