"""`templates ...`"""

from typing import Any

import click
from msgspec.structs import replace

from intentnet.cli import Group
from intentnet.cli.commands import Invocation, command
from intentnet.cli.graphs import perform_validation
from intentnet.cli.output import counted, print_json, print_lines, print_problems, safe_lines, say
from intentnet.operations import templates as operations
from intentnet.problems import printable


def _mention_broken_files(invocation: Invocation) -> None:
    broken = invocation.sync.wait_for(operations.broken_templates(invocation.sync.network))
    print_problems(replace(each, severity="warning") for each in broken)


@command(operations.list_templates)
def list_(invocation: Invocation) -> None:
    def show(found: list[dict[str, Any]]) -> None:
        if found:
            print_lines(["\n".join(operations.markdown_lines(found)).strip()])
        else:
            why = operations.nothing_listed(invocation.sync.network, **invocation.values)
            say(printable(invocation.sync.wait_for(why)))

    invocation.perform(show)
    _mention_broken_files(invocation)


@command(operations.search_templates)
def search(invocation: Invocation) -> None:
    def entry(each: dict[str, Any]) -> str:
        name = click.style(printable(f"{each['domain']}/{each['name']}"), bold=True)
        return "\n  ".join([name, printable(each["description"]), printable("; ".join(each["matched"]))])

    invocation.perform(lambda found: print_lines(map(entry, found)) if found else say("No template fits."))
    _mention_broken_files(invocation)


@command(operations.run_template)
def run(invocation: Invocation) -> None:
    def show(reply: dict[str, Any]) -> None:
        print_json({key: reply[key] for key in ("meta", "script", "args")})
        say(safe_lines(f"{reply['next']}\n{reply['usage']}"))

    invocation.perform(show)


@command(operations.validate_templates)
def validate(invocation: Invocation) -> int:
    return perform_validation(invocation)


@command(operations.preview_template)
def preview(invocation: Invocation) -> None:
    def show(result: dict[str, Any]) -> None:
        lines = []
        for number, agent in enumerate(result["agents"], 1):
            title = " / ".join(filter(None, [agent["phase"], agent["label"]]))
            lines += [
                click.style(printable(f"{number}. {title}"), bold=True),
                f"   {safe_lines(agent['prompt'], '   ')}\n",
            ]
        count = f"{counted(result['agent_count'], 'agent')} when every list has 2 items"
        if larger := result["agent_count_with_ten_items"]:
            count += f", {larger} with 10"
        print_lines([*lines, printable(f"Phases: {' → '.join(result['phases']) or 'none'}"), count])

    invocation.perform(show)


templates = Group(
    "templates",
    [list_, search, run, validate, preview],
    help="Scripts for the workflow tool of DeepSeek Harness.",
)
