"""What the planner keeps. An example is one JSON file, named by its content, so writers need no lock."""

import hashlib
import os
import time
from pathlib import Path

import msgspec

from intentnet.folders import make_private, write_whole
from intentnet.planning.plans import Example
from intentnet.problems import unwritable

MOST_EXAMPLES = 5000
"""Plans use this many, the newest."""
_COARSEST_TICK = 2.5
"""Seconds. Changes closer together than this may leave a folder with the same times, as they do on FAT."""


def write_private(file: Path, content: bytes) -> None:
    try:
        write_whole(file, content, private=True, sync=False)
    except OSError as error:
        raise unwritable(file, error) from None


class ExampleStore:
    def __init__(self, folder: Path):
        self._folder = folder / "examples-v1"
        self._names: list[str] = []
        self._read: dict[str, Example | None] = {}
        self._examples: list[Example] = []
        self._version: tuple[int, ...] = ()
        self._version_since = 0.0
        self._is_settled = False

    def add(self, example: Example) -> bool:
        """Whether it is new."""
        digest = hashlib.sha256(msgspec.json.encode(example, order="sorted")).hexdigest()[:32]
        file = self._folder / f"{digest}.json"
        if self._example(file.name) is not None:
            return False
        make_private(self._folder.parent)
        write_private(file, msgspec.json.encode(example))
        return True

    def all(self) -> list[Example]:
        """The same list for as long as the files are the same."""
        if (version := self._folder_version()) != self._version:
            self._version, self._version_since, self._is_settled = version, time.monotonic(), False
        if not self._is_settled:
            # Once the tick of this version is over, any change that this listing misses gives another.
            is_over = time.monotonic() - self._version_since > _COARSEST_TICK
            self._list()
            self._is_settled = is_over and None not in self._read.values()
        return self._examples

    def _folder_version(self) -> tuple[int, ...]:
        try:
            stat = self._folder.stat()
        except OSError:
            return ()
        return stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns

    def _list(self) -> None:
        names = os.listdir(self._folder) if self._folder.is_dir() else []  # noqa: PTH208  (no Path for each)
        if names != self._names or None in self._read.values():
            kept = [name for name in names if name.endswith(".json")]
            if len(kept) > MOST_EXAMPLES:
                kept = sorted(kept, key=lambda name: (self._folder / name).stat().st_mtime)[-MOST_EXAMPLES:]
            self._read = {name: self._read.get(name) or self._example(name) for name in sorted(kept)}
            examples = [each for each in self._read.values() if each]
            self._names, self._examples = names, self._examples if examples == self._examples else examples

    def _example(self, name: str) -> Example | None:
        try:
            return msgspec.json.decode((self._folder / name).read_bytes(), type=Example)
        except (OSError, ValueError):  # absent, or cut short by a power failure
            return None
