"""`git workflow next`."""

from __future__ import annotations

import sys

from gitflow_state.agenda.reading import ask
from gitflow_state.errors import WorkflowError, from_os_error
from gitflow_state.git.repo import Repo
from gitflow_state.store.reading import open_state
from gitflow_state.views.output import print_error, print_json


def main(arguments: list[str]) -> int | None:
    """Answer the plain forms. None leaves help, waiting and mistakes to the full command line."""
    options: dict[str, str | None] = {}
    words = iter(arguments)
    for word in words:
        if word == "--json":
            options[word] = word
        elif word in ("--id", "--repo") and (value := next(words, None)) is not None:
            options[word] = value
        else:
            return None
    try:
        with Repo(options.get("--repo")) as repo:
            answer = ask(open_state(repo), options.get("--id"))
    except (WorkflowError, OSError) as error:
        return print_error(
            from_os_error(error) if isinstance(error, OSError) else error, "--json" in options
        )
    if "--json" in options:
        print_json(answer)
    else:
        from gitflow_state.views.answers import answer_text

        sys.stdout.write(answer_text(answer))
    return 0
