"""One connection to one server, from start to end. It is never reopened.

A task of its own holds the SDK's task groups, so any task may use or close the connection, and
cancelling a caller harms no other.
"""

import asyncio
import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from importlib import metadata
from typing import TYPE_CHECKING, Any

from intentnet.config import Server
from intentnet.credentials import Credentials
from intentnet.tools.descriptions import Listing
from intentnet.tools.errors import OutcomeUnknown
from intentnet.tools.mcp_servers.failures import ConnectionLost, Unavailable
from intentnet.tools.mcp_servers.logs import working_for
from intentnet.tools.mcp_servers.process import ServerProcess
from intentnet.tools.provider import Warn

if TYPE_CHECKING:
    from intentnet.tools.mcp_servers.http import Endpoint
    from intentnet.tools.mcp_servers.session import Session

_OLDEST_SDK = (2, 4)
_SECONDS_TO_SIGN_OFF = 1.0
_STDERR_CHARS = 1000
_CLOSED_EARLY = "it was closed while it started"


class Connection:
    def __init__(self, server: Server, credentials: Credentials, warn: Warn, on_change: Callable[[], None]):
        _check_prerequisites(server)
        self.is_usable = True
        self._server = server
        self._scrub = credentials.scrub
        self._warn = warn
        self._on_change = on_change
        self._process: ServerProcess | None = None
        self._endpoint: Endpoint | None = None
        self._session: Session | None = None
        self._failure = _CLOSED_EARLY
        self._settled = asyncio.Event()  # The session is there, or will never be.
        self._stop = asyncio.Event()
        self._deadline: asyncio.Timeout | None = None
        self._calls_in_flight = 0
        self._listing: Listing = []
        self._is_listing_stale = True
        self._listing_lock = asyncio.Lock()
        self._task = asyncio.create_task(self._own(), name=f"MCP server {server.name}")
        self._task.add_done_callback(self._on_done)

    @property
    def is_closed(self) -> bool:
        return self._task.done()

    async def list_tools(self, *, again: bool) -> Listing:
        """The same object, until the list is read again."""
        self._is_listing_stale |= again and self._settled.is_set()
        session = await self._ready()
        async with self._listing_lock:
            if self._is_listing_stale:
                token = working_for.set((self._server.name, self._scrub))
                try:
                    async with asyncio.timeout(self._server.startup_timeout):
                        await self._read_listing(session)
                except Exception as error:
                    self._retire()
                    if isinstance(error, Unavailable):
                        raise
                    raise Unavailable(self._server.name, self._explain(error)) from None
                finally:
                    working_for.reset(token)
            return self._listing

    async def call(self, tool: str, arguments: dict[str, Any]) -> Any:
        session = self._session or await self._ready()
        token = working_for.set((self._server.name, self._scrub))
        self._calls_in_flight += 1
        try:
            return await session.call(tool, arguments)
        except ConnectionLost as error:
            self._retire()
            message = f"the MCP server '{self._server.name}' was lost during the call"
            raise OutcomeUnknown(f"{message}: {self._with_last_words(str(error))}") from None
        except Unavailable:
            self._retire()
            raise
        finally:
            working_for.reset(token)
            self._calls_in_flight -= 1
            if not self.is_usable and not self._calls_in_flight:
                self._stop.set()

    async def close(self) -> None:
        if self.is_closed:
            return
        self._retire()
        self._stop.set()
        if self._deadline and not self._settled.is_set() and not self._deadline.expired():
            self._deadline.reschedule(0)
        # If this wait is cancelled, the task still finishes the job.
        await asyncio.wait([self._task])

    async def _ready(self) -> "Session":
        await self._settled.wait()
        if self._session is None:
            raise Unavailable(self._server.name, self._failure)
        return self._session

    async def _own(self) -> None:
        working_for.set((self._server.name, self._scrub))
        try:
            if not self._server.url:
                # It boots while the SDK is imported, which takes about as long.
                self._process = await ServerProcess.start(self._server, self._retire)
            await self._hold_session()
        except Unavailable as error:
            self._failure = error.cause
        except Exception as error:
            self._failure = self._explain(error)
        finally:
            self._retire()
            self._settled.set()
            if self._process:
                await self._process.stop(gently=self._session is not None)

    async def _hold_session(self) -> None:
        from intentnet.tools.mcp_servers.http import Endpoint
        from intentnet.tools.mcp_servers.session import Session

        session = Session(self._server.name, self._warn, self._on_list_change)
        seconds = 0 if self._stop.is_set() else self._server.startup_timeout
        async with asyncio.timeout(seconds) as self._deadline, AsyncExitStack() as stack:
            if self._process:
                await session.open_stdio(stack, self._process)
            else:
                self._endpoint = Endpoint(self._server)
                await session.open_http(stack, self._endpoint)
            watcher = asyncio.create_task(session.watch_tool_list())
            try:
                await self._read_listing(session)
                self._deadline.reschedule(None)
                self._session = session
                self._settled.set()
                await self._stop.wait()
                self._deadline.reschedule(asyncio.get_running_loop().time() + _SECONDS_TO_SIGN_OFF)
            finally:
                watcher.cancel()
                await asyncio.wait([watcher])

    async def _read_listing(self, session: "Session") -> None:
        self._is_listing_stale = False  # First, so that a change during the reading is not lost.
        try:
            self._listing = await session.list_tools()
        except BaseException:
            self._is_listing_stale = True
            raise

    def _on_list_change(self) -> None:
        self._is_listing_stale = True
        self._on_change()

    def _on_done(self, task: asyncio.Task[None]) -> None:
        """A task that is cancelled before its first step runs none of its code."""
        self._retire()
        self._settled.set()

    def _retire(self) -> None:
        """Take no new calls, and stop once those in flight are over."""
        if self.is_usable and self._session:
            self._on_change()
        self.is_usable = False
        if self._session and not self._calls_in_flight:
            self._stop.set()

    def _explain(self, error: Exception) -> str:
        from intentnet.tools.mcp_servers.session import explain

        if isinstance(error, TimeoutError):
            seconds = self._server.startup_timeout
            cause = f"it did not answer within {seconds:g} seconds (its 'startupTimeout')"
            return _CLOSED_EARLY if self._stop.is_set() else self._with_last_words(cause)
        if self._endpoint and self._endpoint.last_error_status:
            return f"{self._endpoint.last_error_status}: {explain(error)}"
        return self._with_last_words(explain(error))

    def _with_last_words(self, cause: str) -> str:
        if self._process is None:
            return cause
        cause = self._process.ending or cause
        # Scrubbed before it is cut, because half a secret would not be recognised.
        stderr = self._scrub(self._process.stderr.decode(errors="replace")).strip()[-_STDERR_CHARS:]
        stderr = re.sub(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]", "", stderr)
        return f"{cause}. Its stderr ends: {stderr}" if stderr else cause


def _check_prerequisites(server: Server) -> None:
    if server.unset_variables:
        variables = ", ".join(server.unset_variables)
        raise Unavailable(
            server.name, f"its settings use an environment variable that is not set: {variables}"
        )
    version = metadata.version("mcp")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_SDK:
        oldest = ".".join(map(str, _OLDEST_SDK))
        cause = f'calling it needs mcp {oldest} or later, not {version}. Run: pip install "mcp>={oldest}"'
        raise Unavailable(server.name, cause)
