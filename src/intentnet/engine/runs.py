"""The one interface through which operations reach runs, wherever those are executed."""

import asyncio
from collections.abc import AsyncIterator, Collection
from typing import Any, Protocol

from msgspec import Struct

from intentnet.engine.events import Answer
from intentnet.engine.log import RunLog
from intentnet.engine.program import Program, Tools
from intentnet.engine.progress import Listener
from intentnet.engine.report import Run, RunSummary
from intentnet.problems import IntentnetError

FINAL = ("ok", "rejected", "cancelled")
"""A run with one of these statuses makes no more calls."""
ENDED = (*FINAL, "failed")
_READ_TOGETHER = 8


class Host(Struct, frozen=True):
    """Where a run is driven from. A run continues only under the `name` that it started with."""

    name: str = "local"
    session: str | None = None
    listener: Listener | None = None


class Launch(Struct, frozen=True):
    program: Program
    input: dict[str, Any]
    trusted: bool
    reuse: str | None = None
    """A run whose results may be taken over."""
    rerun_from: str | None = None


class Standing(Struct, frozen=True):
    status: str
    session: str | None
    can_go_on: bool
    """It has no executor, and resuming may move it."""


class Runs(Protocol):
    async def tools(self, names: Collection[str], *, live: bool) -> Tools:
        """What these names would call in a run. With `live`, the tools are ready to be called."""

    async def start(self, launch: Launch, host: Host) -> Run:
        """Execute until the run ends or waits for a person."""

    async def resume(self, run_id: str, host: Host, *, retry_failed: bool = True) -> Run: ...

    async def answer(self, item_id: str, answer: Answer, result: Any, host: Host) -> Run: ...

    async def cancel(self, run_id: str) -> Run: ...

    async def standing(self, run_id: str) -> Standing: ...

    async def show(self, run_id: str) -> Run: ...

    async def summaries(
        self, status: str | None, graph: str | None, limit: int, pending: bool = False
    ) -> list[RunSummary]: ...

    async def log(self, run_id: str) -> RunLog: ...

    async def improvised(self, most: int) -> list[str]:
        """Of the newest `most` successful runs, those whose graph no file held."""

    async def prune(self, older_than_seconds: float) -> int: ...

    async def check(self) -> str:
        """Where runs are kept. Raises if that place cannot be used."""

    async def interrupt(self) -> None:
        """End the calls of this interface that wait for a run. Comes before tools close."""

    def close(self) -> None: ...


async def logs_of(runs: Runs, run_ids: list[str]) -> AsyncIterator[RunLog]:
    """In order, less the runs that were pruned since they were listed."""

    async def read(run_id: str) -> RunLog | None:
        try:
            return await runs.log(run_id)
        except IntentnetError as error:
            if error.code != "unknown_run":
                raise
        return None

    for first in range(0, len(run_ids), _READ_TOGETHER):
        for log in await asyncio.gather(*map(read, run_ids[first : first + _READ_TOGETHER])):
            if log:
                yield log


def was_cancelled(run_id: str) -> IntentnetError:
    hint = f"`intentnet run GRAPH --reuse {run_id}` starts a new one with its results."
    return IntentnetError("run_cancelled", f"run {run_id} was cancelled", hint)


def has_ended(run_id: str, status: str) -> IntentnetError:
    return IntentnetError("run_ended", f"run {run_id} has already ended: {status}")


def network_closed() -> IntentnetError:
    message = "the network was closed while the run was under way"
    return IntentnetError("network_closed", message, "Open a network.")
