"""The slots in the phrasings of a mined graph."""

import pytest

from intentnet.learning.mining import mine
from intentnet.learning.model import Trace, TraceCall


@pytest.mark.parametrize(
    ("request_", "intent"),
    [
        ("write the notes for v#.0", "get log, put file, with file path {file_path}"),
        ("write the notes for v#.", "write the notes for {file_path}."),
        ("write v#.md", "write {file_path}.md"),
    ],
)
def test_a_slot_takes_no_part_of_a_number(request_, intent):
    def trace(n):
        log = TraceCall("get_log", {}, True, f"commit abc{n}77 did a thing")
        write = TraceCall("put_file", {"file_path": f"v{n}", "content": log.result}, True, "ok")
        return Trace(request_.replace("#", n), [log, write], True)

    [suggestion] = mine([*map(trace, "123")], lambda tool: "read" if tool == "get_log" else "write")
    assert (suggestion.graph["intent"], suggestion.graph["examples"]) == (intent, [])
