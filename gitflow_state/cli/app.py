"""The top-level command, and the one place where errors become output and an exit status."""

import signal
import sys

import click

from gitflow_state import __version__
from gitflow_state.cli import no_plugins
from gitflow_state.cli.groups import RootGroup, suggestions
from gitflow_state.errors import BadInput, WorkflowError, from_os_error
from gitflow_state.views.output import print_error


@click.group(
    cls=RootGroup,
    package="gitflow_state.cli.commands",
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="\b\nExample:\n  git workflow help task new",
)
@click.version_option(__version__, prog_name="git workflow")
def root() -> None:
    """Hand work to coding agents and stay in control.

    Start with `git workflow init`. After that, `git workflow next` always says what to do.
    """


def _usage_error(error: click.ClickException) -> BadInput:
    ctx = error.ctx if isinstance(error, click.UsageError) else None
    message = " ".join(error.format_message().split())
    hint = f"`{ctx.command_path if ctx else 'git workflow'} -h` shows how to use it"
    if ctx and isinstance(error, click.NoSuchCommand):
        message = error.message
        if near := suggestions(ctx, error.command_name):
            hint = f"did you mean {' or '.join(f'`{name}`' for name in near)}?"
    return BadInput("usage", message, hint=hint)


def main(arguments: list[str]) -> int:
    no_plugins.install()
    # so that a running check is ended too
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if arguments[:1] == ["--complete"]:
        from gitflow_state.cli.completing import candidates

        sys.stdout.writelines(f"{word}\n" for word in candidates(root, arguments[1:]))
        return 0
    as_json = "--json" in arguments
    try:
        return int(root.main(arguments, "git workflow", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 2
    except click.ClickException as error:
        return print_error(_usage_error(error), as_json)
    except click.Abort:
        return 130
    except BrokenPipeError:
        raise
    except OSError as error:
        return print_error(from_os_error(error), as_json)
    except WorkflowError as error:
        return print_error(error, as_json)
