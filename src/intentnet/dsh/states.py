"""The cognitive states of DSH's sessions: capturing them, and the `cspStore` service."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from intentnet import csp
from intentnet.config import Config
from intentnet.csp.state import Mode, State
from intentnet.operations import csp as operations
from intentnet.operations.context import Caller, Context, Workspace
from intentnet.operations.csp_agent import LIVE_STATE, save_session
from intentnet.problems import IntentnetError

_MOST_FOLLOWED = 32
Events = list[dict[str, Any]]


def _subagent_log(session: str) -> Path | None:
    """The relay starts this process in `$DSH_HOME/profiles/NAME`, and withholds DSH's variables."""
    from intentnet.transcripts.dsh import find_log

    workspaces = (Path.cwd().parent.parent / "sessions").glob("*")
    return next(filter(None, (find_log(each, session) for each in workspaces)), None)


class _Followed:
    """A session whose log has been read up to `last_seq`."""

    def __init__(self, header: dict[str, Any]):
        self._capture = csp.SessionCapture(header, _subagent_log)
        self.last_seq = -1
        self.in_order = asyncio.Lock()
        self._reading = threading.Lock()  # a thread goes on when its caller is cancelled

    def state_after(self, events: Events) -> State:
        """`events` leave no gap, and may begin with some that were read before."""
        with self._reading:
            self._capture.feed(events)
            self.last_seq = max(self.last_seq, events[-1]["seq"] if events else -1)
            return self._capture.state()


_followed: dict[str, _Followed] = {}


def _follow(session: str, followed: _Followed) -> _Followed:
    _followed.pop(session, None)
    _followed[session] = followed
    if len(_followed) > _MOST_FOLLOWED:
        del _followed[next(iter(_followed))]
    return followed


async def capture_turn(
    config: Config, header: dict[str, Any], events: Events, read_all: Callable[[], Awaitable[Events]]
) -> None:
    """The whole log is read only when the turn does not follow on from what was read before."""
    session, end = header["id"], events[-1]["seq"]
    followed = _follow(session, _followed.get(session) or _Followed(header))
    async with followed.in_order:
        if events[0]["seq"] > followed.last_seq + 1:
            events = [each for each in await read_all() if each["seq"] <= end]
        save_session(config, session, await asyncio.to_thread(followed.state_after, events), automatic=True)


async def live_state(session: str, read_after: Callable[[int], Awaitable[dict[str, Any]]]) -> State:
    """`read_after(seq)` gives the header as `session`, and the later `events`."""
    known = _followed.get(session)
    log = await read_after(known.last_seq if known else -1)
    followed = _follow(session, known or _followed.get(session) or _Followed(log["session"]))
    async with followed.in_order:
        return await asyncio.to_thread(followed.state_after, log["events"])


class _HandoffOptions(Struct, forbid_unknown_fields=True):
    mode: Mode | None = None
    continuation_prompt: str | None = None
    required_capabilities: list[str] | None = None
    ttl_seconds: int = 3600
    reason: str | None = None


def _typed(value: Any, kind: Any, name: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise IntentnetError("bad_usage", f"{name}: {error}") from None


async def save(config: Config, state: Any = None) -> dict[str, Any]:
    loaded = csp.load_state(_typed(state, dict, "state"))
    return {"id": loaded.id, "version": operations.store_of(config).save(loaded)}


async def get(config: Config, id: Any = None) -> dict[str, Any]:
    return csp.to_json(operations.store_of(config).get(_typed(id, str, "id")))


async def list_(config: Config, limit: Any = 100) -> list[dict[str, Any]]:
    return operations.store_of(config).summaries(_typed(limit, int, "limit"))


async def capture(config: Config, session: Any = None) -> dict[str, Any]:
    state, version = save_session(config, session, await LIVE_STATE.get()(_typed(session, str, "session")))
    return await get(config, f"{state.id}@{version}")


async def handoff(config: Config, id: Any = None, options: Any = None) -> dict[str, str]:
    store, given = operations.store_of(config), _typed(options or {}, _HandoffOptions, "options")
    state = store.get(_typed(id, str, "id"))
    token = csp.create_handoff(state, **msgspec.structs.asdict(given), credentials=config.credentials)
    return {"id": store.save_token(token), "token": token}


async def verify(config: Config, token: Any = None, capabilities: Any = None) -> dict[str, Any]:
    offered = _typed(capabilities or [], list[str], "capabilities")
    return await operations.verified(
        Context(Workspace(config), Caller()), _typed(token, str, "token"), offered
    )


CSP_STORE: dict[str, Callable[..., Awaitable[Any]]] = {
    "save": save,
    "get": get,
    "list": list_,
    "capture": capture,
    "handoff": handoff,
    "verify": verify,
}
