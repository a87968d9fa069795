"""A network on a real MCP server whose writes leave a line each, so that tests can count calls."""

import asyncio
import json
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from graphs import node
from servers import raw_server
from servers.watching import until

from intentnet import Network

CONFIG = "rig.json"
temporal = None
"""The settings under `executor.temporal`, which the fixture of that name puts here."""


def open_network(*tools, works=True, **config):
    """Its config is a file, so that other processes can continue its runs."""
    settings = {"mcpServers": {"s": raw_server("--starts", "starts")}, **config}
    if temporal:
        settings["executor"] = {"temporal": temporal, **settings.get("executor", {})}
    Path(CONFIG).write_text(json.dumps(settings))
    return (_WorkingNetwork if temporal and works else Network)(CONFIG, tools=tools)


class _WorkingNetwork(Network):
    async def __aenter__(self):
        self.working = asyncio.create_task(self.worker())
        return self

    async def stop_working(self):
        self.working.cancel()
        await asyncio.wait([self.working])


def write(id, line=None, *, wait_for=None, die=None, tool="append", **keys):
    """Leaves `line`, or its id, in the file of calls. Then it waits for the file `wait_for`, or dies."""
    args = {"path": "calls", "line": line or id, "wait_for": wait_for, "die": die}
    return node(id, f"mcp::s:{tool}", args={key: value for key, value in args.items() if value}, **keys)


def put(id, line=None, **keys):
    """As `write`, with a tool that is idempotent."""
    return write(id, line, tool="put", **keys)


def read(id, result=None, **keys):
    return node(id, "mcp::s:echo", args={"node": id} if result is None else result, **keys)


def failing(id, text="it broke", **keys):
    return node(id, "mcp::s:fail", args={"text": text}, **keys)


def calls():
    return Path("calls").read_text(encoding="utf-8").splitlines() if Path("calls").exists() else []


def release(name):
    Path(name).touch()


async def called(*lines):
    await until(lambda: set(lines) <= set(calls()))


@asynccontextmanager
async def in_background(work):
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])


def command(*arguments):
    """Starts the command line in another process, on the same config."""
    argv = [sys.executable, "-m", "intentnet", *arguments, "--config", CONFIG, "--json"]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, encoding="utf-8")


async def outcome(process):
    """The exit code and JSON document of a `command`."""
    stdout, _ = await asyncio.to_thread(process.communicate)
    return process.returncode, json.loads(stdout)


@contextmanager
def killed_afterwards(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


async def crash_at(network, graph, *lines):
    """Has other processes run the graph, and kills them once these calls are under way."""
    Path("crash.intent.json").write_text(json.dumps(graph))
    with ExitStack() as doomed:
        if temporal:
            await network.stop_working()
            settings = json.loads(Path(CONFIG).read_text())
            settings["executor"]["temporal"]["workerTimeout"] = 3
            Path(CONFIG).write_text(json.dumps(settings))
            doomed.enter_context(killed_afterwards(command("worker")))
        doomed.enter_context(killed_afterwards(command("run", "crash.intent.json")))
        await called(*lines)
    await network.__aenter__()


async def last_run(network):
    return (await network.list_runs(limit=1))[0].run_id
