import pytest

from intentnet.config import Config, load_config
from intentnet.tools.catalogue import Catalogue


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    """Several servers here never exit by themselves."""
    monkeypatch.setattr("intentnet.tools.mcp_servers.process.SECONDS_TO_EXIT", 0.2)


@pytest.fixture
async def open_catalogue():
    """Takes servers as a first argument and other config keys by name. Closes what it opens."""
    opened = []

    def open_one(servers=None, *, functions=(), **settings):
        config = servers if isinstance(servers, Config) else load_config({"mcpServers": servers, **settings})
        opened.append(Catalogue(config, functions))
        return opened[-1]

    yield open_one
    for catalogue in opened:
        await catalogue.close()
