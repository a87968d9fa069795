"""A real `intentnet studio` and a real browser, each shared by the tests of a module."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from intentnet import SyncNetwork

_INTENTNET = [sys.executable, "-m", "intentnet"]
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=30_000)


@dataclass
class Studio:
    folder: Path
    """The workspace, as `furnish` left it."""
    environment: dict
    address: str = ""
    """As it was printed, with the token."""

    @property
    def url(self):
        return self.address.partition("/?")[0]

    def start(self, *arguments):
        return subprocess.Popen(
            [*_INTENTNET, *arguments, "--json"], cwd=self.folder, env=self.environment, stdout=subprocess.PIPE
        )

    def cli(self, *arguments):
        """What a command prints with --json, in another process."""
        return json.loads(self.start(*arguments).communicate()[0])


@pytest.fixture(scope="module")
def furnish():
    return lambda studio: studio.cli("init", "--example", "analyze-and-report")


@pytest.fixture(scope="module")
def studio(tmp_path_factory, furnish):
    home, errors = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("log") / "stderr"
    studio = Studio(tmp_path_factory.mktemp("studio"), os.environ | {"INTENTNET_HOME": str(home)})
    studio.environment.pop("PYTEST_CURRENT_TEST")  # NiceGUI acts differently where it sees this
    furnish(studio)
    argv = [*_INTENTNET, "studio", "--no-open"]
    with (
        errors.open("w") as log,
        subprocess.Popen(
            argv, cwd=studio.folder, env=studio.environment, stdout=subprocess.PIPE, stderr=log, text=True
        ) as server,
    ):
        try:
            studio.address = server.stdout.readline().strip()
            assert studio.address, errors.read_text()
            yield studio
        finally:
            server.terminate()
    assert "Traceback" not in errors.read_text(), errors.read_text()


@pytest.fixture
def elsewhere(studio, workspace, monkeypatch):
    """A network in the studio's workspace, but in the test's process."""
    monkeypatch.chdir(studio.folder)
    monkeypatch.setenv("INTENTNET_HOME", studio.environment["INTENTNET_HOME"])
    with SyncNetwork() as network:
        yield network


@pytest.fixture(scope="module")
def browser(studio):
    """A browser context that has the token. Playwright occupies the thread's event loop while it lives."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_FLAGS)
        context = launched.new_context(base_url=studio.url, viewport={"width": 1280, "height": 860})
        context.request.get(studio.address, max_redirects=0)
        yield context
        launched.close()


@pytest.fixture
def page(browser, studio):
    """`page.goto("/runs")` works. A console error or a request to anywhere else fails the test."""
    page, faults = browser.new_page(), []
    own = (f"{studio.url}/", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    page.close()
    assert not faults
