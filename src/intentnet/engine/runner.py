"""Drives one execution on asyncio: stores its events, makes its calls, keeps its time.

Nothing is sent before the events that lead to it are stored. Results that arrive together share a commit.
A worker that finishes a call goes on to the next itself, so a chain needs no task or loop turn per step.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from time import monotonic, time
from typing import Any

from intentnet.engine.execution import Dispatch, Execution
from intentnet.engine.failures import failure_from, timed_out

POLL_SECONDS = 0.1
_LONGEST_TURN = 0.01
_GRACE_SECONDS = 2


class Runner:
    def __init__(
        self,
        execution: Execution,
        caller: Callable[[str], Callable[[dict[str, Any]], Awaitable[Any]]],
        commit: Callable[[], None],
        take_requests: Callable[[], bool],
    ):
        """`take_requests` records the answers and cancellations that others left; True if there were any."""
        self._execution = execution
        self._caller = caller
        self._commit = commit
        self._take_requests = take_requests
        self._loop = asyncio.get_running_loop()
        self._stopped: asyncio.Future[None] = self._loop.create_future()
        self._queue: deque[Dispatch] = deque()
        self._flying: dict[asyncio.Task[Any] | None, tuple[float, Dispatch]] = {}
        self._workers: set[asyncio.Task[None]] = set()
        self._unstarted_workers = 0
        self._advance_is_due = False
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = float("inf")

    async def run(self) -> None:
        """Until the run ends or only a person can move it. The last events are left in the outbox."""
        try:
            self._advance_and_hire()
            await self._stopped
        finally:
            self._stopped.cancel()
            if self._timer:
                self._timer.cancel()
            self._queue.clear()
            abandoned = [worker for worker in self._workers if worker in self._flying]
            self._flying.clear()
            for worker in abandoned:
                worker.cancel()
            if abandoned:
                await asyncio.wait(abandoned, timeout=_GRACE_SECONDS)

    def interrupt(self, cause: Exception) -> None:
        """No further call is sent, and `run` raises `cause`."""
        self._queue.clear()
        if not self._stopped.done():
            self._stopped.set_exception(cause)

    def _advance(self, now: float) -> None:
        if self._stopped.done():
            return
        execution = self._execution
        try:
            dispatches = execution.advance(now)
            wake = execution.next_wake
            while execution.state.status == "open" and not execution.in_flight and wake is None:
                if not self._take_requests():
                    break
                dispatches, wake = execution.advance(time()), execution.next_wake
            if execution.state.status != "open" or not (execution.in_flight or wake):
                self._stopped.set_result(None)
                return
            if execution.outbox:
                self._commit()
        except Exception as error:
            self._stopped.set_exception(error)
            return
        self._queue += dispatches
        if wake or not self._timer:
            self._look_by(monotonic() + (min(wake - now, POLL_SECONDS) if wake else POLL_SECONDS))

    def _advance_and_hire(self) -> None:
        self._advance_is_due = False
        self._advance(time())
        if self._queue and not self._unstarted_workers:
            self._hire()

    def _hire(self) -> None:
        """As many again as are busy: few when calls return at once, and soon enough when they block."""
        self._unstarted_workers = min(len(self._queue), len(self._flying) + 1)
        for _ in range(self._unstarted_workers):
            self._workers.add(self._loop.create_task(self._work()))

    async def _work(self) -> None:
        self._unstarted_workers -= 1
        task = asyncio.current_task()
        try:
            await self._make_calls(task)
        except Exception as error:
            self.interrupt(error)
        finally:
            self._workers.discard(task)

    async def _make_calls(self, task: asyncio.Task[Any] | None) -> None:
        queue, flying, execution = self._queue, self._flying, self._execution
        turn_ends = monotonic() + _LONGEST_TURN
        while queue:
            if (sent := monotonic()) > turn_ends:  # tools that never wait must not starve the event loop
                await asyncio.sleep(0)
                turn_ends = monotonic() + _LONGEST_TURN
                continue
            dispatch = queue.popleft()
            if queue and not self._unstarted_workers:
                self._hire()
            deadline = sent + dispatch.node.spec.timeout
            flying[task] = deadline, dispatch
            if deadline < self._timer_due:
                self._look_by(deadline)
            failure = None
            try:
                result = await self._caller(dispatch.tool)(dispatch.args)
            except (Exception, asyncio.CancelledError) as error:
                if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                    raise
                failure = failure_from(error)
            if flying.pop(task, None) is None:  # it timed out or the run stopped, and the tool went on
                return
            now = time()
            if failure:
                execution.failed(dispatch, *failure, now)
            else:
                execution.returned(dispatch, result, now)
            if not queue and not flying:
                self._advance(now)
            elif not self._advance_is_due:
                self._advance_is_due = True
                self._loop.call_soon(self._advance_and_hire)

    def _look_by(self, when: float) -> None:
        if when < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_due = self._loop.call_later(when - monotonic(), self._look), when

    def _look(self) -> None:
        """One timer serves timeouts, delays, and the requests of other processes."""
        self._timer, self._timer_due = None, float("inf")
        if self._stopped.done():
            return
        now = monotonic()
        try:
            for task, (deadline, dispatch) in list(self._flying.items()):
                if task and deadline <= now:
                    del self._flying[task]
                    task.cancel()
                    self._execution.failed(dispatch, *timed_out(dispatch.node.spec.timeout), time())
            self._take_requests()
        except Exception as error:
            self._stopped.set_exception(error)
            return
        self._advance_and_hire()
        if self._flying:
            self._look_by(min(deadline for deadline, _ in self._flying.values()))
