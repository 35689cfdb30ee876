import json

import click

from gitflow_state.cli.call import Call, writes
from gitflow_state.cli.commands.run import render
from gitflow_state.formats.inputs import read_text
from gitflow_state.pipeline import commands
from gitflow_state.values import Json

_job = click.option(
    "--job",
    "name",
    metavar="JOB",
    help="Its id, persona or Step. Default: the first that is pending.",
)


@click.group("job")
def command() -> None:
    """Drive a run from a chat: hand each worker its envelope, and record its contract.

    Example: git workflow job submit --file contract.json
    """


def _envelope_text(answer: Json) -> str:
    if "instructions" in answer:
        return json.dumps(answer, indent=2) + "\n"
    return render(answer)


@command.command("start")
@_job
@writes(_envelope_text)
def start(call: Call, name: str | None) -> Json:
    """Print the envelope of a pending job, as JSON.

    Example: git workflow job start --job senior_pm
    """

    answer = commands.start_job(call.ctx, call.id, name)
    if "instructions" in answer and not call.as_json:
        del answer["next"]  # so that nothing is printed after the JSON
    return answer


@command.command("submit")
@click.option("--file", metavar="FILE", help="The worker's contract; - reads stdin.")
@click.option(
    "--failed", metavar="CAUSE", help="The worker gave no contract, which fails this attempt."
)
@_job
@writes(render)
def submit(call: Call, file: str | None, failed: str | None, name: str | None) -> Json:
    """Record a worker's contract, and go on to the next worker.

    Example: git workflow job submit --job J3 --file contract.json
    """

    if bool(file) == bool(failed):
        raise click.UsageError("give either --file or --failed")
    if file:
        return commands.submit_job(
            call.ctx, read_text(file), call.id, name, file=None if file == "-" else file
        )
    return commands.submit_job(call.ctx, None, call.id, name, failure=failed and failed[:2000])
