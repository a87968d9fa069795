"""`runs ...`: the commands that look at the journal."""

from datetime import datetime

from msgspec import Raw

from intentnet.cli import COMMANDS, Group
from intentnet.cli.commands import Invocation, command, config_as_it_is
from intentnet.cli.output import (
    counted,
    marked,
    print_json,
    print_lines,
    print_listing,
    print_table,
    print_text,
    say,
)
from intentnet.cli.run_text import explain, headline, next_steps
from intentnet.engine.report import Run, RunSummary
from intentnet.operations import observing
from intentnet.operations import runs as operations
from intentnet.problems import printable


def _local_time(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M:%S}"


@command(operations.list_runs, config=config_as_it_is)
def list_(invocation: Invocation) -> None:
    def row(run: RunSummary) -> list[str]:
        started = _local_time(run.started)
        seconds = "" if run.seconds is None else f"{run.seconds:.2f} s"
        return [run.run_id, marked(run.status), printable(run.graph), started, seconds]

    head = ["RUN", "STATUS", "GRAPH", "STARTED", "TOOK"]
    found = invocation.perform(lambda found: print_listing("runs", head, map(row, found)))
    if len(found) == invocation.values["limit"] and not invocation.as_json:
        say("There may be older ones: raise --limit.")


@command(operations.show_run, config=config_as_it_is)
def show(invocation: Invocation) -> None:
    invocation.perform(lambda run: print_lines(explain(run)))


@command(operations.export_run, config=config_as_it_is)
def export(invocation: Invocation) -> None:
    lines = invocation.sync.wait_for(invocation.call())
    if invocation.values["endpoint"]:
        print_json({"sent": True}) if invocation.as_json else say("The spans were sent.")
    elif invocation.as_json and invocation.values["format"] == "jsonl":
        print_json(list(map(Raw, lines)))
    else:
        print_text("\n".join(lines))


@command(observing.run_stats, config=config_as_it_is)
def stats(invocation: Invocation) -> None:
    def row(each: observing.Figures) -> list[str]:
        # Rounded down, so that only what never failed shows 100%.
        rate = "" if each.success_rate is None else f"{1000 * each.ok // (each.ok + each.failed) / 10:g}%"
        times = ("" if time is None else f"{time * 1000:,.1f} ms" for time in (each.p50, each.p95, each.p99))
        return [printable(each.name), str(each.ok), str(each.failed), str(each.other), rate, *times]

    def show(found: observing.Stats) -> None:
        if not found.since:
            return say("No runs were found.")
        print_text(f"The newest {counted(found.runs, 'run')}, since {_local_time(found.since)}.")
        for title, table in (("GRAPH", found.graphs), ("TOOL", found.tools)):
            print_lines([""])
            print_table([[title, "OK", "FAILED", "OTHER", "SUCCESS", "P50", "P95", "P99"], *map(row, table)])

    invocation.perform(show)


@command(operations.cancel_run, config=config_as_it_is)
def cancel(invocation: Invocation) -> None:
    def show(run: Run) -> None:
        print_lines([headline(run), *next_steps(run)])

    invocation.perform(show)


@command(operations.prune_runs, config=config_as_it_is)
def prune(invocation: Invocation) -> None:
    invocation.perform(lambda result: print_text(f"Deleted {counted(result.pruned, 'run')}."))


runs = Group(
    "runs",
    [list_, show, stats, export, cancel, prune],
    help=COMMANDS["runs"][1],
)
