"""Turns a handler's result, or its error, into a response."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from gitflow_state.actions import report
from gitflow_state.actions.context import Context
from gitflow_state.errors import BadInput, WorkflowError, from_os_error
from gitflow_state.values import Json
from gitflow_state.views.html import templates
from gitflow_state.web.session import Session

_STATUSES = {1: 409, 2: 400, 3: 409, 4: 500}  # by exit status


@dataclass
class Visit:
    """A handler's argument."""

    ctx: Context
    session: Session
    request: Request
    body: bytes

    def html(self, template: str, **values: object) -> str:
        shared = {
            "root": self.session.root,
            "records_at": f"{self.session.root}history/",
            "project": report.project_name(self.ctx),
            "is_personal": self.session.is_personal,
        }
        return templates().get_template(f"inbox/{template}.html").render(shared | values)


Handler = Callable[[Visit], str | Json]


def _json(value: Json, status: int = 200) -> Response:
    """In ASCII, since a path need not be UTF-8."""
    return Response(json.dumps(value), status, media_type="application/json")


def plain_failure(request: Request, error: WorkflowError, status: int) -> Response:
    if request.method == "POST":
        return _json(error.as_json(), status)
    return PlainTextResponse(error.as_text(), status)


def _respond(handler: Handler, session: Session, request: Request, body: bytes) -> Response:
    with session.context() as ctx:
        visit = Visit(ctx, session, request, body)
        try:
            result = handler(visit)
        except WorkflowError as error:
            if request.method == "POST":
                raise
            return HTMLResponse(visit.html("error", error=error), _STATUSES[error.exit_status])
    return HTMLResponse(result) if isinstance(result, str) else _json(result)


def endpoint(handler: Handler, session: Session) -> Callable[[Request], Awaitable[Response]]:
    """Run a handler in a thread, on a context of its own. Text is a page; all else is JSON."""

    async def run(request: Request) -> Response:
        body = await request.body() if request.method == "POST" else b""
        try:
            return await run_in_threadpool(_respond, handler, session, request, body)
        except WorkflowError as error:
            return plain_failure(request, error, _STATUSES[error.exit_status])
        except OSError as error:
            return plain_failure(request, from_os_error(error), 500)

    return run


def not_found(visit: Visit) -> str:
    raise BadInput("unknown_page", "there is no such page", hint="go back to the inbox")
