"""Stored graphs as tools, and saving new ones."""

import asyncio
import random
from pathlib import Path

import pytest
from graphs import graph, node
from mcp import types
from server.hosting import both_revisions
from terminal import write

from intentnet.documents import read_document
from intentnet.server import changes
from intentnet.serving.toolbox import MOST_GRAPH_TOOLS


def giving(output, id="report@v1", intent="write the report", **keys):
    return graph(node("a"), id=id, intent=intent, output=output, **keys)


@both_revisions
async def test_tools_follow_the_files_and_the_client_is_told(bench, mode, monkeypatch):
    monkeypatch.setattr(changes, "LOOK_SECONDS", 0.01)
    told, schema = asyncio.Event(), {"type": "object", "properties": {"n": {"type": "integer"}}}

    async def handle(message):
        if isinstance(message, types.ToolListChangedNotification):
            told.set()

    async def follow(model):
        file = write("intents/report.intent.json", giving("${input.n}", input=schema))
        await told.wait()
        assert (await model.tools())["report"].input_schema == schema
        assert (await model.call("report", n=1))["output"] == 1
        write(file, giving("edited"))
        assert (await model.call("report"))["output"] == "edited"
        told.clear()
        file.unlink()
        await told.wait()
        assert "report" not in await model.tools()

    async with bench.model(mode=mode, message_handler=handle) as model:
        assert model.client.server_capabilities.tools.list_changed
        if mode == "legacy":
            await follow(model)
        else:
            async with model.client.listen(tools_list_changed=True):
                await follow(model)


@both_revisions
async def test_odd_files_do_not_spoil_the_list(bench, mode):
    schemas = [{"type": 7}, {"properties": {"any": True}}, {"properties": []}, {"title": "x" * 100_000}]
    schemas += [{"properties": {"名": {}}}, {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}]
    for number, schema in enumerate(schemas):
        write(f"intents/{number}.intent.json", giving(1, f"g{number}", input=schema))
    for number, id in enumerate(["intent_run", "报告", "x" * 65]):
        write(f"intents/name{number}.intent.json", giving(1, id))
    write("intents/broken.intent.yaml", "{")
    async with bench.model(mode=mode) as model:
        tools = await model.tools()
        assert [name for name in tools if "_" not in name] == [f"g{number}" for number in range(6)]
        assert tools["g4"].input_schema == tools["g5"].input_schema == {"type": "object", "properties": {}}
        assert (await model.problem("g5"))["code"] == "bad_input"
        assert "graph" in tools["intent_run"].input_schema["properties"]
        assert (await model.run("报告"))["output"] == 1


async def test_graph_tools_can_be_turned_off(bench):
    write("intents/report.intent.json", giving(1))
    async with bench.model({"serve": {"graphTools": False}}) as model:
        assert "report" not in await model.tools()
        assert (await model.problem("report"))["code"] == "unknown_tool"
        assert (await model.run("report"))["output"] == 1


async def test_a_saved_graph_runs_by_id_by_its_words_and_as_a_tool(bench):
    async with bench.model() as model:
        saved = await model.call("intent_save", graph=giving("${input.x}", examples=["report on {x}"]))
        assert (Path(saved["file"]).parent, saved["trusted"]) == (Path("intents").resolve(), False)
        assert (await model.call("report", x=1))["output"] == 1
        assert (await model.call("intent_run", intent="report on tea"))["output"] == "tea"
        assert (await model.call("intent_tools", query="reports"))["graphs"][0]["id"] == "report@v1"


@pytest.mark.parametrize(
    ("draft", "code"),
    [
        (giving("model"), "graph_exists"),
        (giving("model", "report"), "graph_exists"),
        (giving("model", "notes", "other"), "unwritable_file"),
        (giving("model", "new", "Write the report!"), "phrasing_taken"),
        (giving("model", "new", "other", examples=["report on tea"]), "phrasing_taken"),
        (giving("model", "weekly@v1", "other"), "phrasing_taken"),
        (giving("${nodes.b}", "new", "other"), "unknown_node"),
    ],
)
async def test_saving_overwrites_and_shadows_nothing(bench, draft, code):
    write("intents/mine.intent.json", giving("user", examples=["report on {x}", "weekly"]))
    write("intents/notes.intent.yaml", "# not a graph yet")
    before = {file: file.read_bytes() for file in Path("intents").iterdir()}
    async with bench.model() as model:
        assert (await model.problem("intent_save", graph=draft))["code"] == code
    assert {file: file.read_bytes() for file in Path("intents").iterdir()} == before


async def test_a_models_version_of_the_users_graph_counts_only_once_it_is_trusted(bench):
    async with bench.model() as model:
        await model.call("intent_save", graph=giving("early", "report"))
        write("intents/mine.intent.json", giving("user"))
        saved = await model.call("intent_save", graph=giving("model", "report@v2"))
        for name in ("report", "write the report"):
            assert (await bench.network.run(name)).output == "user"
        assert (await model.call("report"))["output"] == "user"
        assert (await model.run("report@v2"))["output"] == "model"
        await bench.network.trust(saved["file"])
        assert (await model.call("report"))["output"] == "model"


async def test_saved_graphs_stay_in_the_folder_and_crowd_out_no_tool(bench):
    for number in range(MOST_GRAPH_TOOLS):
        write(f"intents/{number}.intent.json", giving(1, f"g{number}"))
    async with bench.model() as model:
        before = await model.tools()
        for id in ("a", "../../up", ".hidden"):
            saved = await model.call("intent_save", graph=giving(id, id, f"make {id}"))
            assert Path(saved["file"]).parent == Path("intents").resolve()
            assert (await model.run(id))["output"] == id
        assert await model.tools() == before


async def test_any_text_comes_back_from_the_saved_file(bench):
    pieces = [
        *"\n\r\t\0\x1b\x7f\x85\xa0\u2028\ufeff\uffff #:-?|>'\"\\{}[],&*!%@`中😀=~",
        "---",
        "...",
        "<<",
        "\n\n",
    ]
    pieces += ["null", "no", "1e3", "0o7", "1_0", ".inf", "12:30", "2020-01-01", "word " * 300]
    chance = random.Random(0)
    texts = ["", *pieces, *("".join(chance.choices(pieces, k=chance.randint(2, 5))) for _ in range(1500))]
    draft = giving({"texts": texts, "keys": dict.fromkeys(texts, 1), "numbers": [1e22, 1e-7, 2**63, -0.5]})
    async with bench.model() as model:
        saved = await model.call("intent_save", graph=draft)
    assert read_document(Path(saved["file"])).data == draft
