"""Which step feeds which, and through what field."""

from collections import Counter
from collections.abc import Collection
from itertools import permutations

import numpy as np

from intentnet.planning.retrieval import Floats
from intentnet.planning.rule.connectives import connective_signs
from intentnet.planning.rule.flow import Flow
from intentnet.planning.rule.judging import Signs, weigh
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.memory import Memory
from intentnet.planning.rule.passing import is_spelled_out, pass_results, text_parameter
from intentnet.planning.rule.ports import Port, meaning, name_fit, type_fit
from intentnet.planning.rule.steps import Step, Wire
from intentnet.planning.rule.structure import among_links, placing, recalling, shape
from intentnet.planning.rule.toolset import may_change_things, purpose

WEIGHTS = {
    "always": -5.0,
    "earlier": 1.5,
    "adjacent": 1.25,
    "same_sentence": 0.75,
    "fit": 5.0,
    "fills_gap": 0.75,
    "literals": -0.5,
    "names_source": 1.0,
    "ordered_write": 2.5,
    "hinted": 3.0,
    "looks_up": 3.0,
    "required_by": 2.0,
    "habit": 4.0,
}
_LINKED_ABOVE = 0.3
_PASSED = 0.85
"""The least chance of a link that `pass_results` made."""
_CROWDED_IN_ABOVE = 0.6
"""For a source whose place another has taken."""


class Linking:
    """Every ordered pair of steps, with the signs that the first feeds the second."""

    def __init__(self, matching: Matching, memory: Memory, steps: list[Step]):
        self._wording, self._toolset, self._memory = matching.wording, matching.toolset, memory
        self.steps = steps
        self.pairs = [(a, b) for a, b in permutations(steps, 2) if (a.original or a) is not (b.original or b)]
        self._wires = {pair: self._possible_wires(*pair) for pair in self.pairs}
        rows = [self._signs(*pair) for pair in self.pairs]
        self.signs: Signs = (
            {key: np.array([row[key] for row in rows], float) for key in rows[0]} if rows else {}
        )
        if rows:
            tools = [step.tool for step in steps]
            a, b = np.array([[*map(steps.index, pair)] for pair in self.pairs]).T
            inputs = [(to, wires[0].wanted.key if wires else None) for (_, to), wires in self._wires.items()]
            self._ends, self._inputs = (a, b), np.array([*map(inputs.index, inputs)])
            self.signs |= self._against_rivals() | Flow(self._toolset, self._wording, tools).of_pairs(a, b)
            written, cues = matching.evidence(tools), memory.cues(self._wording, tools)
            self.signs |= placing(self._wording, written, cues, a, b)
            self.signs |= recalling(self._wording, written + cues, self.signs["same_kind"], a, b)

    def second_look(self, odds: Floats) -> Signs:
        if not self.pairs:
            return {}
        return self.signs | among_links(odds, *self._ends, self._inputs)

    def shape(self, members: Floats) -> Signs:
        has_one_place = (self.signs["can_feed"] > 0) & (self.signs["slots"] < 2)
        inputs = np.where(has_one_place, self._inputs, np.arange(len(self.pairs)) + len(self.pairs))
        return shape(*self._ends, inputs, members)

    def connect(self, chances: Floats) -> list[float]:
        """Link the likely pairs, the likeliest first. Gives the probability of each decision."""
        decisions: list[float] = []
        if self.pairs:  # what other tools have taught must not undo an order that the request states
            is_stated = self.signs["ordered_write"] * (self.signs["together"] == 0)
            chances = np.maximum(chances, 0.9 * is_stated)
        pass_results(self._wording, self._toolset, self._memory, self.steps)
        for at in np.argsort(-chances, kind="stable"):
            source, target = self.pairs[at]
            if source in target.after:
                decisions.append(max(chances[at], _PASSED))
            if source.waits_for(target) or source in target.after:
                continue
            wires = self._wires[source, target]
            free = [wire for wire in wires if wire.wanted.key not in target.wires]
            is_crowded_out = wires and not free and not (source.own_values or self.signs["ordered_write"][at])
            is_linked = chances[at] >= (_CROWDED_IN_ABOVE if is_crowded_out else _LINKED_ABOVE)
            decisions.append(chances[at] if is_linked else 1 - chances[at])
            if is_linked:
                target.after.append(source)
                usable = (wire for wire in free if self._may_use(wire, source, target))
                if wire := next(usable, None):
                    target.wires[wire.wanted.key] = source, wire
        for source, target in self.pairs:
            if source in target.after:
                self._fill_gaps(source, target)
        return decisions

    def _may_use(self, wire: Wire, source: Step, target: Step) -> bool:
        """An unsure field only fills a gap, and only where the request speaks of an earlier result."""
        if wire.is_certain:
            return not is_spelled_out(self._wording, self._toolset, target, wire.wanted)
        is_unknown = not wire.given.route and not wire.given.kind
        is_text = wire.wanted is text_parameter(self._toolset, target.tool)
        if is_unknown and not is_text and may_change_things(self._toolset.tools[target.tool]):
            return False  # in "get the status and commit it", the status is no commit message
        said = self._wording.terms[self._wording.tokens_in(target.span)]
        speaks_of_it = not (wire.given.name | self._toolset.name_terms(source.tool)).isdisjoint(said)
        is_gap = wire.wanted.required and wire.wanted.key not in target.values
        return is_gap and (speaks_of_it or self._wording.points_back(target.span))

    def _fill_gaps(self, source: Step, target: Step) -> None:
        for wire in self._wires[source, target]:
            key, used = (
                wire.wanted.key,
                [each.given for step, each in target.wires.values() if step is source],
            )
            is_gap = wire.wanted.required and key not in target.wires and key not in target.values
            if wire.is_certain and is_gap and wire.given not in used:
                target.wires[key] = source, wire

    def _possible_wires(self, source: Step, target: Step) -> list[Wire]:
        toolset, wording = self._toolset, self._wording
        known = self._memory.wires.get((source.tool, target.tool)) or Counter()
        results = toolset.results(source.tool)
        routes = {port.route for port in results}
        results = results + [Port(r, {}, "", frozenset()) for _, r in known if r not in routes]
        said = set(wording.terms[wording.tokens_in(target.span)])
        each = wording.says_each(target.span)
        giver = toolset.name_terms(source.tool)
        wires = []
        for wanted in toolset.parameters(target.tool):
            is_gap = wanted.key not in target.values
            for given in results:
                seen = known.get((wanted.key, given.route), 0)
                if not (types := max(type_fit(given, wanted), seen > 0)):
                    continue
                named = max(name_fit(given, wanted, giver), seen / (seen + 0.2))
                mentioned = len(given.name & said) / max(len(given.name), 1)
                fit = types * (0.2 + 0.6 * named + 0.2 * mentioned) * (1 if wanted.required else 0.7)
                fit *= (1 if is_gap else 0.75) * (1.1 if each and None in given.route else 1)
                is_certain = seen > 0 or (named * types >= 0.55 and (is_gap or wanted.required))
                wires.append(Wire(fit - 0.005 * len(given.route), given, wanted, is_certain))
        return sorted(wires, key=lambda wire: -wire.fit)

    def _signs(self, source: Step, target: Step) -> dict[str, float]:
        toolset, wording, memory = self._toolset, self._wording, self._memory
        a, b, wires = source.tool, target.tool, self._wires[source, target]
        gap = self.steps.index(target) - self.steps.index(source)
        giver, taker = toolset.tools[a], toolset.tools[b]
        gaps = [port for port in toolset.required(b) if port.key not in target.values]
        said = set(wording.terms[wording.tokens_in(target.span)])
        told = set(wording.terms[wording.tokens_in(source.clause)])
        between = (min(source.place, target.place), max(source.place, target.place))
        is_told_then = wording.says_then(between) or (gap > 0 and source.place > target.place)
        needs = taker.semantics.boundaries.get("requires", ()) if taker.semantics else ()
        together, linked = memory.together[a, b], memory.links[a, b]
        fed_by_others = sum(memory.links[step.tool, b] for step in self.steps if step is not source)
        return connective_signs(wording, source, target) | {
            "earlier": gap > 0,
            "adjacent": gap == 1,
            "gap": gap,
            "distance": (target.place - source.place) / len(wording.text),
            "same_clause": source.clause == target.clause,
            "same_sentence": wording.sentence_at(source.place) == wording.sentence_at(target.place),
            "source_first": source is self.steps[0],
            "target_first": target is self.steps[0],
            "target_last": target is self.steps[-1],
            "steps": len(self.steps),
            "fit": wires[0].fit if wires else 0,
            "opaque": not giver.output_schema,
            "value_given": bool(wires) and wires[0].wanted.key in target.values,
            "can_feed": bool(wires),
            "fills_gap": any(wire.wanted in gaps for wire in wires) and wording.points_back(target.span),
            "certain_gap": any(wire.wanted in gaps and wire.is_certain for wire in wires),
            "certain": len({wire.wanted.key for wire in wires if wire.is_certain}),
            "gaps": len(gaps),
            "values": len(target.values),
            "literals": wording.literals_in(target.span),
            "required": len(toolset.required(b)),
            "points_back": gap > 0 and wording.points_back(target.clause),
            "then": is_told_then,
            "ordered_write": gap == 1 and is_told_then and any(map(may_change_things, (giver, taker))),
            "names_source": _share(toolset.name_terms(a) - toolset.name_terms(b), said),
            "names_result": max(_share(port.name, said) for port in toolset.results(a)),
            "repeats_words": _share(told, said),
            "same_family": _share(toolset.name_terms(a), toolset.name_terms(b)),
            "hinted": toolset.hints_at(a, b),
            "required_by": max((_share(meaning(each), meaning(purpose(giver))) for each in needs), default=0),
            "habit": (2 * linked - together) / (together + 1),
            "reverse_habit": memory.links[b, a] / (together + 1),
            "looks_up": toolset.looks_up(a, b, wording),
            "together": np.log1p(together),
            "source_feeds": (memory.feeds[a] + 0.5) / (memory.uses[a] + 1),
            "target_fed": (memory.fed[b] + 0.5) / (memory.uses[b] + 1),
            "fed_by_others": fed_by_others / (memory.uses[b] + 1),
        }

    def _against_rivals(self) -> Signs:
        odds = dict(zip(self.pairs, weigh(self.signs, WEIGHTS), strict=True))
        feeders = {
            step: [each for each in self.steps if self._wires.get((each, step))] for step in self.steps
        }
        order = self.steps.index
        rows = [
            (
                odds[a, b] - max((odds[other, b] for other in feeders[b] if other is not a), default=-5),
                odds[a, b] - max(odds.get((a, other), -5) for other in self.steps if other is not b),
                odds[a, b] - odds[b, a],
                sum(order(a) < order(other) < order(b) for other in feeders[b]),
                len(feeders[b]),
            )
            for a, b in self.pairs
        ]
        keys = ("over_sources", "over_targets", "over_reverse", "nearer_sources", "sources")
        return dict(zip(keys, np.array(rows, float).T, strict=True))


def _share(part: Collection[str], whole: Collection[str]) -> float:
    return sum(term in whole for term in part) / max(len(part), 1)
