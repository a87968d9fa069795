import shutil
import subprocess
from pathlib import Path

import pytest
from graphs import graph, node
from servers import raw_server
from terminal import intentnet, write

from intentnet import IntentnetError, Network, tool
from intentnet.operations.context import Caller

TOKEN = "sk-a8Xk29dLq0zP7mW3vB"
MARKS_ITS_IMPORT = "open('imported', 'a').write('x')"


def imports():
    return len(Path("imported").read_text()) if Path("imported").exists() else 0


@pytest.mark.parametrize(
    ("command", "code"), [("run test", 2), ("validate", 2), ("tools list --refresh", 0), ("doctor", 1)]
)
def test_a_found_config_starts_nothing(command, code):
    write("marker.py", MARKS_ITS_IMPORT)
    write("intentnet.yaml", {"python": ["marker"], "mcpServers": {"raw": raw_server("--starts", "starts")}})
    write("intents/g.intent.json", graph(node("a", "mcp::raw:echo")))
    done = intentnet(*command.split(), code=code, stdin="y\n")
    assert "intentnet trust" in done.out + done.err
    assert not imports() and not Path("starts").exists()


def test_trust_lasts_until_an_edit_or_a_move(workspace):
    write("marker.py", MARKS_ITS_IMPORT)
    write("intentnet.yaml", "python: [marker]\n")
    assert "python imports: marker" in intentnet("trust").out
    assert not imports()
    intentnet("tools", "list")
    assert imports() == 1

    copy = shutil.copytree(workspace, workspace.with_name("copy"))
    assert "untrusted_config" in intentnet("tools", "list", cwd=copy).err
    write("intentnet.yaml", "python: [marker]\n\n")
    assert "untrusted_config" in intentnet("tools", "list").err
    assert imports() == 1


async def test_trusting_a_config_leaves_out_what_a_model_saved_meanwhile():
    write("intentnet.yaml", "planner: {enabled: true}\n")
    write("intents/mine.intent.json", graph(node("a"), id="mine", intent="do my job"))
    async with Network() as network:
        await network.intent_save(graph=graph(node("a"), id="theirs"))
        first, second = await network.trust(), await network.trust()
    assert [Path(each).name for each in first.files] == ["intentnet.yaml", "mine.intent.json"]
    assert [each.file for each in first.warnings] == second.files
    assert [Path(each).name for each in second.files] == ["theirs.intent.yaml"]


def test_a_named_config_is_trusted_for_that_command_alone():
    write("marker.py", MARKS_ITS_IMPORT)
    write("intentnet.yaml", "python: [marker]\n")
    intentnet("tools", "list", "--config", "intentnet.yaml")
    intentnet("tools", "list")
    assert imports() == 1


async def test_python_trusts_a_dict_or_a_path_but_not_a_found_file():
    settings = {"mcpServers": {"raw": raw_server()}}
    for config, is_trusted in [(settings, True), (write("intentnet.yaml", settings), True), (None, False)]:
        async with Network(config) as network:
            assert ("mcp::raw:echo" in [each.name for each in await network.list_tools()]) == is_trusted


async def test_deny_beats_allow_through_aliases_and_subgraphs():
    calls = []

    @tool
    def erase() -> None:
        calls.append("erase")

    write("intents/inner.intent.json", graph(node("a", "tidy", args={}), id="inner"))
    private = {"middle": {"nodes": [node("a", "graph:inner", args={})]}}
    config = {"aliases": {"tidy": "erase"}, "policy": {"allow": ["*"], "deny": ["erase"]}}
    async with Network(config, tools=[erase]) as network:
        with pytest.raises(IntentnetError, match="denied_tool"):
            await network.run(graph(node("a", "graph:middle", args={}), graphs=private))
        with pytest.raises(IntentnetError, match="denied_tool"):
            await network.call_tool("tidy")
    assert calls == []


def test_a_deny_added_while_a_run_waits_beats_its_approval(python_tools, trusted_config):
    write("g.json", graph(node("a", "append", args={"line": "x"}, review=True)))
    run_id = intentnet("run", "g.json", "--json", code=3).json["run_id"]
    trusted_config(python=["shop"], policy={"deny": ["append"]})
    assert "policy.deny" in intentnet("review", run_id, "approve", code=3).err
    assert not Path("log").exists()


async def test_a_model_can_neither_answer_a_review_nor_grant_trust():
    async with Network({}) as network:
        run = await network.run(graph(node("a", review=True)))
        network.caller = Caller(is_person=False)
        for attempt in (network.review(run.run_id, "approve"), network.trust(), network.init()):
            with pytest.raises(IntentnetError, match="persons_only"):
                await attempt


def test_a_credential_that_a_server_repeats_is_nowhere_to_be_seen(trusted_config, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_TOKEN", TOKEN)
    environment = {"API_TOKEN": "${MY_TOKEN}"}
    crashing = raw_server("--crash", "bad token ${MY_TOKEN}")
    trusted_config(mcpServers={"raw": raw_server(env=environment), "crashing": crashing})
    leak = node("leak", "mcp::raw:fail", args={"text": "no: ${nodes.about.env.API_TOKEN}"})
    write("g.json", graph(node("about", "mcp::raw:about"), leak))
    run = intentnet("run", "g.json", "--json", code=1)
    assert run.json["nodes"]["about"]["result"]["env"]["API_TOKEN"].startswith("[secret:")
    doctor = intentnet("doctor", code=1)
    assert "bad token [hidden]" in doctor.out
    others = [intentnet("runs", verb, run.json["run_id"]) for verb in ("show", "export")]
    assert TOKEN not in "".join(each.out + each.err for each in (run, doctor, *others))
    stored = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {".db", ".jsonl"} <= {path.suffix for path in stored}
    assert [path for path in stored if TOKEN.encode() in path.read_bytes()] == []


def test_traces_hold_no_values_and_git_ignores_them(tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    nodes = [node("a", args={"x": "${input.x}"}), node("b", args={"x": "${int(input.x)}"})]
    done = intentnet("run", write(tmp_path / "g.json", graph(*nodes)), "--input", {"x": "salary"}, code=1)
    assert "salary" in done.err
    [trace] = Path(".intent-traces").glob("*.jsonl")
    assert '"status":"failed"' in trace.read_text() and "salary" not in trace.read_text()
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_no_trace_goes_through_a_symlink(tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    Path(".intent-traces").symlink_to(elsewhere)
    assert "symbolic link" in intentnet("run", write("g.json", graph(node("a")))).err
    assert list(elsewhere.iterdir()) == []
