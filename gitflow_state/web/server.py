"""Listens on the loopback address, and runs the inbox in a thread."""

import errno
import socket
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import uvicorn

from gitflow_state.errors import Broken, WorkflowError
from gitflow_state.model.task import Task
from gitflow_state.views import diff_rows
from gitflow_state.views.html import templates
from gitflow_state.web import app
from gitflow_state.web.session import Session

_FIRST_PORT, _PORTS, _TRIES = 21000, 4000, 50
_WITHOUT_IPV6 = (errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL)


def _bound(port: int) -> list[socket.socket]:
    """Take both addresses of `localhost`, or another program could answer on the other one."""
    with ExitStack() as undo:
        found = [undo.enter_context(socket.create_server(("127.0.0.1", port)))]
        try:
            found.append(socket.create_server(("::1", port), family=socket.AF_INET6))
        except OSError as error:
            if error.errno not in _WITHOUT_IPV6:
                raise
        undo.pop_all()
    return found


def listen(port: int | None, clone: str) -> list[socket.socket]:
    """Without a port, a clone gets the same each time: a browser grants notifications by port."""
    usual = _FIRST_PORT + zlib.crc32(clone.encode(errors="replace")) % _PORTS
    for candidate in [port] if port else range(usual, usual + _TRIES):
        try:
            return _bound(candidate)
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
            why = "is taken" if error.errno == errno.EADDRINUSE else "is not yours to use"
    hint = "stop the program that has it, or choose another with --port"
    raise Broken("port_taken", f"the port {port or usual} {why}", hint=hint)


def _warm_up(session: Session) -> None:
    """Load what the first gate's page would otherwise wait for."""
    diff_rows.rows("@@ -0,0 +1 @@\n+pass", "any.py")
    with session.context() as ctx, suppress(WorkflowError):  # a page will tell of that
        session.order.of(ctx.state())
        ctx.snapshot(any_version=True).project.policy.hash()
        Task.model_rebuild()
    for name in templates().list_templates(extensions=["html"]):
        templates().get_template(name)


@contextmanager
def running(session: Session, sockets: list[socket.socket]) -> Iterator[threading.Thread]:
    config = uvicorn.Config(
        app.build(session),
        http="h11",
        ws="none",
        loop="asyncio",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=(sockets,), daemon=True)
    thread.start()
    try:
        _warm_up(session)
        yield thread
    finally:
        session.is_closing = server.should_exit = True
        thread.join()  # an answer that is being recorded ends first
