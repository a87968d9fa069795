"""The configured MCP servers: their tool lists, live or cached, and one connection to each."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from intentnet.config import Config, Server
from intentnet.credentials import Credentials
from intentnet.graph.tool_info import ToolInfo, Unusable
from intentnet.problems import suggest
from intentnet.tools import names
from intentnet.tools.descriptions import Listing, describe
from intentnet.tools.errors import ToolError
from intentnet.tools.mcp_servers import list_cache
from intentnet.tools.mcp_servers.failures import SessionExpired, Unavailable
from intentnet.tools.provider import Caller, Warn, warning

if TYPE_CHECKING:
    from intentnet.tools.mcp_servers.connection import Connection

Tools = dict[str, ToolInfo]
Answer = TypeVar("Answer")


class _LookUp:
    def __init__(self) -> None:
        self.failures: dict[str, str] = {}
        """The servers that have failed, with their causes."""
        self.asked_again: set[str] = set()


_look_up: ContextVar[_LookUp] = ContextVar("look_up")


class McpProvider:
    def __init__(self, config: Config, warn: Warn, on_change: Callable[[], None]):
        self._warn = warn
        self._servers = {
            name: _Server(settings, config.credentials, warn, on_change)
            for name, settings in config.mcp_servers.items()
        }

    @contextmanager
    def one_attempt_each(self) -> Iterator[None]:
        """Look-ups happen inside this, so that a server costs one timeout or one new list, not one a name."""
        token = _look_up.set(_LookUp())
        try:
            yield
        finally:
            _look_up.reset(token)

    def failures(self) -> list[str]:
        return list(_look_up.get().failures.values())

    def known_names(self) -> list[str]:
        return [tool.name for server in self._servers.values() for tool in (server.known or {}).values()]

    async def find(self, name: str, *, live: bool) -> ToolInfo | Unusable | None:
        if not (located := self._locate(name)):
            return None
        server, tool = located
        tools = None if live else server.remembered
        if tools is None or tool not in tools:
            tools = await self._ask(server)
        if live and tools is not None and tool not in tools:
            tools = await self._ask(server, again=True)  # Not every server announces a new tool.
        if tools is None:
            return Unusable("unavailable_tool", _look_up.get().failures[server.name])
        if tool in tools:
            return tools[tool]
        message = f"the MCP server '{server.name}' has no tool named '{tool}'"
        return Unusable("unknown_tool", message, suggest(tool, tools, "tools"))

    async def tools(self, *, refresh: bool) -> list[ToolInfo]:
        async def tools_of(server: _Server) -> Tools:
            if not refresh and server.remembered is not None:
                return server.remembered
            if (tools := await self._ask(server, again=refresh)) is None:
                self._warn(warning("unavailable_server", _look_up.get().failures[server.name]))
            return tools or {}

        lists = await asyncio.gather(*map(tools_of, self._servers.values()))
        return [tool for tools in lists for tool in tools.values()]

    def caller(self, name: str) -> Caller | None:
        return partial(located[0].call, located[1]) if (located := self._locate(name)) else None

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))

    def _locate(self, name: str) -> "tuple[_Server, str] | None":
        parts = names.split(name)
        return (self._servers[parts[0]], parts[1]) if parts and parts[0] in self._servers else None

    async def _ask(self, server: "_Server", *, again: bool = False) -> Tools | None:
        look_up = _look_up.get()
        if again := again and server.name not in look_up.asked_again:
            look_up.asked_again.add(server.name)
        if server.name not in look_up.failures:
            try:
                return await server.live_tools(again=again)
            except Unavailable as error:
                look_up.failures[server.name] = str(error)
        return None


class _Server:
    def __init__(self, settings: Server, credentials: Credentials, warn: Warn, on_change: Callable[[], None]):
        self.name = settings.name
        self._settings = settings
        self._credentials = credentials
        self._warn = warn
        self._on_change = on_change
        self._connections: list[Connection] = []  # All but the last are on their way out.
        self._listing: Listing | None = None  # the live one that `known` was made from

    @cached_property
    def known(self) -> Tools | None:
        """The latest list, from this process or an earlier one."""
        listing = list_cache.load(self._settings)
        return None if listing is None else self._describe(listing)

    @property
    def remembered(self) -> Tools | None:
        """None while there is a connection, which knows better."""
        return None if self._is_connected else self.known

    @property
    def _is_connected(self) -> bool:
        return bool(self._connections) and self._connections[-1].is_usable

    async def live_tools(self, *, again: bool) -> Tools:
        listing = await self._in_a_session(lambda connection: connection.list_tools(again=again))
        if listing is not self._listing:
            self._listing = listing
            if (tools := self._describe(listing)) != self.known:
                if self.known is not None:
                    self._on_change()
                self.known = tools
                list_cache.store(self._settings, listing, self._credentials)
        return self.known or {}

    async def call(self, tool: str, arguments: dict[str, Any]) -> Any:
        try:
            return await self._in_a_session(lambda connection: connection.call(tool, arguments))
        except Unavailable as error:
            raise ToolError(str(error)) from None

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for connection in self._connections))

    async def _in_a_session(self, request: "Callable[[Connection], Awaitable[Answer]]") -> Answer:
        try:
            return await request(self._connection())
        except SessionExpired:
            return await request(self._connection())

    def _connection(self) -> "Connection":
        if not self._is_connected:
            from intentnet.tools.mcp_servers.connection import Connection

            self._connections = [each for each in self._connections if not each.is_closed]
            self._connections.append(
                Connection(self._settings, self._credentials, self._warn, self._on_change)
            )
        return self._connections[-1]

    def _describe(self, listing: Listing) -> Tools:
        return {
            entry["name"]: describe(names.qualified(self.name, entry["name"]), entry) for entry in listing
        }
