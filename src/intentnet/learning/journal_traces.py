"""Runs of graphs that no file holds, such as those that a model writes anew each time, as traces."""

from intentnet.engine import events
from intentnet.engine.execution import Execution
from intentnet.engine.log import RunLog
from intentnet.engine.runs import Runs, logs_of
from intentnet.learning.model import Trace, TraceCall


async def journal_traces(runs: Runs, most: int) -> list[Trace]:
    """From the latest `most` successful runs. They are not copied, so a pruned run is forgotten here too."""
    return [_trace(log) async for log in logs_of(runs, (await runs.improvised(most))[::-1])]


def _trace(log: RunLog) -> Trace:
    calls: list[TraceCall] = []
    sent: dict[tuple[int, str, int | None], TraceCall] = {}

    def watch(execution: Execution, event: events.Event) -> None:
        if isinstance(event, events.Sent):
            unit = execution.program.units[execution.state.frames[event.frame].unit]
            binding = unit.bindings[unit.plan.by_id[event.node].index]
            if binding.subgraph is None and binding.tool.name != "value":
                args = execution.values.get(event.args, shown=True) or {}
                calls.append(TraceCall(binding.tool.name, args, ok=False))
                sent[event.frame, event.node, event.item] = calls[-1]
        elif isinstance(event, events.Returned) and (call := sent.get((event.frame, event.node, event.item))):
            call.ok, call.result = True, execution.values.get(event.result, shown=True)

    program = log.replay(None, watch).program
    return Trace(program.root.part.findings.document.data["intent"], calls)
