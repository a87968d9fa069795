"""`run`, `resume` and `review`: the commands that execute a run."""

from collections.abc import Coroutine, Iterator
from typing import Any, cast

import click

from intentnet.cli import INTERRUPTED
from intentnet.cli.commands import Invocation, command
from intentnet.cli.output import brief, print_json, print_lines, print_problems, print_value, say
from intentnet.cli.run_text import describe_pending, headline, next_steps
from intentnet.cli.watching import watcher_for_stderr
from intentnet.documents import parse_document
from intentnet.engine.report import Run
from intentnet.engine.runs import Host
from intentnet.operations import runs
from intentnet.operations.context import Caller
from intentnet.operations.planning import NotStarted
from intentnet.problems import IntentnetError, printable

_EXIT_CODES = {"ok": 0, "waiting": 3, "interrupted": INTERRUPTED, "running": INTERRUPTED}
_LATER = "later"
_DRY_RUN = click.Option(
    ["--dry-run"], is_flag=True, help="Show the calls, and which of them write. Call nothing."
)


@command(runs.run, options=[_DRY_RUN])
def run(invocation: Invocation) -> int:
    values = invocation.values
    if not values.pop("dry_run"):
        return _execute(invocation)
    if values["reuse"] or values["from_node"]:
        raise IntentnetError(
            "bad_usage", "--dry-run cannot tell what --reuse would take over", "Leave one out."
        )
    planned = invocation.sync.dry_run(values["graph"], input=values["input"])
    if invocation.as_json:
        print_json(planned)
    else:
        print_problems(planned.warnings)
        print_lines(_dry_run_lines(planned))
    return 0


@command(runs.resume)
def resume(invocation: Invocation) -> int:
    return _execute(invocation)


@command(runs.review)
def review(invocation: Invocation) -> int:
    return _execute(invocation)


def _dry_run_lines(planned: runs.DryRun) -> Iterator[str]:
    for call in planned.calls:
        effect = click.style(f"{call.effect:<10}", fg="yellow" if call.writes else None, bold=call.writes)
        args = "(arguments by name)" if call.args is None else brief(call.args, 2000)
        yield f"{effect} {printable(call.node)}: {printable(call.tool)} {args}"
        yield from (f"{'':<13}{printable(note)}" for note in call.notes)
    writes = sum(call.writes for call in planned.calls)
    yield f"{printable(planned.graph)}: {writes} of {len(planned.calls)} may write. Nothing was called."


def _execute(invocation: Invocation) -> int:
    try:
        finished = _watched(invocation, invocation.call())
    except NotStarted as held:
        from intentnet.cli.planning import settle

        if not (go_on := settle(invocation, held)):
            return _EXIT_CODES["waiting"]
        finished = _watched(invocation, go_on)
    put_off: set[str] = set()
    while invocation.can_ask and finished.status == "waiting":
        put_off.update(each["id"] for each in finished.pending if "answer" in each)
        item = next((each for each in finished.pending if each["id"] not in put_off), None)
        if item is None:
            break
        put_off.add(item["id"])
        try:
            answer, result = _ask(item)
        except click.Abort:
            say()
            break
        if answer != _LATER:
            print_problems(finished.warnings)
            finished = _watched(invocation, invocation.sync.network.review(item["id"], answer, result=result))
    if invocation.as_json:
        print_json(finished)
    else:
        print_problems(finished.warnings)
        say("\n".join([headline(finished), *next_steps(finished)]))
        if finished.status == "ok":
            print_value(finished.output)
    return _EXIT_CODES.get(finished.status, 1)


def _watched(invocation: Invocation, work: Coroutine[Any, Any, Run]) -> Run:
    watcher = watcher_for_stderr()
    invocation.sync.network.caller = Caller(host=Host(listener=watcher.update))
    try:
        return invocation.sync.wait_for(watcher.watch(work))
    except KeyboardInterrupt:
        if watcher.run_id is None:
            raise
        return cast(Run, invocation.sync.show_run(watcher.run_id))


def _ask(item: dict[str, Any]) -> tuple[Any, Any]:
    say("\n".join(describe_pending(item, whole=True)))
    answer = click.prompt(
        "Your answer", type=click.Choice([*item["answers"], _LATER]), default=_LATER, err=True
    )
    while answer == "done":
        try:
            text = click.prompt("Its result, as JSON", default="null", err=True)
            return answer, parse_document(text, "the result", "json").data
        except IntentnetError as error:
            print_problems(error.problems)
    return answer, None
