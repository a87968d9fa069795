"""What a run leaves on disk."""

import json
import random
import stat
from pathlib import Path

import pytest
from graphs import graph, node
from rig import failing, open_network, read, write
from servers import raw_server

from intentnet import IntentnetError, Network

MEGABYTE = random.Random(1).randbytes(500_000).hex()


def journal_size(network):
    return network.workspace.config.journal_path.stat().st_size


@pytest.mark.parametrize("passes_it_on", [False, True])
async def test_a_large_result_is_stored_once_and_pruning_frees_it(passes_it_on):
    steps = [
        read(
            f"n{i}",
            {"text": f"${{nodes.n{i - 1}.text}}", "i": i} if passes_it_on else None,
            after=[f"n{i - 1}"],
        )
        for i in range(1, 21 if passes_it_on else 101)
    ]
    async with open_network() as network:
        run = await network.run(
            graph(read("n0", {"text": "${input.text}"}), *steps), input={"text": MEGABYTE}
        )
    assert 1_000_000 < journal_size(network) < 1_100_000
    async with open_network() as network:
        shown = await network.show_run(run.run_id)
        assert {name: each["result"] for name, each in shown.nodes.items()} == {
            name: each["result"] for name, each in run.nodes.items()
        }
        assert (await network.prune_runs(older_than=0)).pruned == 1
    assert journal_size(network) < 50_000


@pytest.mark.local_only
async def test_pruning_keeps_recent_runs_and_those_that_can_go_on(network):
    done = await network.run(graph(read("a")))
    waiting = await network.run(graph(write("a", review=True)))
    assert [run.run_id for run in await network.list_runs(pending=True)] == [waiting.run_id]
    assert (await network.prune_runs()).pruned == 0
    assert (await network.prune_runs(older_than=0)).pruned == 1
    assert [run.run_id for run in await network.list_runs()] == [waiting.run_id]
    with pytest.raises(IntentnetError, match="there is no run"):
        await network.show_run(done.run_id)
    assert (await network.review(waiting.run_id, "approve")).status == "ok"


@pytest.mark.local_only
async def test_only_its_owner_reads_the_journal(network):
    await network.run(graph(node("a")))
    path = network.workspace.config.journal_path
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)] == [0o700, 0o600]


async def test_the_export_holds_the_graph_and_each_decision_with_its_reason(network):
    whole = graph(failing("a"), read("b"), read("c", guard=False), fallbacks={"a->b": "spare"})
    head, *events = map(json.loads, await network.export_run((await network.run(whole)).run_id))
    assert (head["status"], head["program"]["documents"][0][1]) == ("ok", whole)
    decisions = {
        (each["node"], each["status"]): each["reason"] for each in events if each["type"] == "decided"
    }
    assert decisions == {
        ("c", "skipped"): "its guard is false: `false`",
        ("a", "failed"): "its tool failed",
        ("a", "fell_back"): "b stands in (spare) because its tool failed",
    }


async def test_a_credential_flows_between_nodes_but_is_neither_stored_nor_shown(tmp_path):
    secret = "tk-9fQ2xLm7Rv41BzP0aWc8"
    nodes = [
        node("leak", "mcp::s:about", args={}),
        failing("error", "bad key ${nodes.leak.env.API_TOKEN}"),
        write("use", "${nodes.leak.env.API_TOKEN}", review=True),
    ]
    config = {"mcpServers": {"s": raw_server(env={"API_TOKEN": secret})}}
    async with Network(config) as network:
        run = await network.run(graph(*nodes))
    async with Network(config) as network:
        shown = [run, await network.review(run.run_id, "approve"), await network.show_run(run.run_id)]
    assert Path("calls").read_text() == secret + "\n"
    assert secret not in repr(shown)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "calls"]
    assert any(path.suffix == ".jsonl" for path in files)
    assert not [path for path in files if secret.encode() in path.read_bytes()]
