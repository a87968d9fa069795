"""`plan`, and what `run` asks before it starts a plan."""

from collections.abc import Coroutine, Iterator
from typing import Any

import click
from msgspec.structs import asdict

from intentnet.cli.commands import Invocation, command
from intentnet.cli.output import (
    json_text,
    print_json,
    print_lines,
    print_problems,
    print_text,
    program_words,
    say,
    short_path,
)
from intentnet.documents import parse_document
from intentnet.engine.report import Run
from intentnet.graph.arguments import Parameters
from intentnet.operations import planning
from intentnet.planning.phrasings import slot_schema, slot_value
from intentnet.planning.plans import Plan
from intentnet.problems import IntentnetError, printable, shell_word

_OPTIONS = [
    click.Option(["--save"], is_flag=True, help="Write the graph under `sources`, for editing."),
    click.Option(
        ["--batch"], metavar="FILE", help="Plan each {id, request} line, and print a JSON line each."
    ),
]


@command(planning.plan, options=_OPTIONS)
def plan(invocation: Invocation) -> None:
    intent, file, save = (invocation.values[name] for name in ("intent", "batch", "save"))
    if (intent is None) == (file is None) or (file is not None and save):
        raise IntentnetError("bad_usage", "give an intent, or else --batch FILE without --save")
    if file is not None:
        if plans := invocation.sync.plan_batch(file):
            print_text("\n".join(json_text(line, -1) for line in plans))
        return
    found = invocation.sync.plan(intent)
    saved = invocation.sync.save_plan(found) if save else None
    if invocation.as_json:
        print_json(asdict(found) | ({"file": str(saved)} if saved else {}))
    else:
        print_problems(invocation.sync.network.workspace.catalogue.warnings)
        print_lines(plan_lines(found))
        if saved:
            path, program = short_path(saved), program_words()
            print_lines(map(printable, [f"It is in {path}", f"To run it: {program} run {shell_word(path)}"]))


plan.params[0].required = False  # with --batch


def plan_lines(plan: Plan) -> Iterator[str]:
    """Nothing that a person confirms is cut short."""
    if not plan.graph:
        yield "No graph fits."
    else:
        name = printable(plan.graph["id"]) if plan.strategy == "stored" else "A new plan"
        yield f"{name} ({plan.strategy}, confidence {plan.confidence:.2f})"
        for node in plan.graph["nodes"]:
            rest = {key: value for key, value in node.items() if key not in ("id", "tool", "args") and value}
            parts = (_whole(each) for each in (node.get("args"), rest) if each)
            yield " ".join(
                [f"  {printable(node['id'])}:", click.style(printable(node["tool"]), bold=True), *parts]
            )
            if plan.strategy != "stored" and (reason := plan.reasons.get(node["id"])):
                yield f"      {printable(reason)}"
        yield from (
            f"  {key}: {_whole(plan.graph[key])}" for key in ("edges", "fallbacks") if plan.graph.get(key)
        )
        if plan.input:
            yield f"Input: {_whole(plan.input)}"
        if plan.missing:
            yield click.style(f"Missing: {printable(', '.join(plan.missing))}", fg="yellow")
    yield from map(printable, plan.notes)


def _whole(value: Any) -> str:
    return printable(json_text(value, 0))


def settle(invocation: Invocation, held: planning.NotStarted) -> Coroutine[Any, Any, Run] | None:
    """The run, once a person has given what it lacks. None if it is not confirmed."""
    if not invocation.can_ask and not held.needs_confirming:
        raise held
    if invocation.as_json:
        waiting: dict[str, Any] = {
            "run_id": None,
            "status": "waiting",
            "output": None,
            "nodes": {},
            "pending": [],
        }
        print_json(waiting | {"reason": held.problems[0].message, "plan": held.plan})
        return None
    say("\n".join(plan_lines(held.plan)))
    if not invocation.can_ask:
        say("Nothing was called. To run this plan, add --yes.")
        return None
    try:
        answers = {name: _ask_for(name, held.plan) for name in held.plan.missing}
        if held.needs_confirming:
            click.confirm("Run it, writes included?", err=True, abort=True)
    except click.Abort:
        say("Nothing was called.")
        return None
    return held.go_on(answers, held.needs_confirming or invocation.values["yes"])


def _ask_for(name: str, plan: Plan) -> Any:
    schema = slot_schema((plan.graph or {}).get("input", {}), name)
    hint = schema.get("description") or schema.get("enum") or schema.get("type")
    while True:
        text = click.prompt(printable(name) + (f" ({printable(str(hint))})" if hint else ""), err=True)
        try:
            is_json = schema.get("type") in ("object", "array") and text.lstrip()[:1] in "[{"
            value = parse_document(text, name, "json").data if is_json else slot_value(text, schema)
            return Parameters({"properties": {name: schema}}).fit({name: value})[name]
        except (ValueError, IntentnetError) as error:
            say(printable(str(error)))
