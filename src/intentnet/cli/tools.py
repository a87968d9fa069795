"""`tools ...`"""

from typing import Any

from intentnet.cli import COMMANDS, Group
from intentnet.cli.commands import Invocation, command
from intentnet.cli.output import (
    json_text,
    print_problems,
    print_refusal,
    print_table,
    print_text,
    print_value,
    safe_lines,
)
from intentnet.graph.tool_info import ToolInfo
from intentnet.operations import tools as operations
from intentnet.problems import Problem, printable, shorten
from intentnet.tools.errors import OutcomeUnknown, ToolError


@command(operations.list_tools)
def list_(invocation: Invocation) -> None:
    def row(tool: ToolInfo) -> list[str]:
        return [
            printable(tool.name),
            tool.effect,
            printable(shorten(tool.description.strip().split("\n")[0], 80)),
        ]

    invocation.perform(lambda found: print_table([["TOOL", "EFFECT", "DESCRIPTION"], *map(row, found)]))
    print_problems(invocation.sync.network.workspace.catalogue.warnings)


@command(operations.show_tool)
def show(invocation: Invocation) -> None:
    def describe(tool: ToolInfo) -> None:
        print_text(safe_lines(f"{tool.name} ({tool.effect})\n{tool.description}"))
        parts: dict[str, Any] = {
            "Arguments": tool.input_schema,
            "Result": tool.output_schema,
            "CDP": tool.semantics,
        }
        for title, part in parts.items():
            if part:
                print_text(f"\n{title}: {safe_lines(json_text(part))}")

    invocation.perform(describe)


@command(operations.call_tool)
def call(invocation: Invocation) -> int:
    try:
        invocation.perform(print_value)
    except (ToolError, OutcomeUnknown) as error:
        problem = Problem("tool_failed" if isinstance(error, ToolError) else "outcome_unknown", str(error))
        print_refusal([problem], as_json=invocation.as_json)
        return 1
    return 0


tools = Group("tools", [list_, show, call], help=COMMANDS["tools"][1])
