import asyncio
import itertools

import pytest
from graphs import graph, node
from rig import called, calls, in_background, open_network, read, release, write
from servers.watching import until

from intentnet import ToolError, tool


@pytest.mark.parametrize("order", list(itertools.permutations("312")))
async def test_results_come_in_item_order_however_the_items_finish(network, order):
    each = write("each", "${item}", wait_for="${item}", for_each=["3", "1", "2"])
    async with in_background(network.run(graph(each, output="${[r.line for r in nodes.each]}"))) as running:
        await called("1", "2", "3")
        for item in order:
            release(item)
            await asyncio.sleep(0.02)
        assert (await running).output == ["3", "1", "2"]


@pytest.mark.parametrize("max_parallel", [None, 1, 2])
@pytest.mark.parametrize("items", [[], [5], [3, 1, 2]])
async def test_the_result_is_a_list_for_any_number_of_items(network, items, max_parallel):
    each = read(
        "each", {"at": "${index}", "is": "${item}"}, for_each="input.items", max_parallel=max_parallel
    )
    run = await network.run(graph(each), input={"items": items})
    assert run.output == {"each": [{"at": index, "is": item} for index, item in enumerate(items)]}


async def test_something_that_is_no_list_fails_the_node(network):
    run = await network.run(graph(write("each", for_each="${input.text}")), input={"text": "abc"})
    assert run.nodes["each"]["reason"] == "its `for_each` failed: expected a list, got text"


async def test_tolerated_failures_are_null_with_their_reasons(network):
    each = read("each", {"n": "${item}"}, for_each=[1, 2, 3], check="item != 2", max_failures=1)
    run = await network.run(graph(each, output=["${nodes.each}", "${error.each}"]))
    assert run.output == [[{"n": 1}, None, {"n": 3}], "item 1: `item != 2` is false"]


@pytest.mark.usefixtures("back_end")
async def test_too_many_failures_stop_the_items_and_a_resume_keeps_the_finished_ones():
    broken, seen = {2}, []

    @tool
    async def handle(n: int) -> int:
        seen.append(n)
        if n in broken:
            raise ToolError("not now")
        return n

    each = node("each", "handle", args={"n": "${item}"}, for_each="range(5)", max_parallel=1)
    async with open_network(handle) as network:
        run = await network.run(graph(each))
        assert (run.status, seen) == ("failed", [0, 1, 2])
        broken.clear()
        assert (await network.resume(run.run_id)).output == {"each": [0, 1, 2, 3, 4]}
    assert seen == [0, 1, 2, 2, 3, 4]


@pytest.mark.parametrize(("whole_run", "own", "expected"), [(3, None, 3), (8, 2, 4), (1, 5, 1)])
@pytest.mark.usefixtures("back_end")
async def test_calls_in_flight_are_bounded_across_nodes_and_subgraphs(whole_run, own, expected):
    flying, most = 0, 0

    @tool(read_only=True)
    async def work() -> None:
        nonlocal flying, most
        flying += 1
        most = max(most, flying)
        await until(lambda: most >= expected)  # on a busy machine, a call could end before the next starts
        await asyncio.sleep(0.01)
        flying -= 1

    nodes = [
        node("direct", "work", args={}, for_each="range(10)", max_parallel=own),
        node("nested", "graph:inner", args={}, for_each="range(10)", max_parallel=own),
    ]
    async with open_network(work, executor={"maxParallel": whole_run}) as network:
        run = await network.run(graph(*nodes, graphs={"inner": {"nodes": [node("w", "work", args={})]}}))
    assert (run.status, most) == ("ok", expected)


async def test_a_large_fan_out_does_not_starve_another_branch(network):
    nodes = [write("each", for_each="range(60)"), write("a"), write("b", after="a")]
    await network.run(graph(*nodes))
    assert calls().index("b") < 30
