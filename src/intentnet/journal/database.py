"""Opens the journal's SQLite file, and says in plain words what went wrong with it.

A file that is damaged, foreign or from a newer version is refused before anything is written to it.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from intentnet.folders import make_private
from intentnet.journal.locks import take_lock
from intentnet.problems import IntentnetError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"inet")
_BUSY_SECONDS = 60

# A commit writes whole pages, and most commits hold a few hundred bytes.
_CREATE = f"""
PRAGMA page_size = 1024;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE programs (digest BLOB PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    suffix TEXT NOT NULL,
    graph TEXT NOT NULL,
    program BLOB NOT NULL,
    session TEXT,
    status TEXT NOT NULL,
    executor TEXT,
    pending INTEGER NOT NULL,
    batches INTEGER NOT NULL,
    started REAL NOT NULL,
    updated REAL NOT NULL
);
-- The key is the run's number times 2^32, plus the batch's position, so a commit touches one tree.
CREATE TABLE batches (key INTEGER PRIMARY KEY, crc INTEGER NOT NULL, events BLOB NOT NULL);
-- What people asked of a run. Item 0 is a cancellation.
CREATE TABLE requests (
    run INTEGER NOT NULL,
    item INTEGER NOT NULL,
    answer TEXT NOT NULL,
    result BLOB,
    PRIMARY KEY (run, item)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def connect(path: Path) -> sqlite3.Connection:
    make_private(path.parent)
    if not path.exists():
        # Not an open and close of an existing file, which would drop the locks that this process holds on it.
        path.touch(mode=0o600)
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if _is_blank(connection):
            # Switching to WAL does not wait for others as other statements do.
            with closing(take_lock(path.with_suffix(".lock"), _BUSY_SECONDS)):
                if _is_blank(connection):
                    connection.executescript(_CREATE)
                    _keep_out_of_git(path.parent)
        _check_format(connection, path)
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON")
    except BaseException:
        connection.close()
        raise
    return connection


def _is_blank(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone()


def _keep_out_of_git(folder: Path) -> None:
    if not (ignore := folder / ".gitignore").is_symlink() and not ignore.exists():
        ignore.write_text("/.gitignore\n/journal.*\n/executors/\n")


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    query = "SELECT * FROM pragma_application_id, pragma_user_version"
    application, version = connection.execute(query).fetchone()
    if application != _APPLICATION_ID:
        hint = "Set journal.path to another folder."
        raise IntentnetError("journal_foreign", "it is a database, but not a journal", hint, file=str(path))
    if version > FORMAT_VERSION:
        message = f"the journal has format {version}, and this intentnet reads up to {FORMAT_VERSION}"
        raise IntentnetError("journal_too_new", message, "Upgrade intentnet.", file=str(path))


def damaged(path: Path, cause: object) -> IntentnetError:
    hint = "It was left as it is. Restore it from a backup, or move it away to start an empty one."
    return IntentnetError("journal_damaged", f"the journal is damaged: {cause}", hint, file=str(path))


def explained(error: sqlite3.Error | OSError, path: Path) -> IntentnetError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith("no such "):
        return damaged(path, error)
    if code == sqlite3.SQLITE_BUSY:
        message = f"another process has kept the journal locked for {_BUSY_SECONDS} s"
        return IntentnetError("journal_busy", message, "Try again when it has finished.", file=str(path))
    cause = error.strerror if isinstance(error, OSError) else error
    hint = "Check that the disk has room and the folder is writable. What was stored is intact."
    return IntentnetError(
        "journal_unwritable", f"the journal cannot be written: {cause}", hint, file=str(path)
    )
