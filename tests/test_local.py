"""Unless a test is about a documented difference, its values are those that DSH 0.2.1rc2 gives."""

import asyncio
import json
import os
from pathlib import Path

import psutil
import pytest
from graphs import graph, node, statuses
from servers.watching import until
from terminal import started, write

from intentnet import Network, OutcomeUnknown, ToolError, load_graph

CLIPPED = "... (line truncated to 2000 chars)"
TREE = {
    "z.txt": b"one\ntwo\n",
    "crlf.txt": b"\xef\xbb\xbfone\r\ntwo\r\n",
    "binary.dat": b"one\0",
    "latin.txt": b"one caf\xe9\n",
    "wide.txt": "one\n".encode("utf-16"),
    ".hidden.txt": b"one\n",
    ".git/config.txt": b"one\n",
    ".gitignore": b"*.log\r\n[\r\n/build/\r\n",
    "ignored.log": b"one\n",
    "build/b.txt": b"one\n",
    "src/.gitignore": b"!kept.log\n",
    "src/kept.log": b"one\n",
    "src/build/中.py": b"one",
}


@pytest.fixture
async def network():
    async with Network({"python": ["intentnet.local"]}) as opened:
        yield opened


@pytest.fixture
def call(network):
    return lambda tool, **args: network.call_tool(f"dsh:{tool}", args=args)


@pytest.fixture
def bash(call, monkeypatch):
    monkeypatch.setattr("intentnet.local.shell.SECONDS_TO_EXIT", 0.3)
    return lambda command, **args: call("bash", description="test", command=command, **args)


@pytest.fixture
def tree():
    for age, (name, content) in enumerate(TREE.items()):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
        os.utime(name, (1e9 + age, 1e9 + age))
    Path("link.txt").symlink_to("z.txt")


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_graph_works_in_the_configs_folder_and_fails_on_a_non_zero_exit(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "intentnet.yaml").write_text("python: [intentnet.local]")
    nodes = (
        node("write", "dsh:write", args={"file_path": "a/b.txt", "content": "你好\n"}),
        node("read", "dsh:read", args={"file_path": "${nodes.write.path}"}),
        node("fail", "dsh:bash", args={"description": "d", "command": "cat a/b.txt; exit 3"}, after=["read"]),
    )
    async with Network(folder / "intentnet.yaml") as network:
        run = await network.run(load_graph(graph(*nodes)))
        unasked = {tool.name for tool in await network.workspace.catalogue.list() if not tool.needs_approval}
    assert statuses(run) == {"write": "ok", "read": "ok", "fail": "failed"}
    lines = [{"number": 1, "text": "你好"}]
    path = str(folder / "a/b.txt")
    assert run.nodes["read"]["result"] == {"path": path, "offset": 1, "lines": lines, "totalLines": 1}
    assert unasked == {"value", "dsh:read", "dsh:glob", "dsh:grep"}


async def test_read_gives_the_hosts_window_of_lines(call):
    for content, args, texts, total in [
        ("", {}, [], 0),
        ("\n", {}, [""], 1),
        ("\ufeffa\r\n\r\nb\rc\r", {}, ["a", "", "b\rc"], 3),
        ("a\nb\nc\n", {"offset": 2, "limit": 1}, ["b"], 3),
        ("n\n" * 3000, {}, ["n"] * 2000, 3000),
        (("中" * 500 + "\n") * 200 + "x", {}, ["中" * 500] * 34, 201),
        ("x" * 3_000_000 + "\n" + "😀" * 1500, {}, ["x" * 2000 + CLIPPED, "😀" * 1000 + CLIPPED], 2),
        ("ab\n" * 400_000 + "end", {"offset": 400_000}, ["ab", "end"], 400_001),
    ]:
        Path("file").write_bytes(content.encode())
        result = await call("read", file_path="file", **args)
        numbered = [(line["number"], line["text"]) for line in result["lines"]]
        assert (numbered, result["totalLines"]) == (list(enumerate(texts, args.get("offset", 1))), total)


async def test_a_call_that_cannot_work_names_the_cause(call, tree):
    for tool, args, said in [
        ("read", {"file_path": "nope"}, "not found"),
        ("read", {"file_path": "src"}, "not a regular file"),
        ("read", {"file_path": "binary.dat"}, "binary file"),
        ("read", {"file_path": "latin.txt"}, "invalid UTF-8"),
        ("read", {"file_path": "z.txt", "offset": 3}, r"out of range \(2 lines\)"),
        ("write", {"file_path": "src", "content": ""}, "not a regular file"),
        ("glob", {"pattern": "*", "path": "nope"}, "not found"),
        ("glob", {"pattern": "["}, "not closed"),
        ("grep", {"pattern": "("}, "not a regular expression"),
        ("grep", {"pattern": "x", "include": "*.a,*.b"}, "one glob"),
        ("bash", {"description": "d", "command": "true", "workdir": "nope"}, "not a folder"),
        ("bash", {"description": "d", "command": "true", "run_in_background": True}, "needs DSH"),
    ]:
        with pytest.raises(ToolError, match=said):
            await call(tool, **args)


async def test_the_file_tools_stay_inside_the_workspace(call, tmp_path):
    (outside := tmp_path / "workspace-2").mkdir()
    (outside / "note").write_text("private")
    Path("folder").symlink_to(outside)
    Path("file").symlink_to(outside / "note")
    Path("loop").symlink_to("loop")
    Path("detour").symlink_to("loop/../file")
    for path in ("../workspace-2/note", str(outside / "note"), "folder/note", "folder/new", "file", "detour"):
        for tool, args in [
            ("read", {"file_path": path}),
            ("write", {"file_path": path, "content": "changed"}),
            ("glob", {"pattern": "*", "path": path}),
            ("grep", {"pattern": ".", "path": path}),
        ]:
            with pytest.raises(ToolError, match=r"outside the workspace|loop"):
                await call(tool, **args)
    for pattern in ("*", "../**", "folder/*"):
        assert (await call("glob", pattern=pattern))["paths"] == []
    assert await call("grep", pattern="private") == {"matches": []}
    assert [file.read_text() for file in outside.iterdir()] == ["private"]


async def test_write_keeps_modes_and_links_and_a_failure_loses_nothing(call, workspace, monkeypatch):
    path = workspace / "new" / "run.sh"
    created = await call("write", file_path="new/run.sh", content="a\r\nb")
    assert created == {"path": str(path), "operation": "create", "before": None, "after": "a\nb"}
    assert path.read_bytes() == b"a\r\nb"
    path.chmod(0o750)
    Path("link").symlink_to(path)
    updated = await call("write", file_path="link", content="c")
    assert updated == {"path": str(path), "operation": "update", "before": "a\nb", "after": "c"}
    assert (path.stat().st_mode & 0o777, Path("link").is_symlink()) == (0o750, True)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolError, match="No space"):
        await call("write", file_path="link", content="lost")
    assert [file.read_text() for file in path.parent.iterdir()] == ["c"]


async def test_glob_lists_hidden_and_ignored_files_oldest_first(call, tree, workspace):
    for pattern, path, paths in [
        ("*.txt", None, ["z.txt", "crlf.txt", "latin.txt", "wide.txt", ".hidden.txt", "build/b.txt"]),
        ("**/*.{py,log}", None, ["ignored.log", "src/kept.log", "src/build/中.py"]),
        ("src/*", None, ["src/.gitignore", "src/kept.log"]),
        ("src", None, []),
        ("build/*", "src", []),
        ("*.py", ".", ["./src/build/中.py"]),
        ("*.py", "./src/", ["./src/build/中.py"]),
        ("*", ".git", []),
    ]:
        assert await call("glob", pattern=pattern, path=path) == {"root": path or ".", "paths": paths}
    found = await call("glob", pattern="*.log", path=str(workspace / "src"))
    assert found == {"root": "src", "paths": ["src/kept.log"]}


async def test_grep_passes_over_hidden_ignored_and_binary_files_unless_asked(call, tree):
    async def found(pattern="one", **args):
        matches = (await call("grep", pattern=pattern, **args))["matches"]
        return [f"{each['path']}:{each['lineNumber']}:{each['line']}" for each in matches]

    assert await found() == [
        *("crlf.txt:1:one", "latin.txt:1:(line is not valid UTF-8)", "src/build/中.py:1:one"),
        *("src/kept.log:1:one", "wide.txt:1:one", "z.txt:1:one"),
    ]
    assert await found(include="*.log") == ["ignored.log:1:one", "src/kept.log:1:one"]
    assert await found(path="binary.dat") == ["binary.dat:1:one\0"]
    assert await found("two$") == await found(r"\Atwo$") == ["z.txt:2:two"]
    assert await found(r"one\stwo") == []
    Path("long").write_text("line\n" * 50_000 + "needle")
    assert await found("(?i)NEEDLE") == ["long:50001:needle"]


async def test_a_search_ends_at_its_limits(call, monkeypatch):
    Path("file").write_text("a" * 60 + "!\n")
    monkeypatch.setattr("intentnet.local.search._RESULT_BYTES", 50)
    with pytest.raises(ToolError, match="matches take over"):
        await call("grep", pattern="a")
    monkeypatch.setattr("intentnet.local.walking.SECONDS", 0.05)
    with pytest.raises(ToolError, match="it takes over"):
        await call("grep", pattern="(a|aa)+$")


async def test_bash_gives_the_hosts_shape_and_the_end_of_long_output(bash, workspace):
    Path("src").mkdir()
    assert await bash(r"pwd; cat; printf '\xff中' >&2; exit 3", workdir="src", timeoutMs=10**8) == {
        "kind": "foreground",
        "cwd": str(workspace / "src"),
        "exitCode": 3,
        "signal": None,
        "timedOut": False,
        "aborted": False,
        "timeoutMs": 600_000,
        "stdout": {"text": f"{workspace / 'src'}\n", "truncated": False},
        "stderr": {"text": "\ufffd中", "truncated": False},
        "sandbox": {"mode": "danger-full-access", "denied": False},
    }
    tail = "".join(f"{number}\n" for number in range(1, 100_001))[-64_000:]
    assert (await bash("seq 100000"))["stdout"] == {"text": tail, "truncated": True}
    assert (await bash("kill -9 $$"))["exitCode"] == 137


async def test_bash_gets_no_credentials_from_the_environment(bash, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "private")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:private@db")
    shown = (await bash("env"))["stdout"]["text"]
    assert "private" not in shown
    assert f"PATH={os.environ['PATH']}" in shown


@pytest.mark.parametrize("ending", ["exit", "timeout", "cancellation"])
async def test_nothing_that_a_command_starts_outlives_it(bash, ending):
    # One child ignores SIGTERM, and one is an orphan in a process group of its own.
    start = "(trap '' TERM; sleep 99 &>/dev/null & echo $! >p); (set -m; sleep 99 & echo $! >>p); mv p pids"
    command = start if ending == "exit" else f"{start}; sleep 99"
    task = asyncio.create_task(bash(command, timeoutMs=1000 if ending == "timeout" else 60_000))
    await until(Path("pids").exists)
    if ending == "cancellation":
        task.cancel()
    [outcome] = await asyncio.gather(task, return_exceptions=True)
    expected = {"exit": dict, "timeout": OutcomeUnknown, "cancellation": asyncio.CancelledError}
    assert isinstance(outcome, expected[ending])
    first, second = Path("pids").read_text().split()
    await until(lambda: is_gone(first) and is_gone(second))


async def test_a_command_does_not_outlive_a_kill_of_intentnet():
    args = json.dumps({"description": "test", "command": "sleep 99 & echo $$ $! >p; mv p pids; wait"})
    write("my.yaml", {"python": ["intentnet.local"]})
    with started("tools", "call", "dsh:bash", "--args", args, "--config", "my.yaml") as process:
        await until(Path("pids").exists)
        process.kill()
    await until(lambda: all(map(is_gone, Path("pids").read_text().split())))
