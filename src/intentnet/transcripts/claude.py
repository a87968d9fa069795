"""Claude Code's transcripts. Their format is not documented, so a line that does not fit is only counted."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from intentnet.transcripts.entries import Entry, Prompt, Reply, ToolCall, ToolResult, Turn, json_or_text
from intentnet.transcripts.lines import UNREADABLE, Lines, well_formed

_OWN_KEYS = ("sessionId", "leafUuid", "messageId", "parentUuid")
_INTERRUPTION = "[Request interrupted by user"
_FROM_THE_HOST = re.compile(
    r"<(local-command-\w+|system-reminder|task-notification|ide_\w+|bash-\w+)>.*?(?:</\1>\s*|\Z)", re.DOTALL
)
_COMMAND = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.DOTALL)


class DetailedResult(ToolResult):
    detail: Any = None
    """What the tool gave, before it was written out for the model."""


class _Block(Struct, gc=False):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")
    tool_use_id: str = ""
    # The result of a tool that ran at the provider is an object.
    content: "str | list[_Block] | dict[str, Any] | None" = None
    is_error: bool | None = None


class _Message(Struct, gc=False):
    content: str | list[_Block] = ""
    model: str | None = None


class _Record(Struct, rename="camel", gc=False):
    type: str
    uuid: str | None = None
    cwd: str = ""
    message: _Message | str | None = None
    tool_use_result: Raw = Raw(b"null")
    is_meta: bool = False
    is_sidechain: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False


_decode = msgspec.json.Decoder(_Record).decode


def is_record(line: dict[str, Any]) -> bool:
    return "type" in line and any(key in line for key in _OWN_KEYS)


class Transcript:
    """A turn ends where the next begins, or with the file."""

    def __init__(self, path: Path):
        self._lines = Lines(path)
        self.first_cwd = ""
        self.cwd = ""
        """As it was before the entry that was given last. With a result, that is where its call began."""
        self.damaged_lines = 0

    def __iter__(self) -> Iterator[Entry]:
        outcome, position = "aborted", 0
        for position, record in self._records():
            for entry in _entries(position, record):
                if isinstance(entry, Prompt) and entry.text.startswith(_INTERRUPTION):
                    outcome = "aborted"
                    continue
                if isinstance(entry, Prompt):
                    yield Turn(position, "end", outcome)
                is_answer = isinstance(entry, Reply) and not record.is_api_error_message
                outcome = "completed" if is_answer else "aborted"
                yield entry
            self.first_cwd, self.cwd = self.first_cwd or record.cwd, record.cwd or self.cwd
        yield Turn(position, "end", outcome)

    def _records(self) -> Iterator[tuple[int, _Record]]:
        """A subagent's records are passed over, unless the file is that subagent's own."""
        is_subagents, seen = None, set[str]()
        for position, line in enumerate(self._lines):
            record = self._record(line)
            # Compacting and resuming write earlier records again.
            if not record or record.type not in ("user", "assistant") or record.uuid in seen:
                continue
            if record.uuid:
                seen.add(record.uuid)
            if not (record.is_meta or record.is_compact_summary):
                is_subagents = record.is_sidechain if is_subagents is None else is_subagents
                if record.is_sidechain == is_subagents:
                    yield position, record

    def _record(self, line: bytes) -> _Record | None:
        with suppress(*UNREADABLE):
            return _decode(line)
        with suppress(*UNREADABLE):
            return _decode(well_formed(line))
        self.damaged_lines += bool(line.strip()) and not self._lines.is_cut
        return None


def _entries(at: int, record: _Record) -> list[Entry]:
    if not isinstance(message := record.message, _Message):
        return []
    blocks = _blocks(message.content)
    if record.type == "assistant":
        used = [each for each in blocks if each.type == "tool_use"]
        calls = [ToolCall(at, each.id, each.name, str(each.input, "utf-8", "replace")) for each in used]
        text = "\n".join(each.text for each in blocks if each.text)
        # Each block has a record of its own, and one of thinking is no reply. Nor is the host's filler.
        is_filler = message.model == "<synthetic>" and not record.is_api_error_message
        return [Reply(at, text, "", bool(calls)), *calls] if (text or calls) and not is_filler else []
    if results := [each for each in blocks if each.type == "tool_result"]:
        detail = json_or_text(str(record.tool_use_result, "utf-8", "replace")) if len(results) == 1 else None
        return [
            DetailedResult(at, each.tool_use_id, _shown(_blocks(each.content)), bool(each.is_error), detail)
            for each in results
        ]
    typed = "\n".join(filter(None, (_typed(each.text) for each in blocks)))
    return [Prompt(at, typed)] if typed else []


def _blocks(content: object) -> list[_Block]:
    return (
        [_Block("text", content)]
        if isinstance(content, str)
        else content
        if isinstance(content, list)
        else []
    )


def _typed(text: str) -> str:
    """Without what the host put before it. A slash command is given as it was typed."""
    start = 0
    while added := _FROM_THE_HOST.match(text, start):
        start = added.end()
    if text.startswith("<command-", start):
        command = dict(_COMMAND.findall(text, start))
        return f"{command.get('name', '')} {command.get('args', '')}".strip()
    return text[start:]


def _shown(blocks: list[_Block]) -> str:
    return "\n".join(each.text if each.type == "text" else f"[{each.type}]" for each in blocks)
