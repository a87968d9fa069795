"""The studio's server. NiceGUI's state is global, so a process serves one studio."""

import pkgutil
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse, RedirectResponse
from nicegui import app as nicegui_app
from nicegui import ui

from intentnet.network import Network
from intentnet.problems import IntentnetError
from intentnet.studio import pages
from intentnet.studio.guards import Guard


async def serve(network: Network, port: int, announce: Callable[[str, str], None]) -> None:
    """Once it can be opened, `announce` gets its address with the token, and one that works only once."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        message = f"cannot listen on port {port}: {error.strerror}"
        raise IntentnetError("port_unavailable", message, "Leave out --port to get a free one.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each reply waits 40 ms
    port, token, ticket = listener.getsockname()[1], secrets.token_urlsafe(), secrets.token_urlsafe()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        announce(*(f"http://127.0.0.1:{port}/?token={each}" for each in (token, ticket)))
        yield

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.get("/")(lambda: RedirectResponse("/runs"))
    app.get("/studio.css")(lambda: FileResponse(Path(__file__).with_name("studio.css")))
    nicegui_app.state.network = network
    for module in pkgutil.iter_modules(pages.__path__):
        import_module(f"{pages.__name__}.{module.name}").register(network)
    ui.run_with(
        app,
        title="intentnet",
        favicon="🕸",
        dark=None,
        language="en-US",
        reconnect_timeout=30,
        gzip_middleware_factory=None,  # on loopback it only costs time
        show_welcome_message=False,
    )
    config = uvicorn.Config(Guard(app, port, token, ticket), log_level="error", timeout_graceful_shutdown=1)
    with listener:
        await uvicorn.Server(config).serve([listener])
