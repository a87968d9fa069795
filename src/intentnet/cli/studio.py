"""`studio`."""

import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import click

from intentnet.cli.commands import Invocation, command
from intentnet.cli.output import print_json, print_value
from intentnet.network import Network
from intentnet.operations.context import about
from intentnet.problems import IntentnetError, missing_extra


async def _studio(
    network: Network,
    *,
    port: Annotated[int | None, about("The port. By default, a free one.")] = None,
    no_open: Annotated[bool, about("Only print the address.")] = False,
) -> None:
    """See, edit and approve graphs in the browser."""
    if port is not None and not 0 <= port < 2**16:
        raise IntentnetError("bad_usage", "--port takes a number up to 65535")
    try:
        from intentnet.studio.app import serve
    except ImportError:
        raise missing_extra("the studio", "studio") from None
    as_json = "--json" in click.get_current_context().ensure_object(dict)

    def announce(url: str, url_for_once: str) -> None:
        print_json({"url": url}) if as_json else print_value(url)
        if not no_open:  # some browsers' launchers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[url_for_once], daemon=True).start()

    await serve(network, port or 0, announce)


@command(_studio)
def studio(invocation: Invocation) -> None:
    with suppress(KeyboardInterrupt):  # that is how it is meant to be stopped
        invocation.sync.wait_for(invocation.call())
