"""Runs on a Temporal dev server: our cost per step beside bare activities, and what a second worker gains."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

import psutil
from temporalio import activity, workflow

from benchmarks.measuring import ROOT, against, environment, medians, scratch, table, taking_turns

sys.path.append(str(ROOT / "tests"))
import dev_server

CHAIN, ITEMS, WINDOW = 200, 1000, 20
SLOW_ITEMS, SLOW_SECONDS = 80, 0.1
TOOLS = f"""
import threading, time
import intentnet

@intentnet.tool(read_only=True)
async def add_one(n: int) -> int:
    return n + 1

one_at_a_time = threading.Lock()

@intentnet.tool(read_only=True)
def slow(n: int) -> int:
    with one_at_a_time:
        time.sleep({SLOW_SECONDS})
    return n + 1
"""


@activity.defn
async def add_one(n: int) -> int:
    return n + 1


@workflow.defn(sandboxed=False)
class Bare:
    @workflow.run
    async def run(self, lanes: int, steps: int) -> int:
        async def lane():
            n = 0
            for _ in range(steps):
                n = await workflow.execute_activity(add_one, n, start_to_close_timeout=timedelta(seconds=30))
            return n

        return sum(await asyncio.gather(*(lane() for _ in range(lanes))))


async def bare_worker(address):
    from temporalio.client import Client
    from temporalio.worker import Worker

    await Worker(
        await Client.connect(address), task_queue="bare", workflows=[Bare], activities=[add_one]
    ).run()


@contextmanager
def running(folder, *arguments):
    argv = [sys.executable, "-m", *arguments]
    with subprocess.Popen(argv, cwd=folder, env=environment(folder), stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def config(server, folder, queue):
    temporal = {"address": server.address, "taskQueue": queue}
    settings = {"executor": {"maxParallel": WINDOW, "temporal": temporal}, "python": ["bench_tools"]}
    (file := folder / f"{queue}.json").write_text(json.dumps(settings))
    return str(file)


def cost(work, worker, server):
    """Milliseconds: wall, the worker's CPU, and the CPU of client, worker and server together."""

    def clocks():
        own, servers = (sum(psutil.Process(each.pid).cpu_times()[:2]) for each in (worker, server.process))
        return {"wall": time.perf_counter(), "worker": own, "all": own + servers + time.process_time()}

    before = clocks()
    work()
    return {name: (now - before[name]) * 1e3 for name, now in clocks().items()}


def fan_out(tool, count):
    each = {"id": "each", "tool": tool, "args": {"n": "${item}"}, "for_each": f"range({count})"}
    return {"id": "bench", "intent": "bench", "nodes": [each], "output": "${len(nodes.each)}"}


def per_step(server, folder):
    from temporalio.client import Client

    import intentnet
    from benchmarks.engines.ours import row

    chain = {"id": "bench", "intent": "bench", "nodes": row("n", ["add_one"] * CHAIN)}
    chain["output"] = f"${{nodes.n{CHAIN - 1}}}"
    file = config(server, folder, "ours")
    with (
        running(folder, "intentnet", "worker", "--config", file) as our_worker,
        running(folder, "benchmarks.temporal", server.address) as its_worker,
        intentnet.SyncNetwork(file) as network,
    ):
        client = network.wait_for(Client.connect(server.address))

        def ours(graph, steps):
            assert network.run(graph, input={"start": 0}).output == steps

        def bare(lanes, steps):
            run = client.execute_workflow(
                Bare.run, args=[lanes, steps // lanes], id=os.urandom(8).hex(), task_queue="bare"
            )
            assert network.wait_for(run) == steps

        for name, graph, lanes, steps in (
            (f"Chain of {CHAIN}", chain, 1, CHAIN),
            (f"Fan-out of {ITEMS:,}, {WINDOW} in flight", fan_out("add_one", ITEMS), WINDOW, ITEMS),
        ):
            both = {
                "ours": partial(cost, partial(ours, intentnet.load_graph(graph), steps), our_worker, server),
                "bare": partial(cost, partial(bare, lanes, steps), its_worker, server),
            }
            taking_turns(1, **both)
            found = taking_turns(3, **both)
            for clock, label in (("wall", "wall"), ("all", "all CPU"), ("worker", "worker CPU")):
                own, base = (found[side][clock] / steps for side in both)
                yield f"{name}, {label}", f"{own:.2f}", f"{base:.2f}", against(own / base, at_most=1.25)


def with_workers(server, folder, count, *options):
    import intentnet

    file = config(server, folder, f"workers-{count}-{len(options)}")
    with ExitStack() as stack, intentnet.SyncNetwork(file) as network:
        for _ in range(count):
            worker = stack.enter_context(running(folder, "intentnet", "worker", "--config", file, *options))
        network.run(fan_out("slow", WINDOW))

        def work():
            assert network.run(fan_out("slow", SLOW_ITEMS)).output == SLOW_ITEMS

        return medians([cost(work, worker, server) for _ in range(3)])["wall"]


def report():
    if not dev_server.is_installed():
        return print(f"\nTemporal is left out: it {dev_server.ABSENT}.")
    with scratch() as folder, dev_server.DevServer(folder / "temporal.db") as server:
        Path(folder, "bench_tools.py").write_text(TOOLS)
        table(
            "Temporal, ms a step", ["Work", "intentnet", "Bare activities", "Ratio"], per_step(server, folder)
        )
        rows = []
        for options in ((), ("--calls", "2")):
            one, two = (with_workers(server, folder, count, *options) for count in (1, 2))
            rows.append((" ".join(("worker", *options)), one, two, against(one / two, at_least=1.8)))
        title = f"{SLOW_ITEMS} calls of a tool that serves one at a time in {SLOW_SECONDS:g} s, wall ms"
        table(title, ["Command", "One worker", "Two workers", "Gain"], rows)


if __name__ == "__main__":
    asyncio.run(bare_worker(sys.argv[1]))
