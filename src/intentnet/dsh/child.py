"""Serves the relay's requests. All sessions of one DSH process share this one."""

import asyncio
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from intentnet.config import load_config
from intentnet.csp.state import State
from intentnet.dsh.channel import Channel
from intentnet.dsh.extensions import SERVICES, TURN_LISTENERS, Turn
from intentnet.dsh.host import LIVE_CALL, HostTool, LiveCall
from intentnet.dsh.row import Row, read_row
from intentnet.dsh.states import live_state
from intentnet.dsh.workspaces import SessionWorkspace
from intentnet.engine.progress import Listener
from intentnet.engine.runs import Host
from intentnet.operations.context import Caller, Context, Workspace
from intentnet.operations.csp_agent import LIVE_STATE
from intentnet.problems import IntentnetError, shell_word
from intentnet.serving import questions, toolbox
from intentnet.serving.toolbox import Definition, Reply
from intentnet.tools.host_effects import HOST_EFFECTS

# No graph gets these names even in a session without such a tool, because the host may add it later.
_RESERVED_NAMES = {*HOST_EFFECTS, "pwsh", "structured_output"}


class _Session(Struct):
    id: str
    cwd: str


class _Call(Struct):
    call: str
    session: _Session
    name: str
    args: Any
    tools: list[HostTool]
    capabilities: list[Any] = []


class Child:
    def __init__(self, channel: Channel):
        self._channel = channel
        self._written_row: dict[str, Any] = {}
        self._workspaces: dict[Path, SessionWorkspace] = {}
        self._live: dict[asyncio.Task[Any], LiveCall] = {}

    async def handle(self, method: str, params: Any) -> Any:
        LIVE_STATE.set(self._live_state)
        match method:
            case "start":
                return self._start(params["row"])
            case "graphTools":
                return self._graph_tools(convert(params["session"], _Session))
            case "call":
                reply = await self._call(convert(params, _Call))
                return {"text": reply.text, "json": reply.json, "isError": reply.is_error}
            case "service":
                return await SERVICES[params["service"]][params["method"]](self._row.config, *params["args"])
            case "turnEnded":
                session = convert(params["session"], _Session)
                return await self._turn_ended(session, params["header"], params["events"])
        raise IntentnetError("bad_usage", f"unknown request '{method}'", "Run `intentnet dsh install` again.")

    def withdraw(self, handling: asyncio.Task[Any], reason: str) -> None:
        """Quitting DSH or closing a session is no decision against its runs."""
        if reason == "disposed" and handling in self._live:
            self._live[handling].interrupt(handling)
        else:
            handling.cancel()

    async def close(self) -> None:
        """Runs are interrupted, and go on at their session's next `intent_status`."""
        for handling, live in self._live.items():
            live.interrupt(handling)
        await asyncio.gather(*(each.close() for each in self._workspaces.values()))

    @cached_property
    def _row(self) -> Row:
        """A failure is not remembered, so a config file that is mended needs no restart."""
        return read_row(self._written_row)

    def _start(self, row: dict[str, Any]) -> dict[str, Any]:
        self._written_row = row
        try:
            config = self._row.config
        except IntentnetError:  # DSH still starts, and each call says what is wrong
            config = load_config({})
        return {
            "tools": [
                _for_host(each) for each in toolbox.operation_tools(Context(Workspace(config), Caller()))
            ],
            "services": {name: list(methods) for name, methods in SERVICES.items()},
            "wantsTurns": any(each.is_wanted(config) for each in TURN_LISTENERS),
        }

    def _workspace(self, session: _Session) -> SessionWorkspace:
        folder = Path(session.cwd).resolve()
        if folder not in self._workspaces:
            self._workspaces[folder] = SessionWorkspace(self._row, folder)
        return self._workspaces[folder]

    def _context(self, session: _Session, listener: Listener | None = None) -> Context:
        return Context(self._workspace(session), Caller(False, Host("dsh", session.id, listener)))

    def _graph_tools(self, session: _Session) -> list[dict[str, Any]]:
        return [
            _for_host(each)
            for each in toolbox.graph_tools(self._context(session))
            if each.name not in _RESERVED_NAMES and not each.name.startswith("mcp__")
        ]

    async def _call(self, call: _Call) -> Reply:
        if not isinstance(call.args, dict):
            raise IntentnetError("bad_usage", "the arguments must be a JSON object")
        live = LiveCall(self._channel, call.call, call.tools)
        LIVE_CALL.set(live)
        if handling := asyncio.current_task():
            self._live[handling] = live
            handling.add_done_callback(self._live.pop)
        context = self._context(call.session, lambda progress: live.carries(progress.run_id))
        context.workspace.catalogue.offer_capabilities(call.capabilities)
        reply = await toolbox.call(context, call.name, call.args)
        while question := await questions.question_after(context, reply):
            live.carries(question.run_id)
            try:
                said = await live.ask(question)
            except asyncio.CancelledError:
                if not live.is_interrupted:
                    with suppress(IntentnetError):  # it may have been ended from the terminal
                        await context.workspace.runs.cancel(question.run_id)
                raise
            if said is None:
                how = _how_to_answer(question, self._workspace(call.session), self._row)
                return Reply(reply.value | {"next": how})
            reply = await questions.answer(context, question.item_id, said)
        return reply

    async def _live_state(self, session_id: str) -> State:
        return await live_state(
            session_id,
            lambda seq: self._channel.request("readSession", {"session": session_id, "after": seq}),
        )

    async def _turn_ended(self, session: _Session, header: Any, events: Any) -> None:
        async def read_all_events() -> Any:
            return (await self._channel.request("readSession", {"session": session.id}))["events"]

        context, turn = self._context(session), Turn(header, events, read_all_events)
        # Side by side, so that one that fails keeps the turn from no other.
        wanted = (each for each in TURN_LISTENERS if each.is_wanted(self._row.config))
        await asyncio.gather(*(each.hear(context, turn) for each in wanted))


def _for_host(tool: Definition) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}


def _how_to_answer(question: questions.Question, workspace: SessionWorkspace, row: Row) -> str:
    # Without a path of its own, a config file would lead the terminal to the journal of that file's folder.
    file = row.config.file if row.has_journal_path else None
    option = f" --config {shell_word(str(file))}" if file else ""
    return (
        f"Only the user can answer, and has not. They can run, in {workspace.folder}: "
        f"intentnet review {question.item_id} ANSWER{option} (ANSWER is {' or '.join(question.answers)}). "
        "Then call intent_status, which otherwise asks them again."
    )


async def serve(outgoing: int) -> None:
    """Until stdin closes. `outgoing` is the descriptor that was stdout."""
    # A Python tool that reads stdin must not eat the relay's messages.
    incoming = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    channel = Channel(incoming, os.fdopen(outgoing, "wb"))
    child = Child(channel)
    try:
        await channel.serve(child)
    finally:
        await child.close()
