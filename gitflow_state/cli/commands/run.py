import shlex
from collections.abc import Callable
from typing import Any

import click

from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call, writes
from gitflow_state.formats.inputs import read_text
from gitflow_state.model.run import Mode
from gitflow_state.values import Json, inert
from gitflow_state.views.answers import outcome_text

_MODES: dict[Mode, tuple[str, str]] = {
    "spec": ("Write and review a spec, and stop at its approval.", '"Let users export their data"'),
    "plan": ("Write and review a Plan, and stop at its authorization.", '"Limit each client to 100 requests a minute"'),
    "implement": ("Implement, review and test an authorized Plan, and stop at its acceptance.", "--jobs 2"),
    "cook": (
        "Take a sentence to reviewed work, stopping only at authorization and acceptance.",
        '"Add a --quiet flag"',
    ),
    "debug": ("Investigate a symptom without changing a file, and suggest a plan.", '"Login fails after midnight"'),
}
_DELIVERING = ("implement", "cook")  # at a terminal, these go straight on after a yes to the Plan
_RESUMING = """Without TEXT it resumes. TEXT may also be a run's name or id, and - reads it from stdin.
Workers with a runner (`git config workflow.runner.WORKER`) are launched; for the others, `next` says dispatch."""


def render(outcome: Json) -> str:
    lines = ["", *outcome["report"].splitlines(), ""] if "suggestion" in outcome else []
    lines += [f"Question: {question}" for question in outcome.get("questions", [])]
    lines += [f"To plan the fix: {shlex.join(outcome['suggestion'])}"] if "suggestion" in outcome else []
    return outcome_text(outcome) + "".join(f"{inert(line.expandtabs())}\n" for line in lines)


@click.group("run")
def command() -> None:
    """Drive the pipeline of workers, unattended between gates.

    Example: git workflow run cook "Add a --quiet flag"
    """


def _options(mode: Mode) -> list[Callable[[Any], Any]]:
    seconds = click.FloatRange(0, min_open=True)
    options = [
        click.argument("text", required=False),
        click.option("--name", metavar="NAME", help="The run's name. Default: from TEXT."),
        click.option("--timeout", "seconds", type=seconds, metavar="SECONDS", help="The limit for each worker."),
        click.option("--takeover", is_flag=True, help="Replace a controller that hangs."),
    ]
    if mode in _DELIVERING:
        options += [
            click.option("--jobs", type=click.IntRange(1, 64), metavar="N", help="Steps that run at once. Default: 4."),
            click.option("--worktree", is_flag=True, help="Work in a new worktree beside the repository."),
        ]
    if mode == "implement":
        options.append(click.option("--plan", "plan_file", metavar="FILE", help="Find or begin the run by its Plan."))
    return options


def _add(mode: Mode) -> None:
    def handler(call: Call, text: str | None, **options: Any) -> Json:
        from gitflow_state.pipeline import commands

        text = read_text(text) if text == "-" else text
        if text is not None and not (text := text.strip().encode(errors="replace").decode()):
            raise click.UsageError("TEXT is empty: say what is wanted, or leave it out to resume")
        outcome = commands.run(call.ctx, mode, text, call.id, **options)
        gate = outcome["next"].get("requiredHumanGate", {}).get("kind")
        if mode in _DELIVERING and gate == "task_execution_authorization" and call.is_interactive:
            print(render(outcome), end="")
            if terminal.decide(call.ctx, outcome["next"]) is None:
                reply = outcome["next"]["requiredHumanGate"]["reply"]
                return {"id": outcome["id"], "status": outcome["status"], "done": [f"Later: git workflow {reply}"]}
            options.update(name=None, plan_file=None)
            return commands.run(call.ctx, mode, None, outcome["id"], **options)
        return outcome

    callback = writes(render)(handler)
    for option in reversed(_options(mode)):
        callback = option(callback)
    summary, example = _MODES[mode]
    command.command(mode, help=f"{summary}\n\n{_RESUMING}\n\nExample: git workflow run {mode} {example}")(callback)


for _mode in _MODES:
    _add(_mode)
