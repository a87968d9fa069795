"""Files to learn from. Each is told by its content."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from intentnet.documents import Document, conform
from intentnet.documents.document import is_too_deep, too_deep
from intentnet.graph.model import GraphSpec
from intentnet.learning.model import Trace, TraceCall
from intentnet.learning.turns import Keyed, claude_traces, dsh_traces
from intentnet.planning.lines import MOST_PROBLEMS
from intentnet.planning.plans import Example
from intentnet.problems import IntentnetError, Problem
from intentnet.transcripts import claude, dsh
from intentnet.transcripts.lines import UNREADABLE, Lines

_SHAPES = (
    "Each line is a JSON object: {request, graph} or {request, success, calls: [{tool, args, ok, result}]}."
)
_LINES_TO_TELL_BY = 5


class _Line(Struct, gc=False):
    request: str
    graph: dict[str, Any] | None = None
    input: dict[str, Any] = {}
    calls: list[TraceCall] | None = None
    success: bool = True


_decode_line = msgspec.json.Decoder(_Line).decode


def traces_in(
    given: Iterable[str | os.PathLike[str]], examples: list[Example], problems: list[Problem]
) -> Iterator[Keyed]:
    """Adds to the two lists. A bad file gives nothing: it raises if it was named, and warns in a folder."""
    for path in (Path(os.path.expanduser(each)) for each in given):  # noqa: PTH111  (a Path's may raise)
        is_folder = os.path.isdir(path)  # noqa: PTH112
        for file in _files_under(path, problems) if is_folder else [path]:
            try:
                source = Source(file)
                if source.kind or not is_folder or ".jsonl" in file.suffixes:
                    yield from list(source.traces())
                    examples += source.examples
                    problems += source.warnings
            except IntentnetError as error:
                if not is_folder:
                    raise
                # Text of another kind in a folder is nobody's mistake.
                if error.code != "not_utf8" or ".jsonl" in file.suffixes:
                    problems.append(replace(error.problems[0], severity="warning"))


def _files_under(folder: Path, problems: list[Problem]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        message = f"cannot read it: {error.strerror}"
        problems.append(Problem("unreadable_file", message, severity="warning", file=error.filename))

    for parent, subfolders, names in os.walk(folder, onerror=note):
        subfolders[:] = sorted(set(subfolders) - {".git", ".venv", "node_modules", ".intent-traces"})
        newest = dsh.log_in(Path(parent))
        for file in (Path(parent, name) for name in sorted(names)):
            is_superseded = newest not in (None, file) and file.match("session*.jsonl*")
            if os.path.isfile(file) and not is_superseded:  # noqa: PTH113  (`Path.is_file` may raise)
                yield file


class Source:
    """`examples` and `warnings` are complete once `traces` has been gone through."""

    def __init__(self, file: Path):
        self.file = file
        self.kind = _kind_of(file)
        self.examples: list[Example] = []
        self.warnings: list[Problem] = []

    def traces(self) -> Iterator[Keyed]:
        if self.kind == "dsh":
            log = dsh.Log(self.file)
            yield from dsh_traces(log.reader.header.id, log)
            self._note_damage(log.reader.unread["damaged_lines"])
        elif self.kind == "claude":
            transcript = claude.Transcript(self.file)
            yield from claude_traces(transcript)
            self._note_damage(transcript.damaged_lines)
        else:
            yield from self._json_lines()

    def _note_damage(self, lines: int) -> None:
        if lines:
            message = f"{lines} of its lines could not be read"
            self.warnings.append(Problem("damaged_lines", message, severity="warning", file=str(self.file)))

    def _json_lines(self) -> Iterator[Keyed]:
        """Equal lines are so many traces, and a copy of the file adds none. Raises at the end, if at all."""
        problems: list[Problem] = []
        seen: Counter[bytes] = Counter()
        for number, text in enumerate(map(bytes.strip, Lines(self.file)), 1):
            try:
                trace = self._read_line(text) if text else None
            except IntentnetError as error:
                problems += (replace(each, file=str(self.file), line=number) for each in error.problems)
                if len(problems) >= MOST_PROBLEMS:
                    break
                continue
            if trace:
                seen[digest := blake2b(text, digest_size=16).digest()] += 1
                yield b"line %b %d" % (digest, seen[digest]), trace
        if problems:
            raise IntentnetError.of(problems)

    def _read_line(self, text: bytes) -> Trace | None:
        try:
            line = _decode_line(text)
        except UNREADABLE as error:
            raise IntentnetError("bad_line", str(error), _SHAPES) from None
        values = [line.graph, line.input, *(v for call in line.calls or () for v in (call.args, call.result))]
        if is_too_deep(values, text):
            raise too_deep(None)
        if line.graph is not None:
            graph = {"id": "example", "intent": line.request} | line.graph
            if faults := [
                each for each in conform(Document(graph), GraphSpec)[1] if each.severity == "error"
            ]:
                raise IntentnetError.of(faults)
            self.examples.append(Example(line.request, graph, line.input))
        elif line.calls is None:
            raise IntentnetError("bad_line", "it has neither `graph` nor `calls`", _SHAPES)
        return Trace(line.request, line.calls, line.success) if line.calls else None


def _kind_of(file: Path) -> Literal["dsh", "claude", "lines"] | None:
    if file.exists() and not file.is_file():  # a pipe can be read only once
        return "lines"
    for text in islice(filter(bytes.strip, Lines(file)), _LINES_TO_TELL_BY):
        with suppress(*UNREADABLE):
            if not isinstance(line := msgspec.json.decode(text), dict):
                continue
            if line.get("type") == "session":
                return "dsh"
            if claude.is_record(line):
                return "claude"
            if "request" in line:
                return "lines"
    return None
