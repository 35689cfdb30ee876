"""JSON and errors, the same at the fast doors and on the full command line."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping

from gitflow_state.errors import WorkflowError


def print_json(value: Mapping[str, object]) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def print_error(error: WorkflowError, as_json: bool) -> int:
    if as_json:
        print_json(error.as_json())
    else:
        sys.stderr.write(error.as_text())
    return error.exit_status
