"""What a run looks like from outside. Credentials are masked in everything here."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from intentnet.engine.events import Answer
from intentnet.engine.execution import Execution
from intentnet.engine.state import Call, CallPhase, Frame, NodePhase, NodeState, Pending, RunState
from intentnet.graph.plan import Node
from intentnet.problems import Problem

RunStatus = Literal["ok", "failed", "rejected", "waiting", "running", "interrupted", "cancelled"]
ANSWERS: dict[str, tuple[Answer, ...]] = {
    "review": ("approve", "reject"),
    "in_doubt": ("retry", "done", "fail"),
}
_ITEM_STATUS = {
    CallPhase.HELD: "waiting",
    CallPhase.IN_DOUBT: "in_doubt",
    CallPhase.OK: "ok",
    CallPhase.FAILED: "failed",
    CallPhase.SKIPPED: "skipped",
    CallPhase.REJECTED: "skipped",
}


class Run(Struct):
    run_id: str
    graph: str
    status: RunStatus
    output: Any
    nodes: dict[str, dict[str, Any]]
    """By id: `status`, `result` and `reason`. `show_run` adds each call's details."""
    pending: list[dict[str, Any]]
    """What waits for a person: `id`, `node`, `kind`, and what the answer is about."""
    reason: str
    """Why the run is not ok."""
    warnings: list[Problem]
    input: Any | UnsetType = UNSET


class RunSummary(Struct):
    run_id: str
    graph: str
    status: RunStatus
    started: str
    seconds: float | None
    """From its start until it last stopped."""
    pending: int


def summary_of(
    run_id: str, graph: str, status: Any, started: float, stopped: float, pending: int
) -> RunSummary:
    seconds = None if status in ("running", "interrupted") else round(stopped - started, 3)
    return RunSummary(run_id, graph, status, timestamp(started), seconds, pending)


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def lineage(
    execution: Execution, frame: int, node: int, item: int | None
) -> Iterator[tuple[int, Node, int | None]]:
    """`Calls.lineage`, for places that are given by their numbers."""
    owner = execution.state.frames[frame]
    start = execution.program.units[owner.unit].plan.nodes[node]
    return (
        (place.number, each, index)
        for place, each, index in execution.scheduler.calls.lineage(owner, start, item)
    )


def path_of(execution: Execution, frame: int, node: int, item: int | None) -> str:
    """Such as `each_repo[2]/publish`."""
    places = list(lineage(execution, frame, node, item))[::-1]
    return "/".join(each.id if index is None else f"{each.id}[{index}]" for _, each, index in places)


def _explained(reason: str, error: str | None) -> str:
    return f"{reason}: {error}" if error else reason


class Reporter:
    def __init__(self, execution: Execution, run_id: str, *, detailed: bool):
        self._execution = execution
        self._state = execution.state
        self._units = execution.program.units
        self._values = execution.values
        self._run_id = run_id
        self._detailed = detailed
        self._status = "running"
        self._held: dict[tuple[int, int], Pending] = {}

    def run(self, status: Any, warnings: list[Problem]) -> Run:
        state, root = self._state, self._state.frames[0]
        self._status = status
        if state.pending:
            self._find_held_nodes()
        pending = [self._pending(item) for item in state.pending.values()]
        output = self._values.get(state.output, shown=True) if status == "ok" else None
        reason = _explained(root.reason, root.error) if status in ("failed", "rejected") else ""
        graph = self._execution.program.root.part.id
        run = Run(self._run_id, graph, status, output, self._nodes(root), pending, reason, warnings)
        if self._detailed:
            run.input = self._values.get(root.input, shown=True)
        return run

    def _find_held_nodes(self) -> None:
        for item in self._state.pending.values():
            places = (
                self._state.draft_calls if item.cause == "draft" else [(item.frame, item.node, item.item)]
            )
            for place in places:
                # The source of an edge to review stays ok.
                for frame, node, _ in list(lineage(self._execution, *place))[item.cause == "edge" :]:
                    if item.cause == "doubt" or (frame, node.index) not in self._held:
                        self._held[frame, node.index] = item

    def _pending(self, item: Pending) -> dict[str, Any]:
        frame = self._state.frames[item.frame]
        *_, (_, top, top_item) = lineage(self._execution, item.frame, item.node, item.item)
        shown: dict[str, Any] = {"id": f"{self._run_id}.{item.number}", "node": top.id, "kind": item.kind}
        shown["path"] = path_of(self._execution, item.frame, item.node, item.item)
        shown["item"] = top_item
        shown["reason"] = item.reason
        shown["answers"] = answers_to(item, self._state)
        if item.cause == "edge":
            return shown | {"result": self._values.get(frame.nodes[item.node].result, shown=True)}
        call = self._state.call_at(item.frame, item.node, item.item)
        shown["tool"] = self._units[frame.unit].bindings[item.node].tool.name
        shown["args"] = self._values.get(call.args, shown=True)
        if item.cause == "doubt":
            shown["reason"] = _explained(item.reason, call.error)
        elif item.cause == "draft":
            tools = (binding.tool for unit in self._units for binding in unit.bindings)
            shown["input"] = self._values.get(self._state.frames[0].input, shown=True)
            shown["allows"] = sorted({tool.name for tool in tools if tool.needs_approval})
        return shown

    def _nodes(self, frame: Frame) -> dict[str, dict[str, Any]]:
        get, nodes = self._values.get, {}
        for node, state in zip(self._units[frame.unit].plan.nodes, frame.nodes, strict=True):
            status: str = state.status
            reason = f"{state.reason}: {state.error}" if state.error else state.reason
            if status == "pending":
                status, reason = self._unfinished(frame, node, state)
            elif (
                status == "ok"
                and not node.for_each
                and (call := state.calls[0])
                and (call.reason or call.reused)
            ):
                reason += f"; {_history(call)}"
            nodes[node.id] = shown = {
                "status": status,
                "result": get(state.result, shown=True),
                "reason": reason,
            }
            if self._detailed:
                shown |= self._details(frame, node, state)
        return nodes

    def _unfinished(self, frame: Frame, node: Node, state: NodeState) -> tuple[str, str]:
        if item := self._held.get((frame.number, node.index)):
            return "in_doubt" if item.cause == "doubt" else "waiting", item.reason
        if self._status == "cancelled":
            return "pending", "the run was cancelled"
        if state.phase is NodePhase.IDLE:
            return "pending", "what it waits for has not finished"
        progress = ""
        if node.for_each:
            done = sum(1 for call in state.calls if call and call.phase >= CallPhase.OK)
            progress = f", with {done} of {len(state.calls)} items done"
        return "pending", f"it {'is running' if self._status == 'running' else 'has not finished'}{progress}"

    def _details(self, frame: Frame, node: Node, state: NodeState) -> dict[str, Any]:
        tool = self._units[frame.unit].bindings[node.index].tool
        details: dict[str, Any] = {"tool": tool.name, "effect": tool.effect}
        calls = [call for call in state.calls if call]
        if node.for_each:
            details |= _timing(calls) | {"items": [self._item(call) for call in calls]}
        elif calls:
            details |= self._call(calls[0])
        if node.loop:
            details["passes"] = [self._values.get(ref, shown=True) for ref in state.passes]
        return details

    def _item(self, call: Call) -> dict[str, Any]:
        is_ok = call.phase is CallPhase.OK
        return {
            "index": call.item,
            "status": _ITEM_STATUS.get(call.phase, "pending"),
            "result": self._values.get(call.result, shown=True) if is_ok else None,
            "reason": _history(call) if is_ok else _explained(call.reason, call.error),
            **self._call(call),
        }

    def _call(self, call: Call) -> dict[str, Any]:
        shown = {
            "args": self._values.get(call.args, shown=True),
            "attempts": call.attempts,
            **_timing([call]),
        }
        if call.phase is CallPhase.FAILED and call.result is not None:
            shown["turned_down"] = self._values.get(call.result, shown=True)
        if call.child is not None:
            shown["nodes"] = self._nodes(self._state.frames[call.child])
        return shown


def _history(call: Call) -> str:
    """What was out of the ordinary about a call that ended well."""
    if call.reused:
        return "its result was taken over from an earlier run"
    return (
        f"attempt {call.attempts}, after {call.reason}" if call.attempts > 1 and call.reason else call.reason
    )


def span(calls: list[Call | None] | list[Call]) -> tuple[float | None, float | None]:
    """When the first of the calls was sent, and the seconds until the last ended."""
    first = last = None
    for call in calls:
        if call and call.first_sent:
            first = min(first or call.first_sent, call.first_sent)
            last = max(last or 0.0, call.ended) if call.ended else last
    return first, round(last - first, 6) if first and last else None


def _timing(calls: list[Call]) -> dict[str, Any]:
    first, seconds = span(calls)
    return {"started": first and timestamp(first), "seconds": seconds}


def answers_to(item: Pending, state: RunState) -> list[Answer]:
    """A cancelled run makes no more calls, so it cannot retry one."""
    return [each for each in ANSWERS[item.kind] if each != "retry" or state.status != "cancelled"]
