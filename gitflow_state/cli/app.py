"""The top-level command, and the one place where errors become output and an exit status."""

import signal

import click

from gitflow_state import __version__
from gitflow_state.cli.groups import LazyGroup
from gitflow_state.errors import BadInput, WorkflowError, from_os_error
from gitflow_state.views.output import print_error


@click.group(
    cls=LazyGroup, package="gitflow_state.cli.commands", context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="git workflow")
def root() -> None:
    """Hand work to coding agents and stay in control.

    Start with `git workflow init`. After that, `git workflow next` always says what to do.
    """


def main(arguments: list[str]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a running check is ended too
    as_json = "--json" in arguments
    try:
        return int(root.main(arguments, "git workflow", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 2
    except click.ClickException as error:
        command = error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else "git workflow"
        message = " ".join(error.format_message().split())
        return print_error(BadInput("usage", message, hint=f"`{command} -h` shows how to use it"), as_json)
    except click.Abort:
        return 130
    except BrokenPipeError:
        raise
    except OSError as error:
        return print_error(from_os_error(error), as_json)
    except WorkflowError as error:
        return print_error(error, as_json)
