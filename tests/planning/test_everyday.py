"""The rule planner on the catalogues of real servers, with no examples."""

import asyncio
import re
import shutil
import subprocess
import sys

import pytest
from servers import FOLDER

from intentnet import Network
from intentnet.config import load_config
from intentnet.planning.rule import RulePlanner
from intentnet.tools.catalogue import Catalogue

PACKAGES = FOLDER / "npm/node_modules/@modelcontextprotocol"
pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and PACKAGES.is_dir()),
    reason="needs node, and `npm install --no-package-lock` in tests/servers/npm",
)


def servers(folder):
    return {
        "git": {"command": sys.executable, "args": ["-m", "mcp_server_git"]},
        "fs": {"command": "node", "args": [str(PACKAGES / "server-filesystem/dist/index.js"), str(folder)]},
        "memory": {"command": "node", "args": [str(PACKAGES / "server-memory/dist/index.js")]},
    }


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everyday")

    async def listed():
        catalogue = Catalogue(load_config({"mcpServers": servers(folder)}), ())
        try:
            return await catalogue.list()
        finally:
            await catalogue.close()

    planner, tools = RulePlanner(folder), asyncio.run(listed())
    return lambda request: planner.plan(request, tools)


def calls(plan):
    def shown(value):
        name = re.fullmatch(r"\$\{input\.(\w+)\}", value)
        return str(plan.input.get(name[1], "?")) if name else value[2:-1].replace("nodes.", "")

    return " ".join(f"{n['id']}({', '.join(map(shown, n['args'].values()))})" for n in plan.graph["nodes"])


SAVED_LOG = "git_log(/srv/app, 5) write_file(NOTES.md, str(git_log))"
SAVED_STATUS = "git_status(/srv/app) write_file(status.txt, str(git_status))"


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("get the last 5 commits of /srv/app and write them to the file NOTES.md", SAVED_LOG),
        ("获取 /srv/app 最近 5 次提交的日志，把结果写入文件 NOTES.md", SAVED_LOG),
        ("write the git status of /srv/app to status.txt", SAVED_STATUS),
        ("查看仓库 /srv/app 的状态并保存到 status.txt", SAVED_STATUS),
        (
            "list the directory /srv/docs, then write the output to index.txt",
            "list_directory(/srv/docs) write_file(index.txt, list_directory.content)",
        ),
        (
            'search the knowledge graph for "release" and write the results to found.json',
            "search_nodes(release) write_file(found.json, str(search_nodes))",
        ),
        ('read a.txt and write "done" to b.txt', "read_text_file(a.txt) write_file(b.txt, done)"),
        ("find the files matching *.py in /srv/app", "search_files(/srv/app, *.py)"),
        (
            "create the directory /srv/old and move a.log to /srv/old/a.log",
            "create_directory(/srv/old) move_file(a.log, /srv/old/a.log)",
        ),
        ("show the git status of /srv/app, then commit it", "git_status(/srv/app) git_commit(/srv/app, ?)"),
    ],
)
def test_an_everyday_request_gets_its_calls(plan, request_, expected):
    made = plan(request_)
    assert (calls(made), made.notes) == (expected, [])


@pytest.mark.parametrize(
    ("served", "unserved"),
    [
        ("get the last 5 commits of /srv/app, write them to NOTES.md ", "and remember the release"),
        ("get the file info of report.pdf ", "and delete the file"),
        ("read the file todo.md, ", "translate it into French"),
        ("read notes.txt ", "and write a poem about it to poem.txt"),
        ("查看仓库 /srv/app 的状态，", "部署网站"),
    ],
)
def test_a_step_that_no_tool_serves_is_named_and_lowers_the_confidence(plan, served, unserved):
    made = plan(served + unserved)
    assert made.notes == [f"No tool is known to serve “{unserved}”."]
    assert made.confidence < min(0.5, plan(served).confidence)


async def test_a_result_without_a_schema_is_written_as_text(plan, tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "trunk", tmp_path], check=True)
    made, file = plan("write the git status of /srv/app to status.txt"), tmp_path / "status.txt"
    async with Network({"mcpServers": servers(tmp_path)}) as network:
        await network.run(made.graph, input={"repo_path": str(tmp_path), "path": str(file)})
    assert "trunk" in file.read_text("utf-8")
