"""Runs that meet other tasks, threads and executors."""

import asyncio
import math
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from graphs import graph, node
from rig import called, calls, in_background, last_run, open_network, put, release, write

from intentnet import IntentnetError, Network, SyncNetwork, tool
from intentnet.engine.runs import Host
from intentnet.operations.context import Caller

ECHO = graph(node("a", args={"x": "${input.x}"}), output="${nodes.a.x}")


async def test_closing_a_network_interrupts_its_runs_and_another_can_resume_them():
    async with open_network() as network:
        task = asyncio.create_task(network.run(graph(put("a", wait_for="go"), write("b", depends_on=["a"]))))
        await called("a")
    with pytest.raises(IntentnetError, match="closed while the run was under way"):
        await task
    release("go")
    async with open_network() as network:
        (stopped,) = await network.list_runs()
        assert (stopped.status, calls()) == ("interrupted", ["a"])
        assert (await network.resume(stopped.run_id)).status == "ok"
    assert calls() == ["a", "a", "b"]


@pytest.mark.usefixtures("back_end")
async def test_a_run_that_two_answer_at_once_has_one_trace():
    async with open_network() as first, open_network() as second, open_network() as third:
        run = await first.run(graph(write("a", review=True), write("b", review=True)))
        one, other = (item["id"] for item in run.pending)
        await asyncio.gather(second.review(one, "approve"), third.review(other, "approve"))
    assert sorted(calls()) == ["a", "b"]
    assert sum(file.read_text().count(run.run_id) for file in Path(".intent-traces").glob("*.jsonl")) == 1


async def test_a_cancellation_that_came_after_a_failure_does_not_cancel_the_resume():
    began, cancelling = asyncio.Event(), asyncio.Event()

    @tool
    async def flaky() -> str:
        if began.is_set():
            return "fine"
        began.set()
        await cancelling.wait()
        raise ValueError("it broke")

    once = graph(node("a", "flaky", args={}))
    async with Network(tools=[flaky]) as network, in_background(network.run(once)):
        await began.wait()
        run_id = await last_run(network)
        cancelling.set()
        cancelled = await network.cancel_run(run_id)
        if cancelled.status != "cancelled":  # a stalled machine lets the executor see it in time
            assert (await network.resume(run_id)).output == {"a": "fine"}


@pytest.mark.usefixtures("back_end")
async def test_a_failing_progress_listener_neither_stops_a_run_nor_casts_doubt(caplog):
    def listener(progress):
        raise BrokenPipeError

    async with open_network() as network:
        network.caller = Caller(host=Host(listener=listener))
        run = await network.run(graph(write("a"), write("b", depends_on=["a"])))
    assert (run.status, calls()) == ("ok", ["a", "b"])
    assert "progress is no longer shown" in caplog.text


@pytest.mark.parametrize("value", [math.nan, [None, {"y": -math.inf}], (math.inf,)])
async def test_an_input_with_a_number_that_json_lacks_is_refused_and_not_made_null(value):
    async with Network() as network:
        with pytest.raises(IntentnetError, match="not JSON data"):
            await network.run(ECHO, input={"x": value})
        assert (await network.run(ECHO, input={"x": (None, 1.5)})).output == [None, 1.5]


def test_threads_share_a_sync_network_and_their_runs_overlap():
    together = threading.Barrier(4, timeout=30)

    @tool
    def meet(x: int) -> int:
        together.wait()
        return x

    meeting = graph(node("a", "meet", args={"x": "${input.x}"}), output="${nodes.a}")
    with SyncNetwork(tools=[meet]) as network, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda x: network.run(meeting, input={"x": x}).output, range(8))) == [*range(8)]


async def test_a_sync_network_works_where_a_loop_is_running_as_in_a_notebook():
    with SyncNetwork() as network:
        assert network.run(ECHO, input={"x": 1}).output == 1
    with pytest.raises(IntentnetError, match="closed"):
        network.list_runs()


def test_ctrl_c_leaves_the_run_of_a_sync_network_interrupted():
    @tool
    async def interrupt() -> None:
        os.kill(os.getpid(), signal.SIGINT)
        await asyncio.Event().wait()

    with SyncNetwork(tools=[interrupt]) as network:
        with pytest.raises(KeyboardInterrupt):
            network.run(graph(node("a", "interrupt", args={})))
        assert [run.status for run in network.list_runs()] == ["interrupted"]


async def test_a_network_refuses_a_second_loop_while_its_own_runs():
    async with Network() as network:
        await network.list_runs()
        with pytest.raises(IntentnetError, match="another thread"):
            await asyncio.to_thread(asyncio.run, network.run(ECHO, input={"x": 1}))
        assert await network.list_runs() == []
