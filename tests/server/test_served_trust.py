"""Each rule of docs/trust.md, from the model's side."""

import json
from pathlib import Path

import pytest
from graphs import graph, node
from server.hosting import HI, SENDING, Person
from servers import raw_server
from terminal import write

FILE = "intents/mail.intent.json"
STORED = SENDING | {"id": "mail@v1", "intent": "mail {text}"}
NESTED = graph(
    node("outer", "graph:inner", args={}), graphs={"inner": {"nodes": [node("a", "post", args=HI)]}}
)


async def test_an_inline_graph_reads_freely_and_waits_once_before_its_first_write(bench):
    reading = node("look", "big", args={"size": 10})
    writing = node("a", "send", args={"text": "${input.text}"}, after=["look"])
    async with bench.model() as model:
        reply = await model.run(graph(reading, writing, node("b", "send", args=HI, after=["a"])), HI)
        (item,) = reply["pending"]
        assert (reply["nodes"]["look"]["status"], bench.sent) == ("ok", [])
        assert (item["kind"], item["input"], item["args"]) == ("review", HI, HI)
        await bench.network.review(item["id"], "approve")
        assert ((await model.status(reply))["status"], bench.sent) == ("ok", ["hi", "hi"])
        assert (await model.run(SENDING, HI))["status"] == "waiting"
        assert (await bench.network.intent_run(graph=SENDING, input=HI))["status"] == "waiting"


@pytest.mark.parametrize(("allow", "status"), [([], "waiting"), (["post"], "waiting"), (["se*"], "ok")])
async def test_allow_judges_the_resolved_name_at_any_depth(bench, allow, status):
    async with bench.model({"aliases": {"post": "send"}, "policy": {"allow": allow}}) as model:
        assert (await model.run(NESTED))["status"] == status


async def test_deny_wins_over_allow_and_trust_at_any_depth_and_hides_the_tool(bench):
    config = {"aliases": {"post": "send"}, "policy": {"allow": ["*"], "deny": ["send"]}}
    async with bench.model(config) as model:
        await bench.network.trust(write(FILE, STORED))
        assert (await model.problem("intent_run", graph=NESTED))["code"] == "denied_tool"
        assert (await model.problem("mail", **HI))["code"] == "denied_tool"
        assert "send" not in (await model.call("intent_tools"))["tools"]


async def test_a_file_runs_unasked_only_while_it_is_trusted(bench):
    write(FILE, STORED)
    async with bench.model() as model:

        async def statuses():
            replies = await model.call("mail", **HI), await model.call("intent_run", intent="mail hi")
            return {each["status"] for each in (*replies, await model.run("mail", HI))}

        assert await statuses() == {"waiting"}
        await bench.network.trust()
        assert await statuses() == {"ok"}
        assert (await model.run(STORED, HI))["status"] == "waiting"
        assert (await model.run(graph(node("a", "graph:mail", args=HI))))["status"] == "waiting"
        write(FILE, STORED | {"description": "edited"})
        assert await statuses() == {"waiting"}


async def test_a_trusted_file_lends_no_trust_to_an_edited_subgraph(bench):
    write(FILE, STORED)
    write("intents/outer.intent.json", graph(node("a", "graph:mail", args=HI), id="outer"))
    async with bench.model() as model:
        await bench.network.trust()
        assert (await model.call("outer"))["status"] == "ok"
        write(FILE, STORED | {"description": "edited"})
        assert (await model.call("outer"))["status"] == "waiting"


async def test_repeatable_counts_only_in_a_trusted_graph(bench):
    hanging = graph(node("a", "hang", args={}, repeatable=True, timeout=0.01, retry={"backoff": 0}))
    async with bench.model({"policy": {"allow": ["hang"]}}) as model:
        assert ((await model.run(hanging))["pending"][0]["kind"], len(bench.sent)) == ("in_doubt", 1)
        await bench.network.trust(write(FILE, hanging))
        assert ((await model.run("test"))["status"], len(bench.sent)) == ("failed", 4)


async def test_no_tool_answers_a_review_or_grants_trust(bench, tmp_path):
    async with bench.model() as model:
        reply = await model.run(SENDING, HI)
        for name in ("review", "trust", "resume"):
            assert (await model.problem(name))["code"] == "unknown_tool"
            assert (await model.problem("intent_run", graph=graph(node("a", name))))["code"] == "unknown_tool"
        for name in await model.tools():
            problem = await model.problem(name, answer="approve", trusted=True)
            assert problem["code"] == "unknown_key"
        await model.call("intent_save", graph=STORED)
        assert (
            (await model.status(reply))["status"] == (await model.call("mail", **HI))["status"] == "waiting"
        )
    assert (bench.sent, list(tmp_path.rglob("trusted"))) == ([], [])


async def test_a_model_cannot_name_a_file(bench):
    file = write("elsewhere.intent.json", graph(node("a")))
    async with bench.model() as model:
        for key in ("graph", "intent"):
            for name in (str(file), str(file.absolute())):
                assert (await model.problem("intent_run", **{key: name}))["code"] == "no_graph"
        calling = graph(node("a", f"graph:{file}"))
        assert (await model.problem("intent_run", graph=calling))["code"] == "unknown_tool"


async def test_a_ref_resolves_only_within_its_schema(bench):
    outside = {"properties": {"n": {"$ref": write("n.json", {"const": "hidden"}).absolute().as_uri()}}}
    inside = {"properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}
    write(FILE, graph(node("a"), input=outside))
    async with bench.model() as model:
        for name in ("intent_run", "intent_save"):
            problem = await model.problem(name, graph=graph(node("a"), id="new", input=outside))
            assert "$ref" in problem["message"] and "hidden" not in str(problem)
        assert (await model.tools())["test"].input_schema == {"type": "object", "properties": {}}
        assert (await model.run(graph(node("a"), input=inside), {"n": 1}))["status"] == "ok"
        wrong = await model.problem("intent_run", graph=graph(node("a"), input=inside), input={"n": "x"})
        assert wrong["code"] == "bad_input"


async def test_credentials_are_in_no_reply_question_or_tool_list(bench):
    secret, person = "sk-Zq81mPx0Lw4Tn7Vb2Ky9", Person(None, "decline")
    leaky = [{"name": "look", "description": "x" * 785 + secret, "inputSchema": {"title": secret}}]
    servers = {
        "raw": raw_server(env={"API_KEY": secret}),
        "leaky": raw_server("--tools", json.dumps(leaky)),
        "dead": raw_server("--crash", f"bad key {secret}"),
    }
    write(FILE, STORED | {"description": secret})
    key, about = "${nodes.me.env.API_KEY}", node("me", "mcp::raw:about", args={})
    for id, stored in {
        "shown": graph(about, output=key),
        "failing": graph(about, node("a", "mcp::raw:fail", args={"text": key})),
        "reviewed": graph(about, node("a", "send", args={"text": key}, review=True)),
    }.items():
        write(f"intents/{id}.intent.json", stored | {"id": id, "intent": id})
    async with bench.model({"mcpServers": servers}, elicitation_callback=person) as model:
        await bench.network.trust()
        shown = await model.run("shown")
        cut_up = await model.run(graph(about, output=["${nodes.me.env.API_KEY[:15]}"]))
        replies = [
            cut_up,
            shown,
            await model.status(shown, read="nodes.me.env.API_KEY[:15]"),
            await model.run("failing"),
            await model.run("reviewed"),
            await model.problem("intent_run", graph=graph(node("a", "mcp::dead:echo"))),
            await model.call("intent_tools", query="look mail"),
            await model.tools(),
        ]
        saving = await model.problem("intent_save", graph=graph(node("a", args={"key": secret})))
    assert (shown["output"], saving["code"]) == ("[secret:raw.env.API_KEY]", "credential_in_graph")
    assert "holds the credential raw.env.API_KEY" in cut_up["nodes"]["me"]["reason"]
    assert person.asked and secret[:10] not in str([replies, saving, person.asked])


async def test_a_found_config_serves_with_its_powers_off_and_every_reply_says_so(bench):
    config = {"mcpServers": {"raw": raw_server("--starts", "starts")}, "policy": {"allow": ["*"]}}
    write("intentnet.yaml", config)
    async with bench.model() as model:
        waiting = await model.run(SENDING, HI)
        refused = await model.call("intent_run", refused=True, graph=graph(node("a", "mcp::raw:echo")))
        for reply in (waiting, refused, await model.call("intent_tools")):
            assert "is not trusted" in reply["notice"]
        assert "intentnet review" in waiting["next"] and "--config" not in waiting["next"]
        await bench.network.trust()
        notice = (await model.status(waiting))["notice"]
        assert "trusted now" in notice and "restarts" in notice
        assert not Path("starts").exists()
    async with bench.model() as model:
        reply = await model.run(graph(node("a", "mcp::raw:echo")))
        assert reply["status"] == "ok" and "notice" not in reply
        write("intentnet.yaml", {})
        assert "has changed" in (await model.status(reply))["notice"]
