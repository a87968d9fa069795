import os

import dev_server
import pytest
import rig


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return min(os.cpu_count() + 1, 8)  # many tests wait for a server or a timeout


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Every test works in an empty folder, with a user folder of its own."""
    folder = tmp_path / "workspace"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("INTENTNET_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    return folder


@pytest.fixture(scope="session")
def temporal_server():
    if not dev_server.is_installed():
        pytest.skip(dev_server.ABSENT)
    # It asks for a new history early, so that runs of a few dozen calls continue as new.
    settings = dev_server.QUICK | {"limit.historyCount.suggestContinueAsNew": 100}
    with dev_server.DevServer(settings=settings) as server:
        yield server


@pytest.fixture
def temporal(temporal_server, monkeypatch):
    """The settings of a task queue of its own. The rig's networks use it, and have a worker."""
    settings = {"address": temporal_server.address, "taskQueue": f"test-{os.urandom(4).hex()}"}
    monkeypatch.setattr(rig, "temporal", settings)
    return settings
