"""What `learn` makes of each kind of file, and how it keeps that."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from terminal import write
from transcripts import logs

from intentnet import IntentnetError, Network
from intentnet.learning.model import Trace, TraceCall
from intentnet.learning.store import Store

LINE = {"request": "hi", "calls": [{"tool": "t", "args": {"a": 1}, "result": [2]}]}
WINDOW = "1: 2: 你\n2: \n\n(End of file - total 2 lines)"
READ = f"<path>/w/a</path>\n<type>file</type>\n<content>\n{WINDOW}\n</content>"


@pytest.fixture
async def net():
    async with Network({}) as network:
        yield network


@pytest.fixture
def store(net):
    return Store(net.workspace.config)


def lines(file, *values):
    return write(file, "".join(json.dumps(each) + "\n" for each in values))


def claude(type, content, **keys):
    return {"type": type, "sessionId": "s", "cwd": "/w", "message": {"content": content}, **keys}


def used(id, name, input, detail=None, text="shown", **keys):
    return [
        claude("assistant", [{"type": "tool_use", "id": id, "name": name, "input": input}], **keys),
        claude(
            "user",
            [{"type": "tool_result", "tool_use_id": id, "content": text}],
            toolUseResult=detail,
            **keys,
        ),
    ]


@pytest.mark.parametrize(
    ("tool", "text", "name", "ok", "value"),
    [
        ("read", READ, "dsh:read", True, {"path": "/w/a", "totalLines": 2, "lines": [
            {"number": 1, "text": "2: 你"}, {"number": 2, "text": ""}]}),
        ("glob", "a\nb c", "dsh:glob", True, {"paths": ["a", "b c"]}),
        ("glob", "No files found", "dsh:glob", True, {"paths": []}),
        ("glob", "a\n\n(Showing 1 of 9 paths.)", "dsh:glob", True, None),
        ("grep", "Found 1 match\n\na\nLine 3: x", "dsh:grep", True, {"matches": [
            {"path": "a", "lineNumber": 3, "line": "x"}]}),
        ("grep", "Found 1 of 7 matches\n\na\nLine 3: x", "dsh:grep", True, None),
        ("bash", "v1\n[stderr]\nhm", "dsh:bash", True, {
            "exitCode": 0, "stdout": {"text": "v1\n"}, "stderr": {"text": "hm"}}),
        ("bash", "no\n[exit code: 2]", "dsh:bash", False, None),
        ("web_fetch", '{"a": 1}', "dsh:web_fetch", True, None),
        ("mcp__crm__find", '{"a": 1}', "mcp::crm:find", True, {"a": 1}),
    ],
)  # fmt: skip
async def test_a_result_in_a_dsh_log_is_rebuilt_only_where_its_text_settles_it(
    net, store, tool, text, name, ok, value
):
    await net.learn(logs.write(logs.turn("do it", *logs.call(tool, {}, text))))
    [call] = store.traces()[0].calls
    assert (call.tool, call.ok, call.result, call.result_is_exact) == (name, ok, value, value is not None)


async def test_a_log_that_grows_or_is_forked_gives_each_turn_once(net, store):
    first, second = (logs.turn(each, *logs.call("glob", {})) for each in ("one", "two"))
    assert (await net.learn(logs.write([*first, *second[:-1]]))).traces == 1
    assert (await net.learn(logs.write([*first, *second]))).traces == 1
    third = logs.turn("three", *logs.call("glob", {}), outcome="aborted")
    logs.write([*first, logs.event("session/end-seed", inherited=True), *third], id="fork")
    assert (await net.learn(".")).traces == 1
    assert [(each.request, each.success) for each in store.traces()] == [
        ("one", True),
        ("two", True),
        ("three", False),
    ]


async def test_claude_codes_calls_become_dshs_where_their_arguments_fit(net, store):
    records = [
        {"type": "summary", "summary": "x", "leafUuid": "u"},
        claude("user", "Ship it"),
        claude("user", "Caveat", isMeta=True),
        *used("1", "Read", {"file_path": "/w/v.txt"}, {"file": {"content": "1.2\n", "startLine": 1}}),
        *used("2", "Glob", {"pattern": "*"}, {"filenames": ["/w/a"]}),
        *used("x", "Glob", {"pattern": "*"}, isSidechain=True),
        *used("3", "Bash", {"command": "date", "timeout": 5}, {"stdout": "now", "stderr": ""}),
        *used("4", "Grep", {"pattern": "a", "-i": True}),
        claude("assistant", [{"type": "text", "text": "Done."}]),
        claude("user", "Again"),
        *used("5", "mcp__crm__find", {}, text="[1]"),
        claude("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
    ]
    assert (await net.learn(lines("a.jsonl", *records[:5]))).traces == 1
    assert (await net.learn(lines("resumed.jsonl", *records), "a.jsonl")).traces == 1
    shipped, again = store.traces()
    assert again == Trace("Again", [TraceCall("mcp::crm:find", {}, True, [1])], False)
    assert (shipped.request, shipped.success) == ("Ship it", True)
    read, glob, bash, grep = shipped.calls
    assert read == TraceCall(
        "dsh:read", {"file_path": "v.txt"}, True, {"lines": [{"number": 1, "text": "1.2"}]}
    )
    assert (glob.result, bash.result["stdout"], bash.args["timeoutMs"]) == (
        {"paths": ["a"]},
        {"text": "now\n"},
        5,
    )
    assert grep.tool == "claude:Grep"


async def test_what_claude_code_adds_to_a_transcript_changes_no_trace(net, store):
    command = "<command-message>ship</command-message>\n<command-name>/ship</command-name>\n"
    asked, answered = used("1", "Bash", {"command": "cd app"}, {"stdout": "cut \ud83d"}, "cut \ud83d")
    first = [asked | {"uuid": "a"}, answered | {"uuid": "b", "cwd": "/w/app"}]
    filler = {"model": "<synthetic>", "content": "No response requested."}
    records = [
        claude("user", f"{command}<command-args>v2</command-args>"),
        *first,
        claude("user", "This session is being continued", isCompactSummary=True),
        *first,
        *used("2", "Read", {"file_path": "/w/app/a"}, cwd="/w/app"),
        *used("3", "Bash", {"command": "ls"}, {"stdout": "a", "persistedOutputPath": "/o"}, cwd="/w/app"),
        claude("assistant", [{"type": "advisor_tool_result", "content": {"type": "advisor_result"}}]),
        claude("assistant", [{"type": "text", "text": "Shipped."}]),
        claude("user", "<system-reminder>Be brief</system-reminder>\nAgain"),
        *used(
            "4", "Bash", {"command": "ls", "run_in_background": False}, {"stdout": "", "interrupted": True}
        ),
        claude("assistant", [{"type": "thinking", "thinking": "Hm"}]),
        claude("assistant", "", message=filler),
    ]
    assert (await net.learn(lines("a.jsonl", *records))).problems == []
    shipped, again = store.traces()
    assert (shipped.request, shipped.success, again.request, again.success) == (
        "/ship v2",
        True,
        "Again",
        False,
    )
    cd, read, ls = shipped.calls
    assert (cd.args.get("workdir"), read.args, ls.args["workdir"]) == (None, {"file_path": "app/a"}, "app")
    assert [each.result_is_exact for each in (cd, ls, *again.calls)] == [True, False, False]
    assert again.calls[0].tool == "dsh:bash"


async def test_equal_lines_each_count_and_a_copy_of_their_file_does_not(net):
    assert (await net.learn(lines("a", LINE, LINE))).traces == 2
    assert (await net.learn(write("b", "\ufeff" + f"{json.dumps(LINE)}\r\n\r\n" * 3), "a")).traces == 1


async def test_a_bad_file_is_refused_whole_and_hides_no_other_in_its_folder(net, store):
    lines("in/a.jsonl", LINE | {"request": "lost"}, {"request": "x", "calls": [{}]})
    lines("in/deep/er/z.txt", LINE)
    lines("in/newer.jsonl", logs.header(version=99))
    Path("in/picture.png").write_bytes(b"\x89PNG\xff\n")
    Path("in/wide.txt").write_text(json.dumps(LINE), "utf-16")
    for file, cause in [
        ("in/wide.txt", "not UTF-8"),
        ("in/a.jsonl", r"a\.jsonl:2"),
        ("in/picture.png", "bad_line"),
        ("no", "No such file"),
    ]:
        with pytest.raises(IntentnetError, match=cause):
            await net.learn(file)
    warned = [(each.code, each.severity) for each in (await net.learn("in")).problems]
    assert warned == [("bad_line", "warning"), ("unknown_log_format", "warning")]
    assert [each.request for each in store.traces()] == ["hi"]


async def test_only_the_latest_traces_are_read_once_they_fill_the_room(net, store, monkeypatch):
    assert not (await net.learn(lines("a", *(LINE | {"request": each * 1000} for each in "abcd")))).problems
    monkeypatch.setattr("intentnet.learning.store.MOST_BYTES_READ", 1500)
    assert [each.request[0] for each in store.traces()] == ["c", "d"]
    [warning] = (await net.learn()).problems
    assert (warning.code, "only in the 2 " in warning.message) == ("too_many_traces", True)


async def test_the_store_is_private_and_holds_no_secret(net, store):
    token = "ghp_" + "a1" * 18
    call = {"tool": "t", "args": {"password": "hunter-two"}, "result": [f"use {token}"]}
    await net.collect_trace({"request": f"with {token}", "calls": [call]})
    assert store.traces() == [
        Trace("with [masked]", [TraceCall("t", {"password": "[masked]"}, True, ["use [masked]"])])
    ]
    assert not (store.path.stat().st_mode | store.path.parent.stat().st_mode) & 0o077
    with pytest.raises(IntentnetError, match="calls"):
        await net.collect_trace({"request": "x"})


async def test_a_store_of_format_1_is_read_and_a_newer_or_damaged_one_is_left_alone(net, store):
    def execute(script):
        with closing(sqlite3.connect(store.path)) as database:
            database.executescript(script)

    store.path.parent.mkdir(parents=True)
    execute(Path(__file__).with_name("traces-v1.sql").read_text())
    assert (await net.learn(lines("a", LINE))).traces == 0
    assert (store.traces(), store.decided()) == (
        [Trace("hi", [TraceCall("t", {"a": 1}, True, [2])])],
        {"gone"},
    )
    assert (await net.accept_suggestion("kept")).id == "g@v1"
    execute("PRAGMA user_version = 2")
    for content, code in [(store.path.read_bytes(), "traces_too_new"), (b"junk" * 99, "traces_unusable")]:
        store.path.write_bytes(content)
        with pytest.raises(IntentnetError, match=code):
            await net.learn("a")
        assert store.path.read_bytes() == content
