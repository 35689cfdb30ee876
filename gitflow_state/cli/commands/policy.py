import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads, writes
from gitflow_state.state import fields
from gitflow_state.values import Json, in_words
from gitflow_state.views.reports import fields_text

_SET_HELP = f"""Open a gate to change one key.

The keys are {in_words(fields.names("Policy"), "and")}.

Example: git workflow policy set ungoverned 'wip/*' 'scratch/*'
"""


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


@command.command("set", help=_SET_HELP)
@click.argument("key")
@click.argument("values", nargs=-1)
@writes()
def set_value(call: Call, key: str, values: tuple[str, ...]) -> Json:
    from gitflow_state.actions import policy  # `policy show` needs no models

    return policy.set_value(call.ctx, key, list(values))
