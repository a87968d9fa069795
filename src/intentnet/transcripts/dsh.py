"""DeepSeek Harness's session logs. A line that cannot be read is counted, and the rest is still given."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from intentnet.problems import IntentnetError
from intentnet.transcripts.dsh_events import READINGS, Event
from intentnet.transcripts.entries import Entry, Inherited, ToolCall
from intentnet.transcripts.lines import UNREADABLE, Lines, well_formed

FORMATS = (0, 4)
_LOG_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")
_decode_event = msgspec.json.Decoder(Event).decode


class Header(msgspec.Struct, rename="camel"):
    type: Literal["session"]
    id: str
    version: int
    cwd: str = ""
    parent_session: str | None = None
    seed_length: int = 0
    """In format 0, how many events a fork took over."""


def read_header(line: bytes | dict[str, Any], file: str | None = None) -> Header:
    try:
        if isinstance(line, bytes):
            header = msgspec.json.decode(line, type=Header)
        else:
            header = msgspec.convert({"type": "session", **line}, Header)
    except (*UNREADABLE, TypeError):
        message = "this is not a DSH session log: it does not begin with a session header"
        raise IntentnetError("not_a_log", message, file=file) from None
    if header.version not in FORMATS:
        message = f"the log has format {header.version}, and only formats 0 and 4 can be read"
        raise IntentnetError("unknown_log_format", message, file=file)
    return header


class EventReader:
    """Turns one session's events into entries. It may be given them in several batches."""

    def __init__(self, header: Header):
        self.header = header
        self.unread: Counter[str] = Counter()
        """`damaged_lines` and `torn_last_line`."""
        self._position = -1
        self._last_fed = -1
        self._seed_length = header.seed_length
        self._announced: set[str] = set()

    def read_events(self, events: Iterable[dict[str, Any]]) -> Iterator[Entry]:
        """An event whose `seq` was given before is passed over, so batches may overlap."""
        return self.read_lines(json.dumps(event).encode() for event in events if self._is_new(event))

    def read_lines(self, lines: Iterable[bytes], file: Lines | None = None) -> Iterator[Entry]:
        for line in lines:
            try:
                found = self._entries(line)
            except UNREADABLE:
                try:
                    found = self._entries(well_formed(line)) if line.strip() else None
                except UNREADABLE:
                    self.unread["torn_last_line" if file and file.is_cut else "damaged_lines"] += 1
                    continue
            if found:
                yield from found

    def _is_new(self, event: object) -> bool:
        if isinstance(event, dict) and isinstance(seq := event.get("seq"), int):
            if seq <= self._last_fed:
                return False
            self._last_fed = seq
        return True

    def _entries(self, line: bytes) -> list[Entry] | None:
        event = _decode_event(line)
        position = self._position + 1 if event.seq is None else event.seq
        reading = READINGS.get(event.type)
        # Compaction writes shortened copies of events that are still in the log.
        if reading is None or isinstance(event.surface_op, dict):
            self._position = position
            return None
        found = reading[1](position, reading[0](event.data))
        self._position = position
        # A call stands in the model's message, and again when it starts, if it ever does.
        if event.type == "assistant/message":
            self._announced = {entry.id for entry in found if isinstance(entry, ToolCall)}
        elif event.type == "tool/call":
            found = [e for e in found if isinstance(e, ToolCall) and e.id not in self._announced]
        if 0 < self._seed_length <= position:
            self._seed_length = 0
            return [Inherited(position), *found]
        return found


class Log:
    """A log file, or the one in a session's folder. Its entries can be gone through once."""

    def __init__(self, path: str | Path):
        path = Path(path).expanduser()
        found = log_in(path) if path.is_dir() else path
        if found is None:
            advice = "Name one session: DSH keeps them in $DSH_HOME/sessions/WORKSPACE/SESSION."
            raise IntentnetError("not_a_log", "this folder holds no session log", advice, file=str(path))
        self.path = found
        self._file = Lines(found)
        self._lines = iter(self._file)
        first = next((line for line in self._lines if line.strip()), b"")
        self.reader = EventReader(read_header(first, str(found)))

    def __iter__(self) -> Iterator[Entry]:
        yield from self.reader.read_lines(self._lines, self._file)
        if self._file.has_torn_frame:
            self.reader.unread["torn_last_line"] = 1

    def find_sibling(self, session: str) -> Path | None:
        """The log of another session of the same workspace, such as a subagent's."""
        return find_log(self.path.resolve().parent.parent, session)


def find_log(workspace_folder: Path, session: str) -> Path | None:
    """`workspace_folder` is the folder under `$DSH_HOME/sessions` that holds one folder for each session."""
    return log_in(workspace_folder / session) if re.fullmatch(r"\w[\w.-]{0,200}", session) else None


def log_in(folder: Path) -> Path | None:
    """DSH keeps a session's older file when it moves to a new format, so the highest format counts."""
    named = ((_LOG_NAME.fullmatch(path.name), path) for path in folder.glob("session*.jsonl*"))
    logs = [(int(match[1] or 0), path) for match, path in named if match]
    return max(logs)[1] if logs else None
