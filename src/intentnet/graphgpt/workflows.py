"""One call of a workflow, through the worker or the configured command."""

import errno
import json
import os
import shutil
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from intentnet import limits
from intentnet.config import Config, Server
from intentnet.config.sensitive import find_credentials
from intentnet.credentials import Credentials
from intentnet.graphgpt.messages import ANSWER, Action, Request
from intentnet.graphgpt.process import Process, within
from intentnet.graphgpt.workers import new_worker, worker_environment
from intentnet.problems import IntentnetError, missing_extra
from intentnet.tools.processes import happens

_SECONDS_TO_LOAD = 60


class Outcome(Struct, frozen=True):
    exit_code: int | None
    """None when the workflow did not get to say how it ended."""
    stdout: str
    stderr: str
    truncated: bool


class Workflows:
    def __init__(self, config: Config):
        self._config = config
        self._worker = new_worker()
        self._credentials = lru_cache(maxsize=1)(self._find_credentials)

    async def perform(
        self,
        action: Action,
        root: Path,
        workflow: str,
        *,
        input: dict[str, Any],
        thread: str | None = None,
        resume: Any = None,
        configurable: dict[str, Any] | None = None,
        most_chars: int,
        masked: bool,
    ) -> Outcome:
        """`workflow` comes from `locate`. An `IntentnetError` means that nothing of it has run."""
        request = Request(
            action, str(root), workflow, input, thread, resume, configurable or {}, worker_environment()
        )
        line = json.dumps(msgspec.structs.asdict(request)).encode() + b"\n"
        if len(line) > limits.VALUE_BYTES:
            message = f"the input is over the limit of {limits.VALUE_BYTES // limits.MB} MB"
            raise IntentnetError("input_too_large", message)
        settings = self._config.graphgpt
        process, is_sent = await self._start(request, most_chars), False
        try:
            await happens(process.is_ready, _SECONDS_TO_LOAD)
            if process.stdin and process.is_ready.is_set() and not process.has_exited.is_set():
                process.stdin.write(line)
                is_sent = True
            may_run = is_sent or bool(settings.command)
            is_in_time = may_run and await happens(process.has_exited, settings.timeout_ms / 1000)
        finally:
            await process.end()
        if not settings.command:
            await self._worker.stand_by()
        stdout, stderr = process.texts(self._credentials(tuple(os.environ.items())).mask if masked else str)
        if not may_run:
            raise IntentnetError("worker_failed", f"GraphGPT could not be loaded: {stderr.strip()[-500:]}")
        code = process.exit_code if is_in_time else None
        has_answered = code is not None and code >= 0
        if not settings.command:
            has_answered, stdout = has_answered and stdout.startswith(ANSWER), stdout.removeprefix(ANSWER)
        if not is_in_time:
            stderr += f"stopped after {settings.timeout_ms} ms, which is `graphgpt.timeoutMs`\n"
        elif not has_answered:
            how = "its worker died" if code is None else f"its process ended with code {code}"
            code, stderr = None, f"{stderr}the workflow gave no answer: {how}\n"
        kept = within(most_chars, stdout, stderr, has_failed=code != 0)
        return Outcome(code, *kept, truncated=kept != (stdout, stderr))

    async def close(self) -> None:
        await self._worker.close()

    async def _start(self, request: Request, most_chars: int) -> Process:
        command = self._config.graphgpt.command
        if not command and not find_spec("graphgpt"):
            raise missing_extra("GraphGPT", "graphgpt")
        try:
            if not command:
                return await self._worker.start(request.action, most_chars)
            program, *words = [command] if isinstance(command, str) else command
            # A relative path starts at the config's folder. On Windows, `which` is what finds a .cmd.
            found = shutil.which(self._config.folder / program if Path(program).name != program else program)
            argv = [str(found or program), *words, *_arguments(request)]
            return await Process(most_chars, announces_itself=False).spawn(
                argv, request.root, dict(os.environ)
            )
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and error.errno == errno.E2BIG:
                hint = "Without `graphgpt.command`, the worker takes it."
                raise IntentnetError(
                    "input_too_large", "the input does not fit a command line", hint
                ) from None
            hint = "`graphgpt.command` is a list of a program and its arguments." if command else ""
            raise IntentnetError(
                "worker_failed", f"GraphGPT cannot be started: {error}", hint or None
            ) from None

    def _find_credentials(self, environment: tuple[tuple[str, str], ...]) -> Credentials:
        """A workflow sees every variable, so each is judged like one that a server's settings read."""
        variables = dict(environment)
        workflow = Server("graphgpt", "", [], {}, "", "", {}, 0, variables, [])
        return find_credentials([*self._config.mcp_servers.values(), workflow], self._config, variables)


def _arguments(request: Request) -> list[str]:
    path = f"./{request.workflow}" if request.workflow.startswith("-") else request.workflow
    if request.action != "run":
        return [request.action, path, *(["--output", "json"] if request.action == "validate" else [])]
    options = [f"--thread-id={request.thread}"] if request.thread else []
    if request.configurable:
        options += ["--config", json.dumps({"configurable": request.configurable})]
    if request.resume is None:
        return ["run", path, "--input", json.dumps(request.input), *options]
    return ["run", path, f"--resume={json.dumps(request.resume)}", *options]
