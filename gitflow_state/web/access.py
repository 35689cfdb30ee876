"""What each request must bring, and what each response tells the browser to refuse."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gitflow_state.errors import Refusal
from gitflow_state.web.responses import plain_failure
from gitflow_state.web.session import Session, is_same

_COOKIE = "inbox"
_MOST_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NEW_ADDRESS = "press Enter where `git workflow ui` runs, or start it again, for a new address"


class Access:
    def __init__(self, app: ASGIApp, session: Session) -> None:
        self._app = app
        self._session = session

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if "etag" in headers:  # a script or a style, whose address is new with each run
                    headers["Cache-Control"] = "private, max-age=86400"
            await send(message)

        request = Request(scope)
        try:
            answer = self._answer(request)
        except Refusal as refusal:
            answer = plain_failure(request, refusal, 403)
        await answer(scope, receive, send_with_headers)

    def _answer(self, request: Request) -> ASGIApp:
        session, headers = self._session, request.headers
        if headers.get("host") != session.host:
            message = f"this server answers only as {session.host}"
            raise Refusal("foreign_host", message, hint="open the address that it has printed")
        is_write = request.method not in ("GET", "HEAD")
        if headers.get("origin", None if is_write else session.origin) != session.origin:
            raise Refusal("foreign_origin", "another site sent this request", hint="use the inbox")
        is_known = is_same(request.cookies.get(_COOKIE), session.cookie)
        if token := None if is_write else request.query_params.get("token"):
            if session.admits(token):
                return self._welcome()
            if not is_known:
                message = "this address works once, and has been used or replaced"
                hint = "if no browser of yours has used it, stop the server and start it again"
                raise Refusal("used_token", message, hint=hint)
        if not is_known or (is_write and not is_same(headers.get("x-inbox-key"), session.key)):
            raise Refusal("no_token", "this browser has not been let in", hint=_NEW_ADDRESS)
        if is_write and int(headers.get("content-length", _MOST_BYTES + 1)) > _MOST_BYTES:
            raise Refusal("input_too_large", "a request may have 1 MiB", hint="send less")
        return self._app

    def _welcome(self) -> Response:
        session = self._session
        response = RedirectResponse(f"{session.root}#key={session.key}", 303)
        response.set_cookie(
            _COOKIE, session.cookie, path=session.root, httponly=True, samesite="strict"
        )
        return response
