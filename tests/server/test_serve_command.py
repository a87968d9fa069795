"""The real `intentnet serve`, on stdio and on HTTP."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import httpx2
import pytest
from graphs import graph, node
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import BearerAuth
from server.hosting import REVISIONS, Model, Person, both_revisions
from servers import raw_server
from servers import watching as processes
from terminal import COMMAND, intentnet, started, wait_until, write

from intentnet import Network
from intentnet.cli.serving import _serve
from intentnet.problems import IntentnetError
from intentnet.server.http import serve_http

NOISY = """
import os, subprocess, sys, intentnet
print("importing")

@intentnet.tool(read_only=True)
def noisy() -> list:
    print("printing")
    subprocess.run([sys.executable, "-S", "-c", "import sys; print('child', sys.stdin.read())"])
    return [sys.stdin.read(), os.environ.get("INTENTNET_TOKEN")]
"""
SERVE = ["serve", "--config", "my.yaml"]
TOKEN = "a-token-for-the-tests"
WRITING = graph(node("a", "mcp::raw:append", args={"path": "log", "line": "x"}))
STUCK = graph(node("a", "mcp::raw:put", args={"path": "log", "line": "x", "wait_for": "go"}))


@pytest.fixture(autouse=True)
def config(workspace):
    write("noisy_tools.py", NOISY)
    configure()


def configure(*options):
    servers = {"raw": raw_server("--starts", "starts", *options)}
    write("my.yaml", {"mcpServers": servers, "python": ["noisy_tools"], "policy": {"allow": ["*:put"]}})


@contextmanager
def over_http(*options, **variables):
    with started(*SERVE, "--http", *options, env=os.environ | variables) as process:
        yield process, json.loads("".join(takewhile(lambda line: line != "}\n", process.stdout)) + "}")


def is_stuck(children=0):
    """In its call, with the server and its children running."""
    return Path("log").exists() and len(processes.started()) == 1 + children


async def assert_left_clean(process, code):
    assert await asyncio.to_thread(process.wait) == code
    assert "Traceback" not in process.stderr.read()
    wait_until(lambda: not any(map(processes.is_running, processes.started())))
    async with Network("my.yaml") as network:
        assert (await network.list_runs())[0].status == "interrupted"


@both_revisions
async def test_the_official_client_runs_a_reviewed_graph_on_stdio(mode):
    command = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *SERVE], env=dict(os.environ))
    person = Person(None, "decline")
    async with Client(command, mode=mode, elicitation_callback=person) as client:
        model = Model(client)
        assert client.protocol_version == REVISIONS[mode] and "intent_run" in await model.tools()
        waiting = await model.run(WRITING)
        typed = waiting["next"].partition(": intentnet ")[2].partition(" (")[0]
        intentnet(*typed.replace("ANSWER", "approve").split())
        assert (await model.status(waiting))["status"] == "ok"
        person.response = Person().response
        assert (await model.run(WRITING))["status"] == "ok"
        assert Path("log").read_text() == "x\nx\n"

        async def release(progress, total, message):
            write("go", "")

        result = await client.call_tool("intent_run", {"graph": STUCK}, progress_callback=release)
        assert result.structured_content["status"] == "ok"


@pytest.mark.parametrize(
    ("ending", "code", "children"), [(None, 0, 0), (signal.SIGTERM, 130, 1), (signal.SIGINT, 130, 0)]
)
async def test_stdout_is_protocol_only_and_any_ending_leaves_a_run_to_resume(bench, ending, code, children):
    configure(*["--child"] * children)
    with started(*SERVE, stdin=subprocess.PIPE) as process:

        def send(method, params, **id):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
            print(json.dumps(message), end="\r\n\n", file=process.stdin, flush=True)

        def run(graph, id):
            send("tools/call", {"name": "intent_run", "arguments": {"graph": graph}}, id=id)

        client = {"capabilities": {}, "clientInfo": {"name": "plain", "version": "1"}}
        send("initialize", {"protocolVersion": "2024-11-05", **client}, id=1)
        assert json.loads(process.stdout.readline())["result"]["protocolVersion"] == "2024-11-05"
        send("notifications/initialized", {})
        run(graph(node("a", "noisy", args={})), 2)
        (block,) = json.loads(process.stdout.readline())["result"]["content"]
        assert json.loads(block["text"])["output"] == {"a": ["", None]}
        run(STUCK, 3)
        wait_until(lambda: is_stuck(children))
        process.send_signal(ending) if ending else process.stdin.close()
        await assert_left_clean(process, code)
        assert all(json.loads(line)["jsonrpc"] for line in process.stdout)
    write("go", "")
    configure()
    async with bench.model("my.yaml") as model:
        interrupted, _ = (await model.call("intent_status"))["runs"]
        assert (await model.status(interrupted))["status"] == "ok"


async def test_http_serves_both_revisions_to_holders_of_the_token_from_its_own_origin():
    with over_http() as (process, announced):
        url, token = announced["url"], announced["token"]
        assert url.startswith("http://127.0.0.1:") and len(token) > 40
        for mode, revision in REVISIONS.items():
            async with Client(
                url, mode=mode, auth=BearerAuth(token), elicitation_callback=Person()
            ) as client:
                assert client.protocol_version == revision
                assert client.server_capabilities.tools.list_changed
                assert (await Model(client).run(WRITING))["status"] == "ok"
            good = {"Authorization": f"Bearer {token}"}
            async with httpx2.AsyncClient(
                trust_env=False, headers={"MCP-Protocol-Version": revision}
            ) as http:
                for headers, status in [
                    ({}, 401),
                    ({"Authorization": f"Bearer {token[:-1]}"}, 401),
                    ({"Authorization": "Bearer é".encode()}, 401),
                    ({"Authorization": f"Basic {token}"}, 401),
                    (good | {"Host": "other.invalid"}, 421),
                    (good | {"Origin": "http://other.invalid"}, 403),
                    (good | {"Origin": "http://localhost:1"}, 403),
                ]:
                    assert (await http.post(url, json={}, headers=headers)).status_code == status
        process.terminate()
        assert "Traceback" not in process.communicate()[1]


async def test_a_given_token_is_neither_shown_nor_inherited_and_sigterm_cuts_open_calls():
    with over_http(INTENTNET_TOKEN=TOKEN) as (process, announced):
        assert list(announced) == ["url"]
        async with Client(
            announced["url"], auth=BearerAuth(TOKEN), keep_open_on_network_error=True
        ) as client:
            model = Model(client)
            assert (await model.run(graph(node("a", "noisy", args={}))))["output"]["a"][1] is None
            counting = graph(node("a"), output="${len(input.text)}")
            assert (await model.run(counting, {"text": "x" * 5_000_000}))["output"] == 5_000_000
            request = asyncio.create_task(model.run(STUCK))
            await processes.until(is_stuck)
            process.terminate()
            await assert_left_clean(process, 130)
            await asyncio.gather(request, return_exceptions=True)


async def test_over_http_an_older_client_answers_after_its_call_has_ended_and_hears_of_new_tools():
    person, heard = Person(), []
    person.is_back.clear()

    async def hear(message):
        heard.append(type(message))

    with over_http("--wait", 0.3, INTENTNET_TOKEN=TOKEN) as (_, announced):
        options = {"auth": BearerAuth(TOKEN), "elicitation_callback": person, "message_handler": hear}
        async with Client(announced["url"], mode="legacy", **options) as client:
            model = Model(client)
            await model.call("intent_save", graph=graph(node("a", review=True)))
            reply = await model.call("test")
            while not person.asked:
                await model.status(reply)
            person.is_back.set()
            while reply["status"] != "ok":
                reply = await model.status(reply)
            assert len(person.asked) == 1
            await processes.until(lambda: types.ToolListChangedNotification in heard)


async def test_bad_options_are_refused_with_their_cause(monkeypatch):
    assert "--wait" in intentnet(*SERVE, "--wait", "nan", code=2).err
    with pytest.raises(IntentnetError, match="goes with --http"):
        await _serve(None, port=0)
    monkeypatch.setenv("INTENTNET_TOKEN", "")
    with pytest.raises(IntentnetError, match="16 or more"):
        await _serve(None, http=True)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(IntentnetError, match="cannot listen"),
    ):
        await serve_http(None, taken.getsockname()[1], TOKEN, print)
