"""The activities that reach a worker's tools."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import to_builtins
from temporalio import activity

from intentnet.credentials import Credentials
from intentnet.engine.execution import error_for_storing
from intentnet.engine.failures import Failure, failure_from, timed_out
from intentnet.engine.values import Unstorable, Values
from intentnet.problems import IntentnetError, shorten
from intentnet.temporal import messages
from intentnet.temporal.messages import Order, Outcome, Parcel
from intentnet.temporal.parcels import Parcels, compressed
from intentnet.temporal.stepping import current_run
from intentnet.tools.catalogue import Catalogue

_HEARTBEAT_SECONDS = 0.25
_PAUSES_FOR_STORAGE = (0.2, 1, 4, 10, 15, 30)
_MOST_BYTES_A_CHARACTER = 6


class Callers:
    def __init__(self, catalogue: Catalogue, credentials: Credentials, parcels: Parcels):
        self._catalogue = catalogue
        self._credentials = credentials
        self._parcels = parcels

    @activity.defn(name=messages.RESOLVE)
    async def resolve(self, names: list[str]) -> Parcel:
        tools = await self._catalogue.resolve(names, live=True)
        return compressed(self._parcels.conceal(to_builtins(tools)))

    @activity.defn(name=messages.CALL)
    async def call(self, order: Order) -> Outcome:
        with _heartbeats():
            try:
                args = self._parcels.reveal(await self._parcels.unpack(current_run(), order.args))
            except IntentnetError as error:
                return Outcome(failure=Failure("its call was not sent", error.problems[0].message, False))
            # A task of its own, so that the time limit holds for a tool that ignores its cancellation.
            sending = asyncio.ensure_future(self._catalogue.caller(order.tool)(args))
            try:
                await asyncio.wait([sending], timeout=order.timeout)
            finally:
                is_late = sending.cancel()
            if is_late:
                return Outcome(failure=timed_out(order.timeout))
            try:
                result = sending.result()
            except (Exception, asyncio.CancelledError) as error:
                failure = failure_from(error)
                text = error_for_storing(failure.error, self._credentials)
                text = shorten(text, order.room // _MOST_BYTES_A_CHARACTER)
                return Outcome(failure=failure._replace(error=text))
            return await self._packed(result, order.room)

    async def _packed(self, result: Any, room: int) -> Outcome:
        try:
            Values(None).put(result, 0)  # its limits hold before anything is sent on
            return Outcome(await self._pack_patiently(self._parcels.conceal(result), room))
        except Unstorable as error:
            return Outcome(unstorable=error_for_storing(error, self._credentials))
        except IntentnetError as error:
            return Outcome(unstorable=error.problems[0].message)

    async def _pack_patiently(self, json: bytes, room: int) -> Parcel:
        """The result is nowhere else, and its call may not be repeatable."""
        pauses = list(_PAUSES_FOR_STORAGE)
        while True:
            try:
                return await self._parcels.pack(current_run(), json, room, "this result")
            except IntentnetError as error:
                if error.code != "storage_unusable" or not pauses:
                    raise
            await asyncio.sleep(pauses.pop(0))


@contextmanager
def _heartbeats() -> Iterator[None]:
    """They show that the worker lives, and their replies bring cancellations."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def beat() -> None:
        nonlocal timer
        activity.heartbeat()
        timer = loop.call_later(_HEARTBEAT_SECONDS, beat)

    timer = loop.call_later(_HEARTBEAT_SECONDS, beat)
    try:
        yield
    finally:
        timer.cancel()
