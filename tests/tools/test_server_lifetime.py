import asyncio
import json
import logging
import os
import shlex
import signal
import sys
from importlib import metadata
from pathlib import Path

import pytest
from servers import raw_server
from servers.watching import is_running, resolve, started, until

from intentnet.tools.errors import OutcomeUnknown, ToolError


async def test_only_the_servers_that_are_needed_start_and_each_once(open_catalogue):
    catalogue = open_catalogue({"a": raw_server("--starts", "a"), "b": raw_server("--starts", "b")})
    await asyncio.gather(
        catalogue.resolve(["value", "mcp::a:echo", "mcp::a:search"], live=True),
        *(catalogue.caller("mcp::a:echo")({"n": n}) for n in range(5)),
    )
    assert (len(started("a")), len(started("b"))) == (1, 0)


async def test_servers_start_in_parallel(open_catalogue):
    each_waits_for_the_other = {
        "a": raw_server("--starts", "a", "--wait-for", "b", startupTimeout=10),
        "b": raw_server("--starts", "b", "--wait-for", "a", startupTimeout=10),
    }
    found = await open_catalogue(each_waits_for_the_other).resolve(["mcp::a:echo", "mcp::b:echo"], live=True)
    assert [tool.effect for tool in found.values()] == ["read", "read"]


async def test_a_server_runs_in_the_workspace_and_sees_only_its_own_keys(
    open_catalogue, workspace, monkeypatch
):
    monkeypatch.setenv("OTHER_KEY", "not for this server")
    Path("sub").mkdir()
    catalogue = open_catalogue({"a": raw_server(env={"MINE": "1"}), "b": raw_server(cwd="sub")})
    monkeypatch.chdir(workspace.parent)
    a, b = [await catalogue.caller(f"mcp::{name}:about")({}) for name in "ab"]
    assert (Path(a["cwd"]), Path(b["cwd"])) == (workspace, workspace / "sub")
    assert a["env"]["MINE"] == "1" and "OTHER_KEY" not in a["env"]


@pytest.mark.parametrize("kind", ["--strict", "--stateless", "--stateless --counter-offer"])
async def test_a_server_that_knows_only_the_handshake_or_none_starts_once(open_catalogue, kind):
    catalogue = open_catalogue({"s": raw_server(*kind.split(), "--starts", "starts")})
    assert await catalogue.caller("mcp::s:echo")({"n": 1}) == {"n": 1}
    assert len(started()) == 1


async def test_a_banner_on_stdout_is_logged_and_survived(open_catalogue, caplog):
    caplog.set_level(logging.DEBUG, "intentnet.tools")
    catalogue = open_catalogue({"s": raw_server("--banner", "Welcome!")})
    assert await catalogue.caller("mcp::s:echo")({"n": 1}) == {"n": 1}
    assert "Welcome!" in caplog.text
    assert not [record for record in caplog.records if record.exc_info or record.levelno > logging.DEBUG]


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"command": "no-such-program"}, "the command 'no-such-program' was not found"),
        ({"command": "./"}, "cannot be run"),
        (raw_server(cwd="nowhere"), "nowhere does not exist"),
        (raw_server("--crash", "no licence"), "exited with code 7. Its stderr ends: no licence"),
        (raw_server("--mute", startupTimeout=0.2), "did not answer within 0.2 seconds"),
        (raw_server(env={"A": "${NOT_SET_ANYWHERE}"}), "not set: NOT_SET_ANYWHERE"),
        ({"url": "http://"}, "unavailable"),
    ],
)
async def test_a_server_that_will_not_start_gives_its_cause_and_harms_no_other(
    open_catalogue, capfd, server, cause
):
    catalogue = open_catalogue({"bad": server, "good": raw_server()})
    found = await catalogue.resolve(["mcp::bad:echo", "mcp::good:echo"], live=True)
    assert found["mcp::bad:echo"].code == "unavailable_tool"
    assert cause in found["mcp::bad:echo"].message
    assert found["mcp::good:echo"].effect == "read"
    with pytest.raises(ToolError, match="'bad' is unavailable"):
        await catalogue.caller("mcp::bad:echo")({})
    assert capfd.readouterr().err == ""


async def test_a_failed_server_is_tried_once_a_look_up_and_again_at_the_next(open_catalogue):
    catalogue = open_catalogue({"s": raw_server("--starts", "starts", "--crash", "no")})
    for attempts in (1, 2):
        found = await catalogue.resolve(["echo", "search", "mcp::s:echo"], live=True)
        assert {each.code for each in found.values()} == {"unavailable_tool"}
        assert len(started()) == attempts


async def test_an_old_sdk_is_named_as_the_cause(open_catalogue, monkeypatch):
    monkeypatch.setattr(metadata, "version", lambda name: "1.30.0")
    assert "needs mcp 2" in (await resolve(open_catalogue({"s": raw_server()}), "mcp::s:echo")).message


@pytest.mark.parametrize("options", [(), ("--child",)], ids=["alone", "its child holds the pipes"])
async def test_a_dead_server_fails_its_calls_at_once_and_a_later_call_starts_another(open_catalogue, options):
    catalogue = open_catalogue({"s": raw_server("--starts", "starts", *options)})
    first = await catalogue.caller("mcp::s:about")({})
    await until(lambda: len(started()) == 1 + len(options))
    calls = catalogue.caller("mcp::s:sleep")({"seconds": 60}), catalogue.caller("mcp::s:die")({})
    async with asyncio.timeout(5):
        errors = await asyncio.gather(*calls, return_exceptions=True)
    for error in errors:
        assert isinstance(error, OutcomeUnknown)
        assert "'s' was lost during the call: it exited with code 3. Its stderr ends: dying" in str(error)
    assert (await catalogue.caller("mcp::s:about")({}))["pid"] != first["pid"]


async def test_a_server_that_dies_while_idle_costs_no_call(open_catalogue):
    about = open_catalogue({"s": raw_server("--starts", "starts")}).caller("mcp::s:about")
    pid = (await about({}))["pid"]
    os.kill(pid, signal.SIGKILL)
    await until(lambda: not is_running(pid))
    await asyncio.sleep(0.05)  # for the loop to hear of it
    assert (await about({}))["pid"] != pid


async def test_cancelling_a_call_harms_neither_the_start_nor_the_connection(open_catalogue):
    catalogue = open_catalogue({"s": raw_server("--starts", "starts", "--wait-for", "go")})
    starting = asyncio.create_task(catalogue.caller("mcp::s:echo")({}))
    await until(started)
    starting.cancel()
    Path("go").touch()
    sent = asyncio.create_task(
        catalogue.caller("mcp::s:append")({"path": "log", "line": 1, "wait_for": "no"})
    )
    await until(Path("log").exists)
    sent.cancel()
    assert [(await catalogue.caller("mcp::s:about")({}))["pid"]] == started()
    assert starting.cancelled() and sent.cancelled()
    await until(Path("cancelled").exists)


async def test_closing_ends_a_start_that_hangs(open_catalogue):
    catalogue = open_catalogue({"s": raw_server("--mute", "--starts", "starts")})
    resolving = asyncio.create_task(resolve(catalogue, "mcp::s:echo"))
    await until(started)
    async with asyncio.timeout(5):
        await catalogue.close()
    assert "closed while it started" in (await resolving).message
    assert not is_running(started()[0])


async def test_closing_leaves_a_call_in_flight_unknown(open_catalogue):
    catalogue = open_catalogue({"s": raw_server()})
    call = asyncio.create_task(
        catalogue.caller("mcp::s:append")({"path": "log", "line": 1, "wait_for": "no"})
    )
    await until(Path("log").exists)
    await catalogue.close()
    with pytest.raises(OutcomeUnknown):
        await call


def wrapped(*options):
    server = raw_server("--starts", "starts", "--child", *options)
    return {"command": "sh", "args": ["-c", shlex.join([server["command"], *server["args"]]) + "; true"]}


@pytest.mark.parametrize("options", [(), ("--stubborn",)], ids=["it exits", "it will not exit"])
async def test_no_child_or_grandchild_outlives_close(open_catalogue, options):
    catalogue = open_catalogue({"s": wrapped(*options)})
    await asyncio.create_task(resolve(catalogue, "mcp::s:echo"))
    await until(lambda: len(started()) == 2)
    assert all(map(is_running, started()))
    await catalogue.close()
    await until(lambda: not any(map(is_running, started())))


OWNER = """
import asyncio, json, signal, sys
from intentnet.config import load_config
from intentnet.tools.catalogue import Catalogue

async def main():
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    catalogue = Catalogue(load_config({"mcpServers": {"s": json.loads(sys.argv[1])}}))
    await catalogue.caller("mcp::s:append")({"path": "log", "line": 1, "wait_for": "never"})

try:
    asyncio.run(main())
except (asyncio.CancelledError, KeyboardInterrupt):
    pass
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["interrupted", "killed"])
async def test_no_grandchild_outlives_an_owner_that_never_closes(ending):
    arguments = "-W", "error", "-c", OWNER, json.dumps(wrapped())
    owner = await asyncio.create_subprocess_exec(sys.executable, *arguments, stderr=asyncio.subprocess.PIPE)
    await until(lambda: Path("log").exists() and len(started()) == 2)
    owner.send_signal(ending)
    assert (await owner.communicate())[1] == b""
    await until(lambda: not any(map(is_running, started())))
