"""Locks that the system releases when their process dies, however it dies.

They are SQLite's own, which work on every platform and between connections of one process.
"""

import sqlite3
from contextlib import closing
from pathlib import Path


def take_lock(path: Path, wait_seconds: float) -> sqlite3.Connection:
    """Held until the connection is closed."""
    connection = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except BaseException:
        connection.close()
        raise
    return connection


def is_locked(path: Path) -> bool:
    """Looks with a shared lock, so that two who look at once do not take each other for the holder.

    A lock that cannot be looked at counts as held, or a live run could get a second executor.
    """
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=0, uri=True)) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.OperationalError:
        return path.exists()
    except sqlite3.DatabaseError:  # It is no lock at all, but a stray file such as .DS_Store.
        pass
    return False
