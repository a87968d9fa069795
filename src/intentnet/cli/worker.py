"""`worker`."""

import logging
from contextlib import suppress

from intentnet.cli.commands import Invocation, command
from intentnet.operations import worker as operations


@command(operations.worker)
def worker(invocation: Invocation) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("intentnet.temporal").setLevel(logging.INFO)
    with suppress(KeyboardInterrupt):
        invocation.sync.wait_for(invocation.call())
