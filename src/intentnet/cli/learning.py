"""`learn`, `learn accept` and `learn dismiss`."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import click

from intentnet.cli import Group
from intentnet.cli.commands import Invocation, command, config_as_it_is
from intentnet.cli.output import (
    counted,
    json_text,
    print_lines,
    print_problems,
    program_words,
    safe_lines,
    short_path,
)
from intentnet.graph.drawing import tree
from intentnet.graph.loading import read_graph
from intentnet.learning.model import Suggestion
from intentnet.operations import learning
from intentnet.problems import printable


@command(learning.learn)
def _list(invocation: Invocation) -> None:
    def show(learned: learning.Learned) -> None:
        print_problems(learned.problems)
        new = f"{counted(learned.traces, 'new trace')} and {counted(learned.examples, 'new example')}"
        told = f"Learned from {new}." if learned.traces or learned.examples else "Nothing in it was new."
        lines = [told, ""] if invocation.values["files"] else []
        lines += (line for each in learned.suggestions for line in _described(each))
        if learned.suggestions:
            start = f"{program_words()} learn"
            lines.append(f"Keep one with `{start} accept ID`, or hide it with `{start} dismiss ID`.")
        else:
            lines.append("Nothing to suggest. A routine must recur in three successful traces.")
        print_lines(lines)

    invocation.perform(show)


def _described(suggestion: Suggestion) -> Iterator[str]:
    facts = [counted(suggestion.support, "run" if suggestion.improves else "trace")]
    if suggestion.reproduced is not None:
        facts.append(f"{suggestion.reproduced:.0%} reproduced")
    if suggestion.turns_saved:
        facts.append(f"{counted(suggestion.turns_saved, 'model turn')} saved")
    graph = suggestion.graph
    yield f"{click.style(suggestion.id, bold=True)}  {printable(suggestion.summary)}"
    parts = [f"{graph['id']}: {graph['intent']}", ", ".join(facts), *suggestion.evidence, ""]
    parts += [tree(read_graph(graph).root.plan).rstrip(), ""]
    # Accepting trusts the graph, so every argument is shown whole.
    calls = (f"{node['id']}: {json_text(node.get('args'), 0)}" for node in graph["nodes"])
    parts += [suggestion.diff.rstrip()] if suggestion.improves else calls
    yield from (f"    {safe_lines(each, '    ')}".rstrip() for each in (*parts, ""))


@command(learning.accept_suggestion)
def accept(invocation: Invocation) -> None:
    def show(accepted: learning.Accepted) -> None:
        print_lines([printable(f"Wrote {accepted.id} to {short_path(accepted.file)}, and trusted it.")])

    invocation.perform(show)


@command(learning.dismiss_suggestion, config=config_as_it_is)
def dismiss(invocation: Invocation) -> None:
    invocation.perform(lambda result: print_lines([f"Dismissed {result.dismissed}."]))


class _Learn(Group):
    """Anything but a subcommand's name is a file to learn from."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        words = (word for before, word in pairwise(["", *args]) if before != "--config" and word != "--json")
        first = next((word for word in words if not word.startswith("--config")), None)
        if first in self.commands:
            return super().make_context(info_name, args, parent, **extra)
        return _list.make_context(info_name, args, parent, **extra)


_list.epilog = "Then: `learn accept ID [--drop-reviews]` or `learn dismiss ID`."
learn = _Learn("learn", [accept, dismiss])
