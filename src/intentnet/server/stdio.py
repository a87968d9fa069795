"""Serves one client on the standard streams."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

import anyio
from mcp.os.win32.utilities import rebind_std_handle_to_fd
from mcp.server import Server
from mcp.server.stdio import stdio_server


async def serve_stdio(server: Server[Any], output: int) -> None:
    """Until stdin ends or nobody reads `output`, the descriptor that was stdout."""
    wire = open(output, "w", encoding="utf-8", newline="\n", closefd=False)  # noqa: SIM115
    lines = cast(anyio.AsyncFile[str], _lines_of(_take_stdin()))  # the SDK only iterates over it
    for redirected in (0, 1):
        rebind_std_handle_to_fd(redirected)  # On Windows a child inherits handles, not descriptors.
    try:
        async with stdio_server(lines, anyio.wrap_file(wire)) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())
    except* BrokenPipeError:
        pass


def _take_stdin() -> int:
    """A Python tool or its child that reads stdin must not swallow a request."""
    descriptor = os.dup(0)
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return descriptor


async def _lines_of(descriptor: int) -> AsyncIterator[str]:
    """The SDK's own reader cannot be cancelled, so a signal would take effect only with the next line."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    def read() -> None:
        with suppress(RuntimeError), open(descriptor, encoding="utf-8-sig", errors="replace") as stream:
            try:
                for line in stream:
                    loop.call_soon_threadsafe(lines.put_nowait, line)  # raises once the loop is closed
            finally:
                loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        if not line.isspace():
            yield line
