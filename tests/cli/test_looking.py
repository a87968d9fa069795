"""The commands that only look: `tools`, `draw` and `doctor`."""

from graphs import edge, graph, node
from servers import raw_server
from terminal import intentnet, write

from intentnet import Network


def test_tools_are_listed_shown_and_called(here, server):
    assert here("tools", "call", "echo", "--args", {"a": [1]}).json == {"a": [1]}
    rows = [line.split() for line in here("tools", "list").out.splitlines()]
    assert ["mcp::raw:put", "idempotent"] in rows
    assert here("tools", "show", "mcp__raw__append", "--json").json["effect"] == "write"


def test_a_tools_own_error_is_exit_code_1_and_unfit_arguments_are_2(python_tools):
    failed = intentnet("tools", "call", "read", "--args", {"path": "missing"}, "--json", code=1).json
    assert failed["problems"][0]["code"] == "tool_failed"
    assert "path" in intentnet("tools", "call", "read", code=2).err


def test_doctor_tells_a_sound_server_from_a_missing_one(here, trusted_config):
    trusted_config(mcpServers={"raw": raw_server(), "gone": {"command": "./no-such-program"}})
    checks = here("doctor", "--json", code=1).json["checks"]
    assert "server raw" in [check["name"] for check in checks if check["ok"]]
    [failed] = [check for check in checks if not check["ok"]]
    assert failed["name"] == "server gone" and "no-such-program" in failed["detail"]


async def test_doctor_names_what_is_wrong_and_what_waits_but_takes_a_graph_for_dsh_as_sound():
    write("intents/host.intent.json", graph(node("a", "dsh:read"), node("b", "agent"), id="host"))
    write("tools.json", [{"name": "mcp::described:only", "inputSchema": {"type": "object"}}])
    llm = {"baseUrl": "http://127.0.0.1/v1", "model": "m", "apiKeyEnv": "UNSET_KEY"}
    async with Network({"llm": llm, "catalogs": ["tools.json"]}) as network:
        await network.run(graph(node("a", review=True)))
        checks = {check.name: check for check in (await network.doctor()).checks}
        assert list(checks) == ["config", "journal", "model", "graphs"]
        assert "1 waiting" in checks["journal"].detail
        assert not checks["model"].ok and "UNSET_KEY" in checks["model"].detail
        assert (checks["graphs"].ok, checks["graphs"].detail) == (True, "1 stored, 1 of them only for DSH")
        write("intents/typo.intent.json", graph(node("a", "valeu")))
        graphs = (await network.doctor()).checks[-1]
        assert not graphs.ok and "valeu" in graphs.detail


def test_the_tree_shows_loops_fallbacks_and_reviews(here):
    edges = [edge("a", "b"), edge("b", "a", "loop < 2"), edge("b", "__human_review__", "data.node == 'b'")]
    write("g.json", graph(node("a"), node("b"), node("spare"), edges=edges, fallbacks={"a->spare": ""}))
    assert here("draw", "g.json").out.splitlines() == [
        "a (value)",
        "├─ b (value)",
        "│  ├─ [loop: loop < 2] → a",
        "│  └─ [data.node == 'b'] → human review",
        "└─ [fallback] spare (value)",
    ]


def test_mermaid_keeps_names_readable_and_escapes_its_own_syntax(here):
    nodes = [node("读取_1", "mcp::git:git_log"), node('"]<b>%% direction TB')]
    write("g.json", graph(*nodes, edges=[edge("读取_1", nodes[1]["id"], 'data.x == "|"')]))
    assert here("draw", "g.json", "--format", "mermaid").out.splitlines() == [
        "flowchart TD",
        '    n0["读取_1<br>mcp::git:git_log"]',
        '    n1["#34;#93;#60;b#62;#37;#37; direction#32;TB<br>value"]',
        '    n0 -->|"data.x == #34;#124;#34;"| n1',
    ]
