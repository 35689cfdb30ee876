import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads, writes
from gitflow_state.values import Json
from gitflow_state.views.reports import fields_text


@click.group("policy")
def command() -> None:
    """Show or change the project's policy.

    Example: git workflow policy show
    """


@command.command("show")
@reads(fields_text)
def show(call: Call) -> Json:
    """Show the policy in force.

    Example: git workflow policy show
    """
    return queries.policy(call.ctx)


@command.command("set")
@click.argument("key")
@click.argument("values", nargs=-1)
@writes()
def set_value(call: Call, key: str, values: tuple[str, ...]) -> Json:
    """Open a gate to change one key.

    The keys are approval, approvers, review, landing, ungoverned, base and toolVersion.

    Example: git workflow policy set ungoverned 'wip/*' 'scratch/*'
    """
    from gitflow_state.actions import policy

    return policy.set_value(call.ctx, key, list(values))
