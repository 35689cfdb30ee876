import shlex
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import click

from gitflow_state.cli import terminal
from gitflow_state.cli.call import Call, reason_option, timeout_option, writes
from gitflow_state.formats.inputs import read_text
from gitflow_state.model.run import Mode
from gitflow_state.model.stage import StageName
from gitflow_state.pipeline import commands
from gitflow_state.values import Json
from gitflow_state.views.answers import outcome_text
from gitflow_state.views.wrapping import unwrapped

_MODES: dict[Mode, tuple[str, str]] = {
    "spec": ("Write and review a spec, and stop at its approval.", '"Let users export their data"'),
    "plan": (
        "Write and review a Plan, and stop at its authorization.",
        '"Limit each client to 100 requests a minute"',
    ),
    "implement": (
        "Implement, review and test a Plan, and stop at its acceptance.",
        "--jobs 2",
    ),
    "cook": (
        "Take a sentence to reviewed work, stopping only at authorization and acceptance.",
        '"Add a --quiet flag"',
    ),
    "debug": (
        "Investigate a symptom without changing a file, and suggest a plan.",
        '"Login fails after midnight"',
    ),
}
_DELIVERING = ("implement", "cook")  # at a terminal, these go straight on after a yes to the Plan
_RESUMING = """Without TEXT it resumes. TEXT may also be a run's name or id, and - reads it from
stdin. Workers with a runner (`git config workflow.runner.WORKER`) are launched; for
the others, `next` says dispatch."""


def render(outcome: Json) -> str:
    lines = [f"Question: {question}" for question in outcome.get("questions", [])]
    if "suggestion" in outcome:
        report = ["", *outcome["report"].splitlines(), ""]
        lines = [*report, *lines, f"To plan the fix: {shlex.join(outcome['suggestion'])}"]
    return outcome_text(outcome) + unwrapped([line.expandtabs() for line in lines])


def _request(text: str | None) -> str | None:
    if text is None:
        return None
    if text == "-":
        text = read_text(text)
    if not text.strip():
        raise click.UsageError("TEXT is empty: say what is wanted, or leave it out to resume")
    return text.strip().encode(errors="replace").decode()


def _run(mode: Mode, call: Call, text: str | None, **options: Any) -> Json:
    outcome = commands.run(call.ctx, mode, _request(text), call.id, **options)
    options.update(name=None, plan_file=None)
    while call.is_interactive and _goes_on_after(mode, outcome["next"]):
        print(render(outcome), end="")
        if terminal.decide(call.ctx, outcome["next"]) is None:
            later = f"Later: git workflow {outcome['next']['requiredHumanGate']['reply']}"
            return {"id": outcome["id"], "status": outcome["status"], "done": [later]}
        outcome = commands.run(call.ctx, mode, None, outcome["id"], **options)
    return outcome


def _goes_on_after(mode: Mode, upcoming: Json) -> bool:
    """Is this a gate within the run, and not the one at which the mode ends?"""
    kind = upcoming.get("requiredHumanGate", {}).get("kind")
    if kind == "task_execution_authorization":
        return mode in _DELIVERING
    return bool(kind == "budget_renewal")


@click.group("run")
def command() -> None:
    """Drive the pipeline of workers, unattended between gates.

    Example: git workflow run cook "Add a --quiet flag"
    """


@command.command("waive")
@click.argument("stage", type=click.Choice(get_args(StageName), False))
@reason_option("Why. The later gates and the note show it.")
@writes()
def waive(call: Call, stage: StageName, reason: str) -> Json:
    """Ask a person to leave a stage out, for the rest of the run.

    Example: git workflow run waive qa --reason "It changes only comments"
    """
    return commands.waive(call.ctx, stage, reason, call.id)


def _options(mode: Mode) -> list[Callable[[Any], Any]]:
    options = [
        click.argument("text", required=False),
        click.option("--name", metavar="NAME", help="The run's name. Default: from TEXT."),
        timeout_option("The limit for each worker.", "seconds"),
        click.option("--takeover", is_flag=True, help="Replace a controller that hangs."),
    ]
    if mode in _DELIVERING:
        options += [
            click.option(
                "--jobs",
                type=click.IntRange(1, 64),
                metavar="N",
                help="Steps that run at once. Default: 4.",
            ),
            click.option(
                "--worktree", is_flag=True, help="Work in a new worktree beside the repository."
            ),
        ]
    if mode == "implement":
        options.append(
            click.option(
                "--plan", "plan_file", metavar="FILE", help="Find or begin the run by its Plan."
            )
        )
    return options


def _add(mode: Mode) -> None:
    callback = writes(render)(partial(_run, mode))
    for option in reversed(_options(mode)):
        callback = option(callback)
    summary, example = _MODES[mode]
    command.command(
        mode, help=f"{summary}\n\n{_RESUMING}\n\nExample: git workflow run {mode} {example}"
    )(callback)


for _mode in _MODES:
    _add(_mode)
