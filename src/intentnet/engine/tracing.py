"""The line that a finished run leaves in the trace files."""

from typing import Any

from msgspec import Struct
from msgspec.json import encode

from intentnet.config import Config
from intentnet.engine.execution import Execution
from intentnet.engine.report import span, timestamp
from intentnet.journal.traces import TraceFiles
from intentnet.problems import Problem


class Tracer:
    def __init__(self, config: Config):
        settings = config.observability
        self._files = TraceFiles(settings.log_path, config.folder) if settings.enabled else None

    def write(self, execution: Execution, run_id: str, now: float) -> list[Problem]:
        """For a run that has just ended. Gives a warning instead of raising."""
        try:
            if self._files:
                self._files.append(encode(_trace_of(execution, run_id, now)), now)
        except OSError as error:
            return [Problem("trace_not_written", f"the trace was not written: {error}", severity="warning")]
        return []

    def close(self) -> None:
        if self._files:
            self._files.close()


def _trace_of(execution: Execution, run_id: str, now: float) -> dict[str, Any]:
    """The run's path, timings and reasons. It holds no value, and so no error text either."""
    root, began = execution.state.frames[0], execution.started.at
    path = []
    for node, state in zip(execution.program.root.plan.nodes, root.nodes, strict=True):
        first, seconds = span(state.calls)
        offset = first and round(first - began, 6)
        path.append(
            _TraceStep(node.id, node.spec.tool, state.status, state.reason, offset, seconds, state.visit + 1)
        )
    return {
        "run_id": run_id,
        "graph": execution.program.root.part.id,
        "status": execution.state.status,
        "reason": root.reason,
        "started": timestamp(began),
        "seconds": round(now - began, 6),
        "path": path,
    }


class _TraceStep(Struct, gc=False):
    node: str
    tool: str
    status: str
    reason: str
    offset: float | None
    seconds: float | None
    passes: int
