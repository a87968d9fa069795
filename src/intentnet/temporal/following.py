"""Stays with a run until it stops, through lost workers and restarts of the server."""

import asyncio
import logging
import time
from collections.abc import Callable

from msgspec.json import encode

from intentnet.bulk import without_collecting
from intentnet.credentials import Credentials
from intentnet.engine import events
from intentnet.engine.execution import Execution
from intentnet.engine.log import events_of
from intentnet.engine.progress import Listener, Progress, tell, updates_of
from intentnet.engine.report import Reporter, Run
from intentnet.problems import IntentnetError, Problem
from intentnet.temporal.connection import Connection
from intentnet.temporal.trail import Trail

_LONGEST_PAUSE = 0.1


class Follower:
    def __init__(self, connection: Connection, trail: Trail, credentials: Credentials):
        self.trail = trail
        self.answers: dict[int, tuple[str, bytes | None]] = {}
        self._connection = connection
        self._applied = len(trail.batches)
        self._told: set[str] = set()
        self.execution = trail.log().replay(credentials, self._note)

    def report(self, warnings: list[Problem], *, detailed: bool = False) -> Run:
        with without_collecting():
            reporter = Reporter(self.execution, self.trail.run_id, detailed=detailed)
            return reporter.run(self.trail.card.status, warnings)

    def tell(self, listener: Listener | None, news: list[events.Event]) -> Listener | None:
        if not listener:
            return None
        trail, updates = self.trail, list(updates_of(self.execution, news))
        return tell(listener, Progress(trail.run_id, trail.card.graph, updates, lambda: self.report([])))

    async def follow(self, listener: Listener | None, until: Callable[[], bool]) -> None:
        trail, began, listener = self.trail, time.monotonic(), self.tell(listener, [])
        while not (trail.is_closed or until()):
            # Asking for each step of a long run would slow it down.
            await asyncio.sleep(min(_LONGEST_PAUSE, (time.monotonic() - began) / 20))
            await self._read_on()
            news = list(events_of(trail.batches[self._applied :]))
            self._applied = len(trail.batches)
            self.execution.catch_up(news, self._note)
            listener = self.tell(listener, news)

    async def _read_on(self) -> None:
        try:
            if not await self.trail.read_on() and not await self._connection.workers():
                self._warn_once(self._connection.no_worker())
        except IntentnetError as error:
            if error.code != "temporal_unreachable":
                raise
            self._warn_once(error)
            await asyncio.sleep(1)

    def _warn_once(self, cause: IntentnetError) -> None:
        if cause.code not in self._told:
            self._told.add(cause.code)
            logging.getLogger(__name__).warning(
                "run %s waits: %s", self.trail.run_id, cause.problems[0].message
            )

    def _note(self, execution: Execution, event: events.Event) -> None:
        if type(event) is events.Answered:
            result = None if event.result is None else encode(execution.values.get(event.result, shown=True))
            self.answers[event.number] = event.answer, result
