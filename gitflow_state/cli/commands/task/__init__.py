import click

from gitflow_state.cli.groups import LazyGroup


@click.group("task", cls=LazyGroup, package=__name__)
def command() -> None:
    """Create, plan and land Tasks.

    Example: git workflow task new "Fix the typo" --path src/cli.py
    """
