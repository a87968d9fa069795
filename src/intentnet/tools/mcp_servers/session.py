"""What intentnet says to a server through the SDK, and what the SDK's errors mean."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, Literal

import msgspec
from mcp import Client, MCPError, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from intentnet import __version__
from intentnet.problems import path_text
from intentnet.tools.descriptions import Listing, is_description
from intentnet.tools.errors import OutcomeUnknown, ToolError, error_text
from intentnet.tools.mcp_servers.failures import ConnectionLost, SessionExpired, Unavailable
from intentnet.tools.mcp_servers.http import Endpoint, was_not_acted_on
from intentnet.tools.mcp_servers.logs import divert_library_logs
from intentnet.tools.mcp_servers.process import ServerProcess
from intentnet.tools.mcp_servers.results import result_value
from intentnet.tools.mcp_servers.stdio import stdio_transport
from intentnet.tools.provider import Warn, warning

_MOST_PAGES = 1000


class Session:
    client: Client

    def __init__(self, server: str, warn: Warn, on_list_change: Callable[[], None]):
        self._server = server
        self._warn = warn
        self._on_list_change = on_list_change
        self._last_page: Listing = []
        divert_library_logs()

    async def open_http(self, stack: AsyncExitStack, endpoint: Endpoint) -> None:
        await self._open(stack, endpoint.transport(), "auto")

    async def open_stdio(self, stack: AsyncExitStack, process: ServerProcess) -> None:
        """The handshake comes first, because many servers exit or fall silent at any other first message."""
        try:
            await self._open(stack, stdio_transport(process), "legacy")
        except* (MCPError, RuntimeError):  # The second is for a server that answers with a later revision.
            if process.ending:
                raise
            await self._open(stack, stdio_transport(process), "auto")

    async def _open(self, stack: AsyncExitStack, transport: Any, mode: Literal["auto", "legacy"]) -> None:
        self.client = Client(
            transport,
            mode=mode,
            client_info=types.Implementation(name="intentnet", version=__version__),
            message_handler=self._on_message,
            middleware=[self._tolerate],
            cache=None,
            # A call that has happened must not look failed because its result breaks a schema.
            validate_tool_results=False,
        )
        await stack.enter_async_context(self.client)

    async def list_tools(self) -> Listing:
        """Only one listing may be under way at a time."""
        tools: dict[str, dict[str, Any]] = {}
        cursors: set[str] = set()
        cursor = None
        while True:
            try:
                cursor = (await self.client.list_tools(cursor=cursor)).next_cursor
            except SessionNotFoundError:
                raise SessionExpired(self._server) from None
            except MCPError as error:
                if error.code == types.METHOD_NOT_FOUND and self.client.server_capabilities.tools is None:
                    return []
                raise
            for entry in self._last_page:
                tools.setdefault(entry["name"], entry)
            if not cursor:
                break
            if cursor in cursors or len(cursors) >= _MOST_PAGES:
                fault = "repeats a cursor" if cursor in cursors else f"has over {_MOST_PAGES} pages"
                message = f"the tool list of the MCP server '{self._server}' {fault}, so it may be incomplete"
                self._warn(warning("endless_tool_list", message))
                break
            cursors.add(cursor)
        return list(tools.values())

    async def watch_tool_list(self) -> None:
        """From revision 2026-07-28 on, a server announces changes only to a client that has asked."""
        offer = self.client.server_capabilities.tools
        if offer and offer.list_changed:
            with suppress(ListenNotSupportedError, SubscriptionLost, MCPError, ValidationError):
                async with self.client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._on_list_change()

    async def call(self, tool: str, arguments: dict[str, Any]) -> Any:
        try:
            result = await self.client.call_tool(tool, arguments)
        except SessionNotFoundError:
            raise SessionExpired(self._server) from None
        except ConnectionClosedError as error:
            if was_not_acted_on(error):
                raise Unavailable(self._server, explain(error)) from None
            raise ConnectionLost(explain(error)) from None
        except Exception as error:
            if _is_error_reply(error):
                raise ToolError(f"the MCP server '{self._server}' answered: {explain(error)}") from None
            message = f"the MCP server '{self._server}' gave no usable reply: {explain(error)}"
            raise OutcomeUnknown(message) from None
        blocks = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content]
        return result_value(result.structured_content, blocks, is_error=result.is_error)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_list_change()

    async def _tolerate(self, message: Any, call_next: Callable[[Any], Awaitable[dict[str, Any]]]) -> Any:
        """The SDK refuses a whole page for one faulty tool, and a result that has no `content`."""
        result = await call_next(message)
        if message.method == "tools/call" and result.get("content") is None:
            return result | {"content": []}
        if message.method == "tools/list" and isinstance(result.get("tools"), list):
            self._last_page = list(filter(is_description, result["tools"]))
            return result | {"tools": [entry for entry in self._last_page if self._is_sound(entry, result)]}
        return result

    def _is_sound(self, entry: dict[str, Any], page: dict[str, Any]) -> bool:
        try:
            validate_server_result("tools/list", self.client.protocol_version, page | {"tools": [entry]})
        except ValidationError:
            return False
        return True


def explain(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return explain(error.exceptions[0])
    if isinstance(error, Unavailable):
        return error.cause
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        return str(error.__cause__) or error_text(error.__cause__)
    if isinstance(error, MCPError):
        data = error.error.data
        return (
            error.message if data in (None, "") else f"{error.message} {msgspec.json.encode(data).decode()}"
        )
    if isinstance(error, ValidationError):
        # Its own text quotes shortened values, in which a secret would no longer be recognised.
        first = error.errors()[0]
        return f"it breaks the protocol at {path_text(first['loc'])}: {first['msg']}"
    return error_text(error)


def _is_error_reply(error: Exception) -> bool:
    """The transports report a reply that they could not read as if the server had sent an error."""
    if not isinstance(error, MCPError):
        return False
    return error.code != types.PARSE_ERROR and not error.message.startswith("SSE stream failed")
