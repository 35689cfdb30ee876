import json
from pathlib import Path

from gitflow_state.model.schemas import schemas


def test_published_schemas_are_what_the_models_generate():
    published = {file.name: json.loads(file.read_text()) for file in (Path(__file__).parents[1] / "schemas").iterdir()}
    assert published == schemas(), "run tools/schemas"
