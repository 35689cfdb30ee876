"""Who may use one run of the server. Its secrets are only ever in memory."""

import secrets
from collections.abc import Callable

from gitflow_state.actions.context import Context
from gitflow_state.actions.inbox import Order
from gitflow_state.model.passkeys import SITE

Confirm = Callable[[str], bool]


def is_same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())


class Session:
    """`confirm` asks at the terminal of the person who started the server, if one did.

    A browser sends a cookie to every port of its host. So the cookie has a random path, and only
    lets it read. A write also needs `key`, which the browser keeps for this port alone.
    """

    def __init__(self, place: str, actor: str | None, port: int, confirm: Confirm | None) -> None:
        self.place = place
        self.actor = actor
        self.confirm = confirm
        self.host = f"{SITE}:{port}"
        self.origin = f"http://{self.host}"
        self.root = f"/{secrets.token_urlsafe(9)}/"
        self.cookie = secrets.token_urlsafe()
        self.key = secrets.token_urlsafe()
        self.order = Order()
        self.is_closing = False
        self._token: str | None = None

    @property
    def is_personal(self) -> bool:
        return self.confirm is not None

    def context(self) -> Context:
        return Context(self.place, self.actor, via="inbox" if self.is_personal else None)

    def new_address(self) -> str:
        """Return an address that lets one browser in. An earlier one no longer does."""
        self._token = secrets.token_urlsafe(18)
        return f"{self.origin}{self.root}?token={self._token}"

    def admits(self, token: str) -> bool:
        if self._token is None or not is_same(token, self._token):
            return False
        self._token = None
        return True
