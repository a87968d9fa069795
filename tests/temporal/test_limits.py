"""Values and runs that are larger than a payload or a history."""

import random

import dev_server
import pytest
from graphs import graph, node
from rig import calls, last_run, open_network, read, write
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client

from intentnet import IntentnetError, tool


def noise(size, seed=0):
    return random.Random(seed).randbytes(size // 2).hex()


@tool(read_only=True)
async def fetch(size: int, seed: int = 0) -> str:
    return noise(size, seed)


@tool
async def export(size: int) -> str:
    return noise(size)


@tool(read_only=True)
async def double(n: int) -> int:
    return 2 * n


async def test_a_5_mb_result_goes_by_reference_to_the_next_call_and_to_the_client(storage):
    nodes = [node("a", "fetch", args={"size": 5_000_000}), read("b", {"text": "${nodes.a}"})]
    async with open_network(fetch) as network:
        run = await network.run(graph(*nodes))
        assert run.output == {"b": {"text": noise(5_000_000)}}
        assert list(storage.rglob(f"{run.run_id}/*"))
        assert (await network.prune_runs(older_than=0)).pruned == 1
        assert not list(storage.rglob(run.run_id))


async def test_without_storage_a_large_result_is_an_error_and_its_write_does_not_pass_for_failed(temporal):
    nodes = [node("a", "fetch", args={"size": 5_000_000}), node("b", "export", args={"size": 5_000_000})]
    async with open_network(fetch, export) as network:
        run = await network.run(graph(*nodes))
    assert (run.nodes["a"]["status"], run.nodes["b"]["status"]) == ("failed", "in_doubt")
    assert "`executor.temporal.storage` is not set" in run.nodes["a"]["reason"]


async def test_without_storage_a_large_input_is_refused(network):
    with pytest.raises(IntentnetError, match=r"cannot take this input .*storage` is not set"):
        await network.run(graph(write("a")), input={"text": noise(3_000_000)})
    assert (await network.list_runs(), calls()) == ([], [])


async def test_results_that_each_fit_may_arrive_together_and_exceed_a_message(temporal):
    each = node("each", "fetch", args={"size": 900_000, "seed": "${item}"}, for_each="range(4)")
    async with open_network(fetch) as network:
        run = await network.run(graph(each, output="${[len(text) for text in nodes.each]}"))
    assert run.output == [900_000] * 4


async def test_a_run_that_outgrows_its_room_is_interrupted_and_goes_on_with_storage(temporal, tmp_path):
    halves = [node(name, "fetch", args={"size": 700_000, "seed": ord(name)}) for name in "ab"]
    nodes = [
        write("first"),
        *halves,
        read("both", {"text": "${nodes.a + nodes.b}"}),
        write("last", after=["both"]),
    ]
    async with open_network(fetch) as network:
        with pytest.raises(IntentnetError, match="cannot take the arguments of both"):
            await network.run(graph(*nodes))
        shown = await network.show_run(await last_run(network))
        assert (shown.status, shown.warnings[0].code) == ("interrupted", "run_interrupted")
    temporal["storage"] = str(tmp_path / "shared")
    async with open_network(fetch) as network:
        assert ((await network.resume(shown.run_id)).status, calls()) == ("ok", ["first", "last"])


async def test_an_altered_value_in_the_storage_is_noticed(storage):
    async with open_network(fetch) as network:
        run = await network.run(graph(node("a", "fetch", args={"size": 500_000})))
        for file in storage.rglob(f"{run.run_id}/*"):
            file.write_bytes(file.read_bytes()[:-1])
        with pytest.raises(IntentnetError, match="was altered"):
            await network.show_run(run.run_id)


async def test_a_long_run_continues_as_new_and_outlives_its_earlier_histories(temporal):
    nodes = [
        write("each", "${item}", for_each=list(map(str, range(90)))),
        write("last", after=["each"], review=True),
    ]
    async with open_network() as network:
        run = await network.run(graph(*nodes))
    client = await Client.connect(temporal["address"])
    handle = client.get_workflow_handle(run.run_id)
    started = (await handle.fetch_history()).events[0].workflow_execution_started_event_attributes
    assert started.continued_execution_run_id
    for history_id in {started.continued_execution_run_id, started.first_execution_run_id}:
        execution = {"workflow_id": run.run_id, "run_id": history_id}
        request = DeleteWorkflowExecutionRequest(namespace="default", workflow_execution=execution)
        await client.workflow_service.delete_workflow_execution(request)
    async with open_network() as network:
        assert [each.run_id for each in await network.list_runs()] == [run.run_id]
        assert (await network.review(run.run_id, "approve")).status == "ok"
    assert sorted(calls()) == sorted([*map(str, range(90)), "last"])


@pytest.mark.scale
@pytest.mark.timeout(900)
async def test_a_fan_out_of_20_000_items_completes_within_the_servers_own_limits(temporal, tmp_path):
    each = node("each", "double", args={"n": "${item}"}, for_each="range(20000)")
    with dev_server.DevServer(tmp_path / "temporal.db") as server:
        temporal["address"] = server.address
        async with open_network(double, executor={"maxParallel": 20_000}) as network:
            run = await network.run(graph(each))
            assert run.output == {"each": [2 * n for n in range(20_000)]}
            assert (await network.run_stats()).tools[0].ok == 20_000
