"""Serves streamable HTTP on loopback, to clients that hold the token."""

import secrets
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from intentnet import limits
from intentnet.problems import IntentnetError

_LOOPBACK = "127.0.0.1"


async def serve_http(server: Server[Any], port: int, token: str, announce: Callable[[str], None]) -> None:
    """`announce` is given the URL once connections are accepted."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        message = f"cannot listen on port {port}: {error.strerror}"
        raise IntentnetError("port_unavailable", message, "Choose another --port.") from None
    with listener:
        # Connections inherit this. Without it each reply waits 40 ms for the client's acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        hosts = [f"{name}:{listener.getsockname()[1]}" for name in (_LOOPBACK, "localhost")]
        own = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{h}" for h in hosts])
        served = server.streamable_http_app(transport_security=own, max_request_body_size=limits.VALUE_BYTES)
        app = _requiring(token, served)
        # Open streams never end by themselves, and uvicorn would log a traceback for each that it cuts.
        config = uvicorn.Config(app, ws="none", log_level="critical", timeout_graceful_shutdown=0)
        announce(f"http://{hosts[0]}/mcp")
        await uvicorn.Server(config).serve([listener])


def _requiring(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _holds(token, Headers(scope=scope)):
            await app(scope, receive, send)
        else:
            message = "Send the server's token as `Authorization: Bearer TOKEN`."
            await PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    return guarded


def _holds(token: str, headers: Headers) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode())
