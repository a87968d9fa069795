"""`graphgpt ...`"""

from typing import Any

from intentnet.cli import Group
from intentnet.cli.commands import Invocation, command
from intentnet.cli.output import print_text, safe_lines, say
from intentnet.graphgpt.messages import FAILED, PAUSED
from intentnet.operations import graphgpt as operations


def _perform(invocation: Invocation) -> int:
    def show(result: dict[str, Any]) -> None:
        if result["stdout"]:
            print_text(result["stdout"])
        if result["stderr"]:
            say(safe_lines(result["stderr"].rstrip()))
        if result["truncated"]:
            say("The output was cut at `graphgpt.maxOutputChars`.")

    code: int | None = invocation.perform(show)["exitCode"]
    return code if code in (0, PAUSED) else FAILED


@command(operations.validate_workflow)
def validate(invocation: Invocation) -> int:
    return _perform(invocation)


@command(operations.inspect_workflow)
def inspect(invocation: Invocation) -> int:
    return _perform(invocation)


@command(operations.run_workflow)
def run(invocation: Invocation) -> int:
    return _perform(invocation)


graphgpt = Group("graphgpt", [validate, inspect, run], help="GraphGPT workflows under `graphgpt.root`.")
