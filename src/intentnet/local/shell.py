"""`dsh:bash`. It has no sandbox, and nothing that a command starts outlives the call."""

import asyncio
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import psutil
from pydantic import Field
from typing_extensions import TypedDict

from intentnet.local.paths import NotBlank, SandboxMode
from intentnet.problems import shorten
from intentnet.tools.errors import OutcomeUnknown, ToolError
from intentnet.tools.lifelines import Lifeline
from intentnet.tools.process_trees import kill, terminate, tree_of
from intentnet.tools.processes import APART, SECONDS_TO_EXIT, happens, plain_environment

_LONGEST_MS = 600_000
_KEPT_BYTES = 64_000
_PLAIN_OUTPUT = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat"}
_STDOUT, _STDERR = 1, 2


class Output(TypedDict):
    text: str
    truncated: bool


class Finished(TypedDict):
    kind: Literal["foreground"]
    cwd: str
    exitCode: int
    signal: None
    timedOut: bool
    aborted: bool
    timeoutMs: int
    stdout: Output
    stderr: Output
    sandbox: dict[str, Any]


class Shell:
    def __init__(self, root: Path):
        self._root = root

    async def bash(
        self,
        description: NotBlank,
        command: NotBlank,
        timeoutMs: Annotated[int, Field(gt=0)] = 60_000,
        workdir: str | None = None,
        run_in_background: bool = False,
        sandbox_permissions: SandboxMode | None = None,
        justification: str | None = None,
    ) -> Finished:
        """Run a command with `bash -c`. Gives its exit code, and the last 64,000 bytes of each output."""
        if run_in_background:
            raise ToolError(
                "run_in_background needs DSH's jobs; a node without dependants runs beside others"
            )
        folder, milliseconds = os.path.normpath(self._root / (workdir or "")), min(timeoutMs, _LONGEST_MS)
        if not Path(folder).is_dir():
            raise ToolError(f'the workdir "{shorten(folder)}" is not a folder')
        if not (bash := shutil.which("bash")):
            raise ToolError("bash is not on the PATH")
        try:
            transport, running = await asyncio.get_running_loop().subprocess_exec(
                _Command,
                *("bash", "-c", command),
                executable=bash,
                stdin=subprocess.DEVNULL,
                cwd=folder,
                env=plain_environment() | _PLAIN_OUTPUT,
                **APART,
            )
        except (OSError, ValueError) as error:
            raise ToolError(f"the command cannot be started: {error}") from None
        with closing(Lifeline(transport.get_pid())):
            try:
                is_in_time = await happens(running.exited, milliseconds / 1000)
            finally:
                await running.end(transport)
        if not is_in_time or (code := transport.get_returncode()) is None:
            said = (running.output(_STDERR)["text"] or running.output(_STDOUT)["text"]).strip()[-300:]
            stopped = f"the command was stopped after {milliseconds} ms"
            raise OutcomeUnknown(f"{stopped}; its last output: {said}" if said else stopped)
        return {
            "kind": "foreground",
            "cwd": folder,
            "exitCode": code if code >= 0 else 128 - code,  # as the host's sandbox reports a signal
            "signal": None,
            "timedOut": False,
            "aborted": False,
            "timeoutMs": milliseconds,
            "stdout": running.output(_STDOUT),
            "stderr": running.output(_STDERR),
            "sandbox": {"mode": "danger-full-access", "denied": False},
        }


class _Command(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self._drained = asyncio.Event()
        self._tails = {_STDOUT: bytearray(), _STDERR: bytearray()}

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._tails[fd] += data
        del self._tails[fd][: -_KEPT_BYTES - 1]  # The extra byte shows that there was more.

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()

    def output(self, fd: int) -> Output:
        tail = self._tails[fd]
        return {"text": tail[-_KEPT_BYTES:].decode(errors="replace"), "truncated": len(tail) > _KEPT_BYTES}

    async def end(self, transport: asyncio.SubprocessTransport) -> None:
        """Terminate, then kill. A second cancellation skips to the killing."""
        tree = self._tree(transport.get_pid())
        try:
            terminate(tree)
            # The pipes close when the last process that holds them has gone.
            await happens(self._drained, SECONDS_TO_EXIT)
        finally:
            kill(tree and tree | self._tree(transport.get_pid()))
            try:
                await happens(self.exited, SECONDS_TO_EXIT)
            finally:
                transport.close()

    def _tree(self, leader: int) -> set[psutil.Process]:
        return tree_of(leader, is_alive=not self.exited.is_set())
