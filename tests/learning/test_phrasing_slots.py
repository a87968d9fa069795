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


def test_a_version_within_a_path_becomes_an_input_whole():
    def trace(version):
        log = TraceCall("get_log", {}, True, f"commit abc{version[1]}77 did a thing")
        write = TraceCall("put_file", {"to": f"notes/{version}.md", "content": log.result}, True, "ok")
        return Trace(f"write the notes for {version}", [log, write], True)

    [suggestion] = mine([*map(trace, ("v1.0", "v2.0", "v3.0"))], lambda tool: "write")
    assert suggestion.graph["intent"] == "write the notes for {to}"
    assert suggestion.graph["nodes"][-1]["args"]["to"] == "notes/${input.to}.md"
