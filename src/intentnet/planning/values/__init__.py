"""Arguments from the text of a request, in English and Chinese, with no model.

Every value comes from the text and fits its schema. A doubtful one is left out.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.plans import Example
from intentnet.planning.values.assigning import Choice, arguments, assign
from intentnet.planning.values.evidence import Call, call_of, options
from intentnet.planning.values.learning import fingerprint, learned_from
from intentnet.planning.values.literals import Mention, mentions
from intentnet.planning.values.weights import PRIOR
from intentnet.planning.values.words import Text

__all__ = ["Filler", "Mention", "Wanted", "mentions"]

_INSIDE_SPAN = 0.5
_OUTSIDE_SPAN = -0.5


class Wanted(NamedTuple):
    schema: dict[str, Any]
    """The input schema of a tool or stored graph."""
    tool: str = ""
    span: tuple[int, int] | None = None
    """The part of the request that asked for this call."""
    linked: Collection[str] = ()
    """The parameters that references already fill."""


@lru_cache(maxsize=1)
def _read(request: str) -> Text:
    """A plan fills its calls again once they are linked."""
    return Text(request)


class Filler:
    def __init__(
        self, examples: Sequence[Example], tools: Mapping[str, ToolInfo], folder: Path | None = None
    ):
        """What is learned from `examples` is cached in `folder`."""
        learned = learned_from(examples, tools, folder)
        self._tools = tools
        self._weights = PRIOR | learned.weights
        self._values = learned.values

    def fill(self, request: str, calls: Sequence[Wanted]) -> list[dict[str, Any]]:
        """The literal arguments that `request` gives each call."""
        text, weight, digest = _read(request), self._weights.get, cache(fingerprint)

        def seen(key: str, words: str) -> bool:
            return key in self._values and digest(words) in self._values[key]

        read = [self._call(wanted) for wanted in calls]
        choices = []
        for n, (wanted, row) in enumerate(zip(calls, options(text, read, seen), strict=True)):
            span = range(*text.covering(*wanted.span)) if wanted.span and len(calls) > 1 else None
            for slot, found in row:
                for option in found:
                    score = sum([weight(name, 0) * amount for name, amount in option.features.items()])
                    if span:
                        score += _INSIDE_SPAN if option.candidate.first in span else _OUTSIDE_SPAN
                    choices.append(Choice(n, wanted.tool, slot, option, score))
        chosen = assign(choices)
        return [arguments([c for c in chosen if c.call == n], call.schema) for n, call in enumerate(read)]

    def _call(self, wanted: Wanted) -> Call:
        tool = self._tools.get(wanted.tool)
        call = call_of(wanted.schema, wanted.tool, tool.description if tool else "")
        return call._replace(slots=[slot for slot in call.slots if slot.path[0] not in wanted.linked])
