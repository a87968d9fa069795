import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from servers import over_http, raw_server, sdk_server
from servers.watching import resolve, started

from intentnet.config import load_config
from intentnet.graph.tool_info import ToolInfo
from intentnet.schemas import Schema
from intentnet.tools.errors import OutcomeUnknown, ToolError
from intentnet.tools.functions import tool


def listing(*names, **schemas):
    schemas = {name: {} for name in names} | schemas
    tools = [{"name": name, "inputSchema": {"type": "object", **schema}} for name, schema in schemas.items()]
    return "--tools", json.dumps(tools)


def test_a_graph_of_values_loads_no_heavy_library_and_reads_no_file():
    script = """
import asyncio, sys
from intentnet.config import load_config
from intentnet.tools.catalogue import Catalogue
settings = {"mcpServers": {"s": {"command": "x"}}, "python": ["absent"], "catalogs": ["absent.json"]}
catalogue = Catalogue(load_config(settings))
print(asyncio.run(catalogue.resolve(["value"], live=True))["value"].effect)
print(asyncio.run(catalogue.caller("value")({"a": 1})), catalogue.warnings)
print({"mcp", "pydantic", "jsonschema_rs", "yaml"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "read\n{'a': 1} []\nset()\n"


async def test_every_spelling_gives_the_same_tool(open_catalogue):
    aliases = {"dsh:kit": "short", "short": "mcp__my__s__echo", "sub": "graph:other"}
    catalogue = open_catalogue({"my__s": raw_server()}, aliases=aliases)
    found = await catalogue.resolve(["mcp::my__s:echo", "mcp__my__s__echo", "echo", "dsh:kit"], live=True)
    assert all(each is found["echo"] for each in found.values())
    assert found["echo"].name == "mcp::my__s:echo"
    assert (catalogue.unalias("sub"), catalogue.unalias("echo")) == ("graph:other", "echo")


async def test_namesakes_are_callable_by_full_name_and_the_bare_name_lists_both(open_catalogue):
    catalogue = open_catalogue({"a": raw_server(env={"WHO": "a"}), "b": raw_server(env={"WHO": "b"})})
    assert [(await catalogue.caller(f"mcp::{name}:about")({}))["env"]["WHO"] for name in "ab"] == ["a", "b"]
    found = await resolve(catalogue, "search")
    assert found.code == "ambiguous_tool" and "mcp::a:search, mcp::b:search" in found.message


async def test_a_function_goes_before_a_bare_mcp_name(open_catalogue):
    search = tool(name="search")(lambda: 1)
    catalogue = open_catalogue({"s": raw_server("--starts", "starts")}, functions=[search])
    assert (await resolve(catalogue, "search")).name == "search"
    assert not started()


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [
        ("serch", "'search'"),
        ("mcp::files:serch", "'search'"),
        ("mcp::file:search", "'files'"),
        ("mcp:files:search", "'mcp::files:search'"),
        ("valeu", "'value'"),
        ("dsh:bash", "aliases"),
    ],
)
async def test_a_name_that_gives_no_tool_gets_a_suggestion(open_catalogue, name, suggestion):
    catalogue = open_catalogue({"files": raw_server()})
    await catalogue.list()
    assert suggestion in (await resolve(catalogue, name)).suggestion


async def test_an_untrusted_config_starts_nothing_and_says_how_to_trust_it(open_catalogue):
    Path("intentnet.json").write_text(json.dumps({"mcpServers": {"s": raw_server("--starts", "starts")}}))
    found = await open_catalogue(load_config(None)).resolve(["mcp::s:echo", "echo"], live=True)
    assert all("intentnet trust" in each.suggestion for each in found.values())
    assert not started()


async def test_hints_give_the_effect_and_policy_allow_waives_approval(open_catalogue):
    catalogue = open_catalogue({"s": raw_server()}, policy={"allow": ["mcp::s:app*"]})
    found = await catalogue.resolve(["echo", "put", "die", "append"], live=True)
    assert [(each.effect, each.needs_approval) for each in found.values()] == [
        ("read", False),
        ("idempotent", True),
        ("write", True),
        ("write", False),
    ]


@pytest.mark.parametrize("glob", ["mcp::s:app*", "mcp__s__append"])
async def test_deny_wins_under_any_name_and_at_the_call(open_catalogue, glob):
    policy = {"allow": ["*"], "deny": [glob]}
    catalogue = open_catalogue({"s": raw_server()}, aliases={"nice": "append"}, policy=policy)
    found = await catalogue.resolve(["nice", "append", "mcp__s__append"], live=True)
    assert {each.code for each in found.values()} == {"denied_tool"}
    with pytest.raises(ToolError, match=r"policy\.deny"):
        await catalogue.caller("mcp::s:append")({"path": "log", "line": 1})
    assert not Path("log").exists()
    assert "mcp::s:append" not in [each.name for each in await catalogue.list()]


async def test_a_tool_list_is_read_to_its_end(open_catalogue):
    catalogue = open_catalogue({"s": raw_server(*listing(*map(str, range(101))), "--page-size", "50")})
    assert [each.name for each in await catalogue.list()] == ["value", *(f"mcp::s:{n}" for n in range(101))]
    assert catalogue.warnings == []


async def test_a_repeated_cursor_gives_each_tool_once_and_a_warning(open_catalogue):
    catalogue = open_catalogue({"s": raw_server(*listing(*"abcd"), "--page-size", "2", "--repeat-cursor")})
    assert len(await catalogue.list()) == 1 + 4
    assert [each.code for each in catalogue.warnings] == ["endless_tool_list"]


async def test_schema_references_work_and_a_bad_schema_stays_local(open_catalogue):
    Path("outside.json").write_text("{}")
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}, "n": {"type": "integer"}}}
    tools = listing(
        tree={"$defs": {"Node": node}, "properties": {"root": {"$ref": "#/$defs/Node"}}},
        twin={"properties": {"data": {"type": "integer"}, "copy": {"$ref": "#/properties/data"}}},
        dangling={"properties": {"a": {"$ref": "#/$defs/Gone"}}},
        outside={"properties": {"a": {"$ref": Path("outside.json").absolute().as_uri()}}},
        typeless={"type": "nonsense"},
    )
    catalogue = open_catalogue({"s": raw_server(*tools)})
    tree, twin = (
        Schema(each.input_schema) for each in (await catalogue.resolve(["tree", "twin"], live=True)).values()
    )
    assert tree.accepts({"root": {"next": {"n": 1}}}) and not tree.accepts({"root": {"next": {"n": "x"}}})
    assert twin.accepts({"copy": 1}) and not twin.accepts({"copy": "x"})
    assert catalogue.warnings == []
    for name in ("dangling", "outside", "typeless"):
        assert (await resolve(catalogue, name)).input_schema is None
        assert f"mcp::s:{name}" in catalogue.warnings[-1].message
        assert await catalogue.caller(f"mcp::s:{name}")({"a": 1}) == {"a": 1}


async def test_a_cached_list_spares_the_start_until_a_name_is_missing_or_a_run_begins(open_catalogue):
    servers = {"s": raw_server("--starts", "starts")}
    first = await resolve(open_catalogue(servers), "echo", live=False)
    later = open_catalogue(servers)
    cached = await resolve(later, "echo", live=False)
    assert cached == first and len(started()) == 1
    assert await resolve(later, "echo", live=True) is cached
    assert len(started()) == 2
    await resolve(open_catalogue(servers), "mcp::s:new", live=False)
    assert len(started()) == 3


async def test_a_cached_list_finds_a_bare_name_without_starting_the_other_servers(open_catalogue):
    servers = {"a": raw_server(), "b": raw_server(*listing("other"), "--starts", "starts")}
    await open_catalogue(servers).list()
    assert (await resolve(open_catalogue(servers), "echo")).name == "mcp::a:echo"
    assert len(started()) == 1


async def test_a_damaged_cache_is_replaced(open_catalogue, tmp_path):
    await open_catalogue({"s": raw_server()}).list()
    [cache] = (tmp_path / "home/cache/tools").iterdir()
    cache.write_text("[{")
    assert (await resolve(open_catalogue({"s": raw_server()}), "echo", live=False)).effect == "read"
    assert json.loads(cache.read_text())


async def test_a_list_that_holds_a_secret_is_not_cached(open_catalogue, tmp_path):
    server = raw_server(*listing(t={"title": "open-sesame"}), env={"TOKEN": "open-sesame"})
    assert len(await open_catalogue({"s": server}).list()) == 2
    assert not (tmp_path / "home/cache").exists()


@pytest.fixture(params=["notified", "subscribed"])
def announcing(request):
    if request.param == "notified":
        yield raw_server()
    else:
        with over_http(sdk_server()) as url:
            yield {"url": url}


async def test_a_tool_that_its_server_did_not_announce_is_found(open_catalogue):
    with over_http(raw_server()) as url:
        catalogue = open_catalogue({"s": {"url": url}})
        assert (await resolve(catalogue, "mcp::s:new")).code == "unknown_tool"
        await catalogue.caller("mcp::s:grow")({"name": "new"})
        assert isinstance(await resolve(catalogue, "mcp::s:new"), ToolInfo)


async def test_a_changed_list_is_noticed_and_unchanged_tools_keep_their_identity(announcing, open_catalogue):
    catalogue = open_catalogue({"s": announcing})
    before = await catalogue.resolve(["mcp::s:echo", "mcp::s:new"], live=True)
    assert before["mcp::s:new"].code == "unknown_tool"
    await catalogue.caller("mcp::s:grow")({"name": "new"})
    async with asyncio.timeout(10):
        while "mcp::s:new" not in [each.name for each in await catalogue.list()]:
            await asyncio.sleep(0.01)
    assert await resolve(catalogue, "mcp::s:echo") is before["mcp::s:echo"]


async def test_many_unknown_names_cost_one_new_list(open_catalogue):
    catalogue = open_catalogue({"s": raw_server("--starts", "starts")})
    await catalogue.caller("mcp::s:echo")({})
    await catalogue.resolve([f"{prefix}no{n}" for n in range(10) for prefix in ("", "mcp::s:")], live=True)
    assert len(started("starts-listed")) == 2


async def test_a_restarted_server_is_listed_afresh(open_catalogue):
    catalogue = open_catalogue({"s": raw_server()})
    await catalogue.caller("mcp::s:grow")({"name": "new"})
    await catalogue.list(refresh=True)
    assert (await resolve(catalogue, "new")).name == "mcp::s:new"
    with pytest.raises(OutcomeUnknown):
        await catalogue.caller("mcp::s:die")({})
    assert (await resolve(catalogue, "new")).code == "unknown_tool"


async def test_listing_warns_of_a_failed_server_and_gives_the_rest(open_catalogue):
    catalogue = open_catalogue({"bad": raw_server("--crash", "no"), "s": raw_server(*listing("t"))})
    assert [each.name for each in await catalogue.list()] == ["value", "mcp::s:t"]
    assert [each.code for each in catalogue.warnings] == ["unavailable_server"]


async def test_catalog_tools_can_be_planned_with_but_not_called(open_catalogue):
    Path("a.json").write_text('[{"name": "mcp__far__find", "annotations": {"readOnlyHint": true}}]')
    Path("b.json").write_text('{"tools": [{"name": "plain"}]}')
    Path("c.json").write_text("[1]")
    catalogue = open_catalogue(catalogs=["a.json", "b.json", "c.json", "absent.json"])
    names = ["find", "mcp::far:find", "plain"]
    assert [each.effect for each in (await catalogue.resolve(names, live=False)).values()] == [
        "read",
        "read",
        "write",
    ]
    assert {each.code for each in (await catalogue.resolve(names, live=True)).values()} == {
        "unavailable_tool"
    }
    assert [each.name for each in await catalogue.list()] == ["value", "mcp::far:find", "plain"]
    assert [each.code for each in catalogue.warnings] == ["bad_catalog", "unreadable_file"]
    with pytest.raises(ToolError):
        await catalogue.caller("plain")({})


async def test_a_provider_plugs_in_under_the_same_policy(open_catalogue):
    class Host:
        closed = False

        async def find(self, name, *, live):
            return ToolInfo(name, "write") if name.startswith("dsh:") else None

        async def tools(self, *, refresh):
            return [ToolInfo("dsh:read", "write")]

        def caller(self, name):
            return lambda arguments: asyncio.sleep(0, name)

        async def close(self):
            self.closed = True

    catalogue, host = open_catalogue(policy={"deny": ["dsh:bash"]}), Host()
    catalogue.add_provider(host)
    assert (await resolve(catalogue, "dsh:read")).needs_approval
    assert (await resolve(catalogue, "dsh:bash")).code == "denied_tool"
    assert await catalogue.caller("dsh:read")({}) == "dsh:read"
    await catalogue.close()
    assert host.closed
