"""`init`, `trust` and `doctor`."""

from pathlib import Path

import click

from intentnet.cli.commands import Invocation, command, config_as_it_is, no_config
from intentnet.cli.output import (
    json_text,
    marked,
    padded,
    print_lines,
    print_problems,
    program_words,
    safe_lines,
    say,
    short_path,
    width_of,
)
from intentnet.operations import doctor as health
from intentnet.operations import setup
from intentnet.operations.mcp_json import MCP_FILE, importable_servers
from intentnet.problems import IntentnetError, printable


@command(setup.init, config=no_config)
def init(invocation: Invocation) -> None:
    values, file = invocation.values, invocation.values["config_file"]
    if invocation.can_ask and not values["example"] and not values["import_servers"]:
        values["import_servers"] = _offer_servers(Path(file).parent if file else Path())

    def show(result: setup.Initialised) -> None:
        print_problems(result.warnings)
        wrote = [f"Wrote {name}" for name in result.files] or ["Everything is in place already."]
        print_lines([*wrote, f'Try: {program_words()} run "{result.try_intent}"'])

    invocation.perform(show)


def _offer_servers(folder: Path) -> bool:
    try:
        servers, _ = importable_servers(folder)
    except IntentnetError:  # no file, or another program's broken one: neither stands in the way of `init`
        return False
    if not servers:
        return False
    say(f"{MCP_FILE} lists these servers:")
    for name, server in servers.items():
        say(printable(f"  {name}: {json_text(server, 0)}"))
    return click.confirm("Use them, and trust them to run?", err=True)


@command(setup.trust, config=config_as_it_is)
def trust(invocation: Invocation) -> None:
    def show(result: setup.Trusted) -> None:
        print_problems(result.warnings)
        lines = [f"Trusted {printable(short_path(file))}" for file in result.files]
        if result.granted:
            lines += ["Now in effect:", *(f"  {line}" for line in result.granted)]
        print_lines(lines or ["There is nothing new to trust."])

    invocation.perform(show)


@command(health.doctor, config=config_as_it_is)
def doctor(invocation: Invocation) -> int:
    def show(result: health.Health) -> None:
        print_lines([result.versions])
        names = [marked("ok" if check.ok else "failed", check.name) for check in result.checks]
        width = max(map(width_of, names)) + 2
        print_lines(
            padded(name, width) + safe_lines(check.detail, " " * width)
            for name, check in zip(names, result.checks, strict=True)
        )

    return 0 if invocation.perform(show).ok else 1
