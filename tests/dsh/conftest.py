import json
import shutil
from pathlib import Path

import pytest
from harness import Harness, mcp_row
from servers import raw_server
from templates.scripts import template
from terminal import write

import intentnet

HERE = Path(__file__).parent
EXAMPLES = Path(intentnet.__file__).parent / "examples"
EXAMPLE = EXAMPLES / "analyze-and-report/intents/event-study.cdp.json"


@pytest.fixture(scope="session")
def capability():
    return json.loads(EXAMPLE.read_text("utf-8"))["capability"] | {"id": "offered@v1"}


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    """Outside every test's workspace: the folders `flows` and `templates`."""
    folder = tmp_path_factory.mktemp("shelf")
    shutil.copytree(EXAMPLES / "graphgpt/workflows", folder / "flows")
    write(folder / "templates/ops/t.js", template("return 1"))
    return folder


@pytest.fixture(scope="session")
def shared_dsh(tmp_path_factory, capability, shelf):
    folder = tmp_path_factory.mktemp("dsh")
    write(folder / ".env", "PLANTED=by the workspace\n")
    row = {
        "env": {"PYTHONPATH": str(HERE / "extension"), "GIVEN_TOKEN": "given-on-purpose"},
        "python": ["intentnet.local", "planted"],
        "mcpServers": {"own": raw_server()},
        "policy": {"deny": ["dsh:banned"]},
        "cdp": {"bindings": {"offered@v1": "dsh:analyse", "planted@v1": "dsh:mirror"}},
        "root": str(shelf / "flows"),
        "templatesDir": str(shelf / "templates"),
        "workflowToolName": "flow",
    }
    odd = json.dumps([{"name": "a.b", "inputSchema": {"type": "object"}}])
    rows = [
        {"id": "probe", "name": str(HERE / "probe.mjs"), "config": {"capabilities": [capability]}},
        mcp_row("hosted", raw_server()),
        mcp_row("odd", raw_server("--tools", odd)),
        mcp_row("hasty", raw_server(), toolCallTimeoutMs=50),
    ]
    write(folder / "dsh-home/profiles/sdk/planted.py", "")
    with Harness(folder, row, rows=rows, env={"OTHER_SECRET": "hidden"}) as harness:
        yield harness


@pytest.fixture
def dsh(shared_dsh, workspace, monkeypatch):
    """The terminal, in the test's workspace, has the same user folder as the plugin."""
    monkeypatch.setenv("INTENTNET_HOME", shared_dsh.env["INTENTNET_HOME"])
    shared_dsh.model.person = None
    shared_dsh.model.questions.clear()
    return shared_dsh


@pytest.fixture
def session(dsh, workspace):
    return dsh.session(workspace)


@pytest.fixture
def run(session):
    return lambda graph, **input: session.call("intent_run", graph=graph, input=input).json
