"""Finds runs in the server's index, which lags behind them by a moment."""

import asyncio
import heapq
from collections.abc import Callable, Iterable

from intentnet.problems import IntentnetError
from intentnet.temporal import messages
from intentnet.temporal.connection import Connection
from intentnet.temporal.messages import Card
from intentnet.temporal.trail import card_of, describe

# The clocks of a client and the server may differ by this much.
_SKEW_SECONDS = 60


def query(connection: Connection, *conditions: str) -> str:
    own = f"WorkflowType = '{messages.RUN_WORKFLOW}'", f"TaskQueue = '{connection.settings.task_queue}'"
    return " AND ".join([*own, *conditions])


async def newest(
    connection: Connection, wanted: Callable[[Card], bool], limit: int, open_only: bool, fresh: Iterable[str]
) -> list[tuple[str, Card]]:
    """Runs that are `fresh`, or that the index has as running, are asked for one by one."""
    state = "ExecutionStatus = 'Running'" if open_only else "ExecutionStatus != 'ContinuedAsNew'"
    cards: dict[str, Card] = {}
    starts: list[float] = []
    doubtful = set(fresh)
    with connection.explained():
        # Open ones come first, then the others from the latest end. No other order can be asked for.
        async for found in (await connection.client()).list_workflows(query(connection, state)):
            info, card = found.raw_info, card_of(found.raw_info)
            if len(starts) == limit and 0 < info.close_time.seconds < starts[0] - _SKEW_SECONDS:
                break
            if card.status == "running" or found.id in doubtful:
                doubtful.add(found.id)
            elif wanted(card) and found.id not in cards:
                cards[found.id] = card
                (heapq.heappush if len(starts) < limit else heapq.heappushpop)(starts, card.started)
    for run_id, now in zip(
        doubtful, await asyncio.gather(*(card_now(connection, each) for each in doubtful)), strict=True
    ):
        if now and wanted(now):
            cards[run_id] = now
    return heapq.nlargest(limit, cards.items(), key=lambda pair: pair[1].started)


async def card_now(connection: Connection, run_id: str) -> Card | None:
    try:
        return card_of(await describe(connection, run_id))
    except IntentnetError as error:
        if error.code != "unknown_run":
            raise
    return None
