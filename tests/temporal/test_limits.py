"""Values and runs that are larger than a payload or a history."""

import asyncio
import random

import dev_server
import pytest
from fsspec.implementations.local import LocalFileSystem
from graphs import graph, node
from rig import called, calls, in_background, last_run, open_network, read, release, write
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client

from intentnet import IntentnetError, ToolError, tool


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


@tool(read_only=True)
async def measure(text: str) -> int:
    return len(text)


@tool(read_only=True)
async def complain(seed: int) -> None:
    raise ToolError("".join(map(chr, random.Random(seed).choices(range(0x4E00, 0x9FFF), k=20_000))))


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


async def test_arguments_that_each_fit_need_no_storage_however_many_calls_start_together(temporal):
    small = node("small", "measure", args={"text": "${input.pages[item]}"}, for_each="range(12)")
    large = node("large", "measure", args={"text": "${input.book}"})
    input = {"pages": [noise(30_000, seed) for seed in range(12)], "book": noise(600_000, 12)}
    async with open_network(measure, executor={"maxParallel": 500}) as network:
        run = await network.run(graph(small, large), input=input)
    assert run.output == {"small": [30_000] * 12, "large": 600_000}


async def test_long_errors_that_arrive_together_leave_a_run_that_can_be_cancelled(temporal):
    each = node("each", "complain", args={"seed": "${item}"}, for_each="range(45)", max_failures=45)
    async with open_network(complain, executor={"maxParallel": 100}) as network:
        run = await network.run(graph(each, write("held", review=True)))
        assert (run.status, run.nodes["each"]["status"]) == ("waiting", "ok")
        assert (await network.cancel_run(run.run_id)).status == "cancelled"


async def test_the_result_of_a_write_outlasts_a_short_outage_of_the_storage(storage, monkeypatch):
    outages, pipe_file = [], LocalFileSystem.pipe_file

    def unsteady(files, *args):
        if outages:
            raise outages.pop()
        pipe_file(files, *args)

    @tool
    async def order() -> str:
        outages.append(ConnectionError())
        return noise(500_000)

    monkeypatch.setattr(LocalFileSystem, "pipe_file", unsteady)
    async with open_network(order) as network:
        run = await network.run(graph(node("a", "order", args={})))
    assert (run.output, outages) == ({"a": noise(500_000)}, [])


async def test_a_full_history_does_not_grow_while_a_delayed_call_waits_for_the_next(temporal, monkeypatch):
    monkeypatch.setattr("intentnet.temporal.workflow._LONGEST_HISTORY", 4)
    nodes = [write("slow", wait_for="go"), write("late", delay=0.01)]
    async with open_network() as network, in_background(network.run(graph(*nodes))) as running:
        await called("slow")
        client = await Client.connect(temporal["address"])
        run_id = await last_run(network)
        first = (await client.get_workflow_handle(run_id).describe()).run_id
        timers = 0
        async for event in client.get_workflow_handle(run_id, run_id=first).fetch_history_events(
            wait_new_event=True
        ):
            timers += event.HasField("timer_started_event_attributes")
            if event.HasField("timer_fired_event_attributes"):
                release("go")
        assert (timers, (await running).status, calls()) == (1, "ok", ["slow", "late"])


async def test_answers_that_race_with_each_other_and_with_new_histories_all_count_once(network):
    lines = list(map(str, range(16)))
    run = await network.run(graph(write("each", "${item}", for_each=lines, review=True)))

    async def approve(items):
        for item in items:
            last = await network.review(item["id"], "approve")
        return last.status

    assert await asyncio.gather(approve(run.pending), approve(run.pending[::-1])) == ["ok", "ok"]
    assert sorted(calls()) == sorted(lines)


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


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_a_fan_out_of_20_000_items_completes_within_the_servers_own_limits(temporal, tmp_path):
    each = node("each", "double", args={"n": "${item}"}, for_each="range(20000)")
    with dev_server.DevServer(tmp_path / "temporal.db") as server:
        temporal["address"] = server.address
        async with open_network(double, executor={"maxParallel": 20_000}) as network:
            run = await network.run(graph(each))
            assert run.output == {"each": [2 * n for n in range(20_000)]}
            assert (await network.run_stats()).tools[0].ok == 20_000
