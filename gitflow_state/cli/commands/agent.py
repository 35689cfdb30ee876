import click

from gitflow_state.actions import hosts
from gitflow_state.cli.call import Call, writes
from gitflow_state.hosts.known import SETUPS
from gitflow_state.values import Json, counted, in_words, inert

_host = click.argument("host", type=click.Choice(list(SETUPS), case_sensitive=False))


def _text(result: Json) -> str:
    changed = counted(len(result["files"]), "file")
    lines = [
        f"The set-up for {SETUPS[result['host']].title} is {result['status']}: {changed} changed",
        *result["setUp"],
    ]
    return "".join(f"{inert(line)}\n" for line in lines)


def _quiet(call: Call, result: Json) -> Json:
    """Keep a gate that happens to be open from being asked: these commands open none."""
    if call.as_json:
        return result
    return {**result, "next": None}


_TITLES = in_words([host.title for host in SETUPS.values()], "or")


@click.group("agent", help=f"Set up {_TITLES}.\n\nExample: git workflow agent install claude")
def command() -> None:
    pass


@command.command("install")
@_host
@click.option("--shared", is_flag=True, help="Write files to commit for the team.")
@click.option(
    "--user",
    is_flag=True,
    help="For gemini: add hooks to your own settings, for chats below the top.",
)
@writes(_text)
def install(call: Call, host: str, shared: bool, user: bool) -> Json:
    """Add the skills and the hooks to a host's settings. It is safe to repeat.

    By default Git ignores the files, and every worktree of this clone gets them.

    Example: git workflow agent install codex
    """
    return _quiet(call, hosts.install(call.ctx, host, shared, user))


@command.command("uninstall")
@_host
@click.option("--shared", is_flag=True, help="Remove it from tracked files too.")
@writes(_text)
def uninstall(call: Call, host: str, shared: bool) -> Json:
    """Remove what `agent install` added.

    Example: git workflow agent uninstall codex
    """
    return _quiet(call, hosts.uninstall(call.ctx, host, shared))
