"""The journal: which runs there are, who executes each, their events, and what people asked of them.

A run has one executor. Its row names a lock that the executor's process holds, so a run whose executor
has died is seen as interrupted at once, and can be claimed.
"""

import os
import re
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from intentnet.folders import make_private
from intentnet.journal import database
from intentnet.journal.locks import is_locked, take_lock
from intentnet.problems import IntentnetError

CANCELLATION = 0
_RUN_ID = re.compile(r"r(\d{1,9})-([0-9a-f]{4})")
_BATCH_BITS = 32
_COLUMNS = "number, suffix, graph, program, session, status, executor, pending, batches, started, updated"
_APPEND = "INSERT INTO batches VALUES (?, ?, ?)"


class RunRow(Struct):
    number: int
    suffix: str
    """Keeps an id from meaning another run in another journal, or after pruning."""
    graph: str
    program: bytes
    session: str | None
    status: str
    executor: str | None
    pending: int
    batches: int
    """How many it had when it last stopped."""
    started: float
    updated: float

    @property
    def id(self) -> str:
        return f"r{self.number}-{self.suffix}"


class Journal:
    def __init__(self, path: Path):
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._syncs = False
        self._executor = os.urandom(8).hex()
        self._lock: sqlite3.Connection | None = None
        self._executing: set[int] = set()

    def close(self) -> None:
        if self._lock:
            self._lock.close()
            with suppress(OSError):
                self._lock_path(self._executor).unlink()
        if self._connection:
            self._connection.close()
        self._connection, self._lock, self._syncs = None, None, False

    # Reading

    def find(self, run_id: str) -> RunRow:
        if parts := _RUN_ID.fullmatch(run_id):
            query = f"SELECT {_COLUMNS} FROM runs WHERE number = ? AND suffix = ?"
            if rows := self._query(query, int(parts[1]), parts[2]):
                return self._row(rows[0])
        hint = "`intentnet runs list` shows the runs of this workspace."
        raise IntentnetError("unknown_run", f"there is no run '{run_id}'", hint)

    def rows(
        self, *, status: str | None, graph: str | None, limit: int, pending: bool = False
    ) -> list[RunRow]:
        """Newest first. `graph` without a version means all its versions."""
        query = f"""
            SELECT {_COLUMNS} FROM runs
            WHERE (?1 IS NULL OR status = ?1 OR (?1 = 'interrupted' AND status = 'running'))
              AND (?2 IS NULL OR graph = ?2 OR substr(graph, 1, length(?2) + 2) = ?2 || '@v')
              AND (NOT ?4 OR pending > 0 OR status IN ('running', 'interrupted'))
            ORDER BY number DESC LIMIT ?3"""
        # Only a look at its lock tells whether a run is running or interrupted.
        most = -1 if status in ("running", "interrupted") else limit
        rows = map(self._row, self._query(query, status, graph, most, pending))
        return [row for row in rows if status in (None, row.status)][:limit]

    def batches(self, row: RunRow, most: int = 1 << _BATCH_BITS) -> list[bytes]:
        first = row.number << _BATCH_BITS
        query = "SELECT key, crc, events FROM batches WHERE key BETWEEN ? AND ? ORDER BY key"
        found = self._query(query, first, first + most - 1)
        for position, (key, crc, events) in enumerate(found):
            if key != first + position or not isinstance(events, bytes) or crc != zlib.crc32(events):
                raise database.damaged(self.path, f"batch {position} of run {row.id} is missing or altered")
        if len(found) < min(row.batches, most):
            raise database.damaged(self.path, f"the last events of run {row.id} are missing")
        return [events for _, _, events in found]

    def program(self, row: RunRow) -> bytes:
        for (encoded,) in self._query("SELECT json FROM programs WHERE digest = ?", row.program):
            return bytes(encoded)
        raise database.damaged(self.path, f"the graph of run {row.id} is missing")

    def requests(self, run: int) -> list[tuple[int, str, bytes | None]]:
        """Each item, its answer and its result, in the order they were given."""
        return self._query("SELECT item, answer, result FROM requests WHERE run = ? ORDER BY rowid", run)

    def check(self) -> None:
        if (verdict := self._query("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise database.damaged(self.path, verdict)
        with self._transaction(sync=False):
            self._hold_lock()

    # Writing

    def request(self, run: int, item: int, answer: str, result: bytes | None) -> tuple[str, bytes | None]:
        """Record an answer unless the item has one. Gives the one that stands."""
        with self._transaction(sync=True) as connection:
            connection.execute(
                "INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?)", (run, item, answer, result)
            )
            query = "SELECT answer, result FROM requests WHERE run = ? AND item = ?"
            standing: tuple[str, bytes | None] = connection.execute(query, (run, item)).fetchone()
        return standing

    def withdraw(self, run: int, item: int) -> None:
        with self._transaction(sync=False) as connection:
            connection.execute("DELETE FROM requests WHERE run = ? AND item = ?", (run, item))

    def create(self, row: RunRow, program: bytes, first_batch: bytes, sync: bool) -> None:
        """Store a new run as executed here, and set its number."""
        with self._transaction(sync) as connection:
            self._hold_lock()
            connection.execute("INSERT OR IGNORE INTO programs VALUES (?, ?)", (row.program, program))
            values = (
                row.suffix,
                row.graph,
                row.program,
                row.session,
                self._executor,
                row.started,
                row.started,
            )
            query = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, 'running', ?, 0, 1, ?, ?)"
            number = connection.execute(query, values).lastrowid or 0
            connection.execute(_APPEND, (number << _BATCH_BITS, zlib.crc32(first_batch), first_batch))
        row.number = number
        self._executing.add(number)

    def claim(self, run_id: str) -> RunRow | None:
        """Become the run's executor, and give its row as it was. None if it has one."""
        with self._transaction(sync=False) as connection:
            if (row := self.find(run_id)).status == "running":
                return None
            self._hold_lock()
            query = "UPDATE runs SET status = 'running', executor = ? WHERE number = ?"
            connection.execute(query, (self._executor, row.number))
        self._executing.add(row.number)
        return row

    def append(self, run: int, position: int, batch: bytes, sync: bool) -> None:
        """With `sync`, the batch and all before it are on the disk when this returns."""
        try:
            connection = self._connection if self._connection and sync is self._syncs else self._connect(sync)
            connection.execute(_APPEND, ((run << _BATCH_BITS) + position, zlib.crc32(batch), batch))
        except sqlite3.Error as error:
            raise database.explained(error, self.path) from None

    def release(self, row: RunRow, position: int, last_batch: bytes | None) -> None:
        """Stop being the run's executor, and store the row's status."""
        self.abandon(row.number)
        with self._transaction(sync=False) as connection:
            if last_batch:
                self.append(row.number, position, last_batch, False)
                row.batches = position + 1
            query = """UPDATE runs SET status = ?, executor = NULL, pending = ?, batches = ?, updated = ?
                       WHERE number = ?"""
            connection.execute(query, (row.status, row.pending, row.batches, row.updated, row.number))

    def abandon(self, run: int) -> None:
        self._executing.discard(run)

    def prune(self, older_than_seconds: float) -> int:
        """Delete the runs that ended that long ago and have no open question. Gives their number."""
        query = """SELECT number FROM runs WHERE status IN ('ok', 'failed', 'rejected', 'cancelled')
                   AND pending = 0 AND updated <= ?"""
        with self._transaction(sync=False) as connection:
            numbers = connection.execute(query, (time.time() - older_than_seconds,)).fetchall()
            spans = [(number << _BATCH_BITS, (number + 1) << _BATCH_BITS) for (number,) in numbers]
            connection.executemany("DELETE FROM batches WHERE key >= ? AND key < ?", spans)
            connection.executemany("DELETE FROM runs WHERE number = ?", numbers)
            connection.executemany("DELETE FROM requests WHERE run = ?", numbers)
            connection.execute("DELETE FROM programs WHERE digest NOT IN (SELECT program FROM runs)")
            # Within the transaction, since an executor makes its lock within one too.
            for lock in self._lock_path("*").parent.glob("*"):
                if not is_locked(lock):
                    with suppress(OSError):  # Windows deletes no file that another process is looking at.
                        lock.unlink()
        # Shrinking the file would stall live runs. They reuse the freed pages anyway.
        if numbers and not self.rows(status="running", graph=None, limit=1):
            self._query("VACUUM")
            self._query("PRAGMA wal_checkpoint(TRUNCATE)")
        return len(numbers)

    def _row(self, columns: tuple[Any, ...]) -> RunRow:
        row = RunRow(*columns)
        if row.status == "running" and not self._has_executor(row):
            # It may have ended, and its executor left, since the row was read.
            again = self._query(f"SELECT {_COLUMNS} FROM runs WHERE number = ?", row.number)
            if again and again[0] != columns:
                return self._row(again[0])
            row.status = "interrupted"
        return row

    def _has_executor(self, row: RunRow) -> bool:
        if row.executor == self._executor:
            return row.number in self._executing
        return is_locked(self._lock_path(str(row.executor)))

    def _lock_path(self, executor: str) -> Path:
        return self.path.parent / "executors" / executor

    def _hold_lock(self) -> None:
        if self._lock is None:
            make_private(self._lock_path(self._executor).parent)
            self._lock = take_lock(self._lock_path(self._executor), 5)

    def _connect(self, sync: bool | None = None) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = database.connect(self.path)
        if sync is not None and sync is not self._syncs:
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            self._syncs = sync
        return self._connection

    def _query(self, query: str, *parameters: object) -> list[Any]:
        try:
            return self._connect().execute(query, parameters).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise database.explained(error, self.path) from None

    @contextmanager
    def _transaction(self, sync: bool) -> Iterator[sqlite3.Connection]:
        try:
            with self._connect(sync) as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        except (sqlite3.Error, OSError) as error:
            raise database.explained(error, self.path) from None
