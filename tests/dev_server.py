"""A real Temporal server on loopback."""

import os
import shutil
import socket
import subprocess
import time

ABSENT = "needs the `temporal` command on the PATH (conda-forge's temporalio-cli)"
# By default the dev server paces its queues at about 100 ms an activity, and its timers at a second.
QUICK = {
    "history.transferProcessorMaxPollRPS": 10_000,
    "history.visibilityProcessorMaxPollRPS": 10_000,
    "history.timerProcessorMaxPollRPS": 10_000,
    "history.timerProcessorMaxTimeShift": '"10ms"',
    "matching.numTaskqueueReadPartitions": 1,
    "matching.numTaskqueueWritePartitions": 1,
}


def is_installed():
    return shutil.which("temporal") is not None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class DevServer:
    """With a `file`, it can be killed and started again."""

    def __init__(self, file=None, settings=QUICK):
        self._port = free_port()
        self.address = f"127.0.0.1:{self._port}"
        self._argv = ["temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
        self._argv += ["--port", str(self._port), *(["--db-filename", str(file)] if file else [])]
        for key, value in (settings | {"frontend.enableServerVersionCheck": "false"}).items():
            self._argv += ["--dynamic-config-value", f"{key}={value}"]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        environment = os.environ | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        self.process = subprocess.Popen(self._argv, env=environment, **quiet)
        ask = ["temporal", "workflow", "count", "--address", self.address]
        deadline = time.monotonic() + 60
        while subprocess.run(ask, **quiet).returncode:
            assert self.process.poll() is None and time.monotonic() < deadline, "the server did not start"
            time.sleep(0.1)

    def kill(self):
        self.process.kill()
        self.process.wait()
