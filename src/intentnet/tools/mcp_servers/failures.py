"""What goes wrong with a server rather than with one of its tools."""


class Unavailable(Exception):
    """The server cannot be started or reached, so no tool has seen the request."""

    def __init__(self, server: str, cause: str):
        super().__init__(f"the MCP server '{server}' is unavailable: {cause}")
        self.cause = cause


class SessionExpired(Unavailable):
    """An HTTP server has forgotten this connection, so a new one may succeed."""

    def __init__(self, server: str):
        super().__init__(server, "it has ended the session")


class ConnectionLost(Exception):
    """A request was sent, and its reply will not come."""
