import click

from gitflow_state.actions import discovery
from gitflow_state.cli.call import Call, writes
from gitflow_state.formats.inputs import read_json
from gitflow_state.values import Json

_file = click.option(
    "--file", metavar="FILE", required=True, help="The findings as JSON; - reads them from stdin."
)


@click.group("discovery")
def command() -> None:
    """Find out what is wanted, before planning.

    Example: git workflow discovery new --file discovery.json
    """


@command.command("new")
@_file
@writes()
def new(call: Call, file: str) -> Json:
    """Record a goal, its scope and its unknowns.

    Example: git workflow discovery new --file discovery.json
    """
    return discovery.new(call.ctx, read_json(file))


@command.command("update")
@_file
@writes()
def update(call: Call, file: str) -> Json:
    """Replace the fields that the file has.

    Example: echo '{"unknowns": []}' | git workflow discovery update --file -
    """
    return discovery.update(call.ctx, read_json(file), call.id)


@command.command("materialize")
@click.option(
    "--into",
    "--as",
    type=click.Choice(["task", "milestone"]),
    help="Default: a Milestone if Tasks are listed.",
)
@click.option("--milestone", is_flag=True, help="The same as --into milestone.")
@click.option("--title", help="Default: the goal.")
@click.option(
    "--task", "titles", metavar="TITLE", multiple=True, help="A Task of the Milestone. Repeatable."
)
@click.option(
    "--check", "checks", metavar="CMD", multiple=True, help="A check of the Milestone. Repeatable."
)
@click.option("--unattended", is_flag=True, help="Let reviewed members merge without asking.")
@writes()
def materialize(
    call: Call,
    into: str | None,
    milestone: bool,
    title: str | None,
    titles: tuple[str, ...],
    checks: tuple[str, ...],
    unattended: bool,
) -> Json:
    """Turn it into a Task, or a Milestone with Tasks.

    A blocking unknown stops it. The new Tasks are drafts, which still need their Plans.

    Example: git workflow discovery materialize --task "Limiter" --task "Dashboard"
    """
    into = "milestone" if milestone else into
    return discovery.materialize(
        call.ctx,
        call.id,
        into,
        list(titles),
        title=title,
        checks=list(checks),
        unattended=unattended,
    )


@command.command("cancel")
@writes()
def cancel(call: Call) -> Json:
    """Close a Discovery that will lead to no work.

    Example: git workflow discovery cancel --id 7K3M9Q2X
    """
    return discovery.cancel(call.ctx, call.id)
