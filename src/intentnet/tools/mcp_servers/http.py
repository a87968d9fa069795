"""Streamable HTTP, with failures told apart by whether the server may have acted."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

import httpx2
from mcp.client.streamable_http import streamable_http_client

from intentnet import limits
from intentnet.config import Server
from intentnet.tools.mcp_servers.logs import divert_library_logs

_CONNECT_SECONDS = 30
_UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)


class _NoReply(httpx2.RequestError):
    """An HTTP response that holds no MCP reply. The SDK would pass it off as the server's own error."""

    def __init__(self, response: httpx2.Response):
        super().__init__(f"{_status(response)} without an MCP reply")
        self.is_refusal = response.is_client_error


class Endpoint:
    def __init__(self, server: Server):
        self._server = server
        self.last_error_status: str | None = None
        """The SDK does not say which status failed a handshake."""

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        self._client = httpx2.AsyncClient(
            headers=self._server.headers,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"response": [self._inspect]},
        )
        divert_library_logs()
        streams = streamable_http_client(
            self._server.url,
            http_client=self._client,
            max_sse_event_size=4 * limits.VALUE_BYTES,
            keep_open_on_network_error=True,
        )
        async with self._client, streams as opened:
            yield opened

    async def _inspect(self, response: httpx2.Response) -> None:
        if response.request.method != "POST" or response.has_redirect_location:
            return
        self.last_error_status = _status(response) if response.is_error else None
        # After a redirect, the body is only a stream.
        is_call = b'"tools/call"' in (await response.request.aread())[:100]
        # The SDK recognises an expired session by its 404.
        if await _blames_session(response) and (not is_call or await self._has_forgotten(response.request)):
            response.status_code = httpx2.codes.NOT_FOUND
        if is_call and response.status_code != httpx2.codes.NOT_FOUND and not await _holds_reply(response):
            raise _NoReply(response)

    async def _has_forgotten(self, call: httpx2.Request) -> bool:
        """A tool that has acted may speak of a session too, so a ping must be refused as well."""
        headers = {name: value for name, value in call.headers.items() if name != "content-length"}
        ping = {"jsonrpc": "2.0", "id": uuid4().hex, "method": "ping"}
        async with self._client.stream("POST", call.url, headers=headers, json=ping) as response:
            return response.status_code == httpx2.codes.NOT_FOUND


def was_not_acted_on(error: BaseException) -> bool:
    """Whether the SDK's `ConnectionClosedError` is about a request that no tool can have seen."""
    cause = error.__cause__
    if isinstance(cause, _NoReply):
        return cause.is_refusal
    # Reconnecting to a reply that broke off can fail for the same causes, under another message.
    return isinstance(cause, _UNSENT) and str(error).startswith("HTTP request failed")


def _status(response: httpx2.Response) -> str:
    return f"HTTP {response.status_code} {response.reason_phrase}"


async def _blames_session(response: httpx2.Response) -> bool:
    """Many servers answer a session that they have forgotten with 400, where the protocol asks for 404."""
    is_refused = response.status_code == httpx2.codes.BAD_REQUEST
    has_session = "mcp-session-id" in response.request.headers
    return is_refused and has_session and b"session" in (await response.aread()).lower()


async def _holds_reply(response: httpx2.Response) -> bool:
    content_type = response.headers.get("content-type", "").lower()
    if response.status_code == httpx2.codes.OK:
        return content_type.startswith(("application/json", "text/event-stream"))
    if response.is_error and content_type.startswith("application/json"):
        await response.aread()
        with suppress(ValueError):
            match response.json():
                case {"jsonrpc": "2.0", "id": _, "error": {"code": int(), "message": str()}}:
                    return True
    return False
