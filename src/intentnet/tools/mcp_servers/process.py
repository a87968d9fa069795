"""A server's process and all that it starts.

The SDK's own launcher leaves the children of a server that exits by itself running, and does not notice
that exit while one of them holds the pipe open.
"""

import asyncio
import atexit
import os
import shutil
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self, cast

from intentnet import limits
from intentnet.config import Server
from intentnet.tools.lifelines import Lifeline
from intentnet.tools.mcp_servers.failures import Unavailable
from intentnet.tools.processes import APART, SECONDS_TO_EXIT, happens, plain_environment

_STDIN, _STDOUT, _STDERR = range(3)
_SECONDS_TO_DRAIN = 0.2
_STDERR_BYTES = 32 * 1024
# A result often comes twice: as text and as structured content.
_LINE_BYTES = 4 * limits.VALUE_BYTES


class ServerProcess(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport

    def __init__(self, on_end: Callable[[], None]):
        self.lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        """The lines of its stdout, and then None."""
        self.stderr = bytearray()
        """The end of its stderr, which goes nowhere else."""
        self.ending: str | None = None
        """Why it can no longer answer."""
        self._on_end = on_end
        self._unfinished_line = bytearray()
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()

    @classmethod
    async def start(cls, server: Server, on_end: Callable[[], None]) -> Self:
        environment = plain_environment() | server.env
        if not Path(server.cwd).is_dir():
            raise Unavailable(server.name, f"its folder {server.cwd} does not exist")
        # On Windows, this is what finds npx.cmd.
        command = shutil.which(server.command, path=environment.get("PATH")) or server.command
        try:
            _, process = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(on_end),
                command,
                *server.args,
                env=environment,
                cwd=server.cwd,
                **APART,
            )
        except FileNotFoundError:
            raise Unavailable(server.name, f"the command '{server.command}' was not found") from None
        except (OSError, ValueError) as error:
            raise Unavailable(server.name, f"the command '{server.command}' cannot be run: {error}") from None
        return process

    def write(self, data: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)

    async def stop(self, *, gently: bool) -> None:
        """Close its stdin, then terminate, then kill. A cancellation skips to the killing."""
        try:
            self._stdin.close()
            if not (gently and await happens(self._exited, SECONDS_TO_EXIT)):
                self._signal_tree(force=False)
            # The pipes close when the last process that holds them has gone.
            await happens(self._drained, SECONDS_TO_EXIT)
        finally:
            self._kill_tree()
            atexit.unregister(self._kill_tree)
            try:
                await happens(self._exited, SECONDS_TO_EXIT)
            finally:
                self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(_STDIN))
        self._lifeline = Lifeline(self._transport.get_pid())
        atexit.register(self._kill_tree)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDERR:
            self.stderr += data
            del self.stderr[:-_STDERR_BYTES]
            return
        *lines, rest = data.split(b"\n")
        if lines and self._unfinished_line:
            lines[0] = bytes(self._unfinished_line) + lines[0]
            self._unfinished_line.clear()
        for line in lines:
            self.lines.put_nowait(line)
        self._unfinished_line += rest
        if len(self._unfinished_line) > _LINE_BYTES:
            self._unfinished_line.clear()
            self._end(f"it sent a message of over {_LINE_BYTES // limits.MB} MB")

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd != _STDERR:
            self._end_soon()

    def process_exited(self) -> None:
        self._exited.set()
        self._signal_tree(force=False)
        self._end_soon()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()
        self._end()

    def _end_soon(self) -> None:
        """Its last words and its exit code may still be on their way."""
        self._on_end()
        asyncio.get_running_loop().call_later(_SECONDS_TO_DRAIN, self._end)

    def _end(self, cause: str | None = None) -> None:
        if self.ending is None:
            self.ending = cause or _describe_exit(self._transport.get_returncode())
            self.lines.put_nowait(None)
            self._on_end()

    def _kill_tree(self) -> None:
        self._signal_tree(force=True)
        self._lifeline.close()

    def _signal_tree(self, *, force: bool) -> None:
        if sys.platform == "win32":
            self._lifeline.close()
        else:
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for zombies.
                os.killpg(self._transport.get_pid(), signal.SIGKILL if force else signal.SIGTERM)


def _describe_exit(code: int | None) -> str:
    if code is None:
        return "it closed its stdin or stdout"
    return f"it exited with code {code}" if code >= 0 else f"it was killed by signal {-code}"
