"""Answers the scheduler's questions by evaluating expressions, and records each answer as an event.

Still no I/O and no clock: a runner passes the time in, stores `outbox`, and only then makes the calls
that `advance` gave it.
"""

import heapq
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from msgspec import Struct

from intentnet import limits
from intentnet.credentials import Credentials
from intentnet.engine import events
from intentnet.engine.events import Event, Ref
from intentnet.engine.program import Binding, Program
from intentnet.engine.reuse import Reuse
from intentnet.engine.scheduler import Scheduler
from intentnet.engine.scope import RunScope
from intentnet.engine.state import Call, Frame
from intentnet.engine.values import Unstorable, Values
from intentnet.graph.expressions import Condition, ExpressionError, NoResult
from intentnet.graph.expressions.functions import as_text, expect
from intentnet.graph.plan import Edge, Node
from intentnet.problems import shorten

_LONGEST_ERROR = 20_000
_MOST_WORKERS_LOST = 3


class Dispatch(Struct, gc=False):
    """A call to make."""

    call: Call
    frame: Frame
    node: Node
    tool: str
    args: dict[str, Any]


class Execution:
    def __init__(
        self, program: Program, started: events.Started, values: Values, credentials: Credentials | None
    ):
        self.program = program
        self.started = started
        self.values = values
        self.outbox = values.outbox
        self.must_sync = False
        """The outbox holds the start of a call that is not repeatable."""
        self.scheduler = Scheduler.start(program, started)
        self.state = self.scheduler.state
        self.reuse: Reuse | None = None
        self.in_flight = 0
        self._credentials = credentials
        self._sleeping: list[tuple[float, int, Call]] = []
        self._tickets = count()

    @classmethod
    def replay(
        cls,
        program: Program,
        history: Iterable[Event],
        credentials: Credentials | None,
        watch: Callable[["Execution", Event], None] | None = None,
    ) -> "Execution":
        """Restore a run from its events. `watch` sees each before it is applied."""
        values, remaining = Values(credentials), iter(history)
        while isinstance(event := next(remaining), events.Value):
            values.load(event)
        assert isinstance(event, events.Started)
        execution = cls(program, event, values, credentials)
        execution.catch_up(remaining, watch)
        execution.scheduler.refill_queues()
        return execution

    def catch_up(
        self, history: Iterable[Event], watch: Callable[["Execution", Event], None] | None = None
    ) -> None:
        """Apply events that an executor recorded."""
        for event in history:
            if watch:
                watch(self, event)
            if type(event) is events.Value:
                self.values.load(event)
            else:
                self._apply(event)

    def record(self, event: Event) -> None:
        self.outbox.append(event)
        self._apply(event)
        if decisions := self.scheduler.flow.decisions:
            for frame, node, status, reason in decisions:
                decided = events.Decided(event.at, node, frame, None, status, reason)
                self.outbox.append(decided)
                self._apply(decided)
            decisions.clear()

    def _apply(self, event: Event) -> None:
        if type(event) is events.Offered:
            self.reuse = Reuse(self.scheduler, event)
        elif self.reuse:
            self.reuse.observe(event)
        self.scheduler.apply(event)

    @property
    def next_wake(self) -> float | None:
        """When a call that waits for its delay or backoff is due."""
        return self._sleeping[0][0] if self._sleeping and self.state.status == "open" else None

    def advance(self, now: float, most: int | None = None) -> list[Dispatch]:
        """Do all that can be done now without a tool, and give the calls to make."""
        calls, unjudged, state = self.scheduler.calls, self.scheduler.flow.unjudged, self.state
        while self._sleeping and self._sleeping[0][0] <= now:
            calls.ready.append(heapq.heappop(self._sleeping)[2])
        dispatches = []
        window = state.max_parallel if most is None else min(state.max_parallel, self.in_flight + most)
        while state.status == "open":
            if unjudged:
                self._judge(*unjudged.popleft(), now)
            elif calls.entering:
                self._enter(*calls.entering.popleft(), now)
            elif calls.closing:
                self._close(calls.closing.popleft(), now)
            elif self.in_flight >= window:
                break
            elif call := (calls.ready.popleft() if calls.ready else calls.fanning and calls.next_item()):
                if dispatch := self._prepare(call, now):
                    self.in_flight += 1
                    dispatches.append(dispatch)
            else:
                break
        return dispatches

    def returned(self, dispatch: Dispatch, result: Any, now: float) -> None:
        try:
            ref = self.values.put(result, now, may_hold_credentials=self.state.trusted)
        except Unstorable as error:
            self.result_lost(dispatch, str(error), now)
        else:
            self.in_flight -= 1
            self._accept(dispatch.frame, dispatch.node, dispatch.call.item, ref, now)

    def result_lost(self, dispatch: Dispatch, error: str, now: float) -> None:
        """The call did happen, so a write must not pass for one that failed."""
        effect = self.program.units[dispatch.frame.unit].bindings[dispatch.node.index].tool.effect
        self.failed(dispatch, "its result was lost", error, effect != "read", now)

    def worker_lost(self, dispatch: Dispatch, now: float) -> None:
        call = dispatch.call
        if call.attempts - call.failures > _MOST_WORKERS_LOST:  # it may be what kills them
            self.failed(dispatch, "its call did not return", "each worker that took it stopped", True, now)
        else:
            self.in_flight -= 1
            self.record(events.Lost(now, dispatch.node.id, call.frame, call.item))

    def failed(self, dispatch: Dispatch, reason: str, error: str, unknown: bool, now: float) -> None:
        self.in_flight -= 1
        call = dispatch.call
        self.record(
            events.Failed(now, dispatch.node.id, call.frame, call.item, reason, self._text(error), unknown)
        )

    def _accept(self, frame: Frame, node: Node, item: int | None, result: Ref, now: float) -> None:
        if check := self.program.units[frame.unit].checks[node.index]:
            scope = RunScope(self.program, self.values, frame, node, item, self.values.get(result))
            try:
                error = None if check.holds(scope) else self._turned_down(check, node, result)
            except NoResult as missing:
                error = f"it needs {missing.node}, which has no result"
            except ExpressionError as failure:
                error = self._text(failure)
            if error:
                self.record(
                    events.Failed(now, node.id, frame.number, item, "its check failed", error, False, result)
                )
                return
        self.record(events.Returned(now, node.id, frame.number, item, result))

    def _turned_down(self, check: Condition, node: Node, result: Ref) -> str:
        """A tool's default check has no author who knows what it means, so the result is shown."""
        if node.check:
            return f"`{shorten(check.source)}` is false"
        return f"it exited with an error: {shorten(as_text(self.values.get(result, shown=True)), 2000)}"

    def _judge(self, frame: Frame, edge: Edge, now: float) -> None:
        data = self.values.get(frame.nodes[edge.source.index].result)
        scope = RunScope(self.program, self.values, frame, edge.source, None, data, edge)
        judged = events.Judged(now, edge.index, False, frame.number)
        try:
            judged.taken = not edge.condition or edge.condition.holds(scope)
        except NoResult as missing:
            judged.missing = missing.node
        except ExpressionError as error:
            judged.error = self._text(error)
        self.record(judged)

    def _enter(self, frame: Frame, node: Node, now: float) -> None:
        scope, part = RunScope(self.program, self.values, frame, node), "guard"
        event: Event = events.Admitted(now, node.id, frame.number)
        try:
            if node.guard and not node.guard.holds(scope):
                reason = f"its guard is false: `{shorten(node.guard.source, 120)}`"
                event = events.Refused(now, node.id, frame.number, None, reason)
            elif node.for_each:
                part = "`for_each`"
                items = expect(node.for_each.render(scope), list)
                if len(items) > limits.ITEMS:
                    raise ExpressionError(f"it has {len(items):,} items, and the limit is {limits.ITEMS:,}")
                event = events.Admitted(
                    now, node.id, frame.number, None, self.values.put(items, now), len(items)
                )
        except (NoResult, ExpressionError, Unstorable) as error:
            event = self._refusal(frame, node, None, f"its {part} failed", error, now)
        self.record(event)

    def _prepare(self, call: Call, now: float) -> Dispatch | None:
        frame = self.state.frames[call.frame]
        unit = self.program.units[frame.unit]
        node, binding, item = unit.plan.nodes[call.node], unit.bindings[call.node], call.item
        if call.not_before > now:
            heapq.heappush(self._sleeping, (call.not_before, next(self._tickets), call))
            return None
        if node.spec.delay and not call.not_before:
            self.record(events.Delayed(now, node.id, call.frame, item))
            return None
        if binding.unusable:
            self.record(
                events.Refused(
                    now, node.id, call.frame, item, "its tool is missing", binding.unusable.message
                )
            )
            return None
        try:
            args = self._arguments(frame, node, binding, item)
            ref = self.values.put(args, now)
        except (NoResult, ExpressionError, ValueError) as error:
            self.record(self._refusal(frame, node, item, "its arguments failed", error, now))
            return None
        calls = self.scheduler.calls
        cause = (
            None if self.state.trusted and not node.spec.review else calls.hold_needed(frame, node, call, ref)
        )
        earlier = None
        if self.reuse and not cause and binding.subgraph is None:
            earlier, cause = self.reuse.look_up(
                call, binding.tool.name, self.values.get(ref, shown=True), ref
            )
        if cause:
            self.record(events.Held(now, node.id, call.frame, item, ref, cause))
            return None
        reason = frame.nodes[call.node].reason if item is None and not call.attempts else ""
        self.record(events.Sent(now, node.id, call.frame, item, ref, reason, earlier is not None))
        if earlier is not None:
            self._accept(frame, node, item, earlier, now)
        elif binding.subgraph is None:
            self.must_sync = self.must_sync or not calls.is_repeatable(frame, node)
            return Dispatch(call, frame, node, binding.tool.name, args)
        return None

    def _arguments(self, frame: Frame, node: Node, binding: Binding, item: int | None) -> dict[str, Any]:
        scope = RunScope(self.program, self.values, frame, node, item)
        args = expect(node.args.render(scope), dict) if node.args else scope.arguments_by_name(node)
        try:
            return binding.parameters.fit(args)
        except ValueError as error:
            raise ValueError(f"they do not fit {binding.tool.name}: {error}") from None

    def _close(self, frame: Frame, now: float) -> None:
        output, error = self.program.units[frame.unit].plan.output, None
        result: Ref | None = None
        try:
            if output:
                result = self.values.put(output.render(RunScope(self.program, self.values, frame, None)), now)
            else:
                result = self.scheduler.calls.default_output(frame)
        except (ExpressionError, Unstorable) as failure:
            error = self._text(failure)
        if frame.caller is None:
            self.record(events.Produced(now, result, error))
            return
        call = self.state.call_at(*frame.caller)
        outer, node = self.scheduler.calls.node_of(call)
        if result is None:
            self.record(
                events.Failed(now, node.id, call.frame, call.item, "its graph's output failed", error or "")
            )
        else:
            self._accept(outer, node, call.item, result, now)

    def _refusal(
        self, frame: Frame, node: Node, item: int | None, reason: str, error: Exception, now: float
    ) -> events.Refused:
        if isinstance(error, NoResult):
            reason = f"it needs {error.node}, which has no result"
            return events.Refused(now, node.id, frame.number, item, reason, None, error.node)
        return events.Refused(now, node.id, frame.number, item, reason, self._text(error))

    def _text(self, error: object) -> str:
        return error_for_storing(error, self._credentials)


def error_for_storing(error: object, credentials: Credentials | None) -> str:
    text = str(error).encode(errors="replace").decode() or "no message"
    return shorten(text if credentials is None else credentials.scrub(text), _LONGEST_ERROR)
