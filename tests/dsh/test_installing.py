"""`intentnet dsh`, the patch file and the row."""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml
from graphs import graph, node
from harness import Harness
from terminal import intentnet, write

from intentnet import IntentnetError, SyncNetwork
from intentnet.dsh.row import read_row
from intentnet.dsh.workspaces import SessionWorkspace

OTHERS = """\
# 我的配置
- id: llm   # kept
  config: {key: !!js process.env.KEY}

- insert:
    - id: other
      name: other
# the end
"""


@pytest.fixture
def patch_file(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh"))
    return write(tmp_path / "dsh/profiles/web/package.json", {}).with_name("cordis.patch.yml")


@pytest.fixture
def network():
    with SyncNetwork({}) as network:
        yield network


@pytest.mark.parametrize(
    "text",
    [
        "# DSH's own comment\n[]\n",
        OTHERS,
        "\ufeff" + OTHERS.replace("\n", "\r\n"),
        "---\n  - id: indented\n    note: |\n      text\n",
        '[\n  {"id": "llm", "disabled": true}\n]\n',
    ],
    ids=["fresh", "others", "bom-crlf", "indented", "json"],
)
def test_installing_twice_and_uninstalling_twice_leave_the_file_as_it_was(network, patch_file, text):
    patch_file.write_bytes(text.encode())
    assert [network.dsh_install().changed for _ in range(2)] == [True, False]
    assert yaml.load(patch_file.read_bytes(), yaml.BaseLoader)[-1:] == network.dsh_patch()
    assert [network.dsh_uninstall().changed for _ in range(2)] == [True, False]
    assert patch_file.read_bytes().decode() == text


def test_a_row_that_was_edited_keeps_its_keys_and_its_neighbours(network, patch_file):
    row = (
        "    - id: intentnet\n      config:\n        env: {A: !!js process.env.A}\n        interpreter: old\n"
    )
    write(patch_file, OTHERS.replace("    - id: other\n", row + "    - id: other\n"))
    config = write("my config.yaml", {})
    network.dsh_install(config_file=config)
    ours, other = yaml.load(patch_file.read_bytes(), yaml.BaseLoader)[1]["insert"]
    assert (ours["config"]["interpreter"], other["id"]) == (sys.executable, "other")
    assert ours["config"]["configFile"] == str(config.absolute())
    assert "A: !!js 'process.env.A'" in patch_file.read_text("utf-8")
    network.dsh_uninstall()
    assert patch_file.read_text("utf-8") == OTHERS


@pytest.mark.parametrize(
    ("text", "code"), [("- [", "invalid_yaml"), ("a: 1", "wrong_type"), ("- id: a\n...\n", "unusual_layout")]
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(network, patch_file, text, code):
    write(patch_file, text)
    with pytest.raises(IntentnetError, match=code):
        network.dsh_install()
    assert patch_file.read_text() == text


def test_bad_arguments_change_nothing(network, patch_file):
    for arguments in ({"profile": "../web"}, {"config_file": "missing.yaml"}):
        with pytest.raises(IntentnetError):
            network.dsh_install(**arguments)
    write(patch_file.with_name("package.json"), {"dsh": {"profile": {"bundles": ["dsh-plugin-intentnet"]}}})
    with pytest.raises(IntentnetError, match="already_installed"):
        network.dsh_install()
    assert not patch_file.exists()


def test_patch_prints_the_rows(network):
    assert yaml.safe_load(intentnet("dsh", "patch").out) == network.dsh_patch()


def test_dsh_loads_the_folder_as_a_bundle(network, tmp_path, workspace):
    """The profile is as `dsh plugin add FOLDER` leaves it. That command needs pnpm."""
    harness = Harness(tmp_path / "dsh", None, env={"PATH": f"{Path(sys.executable).parent}:{os.defpath}"})
    profile, folder = harness.home / "profiles/sdk", Path(network.dsh_bundle())
    name = json.loads((folder / "package.json").read_text())["name"]
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app", name]
    manifest = {"dependencies": {name: f"link:{folder}"}, "dsh": {"profile": {"bundles": bundles}}}
    write(profile / "package.json", manifest)
    (profile / "node_modules").mkdir()
    (profile / "node_modules" / name).symlink_to(folder)
    with harness as dsh:
        assert dsh.session(workspace).call("intent_run", graph=graph(node("a"))).json["status"] == "ok"


def test_a_misspelt_key_in_the_row_is_named():
    with pytest.raises(IntentnetError, match="Did you mean 'sources'"):
        read_row({"source": "./intents"})


def test_the_rows_keys_go_over_its_files_and_only_graphs_come_from_a_workspace(network, tmp_path):
    settings = {"executor": {"maxLoops": 7, "maxParallel": 2}, "sources": ["graphs", "../shared"]}
    file = write(tmp_path / "project/intentnet.yaml", settings | {"catalogs": ["tools.json"]})
    [row] = network.dsh_patch(config_file=file)[0]["insert"]
    written = {key: value for key, value in row["config"].items() if key != "interpreter"}
    written |= {"executor": {"maxParallel": 9}, "timeoutMs": 5, "observability": {"logPath": "traces"}}
    write(file.parent / "graphs/a.intent.json", graph(node("a")))
    workspace = SessionWorkspace(read_row(written), file.parent)
    config = workspace.config
    assert (config.executor.max_loops, config.executor.max_parallel, config.graphgpt.timeout_ms) == (7, 9, 5)
    assert (config.sources, config.catalogs) == ([tmp_path / "shared"], [])
    assert config.observability.log_path == file.parent / "traces"
    assert list(workspace.library.look().by_id) == ["test"]
