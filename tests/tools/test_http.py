import asyncio
import logging
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from servers import over_http, raw_server, sdk_server
from servers.watching import resolve

from intentnet.tools.errors import OutcomeUnknown, ToolError


async def test_an_sdk_server_answers_over_http_and_its_death_is_prompt(open_catalogue):
    with over_http(sdk_server()) as url:
        catalogue = open_catalogue({"s": {"type": "http", "url": url}})
        assert (await resolve(catalogue, "add")).name == "mcp::s:add"
        large = {"value": "x" * 2_000_000}
        assert await catalogue.caller("mcp::s:echo")(large) == large
        with pytest.raises(OutcomeUnknown, match="'s' was lost"):
            await asyncio.wait_for(catalogue.caller("mcp::s:die")({}), 10)


async def test_headers_are_sent_and_a_refusal_shows_its_status(open_catalogue):
    with over_http(raw_server("--require-header", "X-Who=alice")) as url:
        catalogue = open_catalogue({"a": {"url": url, "headers": {"X-Who": "alice"}}, "b": {"url": url}})
        assert await catalogue.caller("mcp::a:echo")({"n": 1}) == {"n": 1}
        assert "HTTP 401" in (await resolve(catalogue, "mcp::b:echo")).message


@pytest.mark.parametrize(
    ("status", "outcome"), [(429, ToolError), (504, OutcomeUnknown), (202, OutcomeUnknown)]
)
async def test_only_a_refusal_by_http_status_is_a_known_failure(open_catalogue, status, outcome):
    with over_http(raw_server()) as url, pytest.raises(outcome, match=f"HTTP {status}"):
        await open_catalogue({"s": {"url": url}}).caller("mcp::s:http_status")({"status": status})


async def test_a_call_that_cannot_connect_is_a_known_failure(open_catalogue):
    with over_http(raw_server()) as url:
        echo = open_catalogue({"s": {"url": url}}).caller("mcp::s:echo")
        await echo({})
    with pytest.raises(ToolError, match="'s' is unavailable"):
        await echo({})


async def test_a_redirect_within_the_server_is_followed(open_catalogue):
    with over_http(raw_server()) as url:
        catalogue = open_catalogue({"s": {"url": url.replace("/mcp", "/moved")}})
        assert await catalogue.caller("mcp::s:echo")({"n": 1}) == {"n": 1}


@pytest.mark.parametrize("status", ["404", "400"])
async def test_a_restarted_server_gets_a_new_session_and_the_call_once(open_catalogue, status):
    with over_http(raw_server()) as url:
        catalogue, idle = open_catalogue({"s": {"url": url}}), open_catalogue({"s": {"url": url}})
        append, tools = catalogue.caller("mcp::s:append"), await idle.list(refresh=True)
        await append({"path": "log", "line": "before"})
    with over_http(raw_server("--forgotten", status), urlsplit(url).port):
        await append({"path": "log", "line": "after"})
        assert await idle.list(refresh=True) == tools != []
    assert Path("log").read_text().split() == ["before", "after"]


async def test_a_write_whose_own_error_speaks_of_a_session_is_not_sent_again(open_catalogue):
    with over_http(raw_server()) as url, pytest.raises(ToolError, match="the browser session is closed"):
        append = open_catalogue({"s": {"url": url}}).caller("mcp::s:append")
        await append({"path": "log", "line": "paid", "then_400": "the browser session is closed"})
    assert Path("log").read_text().split() == ["paid"]


async def test_credentials_reach_no_message_log_or_file(open_catalogue, caplog, capfd, tmp_path):
    caplog.set_level(logging.DEBUG)
    hidden = ["pass-in-url", "key-in-query", "plain header", "a9X2k7Qm4Zp8Lw3Rt6Yb", "env-token-value"]
    with over_http(raw_server()) as url:
        url = url.replace("//", f"//me:{hidden[0]}@") + f"/{hidden[3]}?k={hidden[1]}"
        servers = {
            "web": {"url": url, "headers": {"X-Anything": hidden[2]}},
            "local": raw_server("--crash", f"bad token {hidden[4]}", env={"TOKEN": hidden[4]}),
        }
        catalogue = open_catalogue(servers)
        await catalogue.list()
        with pytest.raises(ToolError) as echoed:
            await catalogue.caller("mcp::web:fail")({"text": " ".join(hidden)})
    with pytest.raises(ToolError) as refused:
        await catalogue.caller("mcp::web:echo")({})
    found = await catalogue.resolve(["mcp::web:echo", "mcp::local:echo", "nothing"], live=True)
    await catalogue.close()
    files = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    shown = str(
        [echoed.value, refused.value, found, catalogue.warnings, caplog.text, capfd.readouterr(), files]
    )
    assert "bad token [hidden]" in shown and "HTTP Request: POST" in caplog.text and files
    assert [secret for secret in hidden if secret in shown] == []
    assert "Traceback" not in shown
