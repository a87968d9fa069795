"""Reads runs back from the journal."""

import time

from msgspec import Struct

from intentnet.credentials import Credentials
from intentnet.engine import events
from intentnet.engine.execution import Execution
from intentnet.engine.log import RunLog, decode_program
from intentnet.engine.program import Program, digest_of
from intentnet.journal.database import damaged
from intentnet.journal.store import Journal, RunRow


class Past(Struct):
    """A run as its next executor would find it."""

    row: RunRow
    execution: Execution
    batches: int


class History:
    def __init__(self, journal: Journal, credentials: Credentials):
        self._journal = journal
        self._credentials = credentials

    def program(self, row: RunRow) -> Program:
        return decode_program(self.encoded_program(row))

    def start_of(self, row: RunRow) -> events.Started:
        first = events.decode_events(self._journal.batches(row, most=1)[0])
        return next(event for event in first if isinstance(event, events.Started))

    def log(self, row: RunRow) -> RunLog:
        return RunLog(row.id, row.graph, row.status, self.encoded_program(row), self._journal.batches(row))

    def restore(self, row: RunRow) -> Past:
        log = self.log(row)
        execution = log.replay(self._credentials)
        if row.status == "interrupted":
            execution.record(events.Recovered(time.time()))
        return Past(row, execution, len(log.batches))

    def refresh(self, row: RunRow, known: Past | None) -> Past:
        """`known`, if it is still true. `row` has no executor."""
        is_current = known and known.row == row and row.status != "interrupted"
        return known if known and is_current else self.restore(row)

    def encoded_program(self, row: RunRow) -> bytes:
        encoded = self._journal.program(row)
        if digest_of(encoded) != row.program:
            raise damaged(self._journal.path, f"the graph of run {row.id} was altered")
        return encoded
