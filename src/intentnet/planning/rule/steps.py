"""The calls of a plan, each tied to the words that ask for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.memory import Memory
from intentnet.planning.rule.ports import Port
from intentnet.planning.rule.wording import Span, Wording
from intentnet.planning.values import Filler, Wanted, mentions

_NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+)*(?![\w'’.-]\w)"
_MOST_AGAIN = 40
"""Far more than a plan may hold, and few enough to fill quickly."""
_JOINER = re.compile(r",? and |, |\s*[和与、]\s*")
Peers = dict[int, tuple[int, str, Any]]
"""Values that may stand in a list, by their start: the end, the kind and the value."""


class Wire(NamedTuple):
    fit: float
    given: Port
    wanted: Port
    is_certain: bool
    """Whether the names or the examples show that this field is meant."""


@dataclass(eq=False)
class Step:
    tool: int
    clause: Span
    place: int
    is_named: bool
    """Whether words of the tool's own are in the clause. If not, it is there for another step or by habit."""
    span: Span = (0, 0)
    """Its clause, and those after it that ask for no other step."""
    values: dict[str, Any] = field(default_factory=dict)
    original: "Step | None" = None
    """The step that this one repeats, with `own_values` in place of that one's."""
    own_values: dict[str, Any] = field(default_factory=dict)
    wires: dict[str, tuple["Step", Wire]] = field(default_factory=dict)
    after: list["Step"] = field(default_factory=list)

    def waits_for(self, other: "Step") -> bool:
        seen, frontier = {self}, [self]
        while frontier:
            found = set(frontier.pop().after) - seen
            seen |= found
            frontier += found
        return other in seen


def locate(matching: Matching, memory: Memory, tools: Sequence[int]) -> list[Step]:
    """A step for each tool, at the words that speak for it more than for the others, in the order asked."""
    wording, written = matching.wording, matching.evidence(tools)
    evidence = written + memory.cues(wording, tools) * wording.weights
    own = evidence**2 / np.maximum(evidence.sum(axis=0), 1e-9)
    by_clause = own @ matching.members(wording.clauses)
    steps = []
    for row, tool in enumerate(tools):
        clause = wording.clauses[by_clause[row].argmax()]
        inside = wording.tokens_in(clause)
        place = int(np.average(wording.places[inside], weights=own[row, inside] ** 2 + 1e-12))
        steps.append(Step(tool, clause, place, bool(written[row, inside].any())))
    return _arranged(wording, steps)


def _arranged(wording: Wording, steps: list[Step]) -> list[Step]:
    starts = sorted({step.clause[0] for step in steps})
    for step in steps:
        end = next((start for start in starts if start > step.clause[0]), len(wording.text))
        step.span = (step.clause[0] if step.clause[0] > starts[0] else 0, end)
    return sorted(steps, key=lambda step: wording.step_time(step.place))


def find_values(matching: Matching, steps: list[Step], filler: Filler) -> None:
    asked = [(step, matching.toolset.tools[step.tool]) for step in steps if not step.original]
    calls = [Wanted(tool.input_schema or {}, tool.name, step.span, step.wires.keys()) for step, tool in asked]
    for (step, _), values in zip(asked, filler.fill(matching.wording.affirmed, calls), strict=True):
        step.values = values
    for step in steps:
        step.values = (step.original or step).values | step.own_values


def with_repeats(matching: Matching, steps: list[Step], filler: Filler) -> list[Step]:
    """The steps with their values, and a step more wherever a tool is asked for again with other values."""
    wording = matching.wording
    again = _asked_again(matching, steps)[:_MOST_AGAIN]
    find_values(matching, _arranged(wording, steps + again), filler)
    first = {step.tool: step.values for step in steps}
    confirmed = [step for step in again if _is_another_call(matching, step, first[step.tool])]
    steps = _arranged(wording, steps + confirmed)
    if confirmed != again:
        find_values(matching, steps, filler)
    taken = " ".join(str(value) for step in steps for value in step.values.values())
    peers = _peers(wording.affirmed)
    return [each for step in steps for each in (step, *_for_listed_values(matching, step, peers, taken))]


def _asked_again(matching: Matching, steps: list[Step]) -> list[Step]:
    clauses, tools = matching.wording.clauses, [step.tool for step in steps]
    named, scores = matching.covered(matching.toolset.shares[0], tools, clauses), matching.scores(clauses)
    again = []
    for column, clause in enumerate(clauses):
        row = int(scores[tools, column].argmax())
        is_best = scores[tools[row], column] >= 0.9 * scores[:, column].max()
        is_named = named[row, column] >= max(0.4, 0.8 * named[row].max())
        if is_best and is_named and all(step.clause != clause for step in steps):
            again.append(Step(tools[row], clause, sum(clause) // 2, is_named=True))
    return again


def _is_another_call(matching: Matching, step: Step, first: dict[str, Any]) -> bool:
    required = {port.key for port in matching.toolset.required(step.tool)}
    shared = step.values.keys() & first.keys()
    return required <= shared and any(step.values[key] != first[key] for key in shared)


def _peers(text: str) -> Peers:
    peers = {
        each.start: (each.end, each.kind, each.value) for each in mentions(text) if each.kind != "number"
    }
    return {found.start(): (found.end(), "name", found[0]) for found in re.finditer(_NAME, text)} | peers


def _for_listed_values(matching: Matching, step: Step, peers: Peers, taken: str) -> list[Step]:
    """In "read a.txt and b.txt" the tool takes one path, so the other needs a call of its own."""
    text = matching.wording.affirmed
    required = matching.toolset.required(step.tool)
    takes_one = {port.key: None for port in required if len(required) == 1 and port.kind == "string"}
    for key, value in (takes_one | step.values).items():
        for listed in _lists(text, peers, step.span):
            is_meant = value in listed or (value is None and not matching.wording.points_back(step.span))
            if is_meant and not any(each in taken for each in listed if each != value):
                step.own_values = {key: listed[0]}
                step.values |= step.own_values
                return [
                    replace(step, original=step, own_values={key: each}, wires={}, after=[])
                    for each in listed[1:]
                ]
    return []


def _lists(text: str, peers: Peers, span: Span) -> list[list[str]]:
    """Values of one kind in a row. A comma alone makes no list: "Paris, France" is one place."""
    lists, end = [], span[0]
    for start in sorted(peers):
        if end <= start < span[1]:
            end, kind, value = peers[start]
            listed, closed = [value], 1
            while (joiner := _JOINER.match(text, end)) and peers.get(joiner.end(), (0, ""))[1] == kind:
                end, _, value = peers[joiner.end()]
                listed.append(value)
                closed = closed if joiner[0] == ", " else len(listed)
            if closed > 1:
                lists.append(list(dict.fromkeys(listed[:closed])))
    return lists
