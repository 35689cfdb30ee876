import gc
import json
import signal
import sys
import threading
import webbrowser
from contextlib import nullcontext, suppress

import click

from gitflow_state.actions.context import Context
from gitflow_state.hosts import inbox_marks, presence


@click.command("ui")
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="Default: the clone's own."
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option("--repo", type=click.Path(), help="The repository. Default: the current one.")
@click.option(
    "--actor", metavar="NAME", help="Who acts. Default: $GIT_WORKFLOW_ACTOR, then user.name."
)
@click.option("--json", "as_json", is_flag=True, help="Print the address as one JSON object.")
def command(
    port: int | None, no_open: bool, repo: str | None, actor: str | None, as_json: bool
) -> None:
    """Open the inbox: all that waits for you, in the browser.

    Read a Plan or a diff, comment on a line, and approve. A click approves only if you start this
    in your own terminal. It serves this machine alone, until Ctrl-C.

    Example: git workflow ui
    """
    from gitflow_state.actions import comments
    from gitflow_state.web import server
    from gitflow_state.web.console import Console
    from gitflow_state.web.session import Session

    with Context(repo, actor) as ctx:
        comments.sweep(ctx)
        sockets = server.listen(port, ctx.repo.common_dir)
    port = int(sockets[0].getsockname()[1])
    console = Console() if presence.is_at_terminal() else None
    session = Session(ctx.repo.directory, actor, port, console.confirm if console else None)

    def tell_address() -> None:
        address = session.new_address()
        print(json.dumps({"url": address}) if as_json else f"Inbox: {address}", flush=True)
        if not no_open:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    mark = inbox_marks.marked(ctx.repo, port) if console else nullcontext()
    with suppress(KeyboardInterrupt), mark, server.running(session, sockets) as thread:
        gc.freeze()
        gc.enable()
        tell_address()
        if console:
            print("That address works once. Enter gives another; Ctrl-C stops.", file=sys.stderr)
            console.read(tell_address)
        else:
            print("No person is at a terminal here, so only a passkey approves.", file=sys.stderr)
            thread.join()
