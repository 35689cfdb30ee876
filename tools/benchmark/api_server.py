"""Calls the Python API in a warm process, for each line `next` or `new` of JSON on stdin."""

import json
import sys

from gitflow_state.actions import queries, tasks
from gitflow_state.actions.context import Context

with Context(".") as ctx:
    for line in sys.stdin:
        plan = json.loads(line)
        print(json.dumps(tasks.new(ctx, plan) if plan else queries.next_action(ctx)), flush=True)
