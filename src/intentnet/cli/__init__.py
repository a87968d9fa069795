"""The command line. A command's module loads only when it is run, so `--help` imports click alone."""

import io
import sys
from importlib import import_module
from itertools import takewhile
from typing import Any, NoReturn

import click

import intentnet

# Name: the module that has it, and its line in the help.
COMMANDS = {
    "init": ("setup", "Write a config and a first graph, or copy out an example."),
    "run": ("running", "Run a graph, by its file, its id or an intent."),
    "resume": ("running", "Continue a run."),
    "review": ("running", "Answer a review or a call in doubt."),
    "runs": ("history", "List, explain, measure, export, cancel and prune runs."),
    "plan": ("planning", "Turn a request in words into a graph."),
    "learn": ("learning", "Suggest graphs from what agents keep doing by hand."),
    "validate": ("graphs", "Check graphs and report every problem."),
    "draw": ("graphs", "Draw a graph as a tree or in Mermaid."),
    "tools": ("tools", "List, show and call tools."),
    "templates": ("templates", "List, search, check and preview workflow templates."),
    "csp": ("csp", "Capture, sign and hand on an agent's state."),
    "graphgpt": ("graphgpt", "Validate, inspect and run GraphGPT workflows."),
    "studio": ("studio", "See, edit and approve graphs in the browser."),
    "serve": ("serving", "Serve graphs and runs to an MCP host."),
    "worker": ("worker", "Execute the runs that go to Temporal."),
    "dsh": ("dsh", "Put intentnet into DeepSeek Harness, as a plugin."),
    "trust": ("setup", "Trust the workspace's files as they are now."),
    "doctor": ("setup", "Check the config, the journal, the servers and the graphs."),
}
BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


def common_options() -> list[click.Option]:
    """They may stand before or after any command's name. Their values go to `click.Context.obj`."""

    def note(ctx: click.Context, option: click.Parameter, value: object) -> None:
        if value == "":  # An unset variable must not lead to whichever config is found.
            raise click.BadParameter("it is empty")
        if value:
            ctx.ensure_object(dict)[option.opts[0]] = value

    shared: dict[str, Any] = {"callback": note, "expose_value": False}
    return [
        click.Option(["--config"], metavar="FILE", help="Use this config, and trust it.", **shared),
        click.Option(["--json"], is_flag=True, is_eager=True, help="Print one JSON document.", **shared),
    ]


class Group(click.Group):
    """Takes the common options, and lists its commands in the order in which they were given."""

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.params += common_options()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class _LazyGroup(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            from intentnet.problems import suggest

            raise click.UsageError(
                f"No such command '{cmd_name}'. {suggest(cmd_name, COMMANDS, 'commands')}", ctx
            )
        command: click.Command = getattr(import_module(f"intentnet.cli.{COMMANDS[cmd_name][0]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(intentnet.__version__, message="intentnet %(version)s")
def _intentnet() -> None:
    """Turn an intent into a graph of tool calls, and run it durably.

    Exit codes: 0 done, 1 failed or rejected, 2 bad input, 3 waiting for a person.
    """


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    common: dict[str, object] = {}
    try:
        sys.exit(_intentnet.main(prog_name="intentnet", standalone_mode=False, obj=common))
    except Exception as error:
        from intentnet.cli.failures import report

        # A usage error may come before the option was read.
        unread = takewhile("--".__ne__, sys.argv) if isinstance(error, click.UsageError) else ()
        sys.exit(report(error, as_json="--json" in (*common, *unread)))
