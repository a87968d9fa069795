"""Each attempt of a run, in every pass and subgraph, read from its log. It holds no value of the run."""

from collections import Counter, OrderedDict
from typing import Literal
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct

from intentnet.bulk import without_collecting
from intentnet.engine import events
from intentnet.engine.execution import Execution
from intentnet.engine.failures import TIMED_OUT
from intentnet.engine.log import RunLog, events_of
from intentnet.engine.program import Program, digest_of
from intentnet.engine.runs import Runs, logs_of
from intentnet.engine.state import Frame

MOST_EVENTS = 300_000

Outcome = Literal["ok", "failed", "turned_down", "timed_out", "rejected", "unfinished"]
FAILURES = ("failed", "turned_down", "timed_out")


class Attempt(Struct, eq=False):
    node: str
    item: int | None
    tool: str
    effect: str
    parent: "Attempt | None"
    """The attempt that entered the subgraph which this one is in."""
    visit: int
    """How often a loop had come back to the node."""
    number: int
    is_subgraph: bool
    is_reused: bool
    args: bytes
    """A digest, as `result` is."""
    started: float
    ended: float
    outcome: Outcome = "unfinished"
    result: bytes = b""


class Timeline(Struct):
    run_id: str
    graph: str
    status: str
    program: Program
    input: bytes
    """A digest."""
    started: float
    ended: float
    idle: float
    """The seconds in which it had no executor, as when it waited for a person."""
    attempts: list[Attempt]
    verdicts: list[events.Judged]
    """Of the edges of its own graph."""
    max_parallel: int
    events: int


def timeline_of(log: RunLog) -> Timeline:
    program = log.program
    with without_collecting():
        history = list(events_of(log.batches))
        reader = _Reader(history)
        started = Execution.replay(program, history, None, reader.watch).started
    for attempt, frame in reader.entered.items():
        if attempt.outcome == "unfinished" and frame.status != "open":
            attempt.outcome = frame.status
    return Timeline(
        log.run_id,
        log.graph,
        log.status,
        program,
        reader.digest(started.input),
        started.at,
        max(started.at, reader.now),
        reader.idle,
        reader.attempts,
        reader.verdicts,
        started.max_parallel,
        len(history),
    )


async def recent_timelines(runs: Runs, graph: str | None, limit: int) -> list[Timeline]:
    """Newest first, until there are `limit` or they hold `MOST_EVENTS`."""
    settled = _settled.setdefault(runs, _Settled())
    run_ids = [each.run_id for each in await runs.summaries(None, graph, limit)]
    found = {run_id: settled.timelines[run_id] for run_id in run_ids if run_id in settled.timelines}
    unread = logs_of(runs, [run_id for run_id in run_ids if run_id not in found])
    timelines, events_read = [], 0
    for run_id in run_ids:
        if run_id not in found and (log := await anext(unread, None)):
            found[log.run_id] = settled.keep(timeline_of(log))
        if run_id in found:  # else it was pruned
            timelines.append(found[run_id])
            if (events_read := events_read + found[run_id].events) >= MOST_EVENTS:
                break
    return timelines


class _Settled:
    """The timelines of runs that went well, which no longer change."""

    def __init__(self) -> None:
        self.timelines: OrderedDict[str, Timeline] = OrderedDict()
        self._events = 0

    def keep(self, timeline: Timeline) -> Timeline:
        if timeline.status == "ok" and timeline.run_id not in self.timelines:
            self.timelines[timeline.run_id] = timeline
            self._events += timeline.events
            while self._events > MOST_EVENTS:
                self._events -= self.timelines.popitem(last=False)[1].events
        return timeline


_settled: WeakKeyDictionary[Runs, _Settled] = WeakKeyDictionary()


class _Reader:
    def __init__(self, history: list[events.Event]):
        self.attempts: list[Attempt] = []
        self.verdicts: list[events.Judged] = []
        self.entered: dict[Attempt, Frame] = {}
        self.now = self.idle = 0.0
        self._is_stopped = False
        self._digests = {each.number: each.digest for each in history if type(each) is events.Value}
        self._latest: dict[tuple[int, int, int | None], Attempt] = {}
        self._counts: Counter[tuple[int, int, int | None, int]] = Counter()

    def digest(self, ref: events.Ref | None) -> bytes:
        if isinstance(ref, int):
            return self._digests[ref]
        if isinstance(ref, events.Masked):
            return self.digest(ref.value)
        if isinstance(ref, events.Gathered):
            return digest_of(msgspec.json.encode([ref.keys, *map(self.digest, ref.members)]))
        return digest_of(msgspec.json.encode(ref))

    def watch(self, execution: Execution, event: events.Event) -> None:
        if self.now and (self._is_stopped or type(event) is events.Recovered):
            self.idle += max(0.0, event.at - self.now)
        self.now, self._is_stopped = max(self.now, event.at), type(event) is events.Stopped
        if type(event) is events.Judged and not event.frame:
            self.verdicts.append(event)
        if not isinstance(event, events.Sent | events.Returned | events.Failed | events.Refused):
            return
        frame = execution.state.frames[event.frame]
        parent = above = self._latest[frame.caller] if frame.caller else None
        if parent:
            self.entered[parent] = frame
        while above:  # a subgraph that fails has no event of its own
            above.ended, above = self.now, above.parent
        unit = execution.program.units[frame.unit]
        node = unit.plan.by_id[event.node]
        place = event.frame, node.index, event.item
        attempt = self._latest.get(place)
        if isinstance(event, events.Sent):
            if attempt and attempt.is_subgraph and attempt.outcome == "unfinished":
                attempt.outcome = "failed"
            binding, visit = unit.bindings[node.index], frame.nodes[node.index].visit
            self._counts[*place, visit] += 1
            self._latest[place] = attempt = Attempt(
                node.id,
                event.item,
                binding.tool.name,
                binding.tool.effect,
                parent,
                visit,
                self._counts[*place, visit],
                binding.subgraph is not None,
                event.reused,
                self.digest(event.args),
                event.at,
                event.at,
            )
            self.attempts.append(attempt)
        elif attempt and not isinstance(event, events.Refused):
            attempt.ended, attempt.result = max(attempt.started, event.at), self.digest(event.result)
            if isinstance(event, events.Returned):
                attempt.outcome = "ok"
            elif event.result is not None:
                attempt.outcome = "turned_down"
            else:
                attempt.outcome = "timed_out" if event.reason == TIMED_OUT else "failed"
