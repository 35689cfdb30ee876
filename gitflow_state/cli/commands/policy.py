import click

from gitflow_state.actions import queries
from gitflow_state.cli.call import Call, reads, writes
from gitflow_state.state import fields
from gitflow_state.values import Json, in_words
from gitflow_state.views.reports import policy_text

_KEYS = [name for name in fields.names("Policy") if name not in ("standing", "baseHistory")]
_SET_HELP = f"""Open a gate to change one key.

The keys are {in_words(_KEYS, "and")}.

Example: git workflow policy set ungoverned 'wip/*' 'scratch/*'
"""


@click.group("policy")
def command() -> None:
    """Show or change the project's policy.

    Example: git workflow policy show
    """


@command.command("show")
@reads(policy_text)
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


@command.group("owners")
def owners() -> None:
    """Say who must accept a change to a path.

    `policy set owners FILE` reads them all from a CODEOWNERS file.

    Example: git workflow policy owners add src/payments ada bob
    """


@owners.command("add")
@click.argument("path")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--count", type=click.IntRange(1), default=1, metavar="N", help="How many must. Default: 1."
)
@writes()
def add_owners(call: Call, path: str, names: tuple[str, ...], count: int) -> Json:
    """Open a gate to give a path its owners.

    PATH is written as in CODEOWNERS, and each NAME is an approver's or a login.

    Example: git workflow policy owners add src/payments ada bob cy --count 2
    """
    from gitflow_state.actions import policy  # as above

    return policy.set_owners(call.ctx, path, list(names), count)


@owners.command("remove")
@click.argument("path")
@writes()
def remove_owners(call: Call, path: str) -> Json:
    """Open a gate to take a path's owners out.

    Example: git workflow policy owners remove src/payments
    """
    from gitflow_state.actions import policy  # as above

    return policy.set_owners(call.ctx, path, [])


@command.group("standing")
def standing() -> None:
    """Let Plans within limits start without asking.

    Example: git workflow policy standing add docs --path 'docs/**'
    """


@standing.command("add")
@click.argument("name")
@click.argument("more_paths", metavar="[GLOB]...", nargs=-1)
@click.option(
    "--path",
    "paths",
    metavar="GLOB",
    multiple=True,
    required=True,
    help="What its Tasks may change. More may follow.",
)
@click.option("--except", "excepted", metavar="GLOB", multiple=True, help="What they may not.")
@click.option(
    "--max-lines", type=click.IntRange(1), metavar="N", help="The most changed lines of a Task."
)
@click.option(
    "--accept",
    type=click.Choice(["person", "automatic"]),
    default="person",
    help="Who accepts a Result. Default: a person.",
)
@click.option("--login", metavar="LOGIN", help="Cover this bot's pull requests, and no Task.")
@writes()
def add(
    call: Call,
    name: str,
    more_paths: tuple[str, ...],
    paths: tuple[str, ...],
    excepted: tuple[str, ...],
    max_lines: int | None,
    accept: str,
    login: str | None,
) -> Json:
    """Open a gate to add a rule, or to replace one.

    Example: git workflow policy standing add docs --path 'docs/**' --max-lines 100
    """
    from gitflow_state.actions import policy  # as above

    if more_paths and excepted:
        raise click.UsageError(f"write --path or --except before {more_paths[0]}")
    within = [*paths, *more_paths]
    return policy.add_rule(call.ctx, name, within, list(excepted), max_lines, accept, login)


@standing.command("remove")
@click.argument("name")
@writes()
def remove(call: Call, name: str) -> Json:
    """Open a gate to end a rule. Its work stays covered.

    Example: git workflow policy standing remove docs
    """
    from gitflow_state.actions import policy  # as above

    return policy.remove_rule(call.ctx, name)
