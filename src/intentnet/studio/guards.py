"""Lets in only the browser that was given the token, and only from the studio's own pages."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = [
    # Vue compiles its templates in the page, which takes inline scripts and eval.
    (
        b"content-security-policy",
        b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        b"frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    ),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str, ticket: str):
        """`ticket` stands for the token once. It goes on a browser's command line, which others can read."""
        self._app = app
        self._token = token
        self._ticket: str | None = ticket
        self._hosts = [name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")]
        self._cookie = f"intentnet-studio-{port}"  # a host's ports share their cookies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (response := self._intercept(HTTPConnection(scope))):
            app = response if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host")
        if host not in self._hosts:
            return PlainTextResponse("The studio answers only at its loopback address.", 403)
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("The studio answers only its own pages.", 403)
        given = request.query_params.get("token", "")
        if self._ticket and _is_same(given, self._ticket):
            given, self._ticket = self._token, None
        if _is_same(given, self._token):
            # The token moves to a cookie, so that the address is safe to show or copy.
            response = RedirectResponse(request.url.remove_query_params("token"), 303)
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
            return response
        if not _is_same(request.cookies.get(self._cookie, ""), self._token):
            return PlainTextResponse("Open the address that `intentnet studio` printed, with its token.", 401)
        return None


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
