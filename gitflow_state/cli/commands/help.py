import click

from gitflow_state.cli.groups import described
from gitflow_state.views.output import print_json


@click.command("help")
@click.argument("names", metavar="[COMMAND]...", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--repo", hidden=True, expose_value=False)
@click.pass_context
def command(ctx: click.Context, names: tuple[str, ...], as_json: bool) -> None:
    """Show how to use a command.

    Example: git workflow help task new
    """
    ctx = ctx.find_root()
    for name in names:
        if not isinstance(ctx.command, click.Group):
            break
        found = ctx.command.get_command(ctx, name)
        if found is None:
            raise click.NoSuchCommand(name, ctx=ctx)
        ctx = click.Context(found, ctx, name)
    if as_json:
        print_json({**described(ctx), "help": ctx.get_help()})
    else:
        click.echo(ctx.get_help())
