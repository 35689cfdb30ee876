"""The stand-in for pydantic's private loader saves time, and can cost nothing else."""

import subprocess
import sys

START = """
import sys
from gitflow_state.cli import no_plugins
no_plugins.install()
from gitflow_state.model.plan import Brief
assert Brief.parse({"goal": "Less"}, "Brief").goal == "Less"
"""


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_a_model_is_validated_without_a_search_for_plugins():
    done = python(START + "print('importlib.metadata' in sys.modules)")
    assert done.stdout == "False\n", done.stderr


def test_a_pydantic_that_wants_more_of_its_loader_gets_the_real_one():
    done = python(
        START + "from pydantic.plugin._loader import PYDANTIC_ENTRY_POINT_GROUP as it; print(it)"
    )
    assert done.stdout == "pydantic\n", done.stderr
