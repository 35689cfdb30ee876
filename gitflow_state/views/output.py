"""JSON and errors, the same on the lean path and the full one."""

from __future__ import annotations

import json
import sys

from gitflow_state.errors import WorkflowError
from gitflow_state.values import Json


def print_json(value: Json) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def print_error(error: WorkflowError, as_json: bool) -> int:
    if as_json:
        print_json(error.as_json())
    else:
        sys.stderr.write(error.as_text())
    return error.exit_status
