import json
from pathlib import Path

import pytest
from graphs import edge, graph, node, statuses
from rig import called, calls, command, failing, in_background, last_run, outcome, read, release, write

from intentnet import IntentnetError

GATED = {
    "nodes": [write("create"), write("publish", after=["create"])],
    "edges": [edge("create", "__human_review__")],
}
HELD = {"nodes": [write("create"), write("publish", "publish", after=["create"], review=True)]}


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("body", [GATED, HELD])
async def test_another_process_continues_at_the_gate(network, body, nested):
    whole = graph(node("outer", "graph:inner"), graphs={"inner": body}) if nested else graph() | body
    run = await network.run(whole)
    assert (run.status, calls()) == ("waiting", ["create"])
    assert (await network.resume(run.run_id)).pending == run.pending
    code, continued = await outcome(command("review", run.pending[0]["id"], "approve"))
    assert (code, continued["status"], calls()) == (0, "ok", ["create", "publish"])


async def test_a_review_shows_what_it_is_about_while_other_branches_go_on(network):
    nodes = [read("a"), write("b", after="a"), write("c", "to ${input.to}", review=True), write("free")]
    run = await network.run(graph(*nodes, edges=[edge("a", "__human_review__")]), input={"to": "all"})
    assert statuses(run) == {"a": "ok", "b": "pending", "c": "waiting", "free": "ok"}
    by_node = {item["node"]: item for item in run.pending}
    assert by_node["a"]["result"] == {"node": "a"}
    assert (by_node["c"]["kind"], by_node["c"]["args"]["line"]) == ("review", "to all")


async def test_each_item_has_its_own_review_and_an_answer_stands(network):
    run = await network.run(graph(write("each", "${item}", for_each=["x", "y", "z"], review=True)))
    first, second, third = (item["id"] for item in run.pending)
    for _ in range(2):
        after = await network.review(second, "approve")
        assert (calls(), [item["id"] for item in after.pending]) == (["y"], [first, third])
    with pytest.raises(IntentnetError, match="already answered: approve"):
        await network.review(second, "reject")
    with pytest.raises(IntentnetError, match="Say approve or reject"):
        await network.review(first, "retry")
    with pytest.raises(IntentnetError, match=f"These wait for an answer: {first}, {third}"):
        await network.review(run.run_id, "approve")


async def test_a_rejection_skips_what_was_held_but_not_the_cleanup(network):
    nodes = [*GATED["nodes"], write("merge"), read("free"), write("cleanup", guard="status.publish != 'ok'")]
    edges = [*GATED["edges"], edge("publish", "merge"), edge("free", "merge")]
    run = await network.review((await network.run(graph(*nodes, edges=edges))).run_id, "reject")
    assert (run.status, run.output, calls()) == ("rejected", None, ["create", "cleanup"])
    assert (run.nodes["create"]["status"], run.nodes["merge"]["status"]) == ("ok", "skipped")


async def test_waiting_outranks_rejected_which_outranks_failed(network):
    run = await network.run(graph(failing("a"), write("b", review=True), write("c", review=True)))
    assert (await network.review(run.pending[0]["id"], "reject")).status == "waiting"
    assert (await network.review(run.pending[1]["id"], "approve")).status == "rejected"


async def test_an_approved_call_that_failed_is_not_reviewed_again(network):
    run = await network.run(graph(write("a", review=True, check="false")))
    assert (await network.review(run.run_id, "approve")).status == "failed"
    assert ((await network.resume(run.run_id)).status, calls()) == ("failed", ["a", "a"])


async def test_a_live_executor_picks_up_an_answer_from_another_process(network):
    nodes = [write("held", review=True), write("slow", wait_for="go")]
    async with in_background(network.run(graph(*nodes))) as running:
        await called("slow")
        shown = await network.show_run(await last_run(network))
        assert shown.status == "running"
        answering = command("review", shown.pending[0]["id"], "approve")
        await called("held")
        release("go")
        assert (await running).status == "ok"
    assert (await outcome(answering))[0] == 0
    assert sorted(calls()) == ["held", "slow"]


async def test_a_run_keeps_the_graph_that_it_started_with(network):
    file = Path("g.intent.json")
    file.write_text(json.dumps(graph(write("a", "old", review=True))))
    run = await network.run(file)
    file.write_text(json.dumps(graph(write("a", "new"))))
    continued = await network.review(run.run_id, "approve")
    assert (calls(), [warning.code for warning in continued.warnings]) == (["old"], ["graph_changed"])


@pytest.mark.local_only
async def test_under_another_config_an_answer_is_recorded_but_the_run_does_not_go_on(network):
    run = await network.run(graph(write("a", review=True)))
    async with type(network)({}) as other:
        recorded = await other.review(run.run_id, "approve")
        assert (recorded.status, recorded.warnings[0].code) == ("waiting", "other_config")
        assert (await network.show_run(run.run_id)).pending[0]["answer"] == "approve"
        with pytest.raises(IntentnetError, match="Add --config"):
            await other.resume(run.run_id)
    assert calls() == []
    assert ((await network.resume(run.run_id)).status, calls()) == ("ok", ["a"])
