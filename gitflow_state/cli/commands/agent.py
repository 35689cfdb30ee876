import click

from gitflow_state.actions import hosts
from gitflow_state.cli.call import Call, writes
from gitflow_state.hosts.catalog import HOSTS
from gitflow_state.values import Json, counted, inert

_host = click.argument("host", type=click.Choice(list(HOSTS), case_sensitive=False))


def _text(result: Json) -> str:
    changed = counted(len(result["files"]), "file")
    lines = [f"The set-up for {HOSTS[result['host']]} is {result['status']}: {changed} changed", *result["setUp"]]
    return "".join(f"{inert(line)}\n" for line in lines)


def _quiet(call: Call, result: Json) -> Json:
    """These commands open no gate, so a person is not asked one that happens to be open."""
    return result if call.as_json else {**result, "next": None}


@click.group("agent")
def command() -> None:
    """Set up Claude Code, Codex or Gemini CLI.

    Example: git workflow agent install claude
    """


@command.command("install")
@_host
@click.option("--shared", is_flag=True, help="Write files to commit for the team.")
@writes(_text)
def install(call: Call, host: str, shared: bool) -> Json:
    """Add the skills and the hooks to a host's settings. It is safe to repeat.

    By default Git ignores the files, and every worktree of this clone gets them.

    Example: git workflow agent install codex
    """
    return _quiet(call, hosts.install(call.ctx, host, shared))


@command.command("uninstall")
@_host
@click.option("--shared", is_flag=True, help="Remove it from tracked files too.")
@writes(_text)
def uninstall(call: Call, host: str, shared: bool) -> Json:
    """Remove what `agent install` added.

    Example: git workflow agent uninstall codex
    """
    return _quiet(call, hosts.uninstall(call.ctx, host, shared))
