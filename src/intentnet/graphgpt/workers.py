"""Where a fresh process with GraphGPT loaded comes from: a fork, or a standby where that is unsafe."""

import asyncio
import os
import socket
import subprocess
import sys
import sysconfig
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from intentnet.graphgpt.messages import Action
from intentnet.graphgpt.process import STDERR, STDOUT, Process

# -P keeps the working folder's files from being imported in place of a library.
_CHILD = [sys.executable, "-P", "-m", "intentnet.graphgpt.child"]
_NO_TRACING = {
    f"{prefix}_TRACING{suffix}": "false" for prefix in ("LANGSMITH", "LANGCHAIN") for suffix in ("", "_V2")
}


def worker_environment() -> dict[str, str]:
    return os.environ | _NO_TRACING


@cache
def _packages() -> Path:
    return Path(sysconfig.get_path("purelib"))


def _circumstances() -> object:
    """What a loaded process has read for good."""
    settings = {name: os.environ[name] for name in os.environ if name.startswith(("PYTHON", "LANG"))}
    return settings, _packages().stat().st_mtime_ns


class Forking:
    def __init__(self) -> None:
        self._servers: list[subprocess.Popen[bytes]] = []
        self._control: socket.socket | None = None
        self._loaded_under: object = None

    async def start(self, action: Action, most_chars: int) -> Process:
        if sys.platform == "win32":
            raise NotImplementedError("Windows has `Standby` instead")
        process, loop = Process(most_chars, announces_itself=True), asyncio.get_running_loop()
        (stdin, feed), (out, stdout), (err, stderr), (ending, status) = (os.pipe() for _ in range(4))
        with ExitStack() as unclaimed:
            files = [
                unclaimed.enter_context(os.fdopen(fd, mode, buffering=0))
                for fd, mode in ((feed, "wb"), (out, "rb"), (err, "rb"), (ending, "rb"))
            ]
            try:
                socket.send_fds(self._connection(), [action[0].encode()], [stdin, stdout, stderr, status])
            finally:
                for fd in (stdin, stdout, stderr, status):
                    os.close(fd)
            process.stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, files[0])
            readers = [_Pipe(process, STDOUT), _Pipe(process, STDERR), _Status(process)]
            process.transports.append(process.stdin)
            unclaimed.callback(process.close_pipes)
            for reader, file in zip(readers, files[1:], strict=True):
                process.transports.append((await loop.connect_read_pipe(reader.itself, file))[0])
            unclaimed.pop_all()
        return process

    async def stand_by(self) -> None:
        """A fork is quick enough to wait for."""

    async def close(self) -> None:
        if self._control:
            self._control.close()
            self._control = None
        while self._servers:
            server = self._servers.pop()
            server.kill()
            server.wait()

    def _connection(self) -> socket.socket:
        now = _circumstances()
        if self._control and self._servers[-1].poll() is None and now == self._loaded_under:
            return self._control
        if self._control:
            self._control.close()  # that server leaves when its calls are over
        self._servers = [each for each in self._servers if each.poll() is None]
        ours, theirs = socket.socketpair()
        with theirs:
            server = subprocess.Popen(
                [*_CHILD, "fork"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=_packages(),
                env=worker_environment(),
                start_new_session=True,
            )
        self._servers.append(server)
        self._control, self._loaded_under = ours, now
        return ours


class _Reader(asyncio.Protocol):
    def itself(self) -> asyncio.Protocol:
        return self


class _Pipe(_Reader):
    def __init__(self, process: Process, fd: int):
        self._process, self._fd = process, fd

    def data_received(self, data: bytes) -> None:
        self._process.pipe_data_received(self._fd, data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._process.pipe_connection_lost(self._fd, exc)


class _Status(_Reader):
    """The server writes the exit code here. If it dies first, there is none."""

    def __init__(self, process: Process):
        self._process, self._code = process, b""

    def data_received(self, data: bytes) -> None:
        self._code += data

    def connection_lost(self, exc: Exception | None) -> None:
        self._process.exited_with(int(self._code) if self._code else None)


class Standby:
    """Each process serves one call. The next one loads while nobody waits for it."""

    def __init__(self) -> None:
        self._spares: list[tuple[Process, object]] = []

    async def start(self, action: Action, most_chars: int) -> Process:
        while self._spares:
            process, loaded_under = self._spares.pop()
            if loaded_under == _circumstances() and not process.has_exited.is_set():
                process.most_chars = most_chars
                return process
            await process.end()
        return await self._spawn(action, most_chars)

    async def stand_by(self) -> None:
        with suppress(OSError):  # the next call meets the same cause, and reports it
            if not self._spares:
                self._spares.append((await self._spawn("run", 0), _circumstances()))

    async def close(self) -> None:
        while self._spares:
            await self._spares.pop()[0].end()

    async def _spawn(self, action: Action, most_chars: int) -> Process:
        process = Process(most_chars, announces_itself=True)
        return await process.spawn([*_CHILD, action], str(_packages()), worker_environment())


def new_worker() -> Forking | Standby:
    """Windows has no fork, and the system libraries of macOS do not survive one."""
    return Standby() if sys.platform in ("win32", "darwin") else Forking()
