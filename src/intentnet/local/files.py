"""`dsh:read` and `dsh:write`."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, TextIO

from pydantic import Field
from typing_extensions import TypedDict

from intentnet import limits
from intentnet.folders import write_whole
from intentnet.local.paths import NotBlank, SandboxMode, inside

_LINES = 2000
_LINE_UNITS = 2000
_WINDOW_BYTES = 50 * 1024
_SNIFFED_BYTES = 8192
_BLOCK_CHARS = 1024 * 1024
_BEFORE_BYTES = 10 * limits.MB


class Line(TypedDict):
    number: int
    text: str


class Window(TypedDict):
    path: str
    offset: int
    lines: list[Line]
    totalLines: int


class Written(TypedDict):
    path: str
    operation: Literal["create", "update"]
    before: str | None
    after: str


class Files:
    def __init__(self, root: Path):
        self._root = root

    def read(
        self,
        file_path: NotBlank,
        offset: Annotated[int, Field(ge=1)] = 1,
        limit: Annotated[int, Field(ge=1, le=_LINES)] = _LINES,
    ) -> Window:
        """Numbered lines of a UTF-8 file in the workspace: at most `limit` and 50 KiB, from line `offset`."""
        with inside(self._root, file_path, "read") as path:
            _require_regular(path)
            with path.open("rb") as start:
                if b"\0" in start.read(_SNIFFED_BYTES):
                    raise ValueError("binary file")
            lines: list[Line] = []
            total, room = 0, _WINDOW_BYTES + 1
            with path.open(encoding="utf-8-sig", newline="\n") as file:
                for block in _blocks_of_lines(file):
                    for index in range(max(0, offset - total - 1), len(block)):
                        text = _clipped(block[index].removesuffix("\r"))
                        room -= len(text.encode()) + 1
                        if room < 0 or len(lines) == limit:
                            break
                        lines.append({"number": total + index + 1, "text": text})
                    total += len(block)
            if offset > max(total, 1):
                raise ValueError(f"offset {offset} is out of range ({total} lines)")
        return {"path": str(path), "offset": offset, "lines": lines, "totalLines": total}

    def write(
        self,
        file_path: NotBlank,
        content: str,
        sandbox_permissions: SandboxMode | None = None,
        justification: str | None = None,
    ) -> Written:
        """Create or replace a UTF-8 file in the workspace, with any folders that it needs."""
        with inside(self._root, file_path, "write") as path:
            existing = _require_regular(path) if os.path.lexists(path) else None
            if existing and not os.access(path, os.W_OK):
                raise ValueError("it is read-only")
            before = _text_of(path) if existing and existing.st_size < _BEFORE_BYTES else None
            write_whole(path, content.encode())
        return {
            "path": str(path),
            "operation": "update" if existing else "create",
            "before": before,
            "after": content.replace("\r\n", "\n"),
        }


def _require_regular(path: Path) -> os.stat_result:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("not a regular file")
    return status


def _blocks_of_lines(file: TextIO) -> Iterator[list[str]]:
    """A very long line loses part of what would be clipped anyway, so memory stays bounded."""
    unfinished = ""
    while block := file.read(_BLOCK_CHARS):
        lines = (unfinished + block).split("\n")
        unfinished = lines.pop()[: 2 * _LINE_UNITS]
        yield lines
    if unfinished:
        yield [unfinished]


def _clipped(line: str) -> str:
    """The host counts UTF-16 code units."""
    units = line[: _LINE_UNITS + 1].encode("utf-16-le")
    if len(units) <= 2 * _LINE_UNITS:
        return line
    kept = units[: 2 * _LINE_UNITS].decode("utf-16-le", "ignore")
    return f"{kept}... (line truncated to {_LINE_UNITS} chars)"


def _text_of(path: Path) -> str | None:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeError:
        return None
    return None if "\0" in text else text.replace("\r\n", "\n")
