"""Graphs over the tools, model and subagents of the real DSH."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from graphs import edge, graph, node
from harness import Call, Failure, why_no_sandbox
from terminal import intentnet, wait_until, write

needs_sandbox = pytest.mark.skipif(bool(why_no_sandbox()), reason=why_no_sandbox() or "")


def only(tool, **args):
    return graph(node("a", tool, args=args), output="${nodes.a}")


@pytest.mark.parametrize(("stock", "written"), [("3", "order.txt"), ("30", "fine.txt")])
def test_a_graph_reads_branches_and_writes_and_the_terminal_sees_its_run(run, session, stock, written):
    write("stock.txt", stock)
    reply = run(
        graph(
            node("stock", "dsh:read", args={"file_path": "stock.txt"}),
            node("order", "dsh:write", args={"file_path": "order.txt", "content": "库存 ${input.name}"}),
            node("fine", "dsh:write", args={"file_path": "fine.txt", "content": "库存 ${input.name}"}),
            edges=[edge("stock", "order", "int(data.lines[0].text) < 10"), edge("stock", "fine", "else")],
        ),
        name="bolts",
    )
    assert reply["status"] == "ok"
    assert {each.name for each in Path().glob("*.txt")} == {"stock.txt", written}
    assert Path(written).read_text("utf-8") == "库存 bolts"
    assert [each["run_id"] for each in intentnet("runs", "list", "--json").json] == [reply["run_id"]]
    [trace] = Path(".intent-traces").glob("*.jsonl")
    assert json.loads(trace.read_text())["run_id"] == reply["run_id"]
    assert [each["data"]["name"] for each in session.events if each["type"] == "tool/call"] == ["intent_run"]


@needs_sandbox
def test_a_graph_gives_the_same_output_in_a_terminal_with_the_local_tools(run):
    write("notes/a.txt", "one\r\n两个\r\n")
    write("local.yaml", "python: [intentnet.local]")
    both_ways = graph(
        node("found", "dsh:glob", args={"pattern": "notes/*.txt"}),
        node("read", "dsh:read", args={"file_path": "${item}"}, for_each="nodes.found.paths"),
        node("grep", "dsh:grep", args={"pattern": "两", "path": "notes"}),
        node("bash", "dsh:bash", args={"command": "wc -l < notes/a.txt", "description": "Count lines"}),
        output=["${nodes.found}", "${nodes.read}", "${nodes.grep}", "${nodes.bash.stdout}"],
    )
    write("g.json", json.dumps(both_ways))
    in_the_host = run(both_ways)["output"]
    assert in_the_host[1][0]["lines"][1] == {"number": 2, "text": "两个"}
    assert intentnet("run", "g.json", "--config", "local.yaml", "--json").json["output"] == in_the_host


def test_what_the_host_denies_stays_denied_even_with_local_stand_ins_configured(run):
    write("secret.txt", "hidden")
    for denied in (only("dsh:forbidden"), only("dsh:read", file_path="secret.txt")):
        reply = run(denied)
        assert reply["status"] == "failed" and "the policy says no" in reply["reason"]
    assert "requires approval" in run(only("dsh:delicate"))["reason"]
    assert run(only("dsh:banned"))["problems"][0]["code"] == "denied_tool"


def test_a_tool_hidden_from_one_session_is_missing_for_it_alone(dsh, run, session, workspace):
    write("a.txt", "text")
    reading = only("dsh:read", file_path="a.txt")
    assert run(reading)["status"] == "ok"
    session.call("hide", names=["read", "subagent"])
    assert run(reading)["problems"][0]["code"] == "unknown_tool"
    assert run(only("agent", prompt="help"))["problems"][0]["code"] == "unavailable_tool"
    assert dsh.session(workspace).call("intent_run", graph=reading).json["status"] == "ok"


def test_the_plugins_own_tools_are_no_host_tools(run):
    write("intents/mine.intent.json", graph(node("a"), id="mine"))
    for name in ("dsh:intent_run", "dsh:mine", "dsh:mcp__hosted__echo"):
        assert run(only(name))["problems"][0]["code"] == "unknown_tool"
    assert run(only("dsh:raed"))["problems"][0]["suggestion"] == "Did you mean 'dsh:read'?"


def test_the_hosts_mcp_tools_follow_the_result_rule_under_every_spelling(run):
    def replying(result):
        return run(only("mcp::hosted:reply", result=result))["output"]

    assert replying({"content": [], "structuredContent": {"result": [1]}}) == [1]
    assert replying({"content": [{"type": "text", "text": '{"n": 3}'}]}) == {"n": 3}
    for name in ("mcp__hosted__echo", "mcp::odd:a.b"):
        assert run(only(name, n=1))["output"] == {"n": 1}
    assert run(only("echo"))["problems"][0]["code"] == "ambiguous_tool"
    failed = run(only("mcp::hosted:fail", text="out of stock"))
    assert failed["status"] == "failed" and "out of stock" in failed["reason"]


def test_a_server_of_the_plugins_own_config_needs_approval(run):
    reply = run(only("mcp::own:append", path=str(Path("log").absolute()), line="x"))
    assert (reply["status"], Path("log").exists()) == ("waiting", False)


@pytest.mark.parametrize(
    "slow",
    [
        only("dsh:overdue"),
        only("dsh:fetch_overdue"),
        only("mcp::hasty:sleep", seconds=2),
        pytest.param(
            only("dsh:bash", command="sleep 2", description="Wait", timeoutMs=50), marks=needs_sandbox
        ),
    ],
    ids=["tool", "fetch", "mcp", "bash"],
)
def test_the_hosts_timeout_leaves_a_write_in_doubt(run, slow):
    assert [each["kind"] for each in run(slow)["pending"]] == ["in_doubt"]


@pytest.mark.parametrize("more", [{}, {"schema": {"type": "object"}}], ids=["text", "schema"])
def test_a_subagent_that_is_stopped_midway_is_in_doubt(dsh, run, more):
    dsh.model.on("Begin the work", Call("get_stopped"))
    reply = run(only("agent", prompt="Begin the work", **more))
    assert [each["kind"] for each in reply["pending"]] == ["in_doubt"]


@needs_sandbox
def test_a_command_whose_job_is_killed_is_in_doubt(dsh, run, session):
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(run, only("dsh:bash", command="touch begun; sleep 20", description="Wait"))
        wait_until(Path("begun").exists)
        assert not dsh.session().call("kill_job", session=session.id).is_error
    assert [each["kind"] for each in reply.result()["pending"]] == ["in_doubt"]


@needs_sandbox
def test_commands_run_in_the_hosts_sandbox(run):
    assert run(only("dsh:bash", command="echo hi", description="Greet"))["output"]["stdout"]["text"] == "hi\n"
    assert run(only("dsh:bash", command="exit 3", description="Fail"))["status"] == "failed"
    assert (
        run(only("dsh:bash", command="true", description="Pass"))["output"]["sandbox"]["mode"]
        == "workspace-write"
    )


def test_calls_overlap_only_where_the_host_allows(run):
    tools = ["sociable", "alone", "sociable", "alone", "alone", "sociable"]
    reply = run(graph(*(node(f"{tool}{n}", f"dsh:{tool}") for n, tool in enumerate(tools))))
    assert [count for name, count in reply["output"].items() if name.startswith("alone")] == [1, 1, 1]
    assert run(graph(node("a", "dsh:meet"), node("b", "dsh:meet")))["output"] == {"a": "met", "b": "met"}


def test_awkward_values_cross_the_relay(run):
    text = '中文 "\\\n\u2028\U0001f600'
    assert run(only("dsh:mirror", text=text))["output"] == {"text": text}
    assert run(only("dsh:half_pair"))["output"] == "a\ufffd\u2028b"
    assert run(only("value", big="${9007199254740992 + 1}", zero="${-0.0}"))["output"] == {
        "big": 2**53 + 1,
        "zero": 0,
    }
    large = graph(node("a", "dsh:mirror", args={"n": "${range(300000)}"}), output="${len(nodes.a.n)}")
    assert run(large)["output"] == 300000


def test_the_llm_node_asks_the_sessions_model(dsh, run):
    dsh.model.on("Rate it", "very good", '{"stars": 5}')
    assert run(only("llm", prompt="Rate it", schema={"type": "object"}))["output"] == {"stars": 5}
    first, repair = dsh.model.requests[-3:-1]
    assert first.body["model"] == dsh.sdk.config.model and not first.tools
    assert [each["role"] for each in repair.body["messages"]] == ["user", "assistant", "user"]
    dsh.model.on("Break it", Failure(400, "the prompt is too long"))
    assert "the prompt is too long" in run(only("llm", prompt="Break it"))["reason"]


def test_the_agent_node_starts_a_subagent(dsh, run):
    schema = {"type": "object", "properties": {"n": {"type": "number"}}}
    dsh.model.on("Take notes", Call("write", file_path="notes.txt", content="noted"), "I took them")
    assert run(only("agent", prompt="Take notes"))["output"] == "I took them"
    assert Path("notes.txt").read_text() == "noted"
    dsh.model.on("Count them", Call("structured_output", n=3))
    assert run(only("agent", prompt="Count them", schema=schema))["output"] == {"n": 3}
    dsh.model.on("Refuse to count", "I will not")
    assert "no result that fits" in run(only("agent", prompt="Refuse to count", schema=schema))["reason"]
    assert "anyOf" in run(only("agent", prompt="Count them", schema={"anyOf": []}))["reason"]


def test_capabilities_come_from_the_hosts_registry_and_not_from_the_workspace(run, capability):
    write("intents/planted.cdp.json", {"capability": capability | {"id": "planted@v1"}})
    condition = f"archetype={capability['identity']['archetype']}"
    nodes = [node("offered", "dsh:analyse"), node("planted", "dsh:mirror"), node("a"), node("b")]
    reply = run(graph(*nodes, edges=[edge("offered", "a", condition), edge("planted", "b", condition)]))
    assert (reply["nodes"]["a"]["status"], reply["nodes"]["b"]["status"]) == ("ok", "skipped")
