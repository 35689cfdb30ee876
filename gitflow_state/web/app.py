"""The inbox's routes."""

import asyncio
import os
import time
from collections.abc import AsyncIterator

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from gitflow_state.actions import inbox
from gitflow_state.views.html import TEMPLATES
from gitflow_state.web import deciding, looking_back, pages
from gitflow_state.web.access import Access
from gitflow_state.web.responses import Handler, endpoint, not_found
from gitflow_state.web.session import Session

_LOOK_SECONDS = 0.4
_REMIND_SECONDS = 20  # a branch that moves can void a gate without a write
_READS: dict[str, Handler] = {
    "/": pages.home,
    "/news": pages.news,
    "/open/{id}": pages.record,
    "/several": pages.several,
    "/keys": pages.keys,
    "/board": looking_back.board,
    "/history/{id}": looking_back.history,
    "/search": looking_back.search,
    "/{rest:path}": not_found,
}
_POSTS: dict[str, Handler] = {
    "/files": pages.files,
    "/approve": deciding.approve,
    "/challenge": deciding.challenge,
    "/reject": deciding.reject,
    "/request-changes": deciding.request_changes,
    "/unblock": deciding.unblock,
    "/resolve": deciding.take_side,
    "/draft": deciding.keep_draft,
    "/seen": deciding.mark_seen,
    "/fingerprint": deciding.fingerprint,
    "/enrol": deciding.enrol,
    "/require-signatures": deciding.require_signatures,
}


async def _changes(session: Session) -> AsyncIterator[str]:
    """Yield a server-sent event at once, and whenever what waits may have changed."""
    known, told_at = None, 0.0
    with session.context() as ctx:
        while not session.is_closing:
            stamp = await run_in_threadpool(inbox.stamp, ctx)
            if stamp != known or time.monotonic() - told_at > _REMIND_SECONDS:
                known, told_at = stamp, time.monotonic()
                yield "data: changed\n\n"
            await asyncio.sleep(_LOOK_SECONDS)


async def _report_styles(request: Request) -> Response:
    return FileResponse(os.path.join(TEMPLATES, "report.css"))


def build(session: Session) -> ASGIApp:
    async def events(request: Request) -> Response:
        return StreamingResponse(_changes(session), media_type="text/event-stream")

    routes = [
        Route("/events", events),
        Route("/static/report.css", _report_styles),
        Mount("/static", StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static"))),
        *(Route(path, endpoint(one, session), methods=["POST"]) for path, one in _POSTS.items()),
        *(Route(path, endpoint(one, session)) for path, one in _READS.items()),
    ]
    return Access(Starlette(routes=[Mount(session.root.rstrip("/"), routes=routes)]), session)
