import json
import sys

import pytest
from servers import raw_server
from terminal import Finished, write

from intentnet.cli import commands, main, output
from intentnet.trust import grant_trust


@pytest.fixture
def here(monkeypatch, capfd):
    """`terminal.intentnet` in the test's own process, for commands that import no tool and meet no signal."""
    for module in (commands, output):
        monkeypatch.setattr(module, "reserve_stdout", lambda: 1)
    monkeypatch.setattr(commands, "_end_like_ctrl_c", lambda *signals: None)

    def run(*args, code=0):
        words = [json.dumps(each) if isinstance(each, dict | list) else str(each) for each in args]
        monkeypatch.setattr(sys, "argv", ["intentnet", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        done = Finished(ended.value.code, *capfd.readouterr())
        assert done.code == code, done
        return done

    return run


@pytest.fixture
def trusted_config():
    """Writes `intentnet.yaml` and trusts it."""

    def make(**settings):
        file = write("intentnet.yaml", settings)
        grant_trust(file.absolute(), file.read_text(encoding="utf-8"))

    return make


@pytest.fixture
def server(trusted_config):
    """A workspace with the MCP server `raw`."""
    trusted_config(mcpServers={"raw": raw_server()})


@pytest.fixture
def python_tools(trusted_config):
    """A workspace with Python tools, which start far sooner than an MCP client."""
    write(
        "shop.py",
        '''
import asyncio, os, pathlib
import intentnet

@intentnet.tool
async def append(line: str, wait_for: str = "") -> str:
    """Adds a line to the log."""
    with open("log", "a") as log:
        print(line, file=log)
    while wait_for and not os.path.exists(wait_for):
        await asyncio.sleep(0.005)
    return line

@intentnet.tool(read_only=True)
def read(path: str) -> str:
    return pathlib.Path(path).read_text()

@intentnet.tool(read_only=True)
def noisy() -> int:
    print("from the tool")
    return os.system("echo from its child")
''',
    )
    trusted_config(python=["shop"])
