from pathlib import Path

from servers import raw_server
from terminal import Terminal, intentnet, write

from intentnet.config import load_config

TOKEN = "sk-a8Xk29dLq0zP7mW3vB"


def test_the_command_that_init_suggests_runs_in_english_and_chinese():
    assert intentnet("init").out.splitlines()[-1] == 'Try: intentnet run "say hello"'
    assert intentnet("run", "say hello").out == "Hello, world!\n"
    assert intentnet("run", "向 小明 问好。").out == "Hello, 小明!\n"
    assert intentnet("init", "--json").json["files"] == []
    config = load_config()
    assert config.trusted and config.planner.enabled and config.learning.enabled


def test_init_writes_nothing_when_a_file_is_in_the_way(here):
    write("intentnet.yaml", "# mine\n")
    assert "intentnet.yaml" in here("init", code=2).err
    assert [each.name for each in Path().iterdir()] == ["intentnet.yaml"]
    assert Path("intentnet.yaml").read_text() == "# mine\n"


def test_init_writes_the_config_where_it_is_told_to(here):
    out = here("init", "--config", "sub/net.json").out
    assert "Try: intentnet --config sub/net.json run" in out
    assert here("--config", "sub/net.json", "run", "hello").out == "Hello, world!\n"


def test_an_example_leaves_the_projects_readme_alone(here):
    write("README.md", "mine")
    assert "README.repo-digest.md" in here("init", "--example", "repo-digest", "--json").json["files"]
    assert Path("README.md").read_text() == "mine"
    assert "Did you mean 'repo-digest'?" in here("init", "--example", "repo-digets", code=2).err


def test_servers_are_imported_only_on_request_and_without_their_credentials(here, monkeypatch):
    servers = {
        "raw": raw_server(env={"API_TOKEN": TOKEN, "LEVEL": "1e3"}, disabledTools=[]),
        "old": {"type": "sse", "url": "http://127.0.0.1/sse"},
        "itself": {"command": "./bin/python", "args": ["-m", "intentnet", "serve"]},
    }
    write(".mcp.json", {"mcpServers": servers})
    assert "--import-servers" in here("init").err
    assert load_config().mcp_servers == {}

    done = here("init", "--import-servers")
    assert "RAW_API_TOKEN" in done.err and "'old' was left out" in done.err
    assert TOKEN not in Path("intentnet.yaml").read_text()
    monkeypatch.setenv("RAW_API_TOKEN", TOKEN)
    imported = load_config().mcp_servers
    assert list(imported) == ["raw"]
    assert imported["raw"].env == {"API_TOKEN": TOKEN, "LEVEL": "1e3"}


def test_a_terminal_is_offered_the_servers():
    write(".mcp.json", {"mcpServers": {"raw": raw_server(env={"API_TOKEN": TOKEN})}})
    for answer, servers in [("", []), ("y", ["raw"])]:
        with Terminal("init") as terminal:
            terminal.expect("raw.py")
            terminal.answer("Use them", answer)
            assert terminal.exit_code() == 0
        assert TOKEN not in terminal.text
        assert list(load_config().mcp_servers) == servers


def test_a_broken_mcp_json_stops_only_the_import(here):
    write(".mcp.json", "{")
    assert ".mcp.json:1: error" in here("init", "--import-servers", code=2).err
    with Terminal("init") as terminal:
        assert terminal.exit_code() == 0
