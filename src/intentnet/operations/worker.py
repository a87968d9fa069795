"""Executing the runs that go to Temporal."""

from typing import Annotated

from intentnet.operations.context import Context, about, operation
from intentnet.problems import IntentnetError


@operation
async def worker(
    context: Context, *, calls: Annotated[int, about("The most tool calls at once, over all runs.")] = 100
) -> None:
    """Execute runs from Temporal with this machine's tools, until it is stopped."""
    workspace, config = context.workspace, context.workspace.config
    if not (settings := config.executor.temporal):
        hint = "Add `executor: {temporal: {address: HOST:PORT}}` to the config, and trust it."
        raise IntentnetError("no_temporal", "a worker needs `executor.temporal` in the config", hint)
    if not 0 < calls <= 10_000:
        raise IntentnetError("bad_usage", "the number of calls must be from 1 to 10,000")
    from intentnet.temporal.worker import work

    await workspace.keep(work(config, settings, workspace.catalogue, calls))
