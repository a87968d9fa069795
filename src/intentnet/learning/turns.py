"""Each turn of an agent's session as a trace, under a key that is the same wherever the turn is met."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from intentnet.learning.claude_calls import claude_call
from intentnet.learning.dsh_calls import dsh_call
from intentnet.learning.model import Trace, TraceCall
from intentnet.transcripts.claude import Transcript
from intentnet.transcripts.entries import Entry, Inherited, Prompt, ToolCall, ToolResult, Turn

Keyed = tuple[bytes, Trace]


def dsh_traces(session: str, entries: Iterable[Entry]) -> Iterable[Keyed]:
    return [(f"dsh {session} {first.position}".encode(), trace) for first, trace in _turns(entries, dsh_call)]


def claude_traces(transcript: Transcript) -> Iterable[Keyed]:
    """A resumed session copies earlier turns into its own file, and their calls keep their ids."""
    turns = _turns(transcript, partial(claude_call, transcript))
    return [(f"claude {first.id}".encode(), trace) for first, trace in turns]


def _turns(
    entries: Iterable[Entry], convert: Callable[[str, dict[str, Any], ToolResult], TraceCall]
) -> list[tuple[ToolCall, Trace]]:
    """Each ended turn that made calls, with the first of them."""
    turns: list[tuple[ToolCall, Trace]] = []
    request, asked, unanswered = "", list[ToolCall](), dict[str, int]()
    made: dict[int, TraceCall] = {}
    for entry in entries:
        if isinstance(entry, Prompt) and not asked:
            request = entry.text
        elif isinstance(entry, ToolCall):
            unanswered[entry.id] = len(asked)
            asked.append(entry)
        elif isinstance(entry, ToolResult) and (index := unanswered.pop(entry.id, None)) is not None:
            if isinstance(args := asked[index].args, dict):
                made[index] = convert(asked[index].tool, args, entry)
        elif isinstance(entry, Inherited):
            turns.clear()
        elif isinstance(entry, Turn) and entry.phase == "end":
            if made:
                calls = list(_without_scripts(asked, made))
                turns.append((asked[0], Trace(request, calls, entry.outcome == "completed")))
            asked, unanswered, made = [], {}, {}
    return turns


def _without_scripts(asked: list[ToolCall], made: dict[int, TraceCall]) -> Iterator[TraceCall]:
    """The calls that a script made stand for it."""
    scripts = {each.parent for each in asked}
    return (made[index] for index in sorted(made) if asked[index].id not in scripts)
