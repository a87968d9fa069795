"""The docs' first steps, in the `web` profile, where a session's tools come from its preset."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from graphs import graph, node
from harness import Call, ScriptedModel
from harness.process import API_KEY, NO_TELEMETRY, offline_patches
from terminal import intentnet, write

HERE = Path(__file__).parent


def shell(command):
    ran = node("a", "sh", args={"command": command, "description": "Try"})
    return Call("intent_run", graph=graph(ran, output="${nodes.a}"))


SCRIPTS = {
    "standard": [Call("list_todos")],
    "ptc": [Call("run_code", code="return await tools.list_todos({})", description="List")],
    "minimal": [shell("echo 你好"), shell("(exit 3)"), shell("exit")],
}


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """By preset."""
    folder = tmp_path_factory.mktemp("web")
    project, page = folder / "project", (HERE.parents[1] / "docs/dsh.md").read_text("utf-8")
    write(project / "intents/todos.intent.yaml", page.partition("```yaml\n")[2].partition("```")[0])
    write(project / "a.py", "  # TODO: one\npass\n# TODO: two\n")
    with closing(ScriptedModel()) as model:
        model.person = lambda question: None
        for preset, steps in SCRIPTS.items():
            model.on(f"[{preset}]", *steps)
        env = os.environ | NO_TELEMETRY | {"DEEPSEEK_BASE_URL": model.url, "DEEPSEEK_API_KEY": API_KEY}
        env |= {"DSH_HOME": str(folder / "dsh"), "INTENTNET_HOME": str(folder / "intentnet")}
        env["DSH_PERMISSION_MODE"] = "danger-full-access"  # so that it runs without bubblewrap
        config = write(folder / "config.yaml", {"aliases": {"sh": "dsh:bash"}})
        intentnet("dsh", "install", "--config", config, env=env)
        visits = {"cwd": str(project), "presets": list(SCRIPTS)}
        rows = [{"id": "browser", "name": str(HERE / "browser.mjs"), "config": visits}]
        patch = write(folder / "patch.json", offline_patches(model, rows))
        argv = [Path(sys.executable).with_name("dsh"), "web", "--patch", patch, "--no-open", "--port", "0"]
        with subprocess.Popen(argv, cwd=project, env=env, stdout=subprocess.PIPE) as dsh:
            try:
                return json.loads(next(line for line in dsh.stdout if line.startswith(b"visited "))[8:])
            finally:
                dsh.terminate()


def data(events, kind):
    return [each["data"] for each in events if each["type"] == kind]


def replies(events):
    return [json.loads(each["message"]["content"][0]["text"]) for each in data(events, "tool/result")]


@pytest.mark.parametrize("preset", ["standard", "ptc"])
def test_the_graph_in_the_docs_does_what_the_page_says(events, preset):
    assert [each["output"] for each in replies(events[preset])] == [2]
    [written] = data(events[preset], "todo/write")
    assert [each["content"] for each in written["todos"]] == ["a.py:1 # TODO: one", "a.py:3 # TODO: two"]


def test_the_persistent_shell_gives_results_like_the_usual_one(events):
    done, failed, lost = replies(events["minimal"])
    assert (done["output"]["exitCode"], done["output"]["stdout"]["text"]) == (0, "你好")
    assert failed["status"] == "failed"
    assert [each["kind"] for each in lost["pending"]] == ["in_doubt"]
