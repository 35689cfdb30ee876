import sys

import click

from gitflow_state.actions import archive
from gitflow_state.cli.call import Call, reads, writes
from gitflow_state.cli.commands.sync import join_option, unasked
from gitflow_state.values import Json, canonical
from gitflow_state.views.reports import fields_text, sync_text


@click.group("state")
def command() -> None:
    """Copy the workflow state to and from a file.

    Example: git workflow state export state.bundle
    """


@command.command("snapshot")
@click.option("--output", "-o", metavar="FILE", help="Write it here. Default: standard output.")
@reads(
    lambda result: canonical(result).decode() + "\n" if "records" in result else fields_text(result)
)
def snapshot(call: Call, output: str | None) -> Json:
    """Print every record as one JSON object.

    The same records always give the same bytes.

    Example: git workflow state snapshot --output before.json
    """
    return archive.snapshot(call.ctx, None if output == "-" else output)


@command.command("export")
@click.argument("file", required=False)
@click.option("--output", "-o", "--file", "output", metavar="FILE", help="The same as FILE.")
@reads(fields_text)
def export(call: Call, file: str | None, output: str | None) -> Json:
    """Save the state's whole history, and the notes, as a Git bundle.

    Without FILE it goes to standard output.

    Example: git workflow state export state.bundle
    """
    if (path := file or output or "-") != "-":
        return archive.export(call.ctx, path)
    if call.as_json or sys.stdout.isatty():
        raise click.UsageError("an export is binary, so name a FILE for it")
    sys.stdout.buffer.write(archive.bundle(call.ctx))
    return {}


@command.command("import")
@click.argument("file", required=False)
@click.option("--file", "--input", "named", metavar="FILE", help="The same as FILE.")
@join_option
@writes(sync_text)
def restore(call: Call, file: str | None, named: str | None, join: bool) -> Json:
    """Take the state from an export, as `sync` takes it from a remote.

    Example: git workflow state import state.bundle
    """
    if not (path := file or named):
        raise click.UsageError("name the FILE that `state export` wrote, or - for standard input")
    return unasked(call, archive.restore(call.ctx, path, join))
