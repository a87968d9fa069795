"""A run's first events, and what has changed in its files since."""

import time
from collections.abc import Iterator
from pathlib import Path

from intentnet.config import Config
from intentnet.documents import read_document
from intentnet.engine import events
from intentnet.engine.execution import Execution
from intentnet.engine.log import RunLog
from intentnet.engine.offers import offer_results
from intentnet.engine.program import Program
from intentnet.engine.runs import Host, Launch
from intentnet.engine.values import Unstorable, Values
from intentnet.problems import IntentnetError, Problem


def begin(
    launch: Launch, host: Host, config: Config, config_file: str | None, reused: RunLog | None
) -> Execution:
    now, executor, values = time.time(), config.executor, Values(config.credentials)
    try:
        input = values.put(launch.input, now)
    except Unstorable as error:
        raise IntentnetError("bad_input", f"the input cannot be used: {error}") from None
    started = events.Started(
        now, input, launch.trusted, executor.max_parallel, executor.max_loops, config_file, host.name
    )
    values.outbox.append(started)
    execution = Execution(launch.program, started, values, config.credentials)
    if reused:
        offer_results(reused, launch.rerun_from, execution, config.credentials, now)
    return execution


def edits_since(program: Program) -> Iterator[Problem]:
    """A file that is not there is no edit: the run may have been started on another machine."""
    for document in program.documents:
        if not document.file or not Path(document.file).is_file():
            continue
        try:
            is_same = read_document(Path(document.file)).data == document.data
        except IntentnetError:
            is_same = False
        if not is_same:
            message = "the file differs from the graph that this run started with, which it keeps"
            hint = "To run the new version with this run's results, use `intentnet run --reuse`."
            yield Problem("graph_changed", message, "", hint, "warning", document.file)
