"""As a node of a graph, over MCP, in DSH and at the terminal."""

import json
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from graphs import graph, node
from mcp import Client
from terminal import intentnet, write

from intentnet import IntentnetError, Network, load_graph
from intentnet.server.app import build_server

DOUBLING = "def step(s): return {'x': s['x'] * 2}"


def calling(name="w.yaml", args=None):
    return load_graph(graph(node("w", f"graphgpt:{name}", args=args), output="${nodes.w}"))


async def ending(network, name="w.yaml"):
    """The node's status, and what a person is told of it."""
    run = await network.run(calling(name, {}))
    return run.nodes["w"]["status"], (run.pending[0] if run.pending else run.nodes["w"])["reason"]


async def test_a_node_gets_the_whole_final_state_and_sees_edits(flows):
    flows.write(DOUBLING)
    async with flows.network(maxOutputChars=10) as network:
        assert (await network.run(calling(), input={"x": "a" * 99, "y": 1})).output == {"x": "a" * 198}
        flows.write("def step(s): pass", "step", {"y": {}})
        assert (await network.run(calling(), input={"x": 1, "y": 2})).output == {"y": 2}
        listed = [each for each in await network.workspace.catalogue.list() if "graphgpt" in each.name]
        assert [(each.name, each.effect) for each in listed] == [("graphgpt:w.yaml", "write")]


@pytest.mark.parametrize(
    ("code", "runtime", "status", "reason"),
    [
        ("raise ValueError('no')", {}, "failed", "node 'step' failed: ValueError: no"),
        ("os._exit(0)", {}, "in_doubt", "ended with code 0"),
        ("import time; time.sleep(600)", {}, "in_doubt", "stopped after 500 ms"),
        ("interrupt('?')", {}, "in_doubt", "has paused"),
        ("pass", {"interruptBefore": ["step"]}, "in_doubt", "`resume`: true"),
    ],
)
async def test_only_a_finished_workflow_gives_a_result(flows, code, runtime, status, reason):
    flows.write(f"def step(s): {code}", runtime=runtime)
    async with flows.network(timeoutMs=500 if "sleep" in code else 60_000) as network:
        found, said = await ending(network)
    assert found == status and reason in said


async def test_a_dead_worker_leaves_its_call_in_doubt_and_is_replaced(flows):
    flows.write("import time\ndef step(s):\n    os.kill(os.getppid(), 9)\n    time.sleep(600)")
    async with flows.network() as network:
        found, said = await ending(network)
        assert found == "in_doubt" and "its worker died" in said
        assert (await network.validate_workflow("w.yaml"))["ok"]


async def test_through_the_real_command_a_pause_is_no_result_either(flows):
    async with flows.network(command=[sys.executable, "-m", "graphgpt.cli"]) as network:
        flows.write("def step(s): print('noise'); interrupt('?')", file="inner.yaml")
        assert "it paused" in (await ending(network, "inner.yaml"))[1]
        flows.write("", file="inner.yaml", runtime={"interruptBefore": ["step"]})
        flows.write("", {"sub": {"subgraph": {"path": "inner.yaml"}}})
        assert "it can pause" in (await ending(network))[1]


async def test_policy_judges_the_resolved_name_and_the_journal_holds_no_credential(flows, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "Zq81Xw92Lm73Kd64")
    flows.write("def step(s): return {'x': os.environ['SHOP_TOKEN']}")
    async with flows.network({"policy": {"deny": ["graphgpt:w.yaml"]}}) as network:
        with pytest.raises(IntentnetError, match="forbids"):
            await network.run(calling("./w.yaml"))
        with pytest.raises(IntentnetError, match="forbids"):
            await network.graphgpt_workflow("run", "./w.yaml")
    async with flows.network({"journal": {"path": "journal"}}) as network:
        assert "SHOP_TOKEN" in (await network.run(calling(args={}))).output["x"]
    assert b"Zq81" not in b"".join(each.read_bytes() for each in Path("journal").glob("journal.db*"))


async def test_a_config_that_was_only_found_lets_no_model_or_graph_run_code(flows):
    flows.write("open('ran', 'w')")
    write("intentnet.yaml", {"graphgpt": {"root": "flows"}})
    async with Network() as network:
        for attempt in (network.graphgpt_workflow("run", "w.yaml"), network.run(calling(args={}))):
            with pytest.raises(IntentnetError, match="intentnet trust"):
                await attempt
    assert not (flows.root / "ran").exists()


async def test_the_tool_is_served_once_there_is_a_root(flows):
    flows.write(DOUBLING)
    async with Network({}) as network, Client(build_server(network.workspace, 30)) as client:
        assert "graphgpt_workflow" not in [each.name for each in (await client.list_tools()).tools]
    async with flows.network() as network, Client(build_server(network.workspace, 30)) as client:
        [tool] = [each for each in (await client.list_tools()).tools if each.name == "graphgpt_workflow"]
        assert len(msgspec.json.encode(tool.model_dump(by_alias=True, exclude_none=True))) <= 800
        call = {"action": "run", "workflow": "w.yaml"}
        result = (await client.call_tool(tool.name, call | {"input": '{"x": 2}'})).structured_content
    assert result == call | {
        "ok": True,
        "exitCode": 0,
        "stdout": '{"x": 4}\n',
        "stderr": "",
        "truncated": False,
    }


def test_a_server_that_never_uses_the_tool_loads_and_starts_nothing(flows):
    code = """if True:
        import intentnet, psutil, sys
        from intentnet.serving import toolbox
        toolbox.operation_tools(intentnet.Network({"graphgpt": {"root": "flows"}}))
        print([m for m in sys.modules if m.startswith(("graphgpt", "lang", "intentnet.graphgpt."))])
        print(psutil.Process().children())
    """
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed == "['intentnet.graphgpt.provider']\n[]\n"


def test_the_example_runs_at_the_terminal():
    intentnet("init", "--example", "graphgpt")
    assert intentnet("run", "count the words in one two three").json == 3
    write("workflows/nodes.py", "")
    result = intentnet("graphgpt", "validate", "workflow.yaml", "--json", code=1).json
    assert json.loads(result["stdout"])[0]["message"] == "module 'nodes' has no 'count'"
