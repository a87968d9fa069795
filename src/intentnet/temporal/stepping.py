"""The local activities in which a worker steps the scheduler of a run."""

import os
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.json import encode
from temporalio import activity
from temporalio.exceptions import ApplicationError

from intentnet.config import Config
from intentnet.engine import events
from intentnet.engine.answers import take_request
from intentnet.engine.execution import Dispatch, Execution
from intentnet.engine.log import replay
from intentnet.engine.tracing import Tracer
from intentnet.problems import IntentnetError, shorten
from intentnet.temporal import messages
from intentnet.temporal.messages import Order, Outcome, Parcel, Place, Request, Sealed, Step, Turn
from intentnet.temporal.parcels import Parcels
from intentnet.tools.errors import error_text

_SECONDS_KEPT = 600
# The last call's arguments come on top of this, twice: as an event and as an order.
_FULL_STEP = (messages.PAYLOAD_ROOM - 2 * messages.VALUE_ROOM) // 3


def current_run() -> str:
    return activity.info().workflow_id or ""


class Stepper:
    def __init__(self, config: Config, parcels: Parcels, tracer: Tracer):
        self._credentials = config.credentials
        self._parcels = parcels
        self._tracer = tracer
        self._kept: OrderedDict[str, tuple[float, Execution]] = OrderedDict()

    @activity.defn(name=messages.STEP)
    async def step(self, turn: Turn) -> Step:
        """A token serves once, so a step that the history did not take leaves no trace in the next."""
        with self._explained():
            if turn.program:
                return await self._step(await self._restore(turn.program, turn.past), turn)
            kept = self._kept.pop(turn.token, None)
            return await self._step(kept[1], turn) if kept else Step(is_void=True)

    @activity.defn(name=messages.SEAL)
    async def seal(self, batches: list[Parcel], room: int) -> Sealed:
        with self._explained():
            run_id = current_run()
            members = [(await self._parcels.unpack(run_id, batch))[1:-1] for batch in batches]
            joined = b"[" + b",".join(members) + b"]"
            # Else the first histories would use up the room that the references to later ones need.
            room = 0 if self._parcels.has_storage else room
            return Sealed(await self._parcels.pack(run_id, joined, room, "the events of so long a run"))

    async def _restore(self, program: Parcel, past: list[Parcel]) -> Execution:
        run_id = current_run()
        encoded, *batches = [await self._parcels.unpack(run_id, each) for each in (program, *past)]
        execution = replay(encoded, batches, self._credentials)
        execution.in_flight = sum(1 for _ in execution.scheduler.in_flight())
        return execution

    async def _step(self, execution: Execution, turn: Turn) -> Step:
        run_id, state, now = current_run(), execution.state, time.time()
        was_cancelled = state.status == "cancelled"
        for place, outcome in turn.outcomes:
            await self._take_outcome(execution, place, outcome, now)
        for request in turn.requests:
            await self._take_request(execution, request, now)
        step = Step()
        if turn.may_call:
            step.orders, step.is_full = await self._start_calls(execution, turn, now)
        # A call that is due and may not start would wake the workflow without end.
        wake = execution.next_wake if turn.may_call else None
        step.pending, step.wake = len(state.pending), wake and max(wake - now, 0.001)
        if state.status != "open":
            step.status, step.is_full = state.status, False
        elif not turn.may_call:
            step.is_paused = True
        elif not (step.is_full or execution.in_flight or wake):
            step.status = "waiting"
        if outbox := execution.outbox:
            has_ended = state.status != "open" and not was_cancelled
            if step.status != "running":
                outbox.append(events.Stopped(now, step.status))
            room = messages.PAYLOAD_ROOM - messages.size_of(step.orders)
            step.events = await self._parcels.pack(run_id, encode(outbox), room, "the values of one step")
            outbox.clear()
            for problem in self._tracer.write(execution, run_id, now) if has_ended else ():
                activity.logger.warning(problem.message)
        if step.status == "running":
            step.token = self._keep(execution)
        return step

    async def _take_outcome(self, execution: Execution, place: Place, outcome: Outcome, now: float) -> None:
        call = execution.state.call_at(*place)
        dispatch = Dispatch(call, *execution.scheduler.calls.node_of(call), "", {})
        if outcome.result:
            result = self._parcels.reveal(await self._parcels.unpack(current_run(), outcome.result))
            execution.returned(dispatch, result, now)
        elif outcome.failure:
            execution.failed(dispatch, *outcome.failure, now)
        elif outcome.unstorable:
            execution.result_lost(dispatch, outcome.unstorable, now)
        else:
            execution.worker_lost(dispatch, now)

    async def _take_request(self, execution: Execution, request: Request, now: float) -> None:
        if request.item != messages.RESUMPTION:
            result = await self._parcels.unpack(current_run(), request.result) if request.result else None
            take_request(execution, request.item, request.answer, result, now)
        elif request.answer == "retry" and execution.state.status == "failed":
            execution.record(events.Retried(now))

    async def _start_calls(self, execution: Execution, turn: Turn, now: float) -> tuple[list[Order], bool]:
        """Also gives whether the step is full. With storage it never is: what does not fit goes there."""
        window = execution.state.max_parallel
        if self._parcels.has_storage:
            dispatches = execution.advance(now)
            room = messages.VALUE_ROOM // max(len(dispatches), 1)
            return [await self._order(each, room, window) for each in dispatches], False
        orders: list[Order] = []
        size = messages.size_of((turn.outcomes, turn.requests))
        while size < _FULL_STEP and (dispatches := execution.advance(now, most=1)):
            orders.append(await self._order(dispatches[0], messages.VALUE_ROOM, window))
            size += messages.size_of(orders[-1])
        return orders, size >= _FULL_STEP

    async def _order(self, dispatch: Dispatch, room: int, window: int) -> Order:
        call, node = dispatch.call, dispatch.node
        what = f"the arguments of {node.id}"
        args = await self._parcels.pack(current_run(), self._parcels.conceal(dispatch.args), room, what)
        result_room = min(messages.VALUE_ROOM, messages.WINDOW_ROOM // window)
        return Order((call.frame, call.node, call.item), dispatch.tool, args, node.spec.timeout, result_room)

    def _keep(self, execution: Execution) -> str:
        now, token = time.monotonic(), os.urandom(8).hex()
        # A run that moved to another worker never comes back for its own.
        while self._kept and next(iter(self._kept.values()))[0] < now - _SECONDS_KEPT:
            self._kept.popitem(last=False)
        self._kept[token] = now, execution
        return token

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The text of a failure enters the history."""
        try:
            yield
        except IntentnetError as error:
            raise ApplicationError(
                error.problems[0].message, non_retryable=error.code == "too_large"
            ) from None
        except Exception as error:
            raise ApplicationError(shorten(self._credentials.scrub(error_text(error)), 1000)) from None
