"""Listing, accepting and dismissing."""

import json
from pathlib import Path

import pytest
from graphs import graph, node
from terminal import intentnet as terminal
from terminal import write

import intentnet
from intentnet import IntentnetError, Network
from intentnet.serving import toolbox

NAMES = ["annika", "chenwei", "darako"]


@intentnet.tool(read_only=True)
def find(name: str) -> dict[str, str]:
    return {"address": f"{name[::-1]}@example.com"}


@intentnet.tool
def greet(to: str, api_key: str = "") -> str:
    return f"greeted {to}"


def trace(name, last="greet", **args):
    found = {"address": f"{name[::-1]}@example.com"}
    calls = [
        {"tool": "dsh:todo_write", "args": {"todos": []}},
        {"tool": "find", "args": {"name": name}, "result": found},
        {"tool": "mcp__intentnet__intent_tools", "args": {}},
        {"tool": last, "args": {"to": found["address"], **args}, "result": "done"},
    ]
    return {"request": f"send greetings to {name}", "calls": calls}


@pytest.fixture
async def net():
    async with Network({}, tools=[find, greet]) as network:
        yield network


async def suggestions(net, **keys):
    for name in NAMES:
        await net.collect_trace(trace(name, **keys))
    return (await net.learn()).suggestions


async def test_an_accepted_routine_runs_by_its_intent_and_is_not_suggested_again(net):
    [found] = await suggestions(net)
    assert [(each["tool"], each.get("review")) for each in found.graph["nodes"]] == [
        ("find", None),
        ("greet", True),
    ]
    assert not Path("intents").exists()
    other = write("intents/other.intent.yaml", graph(node("a"), id=found.graph["id"]))
    before = other.read_text()
    accepted = await net.accept_suggestion(found.id, drop_reviews=True)
    assert accepted.id != found.graph["id"] and other.read_text() == before
    assert "greeted olime@example.com" in str((await net.run("send greetings to emilo")).output)
    assert (await net.intent_run(graph=accepted.id, input={"name": "fay"}))["status"] == "ok"
    assert await suggestions(net) == []
    with pytest.raises(IntentnetError, match="already_accepted"):
        await net.accept_suggestion(found.id)


async def test_a_routine_that_was_seen_for_one_person_acts_on_whoever_is_asked_for(net):
    for _ in range(3):
        await net.collect_trace(trace("annika"))
    [found] = (await net.learn()).suggestions
    await net.accept_suggestion(found.id, drop_reviews=True)
    assert "greeted olime@example.com" in str((await net.run("send greetings to emilo")).output)


async def test_graphs_that_are_written_anew_for_each_run_are_learned_from_the_journal(net):
    for name in NAMES:
        nodes = node("a", "find", args={"name": name}), node("b", "greet", args={"to": "${nodes.a.address}"})
        assert (await net.run(graph(*nodes, intent=f"greet {name}"))).status == "ok"
    [found] = (await net.learn()).suggestions
    assert (found.support, list(found.graph["input"]["properties"])) == (3, ["name"])


async def test_a_secret_argument_becomes_an_input(net):
    [found] = await suggestions(net, api_key="hunter-two")
    assert "api_key" in found.graph["input"]["required"]
    assert "hunter" not in str(found) and "[masked]" not in str(found.graph)


async def test_a_routine_that_could_not_run_is_not_suggested(net):
    assert await suggestions(net, last="claude:WebFetch") == []


async def test_an_improvement_is_the_next_version_unless_the_graph_was_edited_since(net):
    twice = graph(
        *(node(id, "find", args={"name": "x"}) for id in "ab"), id="twice@v1", output="${nodes.b.address}"
    )
    file = write("intents/twice.intent.yaml", twice)
    for _ in range(5):
        await net.run("twice")
    [found] = (await net.learn()).suggestions
    write(file, twice | {"description": "mine"})
    with pytest.raises(IntentnetError, match="stale_suggestion"):
        await net.accept_suggestion(found.id)
    write(file, twice)
    assert (await net.accept_suggestion(found.id)).id == "twice@v2"
    assert json.loads(file.read_text()) == twice


async def test_a_model_sees_suggestions_and_changes_nothing(net, tmp_path):
    def files():
        return {each: each.read_bytes() for each in tmp_path.rglob("traces.sqlite")}

    assert (await net.intent_suggest(), files()) == ({"suggestions": [], "total": 0}, {})
    [found] = await suggestions(net)
    before = files()
    assert [each["id"] for each in (await net.intent_suggest())["suggestions"]] == [found.id]
    assert before and files() == before
    [tool] = [each for each in toolbox.operation_tools(net) if each.name == "intent_suggest"]
    assert len(json.dumps([tool.name, tool.description, tool.input_schema])) < 300


def test_the_command_draws_each_suggestion_and_remembers_a_dismissal():
    write("t.jsonl", "\n".join(json.dumps(trace(name)) for name in NAMES))
    shown = terminal("learn", "t.jsonl").out
    assert "3 new traces" in shown and "└" in shown and "${input.name}" in shown
    terminal("learn", "dismiss", shown.splitlines()[2].split()[0])
    assert terminal("learn", "--json").json["suggestions"] == []
    assert "unknown_suggestion" in terminal("learn", "accept", "nope", code=2).err
