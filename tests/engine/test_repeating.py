"""Retries, timeouts, lost connections and crashes: when a call is sent again, and when a person is asked."""

import asyncio
import json
from itertools import pairwise

import pytest
from graphs import graph, node, statuses
from rig import (
    called,
    calls,
    command,
    crash_at,
    failing,
    in_background,
    last_run,
    open_network,
    outcome,
    put,
    read,
    release,
    write,
)

from intentnet import IntentnetError, Network, ToolError, tool

RETRY = {"attempts": 3, "backoff": 0}


@pytest.mark.parametrize(
    ("answer", "result", "expected"),
    [("retry", None, ["mail", "mail", "mail"]), ("done", {"line": "by hand"}, ["mail", "by hand"])],
)
async def test_a_write_that_a_crash_cut_short_waits_for_a_person(network, back_end, answer, result, expected):
    await crash_at(network, graph(write("mail", wait_for="go"), write("log", "${nodes.mail.line}")), "mail")
    release("go")
    assert (await network.list_runs())[0].status == {"local": "interrupted", "temporal": "running"}[back_end]
    run = await network.resume(await last_run(network))
    assert (run.status, run.nodes["mail"]["status"], calls()) == ("waiting", "in_doubt", ["mail"])
    assert (run.pending[0]["kind"], run.pending[0]["args"]["line"]) == ("in_doubt", "mail")
    assert (await network.review(run.pending[0]["id"], answer, result=result)).status == "ok"
    assert calls() == expected


@pytest.mark.parametrize("safe", [put("a", wait_for="go"), write("a", wait_for="go", repeatable=True)])
async def test_a_repeatable_call_is_sent_again_after_a_crash_and_finished_ones_are_not(network, safe):
    await crash_at(network, graph(write("first"), safe | {"depends_on": ["first"]}), "a")
    release("go")
    assert ((await network.resume(await last_run(network))).status, calls()) == ("ok", ["first", "a", "a"])


@pytest.mark.parametrize("trouble", [{"wait_for": "go", "timeout": 0.3}, {"die": True}])
async def test_neither_retry_nor_fallback_follows_a_write_with_an_unknown_outcome(network, trouble):
    run = await network.run(graph(write("a", retry=RETRY, **trouble), write("b"), fallbacks={"a->b": ""}))
    assert (run.status, run.nodes["a"]["status"], calls()) == ("waiting", "in_doubt", ["a"])
    run = await network.review(run.run_id, "fail")
    assert (run.status, run.nodes["a"]["status"], calls()) == ("ok", "fell_back", ["a", "b"])


async def test_a_repeatable_call_that_times_out_is_retried_and_then_fails(network):
    run = await network.run(graph(put("a", wait_for="go", timeout=0.2, retry=RETRY)))
    assert (run.status, calls()) == ("failed", ["a"] * 3)
    assert run.nodes["a"]["reason"] == "its call timed out: no answer within 0.2 s"


@pytest.mark.parametrize("nested", [False, True])
async def test_only_a_read_is_replaced_after_a_timeout(network, nested):
    slow_read = node("a", "mcp::s:sleep", args={"seconds": 5}, timeout=0.05)
    for primary, status in ((slow_read, "fell_back"), (put("a", wait_for="go", timeout=0.05), "in_doubt")):
        inner = {"graphs": {"inner": {"nodes": [primary]}}} if nested else {}
        first = node("a", "graph:inner") if nested else primary
        run = await network.run(graph(first, read("b"), fallbacks={"a->b": ""}, **inner))
        assert run.nodes["a"]["status"] == status


async def test_a_tools_own_error_is_retried_with_growing_pauses(network):
    run = await network.run(graph(failing("a", retry={"attempts": 3, "backoff": 0.05}, delay=0.05)))
    events = [json.loads(line) for line in await network.export_run(run.run_id)]
    times = [event["at"] for event in events if event["type"] in ("started", "sent")]
    pauses = [later - earlier for earlier, later in pairwise(times)]
    assert all(pause >= least for pause, least in zip(pauses, [0.049, 0.049, 0.099], strict=True))
    assert (await network.show_run(run.run_id)).nodes["a"]["attempts"] == 3


async def test_resuming_a_failed_run_calls_only_what_failed_and_what_it_blocked(back_end):
    is_down = True

    @tool
    async def flaky() -> str:
        if is_down:
            raise ToolError("down")
        return "up"

    inner = {"nodes": [write("inner_first"), node("f", "flaky", args={}, after=["inner_first"])]}
    nodes = [write("a"), node("b", "graph:inner", after="a"), write("c", after="b"), write("other")]
    async with open_network(flaky) as network:
        run = await network.run(graph(*nodes, graphs={"inner": inner}))
        assert statuses(run) == {"a": "ok", "b": "failed", "c": "skipped", "other": "ok"}
        if back_end == "local":  # on Temporal, only the worker needs the tool
            code, refusal = await outcome(command("resume", run.run_id))
            assert (code, refusal["problems"][0]["code"]) == (2, "unknown_tool")
        is_down = False
        assert (await network.resume(run.run_id)).nodes["b"]["result"] == {"f": "up"}
    assert sorted(calls()) == ["a", "c", "inner_first", "other"]


@pytest.mark.local_only
async def test_a_live_run_is_busy_for_others_here_and_elsewhere(network):
    async with in_background(network.run(graph(write("slow", wait_for="go")))) as running:
        await called("slow")
        run_id = await last_run(network)
        code, refusal = await outcome(command("resume", run_id))
        assert (code, refusal["problems"][0]["code"]) == (2, "run_busy")
        async with Network("rig.json") as second:
            for each in (network, second):
                with pytest.raises(IntentnetError, match="busy"):
                    await each.resume(run_id)
        release("go")
        assert ((await running).status, calls()) == ("ok", ["slow"])


@pytest.mark.local_only
async def test_of_two_processes_that_resume_one_run_only_one_proceeds(network):
    await crash_at(network, graph(put("a", wait_for="go"), write("b", after="a")), "a")
    run_id = await last_run(network)
    both = [asyncio.create_task(outcome(command("resume", run_id))) for _ in range(2)]
    code, refusal = await next(asyncio.as_completed(both))
    assert (code, refusal["problems"][0]["code"]) == (2, "run_busy")
    release("go")
    assert sorted(code for code, _ in await asyncio.gather(*both)) == [0, 2]
    assert calls() == ["a", "a", "b"]


async def test_cancelling_from_another_process_stops_the_run_and_keeps_the_doubt(network):
    nodes = [write("slow", wait_for="go"), write("next", after=["slow"]), write("held", review=True)]
    async with in_background(network.run(graph(*nodes))) as running:
        await called("slow")
        assert (await outcome(command("runs", "cancel", await last_run(network))))[1]["status"] == "cancelled"
        run = await running
    assert (run.status, [item["kind"] for item in run.pending]) == ("cancelled", ["in_doubt"])
    assert run.pending[0]["answers"] == ["done", "fail"]
    with pytest.raises(IntentnetError, match="was cancelled"):
        await network.resume(run.run_id)
    settled = await network.review(run.pending[0]["id"], "done")
    assert (settled.status, settled.pending, calls()) == ("cancelled", [], ["slow"])


@pytest.mark.local_only
async def test_cancelling_the_awaiting_task_leaves_a_run_that_resumes(network):
    async with in_background(network.run(graph(write("a"), put("b", wait_for="go", after="a")))):
        await called("b")
    release("go")
    assert (await network.list_runs(status="interrupted"))[0].run_id == await last_run(network)
    assert ((await network.resume(await last_run(network))).status, calls()) == ("ok", ["a", "b", "b"])
