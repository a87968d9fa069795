"""One DSH process and its sessions."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from functools import cache
from pathlib import Path

import psutil
from deepseek_harness import DeepSeekHarness

from harness.model import Call, Result, ScriptedModel
from intentnet import SyncNetwork

API_KEY = "scripted-model-key"
NO_TELEMETRY = {"DSH_TELEMETRY_DISABLED": "1", "DO_NOT_TRACK": "1"}
# Telemetry, uploads, accounts, the web, and the extra model request that names a session.
_OFF = (
    *("session-telemetry-otel", "session-log-deepseek", "plugin-package-inventory-deepseek"),
    *("deepseek-account", "llm-deepseek-account", "session-title-llm"),
    *("web-search-deepseek", "web-deepseek-api", "web-fetch-http", "tool-web"),
)


@cache
def why_no_sandbox():
    """None where DSH's `bash` and `workflow` can run."""
    if sys.platform != "linux":
        return None
    if not shutil.which("bwrap"):
        return "DSH's sandbox needs bubblewrap, which is not installed"
    command = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "true"]
    probe = subprocess.run(command, capture_output=True, text=True)
    return f"bubblewrap does not work here: {probe.stderr.strip()}" if probe.returncode else None


def mcp_row(name, server, **config):
    """Gives the host an MCP server, such as one from `servers`."""
    config = {"serverName": name, "transport": "stdio", "failOnStartupError": True, **server, **config}
    return {"id": f"mcp-{name}", "name": "@deepseek-ai/dsh-mcp-client", "config": config}


def offline_patches(model, rows=()):
    user = {"id": "user", "name": str(Path(__file__).with_name("user.mjs")), "config": {"url": model.url}}
    return [*({"id": each, "disabled": True} for each in _OFF), {"insert": [user, *rows]}]


class Harness:
    """`row` is added to the plugin's config; None leaves the plugin out. `rows` are inserted too.

    DSH starts in `folder`, and keeps its home and intentnet's (`self.env`) there.
    """

    def __init__(self, folder, row=(), *, rows=(), config_file=None, env=()):
        self.folder, self.model = Path(folder), ScriptedModel()
        self.home = self.folder / "dsh-home"
        self.env = {"INTENTNET_HOME": str(self.folder / "intentnet-home"), "DSH_HOME": str(self.home)}
        patches = offline_patches(self.model, rows)
        if row is not None:
            with SyncNetwork({}) as network:
                patches += network.dsh_patch(config_file=config_file)
            patches[-1]["insert"][0]["config"].update(row)
        self.folder.mkdir(parents=True, exist_ok=True)
        patch_file = self.folder / f"patch-{uuid.uuid4().hex[:8]}.yml"
        patch_file.write_text(json.dumps(patches), encoding="utf-8")
        self.sdk = DeepSeekHarness(
            dsh_home=str(self.home),
            cwd=str(self.folder),
            patches=(str(patch_file),),
            base_url=self.model.url,
            api_key=API_KEY,
            env=NO_TELEMETRY | self.env | dict(env),
            initialize_timeout_seconds=120,
            shutdown_timeout_seconds=10,
        )

    def __enter__(self):
        try:
            self.sdk.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.sdk.close()
        self.model.close()

    def session(self, workspace=None, *, resume=None):
        """A new session in `workspace`, or the stored one whose id is `resume`."""
        config, cwd = self.sdk.config, os.path.realpath(workspace or self.folder)
        self.sdk.client.initialize(cwd=cwd, provider=config.provider, model=config.model)
        return Session(self, self.sdk.resume_session(resume) if resume else self.sdk.start_session())

    @property
    def child(self):
        """The plugin's Python process."""
        family = psutil.Process(self.sdk.client._proc.pid).children()
        [found] = [each for each in family if each.is_running() and each.cmdline()[-2:] == ["dsh", "child"]]
        return found


class Session:
    """DSH creates it at its first turn, in the workspace that `Harness.session` was last given."""

    def __init__(self, harness, sdk_session):
        self.id, self.events = sdk_session.id, []
        self._harness, self._sdk = harness, sdk_session

    def turn(self, *steps, prompt=""):
        """The model takes `steps` (see `ScriptedModel.on`). Gives the results of its tool calls."""
        mark = f"[{uuid.uuid4().hex[:8]}]"
        self._harness.model.on(mark, *steps)
        ran = self._sdk.run(f"{prompt} {mark}".strip())
        self.events += ran.events
        assert ran.finish_reason != "error", ran.events[-1]
        messages = [each["data"]["message"] for each in ran.events if each["type"] == "tool/result"]
        return [
            Result("".join(block.get("text", "") for block in each["content"]), each["isError"])
            for each in messages
        ]

    def call(self, name, /, **arguments):
        [result] = self.turn(Call(name, **arguments))
        return result

    def tools(self):
        """The definitions that the model is sent."""
        seen = {}
        self.turn(lambda request: seen.update(request.tools) or "done")
        return seen

    def stop(self):
        """Press the stop button. The SDK has none, so another session does it."""
        assert not self._harness.session().call("press_stop", session=self.id).is_error
