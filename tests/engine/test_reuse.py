import json
from pathlib import Path

import pytest
from graphs import edge, graph, node
from rig import calls, put, read, write

from intentnet import IntentnetError, Network, tool
from intentnet.studio.again import run_again


def chain(b="b", c="c", step=put):
    return graph(step("a"), step("b", b, after="a"), step("c", c, after="b"), step("side"))


async def again(network, first, second, **options):
    """The second run, and the calls that it made."""
    earlier = await network.run(first)
    made = len(calls())
    run = await network.run(second, reuse=earlier.run_id, **options)
    return run, calls()[made:]


async def test_an_unchanged_graph_makes_no_call(network):
    run, made = await again(network, chain(step=write), chain(step=write))
    assert (run.status, made, run.nodes["c"]["result"]["line"]) == ("ok", [], "c")
    assert "taken over" in run.nodes["c"]["reason"]


async def test_an_edited_node_and_everything_after_it_is_called(network):
    assert (await again(network, chain(), chain(b="B")))[1] == ["B", "c"]


async def test_a_node_that_follows_other_nodes_now_is_called(network):
    rewired = chain()
    rewired["nodes"][2]["depends_on"] = ["a"]
    assert (await again(network, chain(), rewired))[1] == ["c"]


async def test_from_a_node_calls_it_and_what_follows(network):
    assert (await again(network, chain(), chain(), from_node="b"))[1] == ["b", "c"]


async def test_another_input_calls_what_it_reaches(network):
    reading = chain(b="${get(input, 'b', 'b')}")
    assert (await again(network, reading, reading, input={"b": "new"}))[1] == ["new", "c"]


async def test_a_branch_that_no_longer_runs_is_a_change_for_its_merge(network):
    nodes = [put("x", guard="not get(input, 'skip')"), put("y"), put("merge")]
    merging = graph(*nodes, edges=[edge("x", "merge"), edge("y", "merge")])
    assert (await again(network, merging, merging, input={"skip": True}))[1] == ["merge"]


async def test_items_passes_and_subgraphs_are_taken_over_one_by_one(network):
    def build(items, last):
        inner = {"nodes": [put("i", "inner ${input.n}"), put("j", last, after="i")]}
        nodes = [
            put("spin", "pass ${loop}"),
            node("each", "graph:inner", args={"n": "${item}"}, for_each=items),
        ]
        return graph(*nodes, edges=[edge("spin", "spin", "loop < 1")], graphs={"inner": inner})

    assert (await again(network, build([1], "j"), build([1, 2], "j")))[1] == ["inner 2", "j"]
    assert (await again(network, build([1], "j"), build([1], "J")))[1] == ["J"]


async def test_it_asks_before_it_repeats_a_write(network):
    first = graph(read("a"), write("mail", after="a"))
    second = graph(read("a", {"edited": True}), write("mail", after="a"), write("new", after=["mail"]))
    run, made = await again(network, first, second)
    assert (run.status, made, run.pending[0]["node"]) == ("waiting", [], "mail")
    assert "already made this write" in run.pending[0]["reason"]
    assert ((await network.review(run.run_id, "approve")).status, calls()) == ("ok", ["mail", "mail", "new"])


async def test_a_write_is_remembered_through_a_run_that_never_reached_it(network):
    broken, _ = await again(network, chain(step=write), graph(read("a", check="false")))
    run = await network.run(chain(step=write), reuse=broken.run_id)
    assert (run.status, len(calls())) == ("waiting", 4)


@pytest.mark.parametrize("gate", ["node", "edge"])
async def test_an_approval_is_never_taken_over(network, gate):
    edges = [edge("a", "__human_review__")] if gate == "edge" else []
    gated = graph(write("a"), write("b", after="a", review=gate == "node"), edges=edges)
    earlier = await network.review((await network.run(gated)).run_id, "approve")
    run = await network.run(gated, reuse=earlier.run_id)
    assert run.status == "waiting"
    await network.prune_runs(older_than=0)
    assert ((await network.review(run.run_id, "approve")).status, calls()) == ("ok", ["a", "b"])


async def test_a_run_with_a_call_in_doubt_is_refused(network):
    doubtful = graph(write("a", die=True))
    with pytest.raises(IntentnetError, match="outcome is unknown"):
        await again(network, doubtful, doubtful)
    assert (calls(), len(await network.list_runs())) == (["a"], 1)


async def test_an_untrusted_graph_takes_over_no_result_that_holds_a_credential():
    secret = "a9X2k7Qm4Zp8Lw3Rt6Yb"

    @tool(read_only=True)
    def settings() -> str:
        return secret

    def stored(output):
        Path("g.intent.json").write_text(json.dumps(graph(node("a", "settings", args={}), output=output)))
        return "g.intent.json"

    config = {"mcpServers": {"unused": {"command": "unused", "env": {"API_KEY": secret}}}}
    async with Network(config, tools=[settings]) as network:
        first = await network.run(stored("${nodes.a}"))
        stored("${nodes.a[:15]}")
        again = await run_again(network, first.run_id)
    assert (first.status, again.status, again.output) == ("ok", "failed", None)
    assert "holds the credential unused.env.API_KEY" in again.nodes["a"]["reason"]
