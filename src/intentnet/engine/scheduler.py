"""The pure state machine of a run: events in, decisions out.

It does no I/O, reads no clock and evaluates nothing. Its state changes only through `apply`, so the same
events always give the same state. What is to be done next is in its queues, which follow from the state:

- `flow.unjudged`: edges whose condition is to be evaluated, answered by `Judged`
- `calls.entering`: nodes whose guard and items are, answered by `Admitted` or `Refused`
- `calls.ready`, `calls.next_item()`: calls to make, answered by `Sent`, `Held`, `Delayed` or `Refused`
- `calls.closing`: frames whose output is, answered by `Produced`, or by the calling node's outcome
"""

from collections.abc import Callable, Iterator
from typing import Any

from intentnet.engine import events
from intentnet.engine.calls import Calls
from intentnet.engine.program import Program
from intentnet.engine.state import Call, CallPhase, NodePhase, RunState, Verdict
from intentnet.graph.plan import StepKind

_EXECUTOR_STOPPED = "its executor stopped during the call"


class Scheduler:
    def __init__(self, program: Program, state: RunState):
        self.program = program
        self.state = state
        self.calls = Calls(program, state)
        self.flow = self.calls.flow

    @classmethod
    def start(cls, program: Program, started: events.Started) -> "Scheduler":
        scheduler = cls(program, RunState(started.trusted, started.max_parallel, started.max_loops))
        scheduler.flow.open_frame(len(program.units) - 1, started.input, None)
        scheduler.flow.settle()
        return scheduler

    def apply(self, event: events.Event) -> None:
        if handle := _HANDLERS.get(type(event)):
            self.calls.now = event.at
            handle(self, event)
            if self.flow.due:
                self.flow.settle()

    def refill_queues(self) -> None:
        """After a replay, or with a state that was decoded: queue exactly what is still to be done."""
        calls, flow = self.calls, self.flow
        for queue in (
            flow.unjudged,
            flow.decisions,
            calls.entering,
            calls.ready,
            calls.fanning,
            calls.closing,
        ):
            queue.clear()
        for frame in self.state.frames:
            plan = self.program.units[frame.unit].plan
            if frame.status == "ok" and self._awaits_output(frame.number, frame.caller):
                calls.closing.append(frame)
            if frame.status != "open":
                continue
            for step, (kind, subject) in enumerate(plan.steps):
                if kind is StepKind.EDGE and not frame.waiting[step]:
                    flow.unjudged.append((frame, plan.edges[subject]))
            for node, state in zip(plan.nodes, frame.nodes, strict=True):
                if state.phase is NodePhase.ENTERING:
                    calls.entering.append((frame, node))
                elif state.phase is NodePhase.CALLING:
                    opened = state.calls[: state.next_item] if node.for_each else state.calls
                    calls.ready.extend(call for call in opened if call and call.phase is CallPhase.READY)
                    if node.for_each:
                        calls.fanning.append((frame, node))

    def _awaits_output(self, frame: int, caller: tuple[int, int, int | None] | None) -> bool:
        if caller is None:
            return self.state.status == "open"
        # A loop may since have given the calling node a new call, or none.
        position = caller[2] or 0
        calls = self.state.frames[caller[0]].nodes[caller[1]].calls[position : position + 1]
        return any(call and call.child == frame and call.phase is CallPhase.SENT for call in calls)

    def in_flight(self) -> Iterator[Call]:
        for frame in self.state.frames:
            for state in frame.nodes if frame.status == "open" else ():
                if state.phase is NodePhase.CALLING:
                    sent = (call for call in state.calls if call and call.phase is CallPhase.SENT)
                    yield from (call for call in sent if call.child is None)

    def call_of(self, event: events.CallEvent) -> Call:
        frame = self.state.frames[event.frame]
        node = self.program.units[frame.unit].plan.by_id[event.node]
        if event.item is None:
            return frame.nodes[node.index].calls[0]  # type: ignore[return-value]
        return self.calls.item_call(frame, node, event.item)

    def _admitted(self, event: events.Admitted) -> None:
        frame = self.state.frames[event.frame]
        self.calls.admit(
            frame, self.program.units[frame.unit].plan.by_id[event.node], event.items, event.count
        )

    def _refused(self, event: events.Refused) -> None:
        frame = self.state.frames[event.frame]
        by_id = self.program.units[frame.unit].plan.by_id
        node = by_id[event.node]
        if frame.nodes[node.index].phase is NodePhase.CALLING:
            phase = CallPhase.SKIPPED if event.missing else CallPhase.FAILED
            self.calls.end(self.call_of(event), phase, event.reason, event.missing or event.error)
        elif event.missing:
            self.flow.skip_for_missing(frame, node, by_id[event.missing])
        else:
            self.flow.conclude(
                frame, node, "failed" if event.error else "skipped", event.reason, event.error, True
            )

    def _judged(self, event: events.Judged) -> None:
        frame = self.state.frames[event.frame]
        edge = self.program.units[frame.unit].plan.edges[event.edge]
        self.flow.judge(frame, edge, Verdict(event.taken, event.error, event.missing))

    def _delayed(self, event: events.Delayed) -> None:
        call = self.call_of(event)
        call.not_before = event.at + self.calls.node_of(call)[1].spec.delay
        self.calls.ready.append(call)

    def _held(self, event: events.Held) -> None:
        call = self.call_of(event)
        call.args = event.args
        self.calls.hold(call, event.cause)

    def _sent(self, event: events.Sent) -> None:
        call = self.call_of(event)
        subgraph = self.program.units[self.state.frames[call.frame].unit].bindings[call.node].subgraph
        if subgraph is not None and event.args is not None:
            self.calls.enter(call, subgraph, event.args)
        call.phase, call.args, call.reused = CallPhase.SENT, event.args, event.reused
        call.attempts += 1
        call.first_sent = call.first_sent or event.at

    def _returned(self, event: events.Returned) -> None:
        self.calls.succeed(self.call_of(event), event.result)

    def _failed(self, event: events.Failed) -> None:
        call = self.call_of(event)
        call.result = event.result
        if call.child is not None and event.result is None:  # its output failed, but its calls stand
            self.state.frames[call.child].status = "failed"
        self.calls.fail_attempt(call, event.reason, event.error, event.unknown)

    def _lost(self, event: events.Lost) -> None:
        self.calls.lose(self.call_of(event), _EXECUTOR_STOPPED)

    def _produced(self, event: events.Produced) -> None:
        root = self.state.frames[0]
        if event.error is not None:
            root.status, root.reason, root.error = "failed", "its output failed", event.error
        self.state.status, self.state.output = root.status, event.output

    def _answered(self, event: events.Answered) -> None:
        item = self.state.pending.pop(event.number)
        frame = self.state.frames[item.frame]
        if item.cause == "edge":
            node = self.program.units[frame.unit].plan.nodes[item.node]
            self.flow.answer_gate(frame, node, event.answer == "approve")
        elif item.cause == "draft":
            self.calls.answer_draft(event.answer == "approve")
        else:
            self.calls.answer(
                self.state.call_at(item.frame, item.node, item.item), event.answer, event.result
            )
        if self.state.status == "cancelled":  # the answer goes on record, but nothing follows from it
            self.flow.due.clear()

    def _recovered(self, event: events.Recovered) -> None:
        for call in list(self.in_flight()):
            self.calls.lose(call, _EXECUTOR_STOPPED)

    def _retried(self, event: events.Retried) -> None:
        self.state.status = "open"
        self.flow.reopen(self.state.frames[0])

    def _cancelled(self, event: events.Cancelled) -> None:
        for call in list(self.in_flight()):
            self.calls.lose(call, "the run was cancelled during the call")
        self.state.status = "cancelled"
        self.state.pending = {n: item for n, item in self.state.pending.items() if item.cause == "doubt"}


_HANDLERS: dict[type, Callable[[Scheduler, Any], None]] = {
    events.Admitted: Scheduler._admitted,
    events.Refused: Scheduler._refused,
    events.Judged: Scheduler._judged,
    events.Delayed: Scheduler._delayed,
    events.Held: Scheduler._held,
    events.Sent: Scheduler._sent,
    events.Returned: Scheduler._returned,
    events.Failed: Scheduler._failed,
    events.Lost: Scheduler._lost,
    events.Produced: Scheduler._produced,
    events.Answered: Scheduler._answered,
    events.Recovered: Scheduler._recovered,
    events.Retried: Scheduler._retried,
    events.Cancelled: Scheduler._cancelled,
}
