"""The workflow of a run. It keeps the events and starts the calls; the scheduler decides everything.

The scheduler steps in a local activity, whose result the history records. So a replay evaluates nothing,
and this code sees no value and no credential. Changing the commands that it issues breaks open runs.
"""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from msgspec.structs import replace
from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, FailureError

from intentnet.engine.runs import FINAL
from intentnet.journal.store import CANCELLATION
from intentnet.temporal import messages
from intentnet.temporal.messages import Journey, Order, Outcome, Parcel, Place, Request, Sealed, Step, Turn

T = TypeVar("T")

# Whether a call is sent again is the scheduler's decision alone.
_ONCE = RetryPolicy(maximum_attempts=1)
_THRICE = RetryPolicy(initial_interval=timedelta(seconds=0.2), maximum_attempts=3)
_SECONDS_FOR_STORAGE = 600
_BYTES_A_TASK = 500_000
# Well below 51,200 events and 50 MiB, since the calls in flight still add theirs.
_LONGEST_HISTORY, _LARGEST_HISTORY = 40_000, 12_000_000


async def _on_this_worker(name: str, args: list[Any], result_type: type[T]) -> T:
    limit = timedelta(seconds=_SECONDS_FOR_STORAGE)
    result: T = await workflow.execute_local_activity(
        name, args=args, result_type=result_type, start_to_close_timeout=limit, retry_policy=_THRICE
    )
    return result


@workflow.defn(name=messages.TOOLS_WORKFLOW, sandboxed=False)
class ToolsWorkflow:
    @workflow.run
    async def run(self, names: list[str]) -> Parcel:
        return await _on_this_worker(messages.RESOLVE, [names], Parcel)


@workflow.defn(name=messages.RUN_WORKFLOW, sandboxed=False)
class RunWorkflow:
    @workflow.init
    def __init__(self, journey: Journey):
        self._journey = journey
        self._card = journey.card
        self._recent: list[Parcel] = []
        self._token = ""
        self._flying: dict[Place, asyncio.Task[None]] = {}
        self._outcomes: list[tuple[Place, Outcome]] = []
        self._requests: list[Request] = []
        self._unsent_bytes = 0
        self._suggested_at = 0
        self._cannot_seal = False

    @workflow.signal(name=messages.REQUEST_SIGNAL)
    def request(self, request: Request | None = None) -> None:
        if request:  # Temporal's own tools can send an empty signal
            self._requests.append(request)

    @workflow.run
    async def run(self, journey: Journey) -> str:
        while True:
            driving = asyncio.create_task(self._drive())
            try:
                await asyncio.shield(driving)
            except asyncio.CancelledError:  # by Temporal's own tools
                self._requests.append(Request("", CANCELLATION))
            if await driving:
                return self._card.status
            if not self._requests:  # they would be left behind
                workflow.continue_as_new(
                    replace(self._journey, card=self._card), memo={messages.CARD_MEMO: self._card}
                )

    async def _drive(self) -> bool:
        """True when the run is over for good, and False when it needs a new history."""
        while True:
            heard = len(self._requests)
            try:
                step = await self._step()
                heard = len(self._requests)
                if step.is_paused and not (self._flying or self._has_news()):
                    if await self._seal():
                        return False
                    continue
            except FailureError as error:
                await self._stay_interrupted(str(getattr(error.cause or error, "message", error)), heard)
                continue
            if step.is_full or self._has_news():
                continue
            if step.status != "running":
                self._show(status=step.status, pending=step.pending)
                if step.status in FINAL and not step.pending:
                    return True
            with suppress(TimeoutError):
                await workflow.wait_condition(self._has_news, timeout=step.wake)
            if step.status != "running":
                self._show(status="running")

    def _has_news(self) -> bool:
        return bool(self._outcomes or self._requests)

    def _may_call(self) -> bool:
        """A history can end only between calls. It waits for such a moment, but not for ever."""
        info = workflow.info()
        length = info.get_current_history_length()
        if length > _LONGEST_HISTORY or info.get_current_history_size() > _LARGEST_HISTORY:
            return False
        if self._cannot_seal or not info.is_continue_as_new_suggested():
            return True
        self._suggested_at = self._suggested_at or length
        return bool(self._flying) and length <= 2 * self._suggested_at

    async def _step(self) -> Step:
        outcomes = _first_that_fit(self._outcomes)
        # A cancellation must not cast doubt on a call whose outcome has arrived, nor be overtaken by calls.
        requests = _first_that_fit(self._requests) if len(outcomes) == len(self._outcomes) else []
        may_call = len(requests) == len(self._requests) and self._may_call()
        turn, step = Turn(outcomes, requests, may_call, self._token), Step(is_void=True)
        self._token = ""
        if turn.token:
            step = await _on_this_worker(messages.STEP, [turn], Step)
        if step.is_void:
            past = self._journey.past + self._recent
            turn = replace(turn, token="", program=self._journey.program, past=past)
            step = await _on_this_worker(messages.STEP, [turn], Step)
        del self._outcomes[: len(outcomes)], self._requests[: len(requests)]
        self._token = step.token
        if step.events:
            self._recent.append(step.events)
            self._unsent_bytes += step.events.size + sum(2 * order.args.size for order in step.orders)
        for order in step.orders:
            self._flying[order.place] = asyncio.create_task(self._call(order))
        if step.status == "cancelled":
            self._outcomes.clear()
            while self._flying:
                self._flying.popitem()[1].cancel()
        if self._unsent_bytes > _BYTES_A_TASK:  # a timer ends the workflow task, whose message has a limit
            self._unsent_bytes = 0
            await workflow.sleep(0.001)
        return step

    async def _call(self, order: Order) -> None:
        try:
            outcome = await workflow.execute_activity(
                messages.CALL,
                order,
                result_type=Outcome,
                start_to_close_timeout=timedelta(seconds=order.timeout + _SECONDS_FOR_STORAGE),
                heartbeat_timeout=timedelta(seconds=self._journey.worker_timeout),
                retry_policy=_ONCE,
            )
        except ActivityError:
            outcome = Outcome()
        if self._flying.pop(order.place, None):
            self._outcomes.append((order.place, outcome))

    async def _seal(self) -> bool:
        """False if the events could not be passed on. The run then stays in this history while it can."""
        journey = self._journey
        room = messages.PAYLOAD_ROOM - sum(each.size for each in (journey.program, *journey.past))
        try:
            if self._recent:
                journey.past.append(
                    (await _on_this_worker(messages.SEAL, [self._recent, room], Sealed)).events
                )
        except FailureError:
            if self._cannot_seal:
                raise
            self._cannot_seal = True
            return False
        self._recent = []
        return True

    async def _stay_interrupted(self, trouble: str, requests_heard: int) -> None:
        """Nothing of the turn is dropped, so the run goes on once the cause is gone."""
        if len(self._requests) == requests_heard:
            self._show(status="interrupted", trouble=trouble)
            await workflow.wait_condition(lambda: len(self._requests) > requests_heard)
            self._show(status="running", trouble="")

    def _show(self, **changes: Any) -> None:
        self._card = replace(self._card, stopped=workflow.time(), **changes)
        workflow.upsert_memo({messages.CARD_MEMO: self._card})


def _first_that_fit(news: list[T]) -> list[T]:
    size = 0
    for count, each in enumerate(news):
        size += messages.size_of(each)
        if count and size > messages.VALUE_ROOM:
            return news[:count]
    return news[:]
