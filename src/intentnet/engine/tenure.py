"""One stretch in which this process is a run's executor, from claiming the run to releasing it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace

from intentnet.engine import events
from intentnet.engine.answers import take_request
from intentnet.engine.execution import Execution
from intentnet.engine.progress import Listener, Progress, tell, updates_of
from intentnet.engine.report import Reporter, Run
from intentnet.engine.runner import Runner
from intentnet.journal.store import Journal, RunRow
from intentnet.problems import IntentnetError

# SQLite limits a row to 1 GB, and many large results may arrive together.
_LARGEST_BATCH = 256 * 1024 * 1024


class Tenure:
    def __init__(self, journal: Journal, row: RunRow, execution: Execution, stored_batches: int):
        """With no stored batches, the run enters the journal with its first commit."""
        self.row = row
        self.execution = execution
        self.listener: Listener | None = None
        self._journal = journal
        self._position = stored_batches
        self._is_released = False
        self._runner: Runner | None = None
        self._over = asyncio.Event()

    async def execute(self, caller: Callable[[str], Callable[[dict[str, Any]], Awaitable[Any]]]) -> None:
        try:
            self.take_requests()
            self._runner = Runner(self.execution, caller, self.commit, self.take_requests)
            await self._runner.run()
            self.release()
        except BaseException as error:
            with suppress(IntentnetError):  # the first cause is the one to tell
                self.release(interrupted=True)
            if isinstance(error, IntentnetError) and self._position:
                cause = error.problems[0]
                error.problems = [
                    replace(cause, suggestion=f"{cause.suggestion} Then resume run {self.row.id}.")
                ]
            raise
        finally:
            self._runner = None  # it refers back to this, and a cycle would keep the run's values alive
            self._over.set()

    async def interrupt(self, cause: IntentnetError) -> None:
        """Makes `execute` raise `cause`, and waits until the run is released."""
        if self._runner:
            self._runner.interrupt(cause)
            await self._over.wait()

    def commit(self) -> None:
        execution = self.execution
        batch = self._next_batch()
        if self._position:
            self._journal.append(self.row.number, self._position, batch, execution.must_sync)
        else:
            self._journal.create(self.row, execution.program.encoded, batch, execution.must_sync)
        self._stored()

    def release(self, *, interrupted: bool = False) -> None:
        execution, row = self.execution, self.row
        if self._is_released:  # someone else may be its executor by now
            return
        try:
            if interrupted:
                _drop_unsent_calls(execution.outbox)
            if not self._position and execution.outbox:
                self.commit()
            status = execution.state.status
            row.status = "interrupted" if interrupted else "waiting" if status == "open" else status
            row.pending, row.updated = len(execution.state.pending), time.time()
            if self._position:
                batch = self._next_batch(events.Stopped(row.updated, row.status))
                self._journal.release(row, self._position, batch)
                self._stored()
        finally:
            self._is_released = True
            self._journal.abandon(row.number)

    def take_requests(self) -> bool:
        requests = self._journal.requests(self.row.number) if self._position else ()
        return sum(take_request(self.execution, *request, time.time()) for request in requests) > 0

    def _next_batch(self, *last: events.Event) -> bytes:
        outbox = self.execution.outbox
        batch = encode([*outbox, *last] if last else outbox)
        if len(batch) > _LARGEST_BATCH and self._position:
            # Values change no state, so they alone can go ahead.
            for event in [event for event in outbox if type(event) is events.Value]:
                self._journal.append(self.row.number, self._position, encode([event]), False)
                self._position += 1
                outbox.remove(event)
            batch = encode([*outbox, *last])
        return batch

    def _stored(self) -> None:
        execution = self.execution
        self._position += 1
        updates = list(updates_of(execution, execution.outbox)) if self.listener else []
        execution.outbox.clear()
        execution.must_sync = False
        if self.listener:
            self.listener = tell(
                self.listener, Progress(self.row.id, self.row.graph, updates, self._snapshot)
            )

    def _snapshot(self) -> Run:
        return Reporter(self.execution, self.row.id, detailed=False).run("running", [])


def _drop_unsent_calls(outbox: list[events.Event]) -> None:
    """A call whose start could not be stored was never sent. Storing it now would only cast doubt."""
    del outbox[next((n for n, event in enumerate(outbox) if type(event) is events.Sent), len(outbox)) :]
    while outbox and type(outbox[-1]) is events.Value:  # its arguments
        outbox.pop()
