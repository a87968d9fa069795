"""A run's events, retold for someone who is watching it."""

import logging
from collections.abc import Callable, Iterator

from msgspec import Struct

from intentnet.engine import events
from intentnet.engine.execution import Execution
from intentnet.engine.report import Run, path_of


class Update(Struct, gc=False):
    at: float
    path: str
    status: str
    """A node's status, or `running` or `reused`, or `error` for one attempt."""
    note: str = ""


class Progress(Struct):
    run_id: str
    graph: str
    updates: list[Update]
    snapshot: Callable[[], Run]
    """The whole run as it is when this is called."""


Listener = Callable[[Progress], None]


def tell(listener: Listener, progress: Progress) -> Listener | None:
    """Gives the listener back unless it raised. That must not stop a run, or cast doubt on its calls."""
    try:
        listener(progress)
    except Exception as error:
        logging.getLogger(__name__).warning("progress is no longer shown: %r", error)
        return None
    return listener


def updates_of(execution: Execution, batch: list[events.Event]) -> Iterator[Update]:
    for event in batch:
        if isinstance(event, events.Sent):
            status, note = ("reused", "") if event.reused else ("running", event.reason)
        elif isinstance(event, events.Returned):
            status, note = "ok", ""
        elif isinstance(event, events.Failed):
            status, note = "error", f"{event.reason}: {event.error}"
        elif isinstance(event, events.Lost):
            status, note = "error", "its worker stopped"
        elif isinstance(event, events.Held):
            status, note = "waiting", ""
        elif isinstance(event, events.Decided):
            status, note = event.status, event.reason
        else:
            continue
        plan = execution.program.units[execution.state.frames[event.frame].unit].plan
        path = path_of(execution, event.frame, plan.by_id[event.node].index, event.item)
        yield Update(event.at, path, status, note)
