"""Workers and servers that go away."""

import asyncio
import signal
from collections import Counter

import dev_server
import pytest
from graphs import graph, node
from rig import (
    called,
    calls,
    command,
    failing,
    in_background,
    killed_afterwards,
    last_run,
    open_network,
    release,
    write,
)
from servers.watching import until
from temporalio.client import Client

from intentnet import IntentnetError, tool

LINES = [f"mail {number}" for number in range(24)]


async def settled(network, run):
    """Answers as a person would who looked at the file of calls."""
    while run.status == "waiting":
        item = run.pending[0]
        assert item["kind"] == "in_doubt"
        run = await network.review(item["id"], "done" if item["args"]["line"] in calls() else "retry")
    return run


async def test_with_one_of_two_workers_killed_a_run_finishes_and_repeats_no_write(temporal):
    temporal["workerTimeout"] = 4
    mails = write("mails", "${item}", for_each=LINES, wait_for="${'go' if 8 <= index < 12 else null}")
    async with open_network(works=False) as network:
        with killed_afterwards(command("worker", "--calls", "2")) as doomed:
            running = asyncio.create_task(network.run(graph(mails)))
            # So it has the workflow. Not for all eight: two calls that wait may overtake the eighth.
            await until(calls)
            with killed_afterwards(command("worker", "--calls", "2")):
                await called(*LINES[:12])
                doomed.kill()
                doomed.wait()
                release("go")
                run = await running
                assert [item["kind"] for item in run.pending] == ["in_doubt"] * 2
                assert (await settled(network, run)).status == "ok"
    assert Counter(calls()) == Counter(LINES)


async def test_a_run_finishes_across_a_restart_of_the_server_and_repeats_no_write(temporal, tmp_path):
    mails = write("mails", "${item}", for_each=LINES, wait_for="${'go' if index >= 8 else null}")
    with dev_server.DevServer(tmp_path / "temporal.db") as server:
        temporal |= {"address": server.address, "workerTimeout": 10}
        async with open_network() as network, in_background(network.run(graph(mails))) as running:
            await called(*LINES[:12])
            server.kill()
            release("go")  # four results now have nowhere to go
            await asyncio.to_thread(server.start)
            assert (await settled(network, await running)).status == "ok"
    assert Counter(calls()) == Counter(LINES)


async def test_a_worker_that_is_told_to_stop_finishes_its_call_first(temporal):
    async with open_network(works=False) as network:
        with killed_afterwards(command("worker")) as worker:
            running = asyncio.create_task(
                network.run(graph(write("a", wait_for="go"), write("b", after="a")))
            )
            await called("a")
            worker.send_signal(signal.SIGTERM)
            await asyncio.sleep(0.3)
            release("go")
            assert await asyncio.to_thread(worker.wait) == 0
        async with open_network():
            assert ((await running).status, calls()) == ("ok", ["a", "b"])


async def test_a_run_goes_on_without_its_client_and_resume_follows_it(network):
    async with open_network(works=False) as client:
        running = asyncio.create_task(client.run(graph(write("a", wait_for="go"), write("b", after="a"))))
        await called("a")
    with pytest.raises(IntentnetError, match="closed while the run was under way"):
        await running
    async with in_background(network.resume(await last_run(network))) as following:
        release("go")
        assert ((await following).status, calls()) == ("ok", ["a", "b"])


async def test_a_run_is_read_and_answered_while_no_worker_is_there(network):
    run = await network.run(graph(write("a", review=True)))
    await network.stop_working()
    assert (await network.show_run(run.run_id)).pending == run.pending
    async with in_background(network.review(run.run_id, "approve")):
        while (await network.show_run(run.run_id)).status != "running":
            await asyncio.sleep(0.01)
    async with open_network() as later:
        assert ((await later.resume(run.run_id)).status, calls()) == ("ok", ["a"])


async def test_without_a_worker_nothing_is_started(temporal, monkeypatch):
    monkeypatch.setattr("intentnet.temporal.tools._SECONDS_TO_FIND_A_WORKER", 0.2)
    async with open_network(works=False) as network:
        with pytest.raises(IntentnetError, match="no worker serves task queue test-"):
            await network.run(graph(write("a")))
        assert await network.list_runs() == []
        assert [check.name for check in (await network.doctor()).checks if not check.ok] == ["temporal"]


@pytest.mark.parametrize("how", ["cancel", "terminate"])
async def test_stopping_the_workflow_with_temporals_own_tools_cancels_the_run(network, temporal, how):
    async with in_background(network.run(graph(write("a", wait_for="go"), write("b", after="a")))) as running:
        await called("a")
        handle = (await Client.connect(temporal["address"])).get_workflow_handle(await last_run(network))
        await getattr(handle, how)()
        run = await running
    assert (run.status, run.nodes["a"]["status"], calls()) == ("cancelled", "in_doubt", ["a"])
    assert (await network.list_runs())[0].status == "cancelled"


async def test_a_terminated_run_refuses_what_it_can_no_longer_act_on(network, temporal):
    failed = await network.run(graph(failing("a")))
    in_doubt = await network.run(graph(write("b", die=True)))
    await network.cancel_run(in_doubt.run_id)
    client = await Client.connect(temporal["address"])
    for run in (failed, in_doubt):
        await client.get_workflow_handle(run.run_id).terminate()
    for attempt in (network.resume(failed.run_id), network.review(in_doubt.run_id, "done")):
        with pytest.raises(IntentnetError, match="was terminated"):
            await attempt
    assert (await network.prune_runs(older_than=0)).pruned == 2


async def test_a_signal_that_is_no_request_changes_nothing(network, temporal):
    run = await network.run(graph(write("a", review=True)))
    handle = (await Client.connect(temporal["address"])).get_workflow_handle(run.run_id)
    for args in ([], ["approve"]):
        await handle.signal("request", args=args)
    assert (await network.show_run(run.run_id)).status == "waiting"
    assert (await network.review(run.run_id, "approve")).status == "ok"


async def test_a_cancellation_reaches_the_tool(temporal):
    began, ended = asyncio.Event(), asyncio.Event()

    @tool
    async def endless() -> None:
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    async with (
        open_network(endless) as network,
        in_background(network.run(graph(node("a", "endless", args={})))),
    ):
        await began.wait()
        assert (await network.cancel_run(await last_run(network))).status == "cancelled"
        await until(ended.is_set)
