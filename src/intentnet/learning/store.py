"""The traces that were collected, the suggestions that were listed, and what a person decided about them.

This is a stored format. No trace gets in unmasked, and reading never creates the file.
"""

import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from intentnet.config import Config
from intentnet.credentials import Credentials
from intentnet.folders import make_private
from intentnet.learning.model import Suggestion, Trace, TraceCall
from intentnet.masking import mask, may_hold_secrets
from intentnet.problems import IntentnetError, Problem

FORMAT_VERSION = 1
LARGEST_RESULT = 256 * 1024
MOST_BYTES_READ = 128 * 2**20
"""Traces take about five times this in memory."""
_APPLICATION_ID = int.from_bytes(b"inel")
_BUSY_SECONDS = 60
_CREATE = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS traces (
    number INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, calls INTEGER NOT NULL, json BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS listed (id TEXT PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS verdicts (id TEXT PRIMARY KEY, verdict TEXT NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# A turn that was read while under way is replaced once it has gone further.
_ADD = """INSERT INTO traces VALUES (NULL, ?, ?, ?) ON CONFLICT (key) DO UPDATE
          SET calls = excluded.calls, json = excluded.json
          WHERE excluded.calls >= calls AND excluded.json != json"""
_encode = msgspec.json.encode
_decode_trace = msgspec.json.Decoder(Trace).decode


class Listed(Struct):
    suggestion: Suggestion
    basis: str | None = None
    """A digest of the file that it improves, as that was then."""


class Store:
    def __init__(self, config: Config):
        self.path = config.journal_path.parent / "journal.learning" / "traces.sqlite"
        self._credentials = config.credentials

    def add(self, traces: Iterable[tuple[bytes, Trace]]) -> int:
        """All of them or, if going through them raises, none. Gives the number of new ones."""
        # Gathered first, so that reading a long file keeps no other process waiting.
        rows = [
            (blake2b(key, digest_size=16).digest(), len(trace.calls), encode_masked(trace, self._credentials))
            for key, trace in traces
        ]
        if not rows:
            return 0
        last = "SELECT coalesce(max(number), 0) FROM traces"
        with self._writing() as database:
            (before,) = database.execute(last).fetchone()
            database.executemany(_ADD, rows)
            return int(database.execute(last).fetchone()[0] - before)

    def traces(
        self, most: int = -1, *, with_failed: bool = True, warn: Callable[[Problem], object] | None = None
    ) -> list[Trace]:
        """The latest, oldest first. `warn` is told if there was no room for more."""
        query = """SELECT json FROM traces WHERE ? OR json_extract(CAST(json AS TEXT), '$.success')
                   ORDER BY number DESC LIMIT ?"""
        if not self.path.exists():
            return []
        found, room = list[Trace](), MOST_BYTES_READ
        with self._opened() as database:
            for (encoded,) in database.execute(query, (with_failed, most)):
                if room <= 0:
                    if warn:
                        warn(self._crowded(len(found)))
                    break
                found.append(_lean_trace(encoded))
                room -= len(encoded)
        return found[::-1]

    def note_listed(self, listed: list[Listed]) -> None:
        if listed:
            with self._writing() as database:
                rows = [(each.suggestion.id, _encode(each)) for each in listed]
                database.executemany("REPLACE INTO listed VALUES (?, ?)", rows)

    def listed(self, id: str) -> Listed | None:
        found = self._read(msgspec.json.Decoder(Listed).decode, "SELECT json FROM listed WHERE id = ?", id)
        return found[0] if found else None

    def decide(self, id: str, verdict: Literal["accepted", "dismissed"]) -> None:
        with self._writing() as database:
            database.execute("REPLACE INTO verdicts VALUES (?, ?)", (id, verdict))

    def decided(self, verdict: str | None = None) -> set[str]:
        return set(self._read(str, "SELECT id FROM verdicts WHERE ?1 IS NULL OR verdict = ?1", verdict))

    def _read(self, decode: Any, query: str, *parameters: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._opened() as database:
            return [decode(value) for (value,) in database.execute(query, parameters)]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._opened() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                make_private(self.path.parent.parent)
                (make_private(self.path.parent) / ".gitignore").write_text("*\n")
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)) as database:
                if not database.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone():
                    database.executescript(_CREATE)
                self._check_format(database)
                yield database
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise self._unusable(str(error)) from None

    def _check_format(self, database: sqlite3.Connection) -> None:
        query = "SELECT * FROM pragma_application_id, pragma_user_version"
        application, version = database.execute(query).fetchone()
        if application != _APPLICATION_ID:
            raise self._unusable("it is another program's database")
        if version > FORMAT_VERSION:
            message = f"the traces have format {version}, and this intentnet reads up to {FORMAT_VERSION}"
            raise IntentnetError("traces_too_new", message, "Upgrade intentnet.", file=str(self.path))

    def _crowded(self, count: int) -> Problem:
        size = f"{MOST_BYTES_READ // 2**20} MB"
        message = f"routines were looked for only in the {count:,} traces ({size}) that were added last"
        hint = "To learn from the others, move this file away and name only their logs."
        return Problem("too_many_traces", message, "", hint, "warning", str(self.path))

    def _unusable(self, cause: str) -> IntentnetError:
        hint = "It was left as it is. If it is damaged, move it away and learn from the logs again."
        message = f"the store of traces cannot be used: {cause}"
        return IntentnetError("traces_unusable", message, hint, file=str(self.path))


def _lean_trace(encoded: bytes) -> Trace:
    trace = _decode_trace(encoded)
    for call in trace.calls:
        call.tool = sys.intern(call.tool)
    return trace


def encode_masked(trace: Trace, credentials: Credentials) -> bytes:
    def safe(call: TraceCall) -> TraceCall:
        if len(_encode(call.result)) > LARGEST_RESULT:
            call = replace(call, result=None, result_is_exact=False)
        if not may_hold_secrets(_encode(call).decode(), credentials):
            return call
        args, result = mask([call.args, call.result], credentials)
        return replace(call, args=args, result=result)

    encoded = _encode(trace)
    if len(encoded) <= LARGEST_RESULT and not may_hold_secrets(encoded.decode(), credentials):
        return encoded
    return _encode(Trace(mask(trace.request, credentials), list(map(safe, trace.calls)), trace.success))
