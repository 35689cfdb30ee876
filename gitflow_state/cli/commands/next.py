from __future__ import annotations

import time
from typing import TYPE_CHECKING

import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads
from gitflow_state.views.answers import answer_text

if TYPE_CHECKING:
    from gitflow_state.state.agenda_types import Answer


_POLL_SECONDS = 0.2


@click.command("next")
@click.option("--wait", is_flag=True, help="Block for as long as only other worktrees can proceed.")
@reads(answer_text)
def command(call: Call, wait: bool) -> Answer:
    """Say the one thing to do next.

    Example: git workflow next --json
    """
    while (answer := queries.next_action(call.ctx, call.id))["action"] == "wait" and wait:
        time.sleep(_POLL_SECONDS)
    return answer
