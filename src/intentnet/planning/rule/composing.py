"""A plan, start to end: choose tools, place them in the request, link them and fill in values."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from threadpoolctl import ThreadpoolController

from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.phrasings import LONGEST_INTENT
from intentnet.planning.plans import Example, Plan
from intentnet.planning.retrieval import Floats, best
from intentnet.planning.rule import choosing, company, linking, structure
from intentnet.planning.rule.confidence import appraise
from intentnet.planning.rule.judging import Learned, chance, judge, likeliest_set
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.memory import Lesson, Memory, read_lesson
from intentnet.planning.rule.sets import chances_in_sets
from intentnet.planning.rule.steps import find_values, locate, with_repeats
from intentnet.planning.rule.store import write_private
from intentnet.planning.rule.toolset import Toolset
from intentnet.planning.rule.wording import Wording
from intentnet.planning.rule.writing import write_plan
from intentnet.planning.values import Filler
from intentnet.problems import IntentnetError

_NO_FIT_BELOW = 0.1
_LEAST_TRAINED, _LEAST_UNTRAINED = 0.25, 0.37
"""For a tool to join a plan. Without it, a vague request would get many tools that are each unlikely."""
on_one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
"""On tables this small, more threads only spin."""


class Composer:
    """For one catalogue."""

    def __init__(self, tools: Sequence[ToolInfo], folder: Path):
        self.toolset = Toolset(tools)
        self._folder = folder
        self._file = folder / "weights-v1.json"
        self._examples: list[Example] | None = None
        self._lessons: dict[int, Lesson] = {}
        self._learned, self._learned_version = Learned(), (0, 0)
        self._filler: Filler | None = None

    def catch_up(self, examples: list[Example]) -> None:
        """With what this process or another has added."""
        if examples is not self._examples:
            known = self._lessons
            self._lessons = {id(e): known.get(id(e)) or read_lesson(e, self.toolset) for e in examples}
            self._examples = examples
            self._memory = Memory(self._usable_lessons(), self.toolset)
            self._filler = None
        try:
            stat = self._file.stat()
            if (version := (stat.st_ino, stat.st_mtime_ns)) != self._learned_version:
                self._learned = msgspec.json.decode(self._file.read_bytes(), type=Learned)
                self._learned_version = version
        except (OSError, ValueError):  # the next `learn` writes it anew
            self._learned, self._learned_version = Learned(), (0, 0)

    def train(self) -> None:
        from intentnet.planning.rule.training import train  # scikit-learn takes a second to load

        learned = train(self._usable_lessons(), self.toolset)
        write_private(self._file, msgspec.json.encode(learned))
        self._taught_filler()  # it trains too

    def _usable_lessons(self) -> list[Lesson]:
        return [each for each in self._lessons.values() if each.tools and each.wording.tokens]

    def shortlist(self, request: str, most: int) -> list[ToolInfo]:
        matching, found, odds = self._judged(request)
        ranked = [found.tools[at] for at in best(chance(odds), most)]
        if (
            len(ranked) < most
        ):  # a model may see a use for tools that share few words with the request, or none
            scores = matching.scores([(0, len(request))])[:, 0] + 1e-3 * (1 + self._memory.uses)
            ranked += [tool for tool in best(scores, 2 * most) if tool not in ranked]
        return [self.toolset.tools[tool] for tool in ranked if tool not in found.refusals][:most]

    def plan(self, request: str) -> Plan:
        matching, found, odds = self._judged(request)
        notes = [f"{self.toolset.tools[n].name} is left out: {why}." for n, why in found.refusals.items()]
        if chance(odds).max(initial=0) < _NO_FIT_BELOW:
            return Plan(None, {}, [], 0.0, "rule", notes=notes)
        shape = partial(company.shape, matching, self._memory, found.tools)
        chances = chances_in_sets(odds, shape, self._learned.tool_sets)
        least = _LEAST_TRAINED if self._learned.company else _LEAST_UNTRAINED
        chosen = likeliest_set(chances, least)[: choosing.MOST_STEPS]
        steps = locate(matching, self._memory, self._current([found.tools[at] for at in chosen], found))
        steps = with_repeats(matching, steps, self._taught_filler())
        if len(steps) > choosing.MOST_STEPS:
            return Plan(None, {}, [], 0.0, "rule", notes=[f"Rules plan at most {choosing.MOST_STEPS} calls."])
        pairs = linking.Linking(matching, self._memory, steps)
        signs = pairs.second_look(judge(pairs.signs, linking.WEIGHTS, self._learned.links))
        odds = judge(signs, structure.WEIGHTS, self._learned.structure)
        decisions = pairs.connect(chances_in_sets(odds, pairs.shape, self._learned.link_sets))
        decisions += [each if at in chosen else 1 - each for at, each in enumerate(chances)]
        if any(step.wires or step.original for step in steps):  # otherwise the values stand
            find_values(matching, steps, self._taught_filler())
        plan = write_plan(matching.wording, self.toolset, steps)
        plan.notes += notes
        appraise(plan, matching, steps, decisions)
        return plan

    def _current(self, tools: list[int], found: choosing.Candidates) -> list[int]:
        """With each deprecated tool replaced, unless its successor is ruled out."""
        successors = ((tool, self.toolset.successor(tool)) for tool in tools)
        return list(dict.fromkeys(old if new in found.refusals else new for old, new in successors))

    def _taught_filler(self) -> Filler:
        self._filler = self._filler or Filler(self._examples or [], self.toolset.by_name, self._folder)
        return self._filler

    def _judged(self, request: str) -> tuple[Matching, choosing.Candidates, Floats]:
        if len(request) > LONGEST_INTENT:
            raise IntentnetError("intent_too_long", f"an intent is limited to {LONGEST_INTENT} characters")
        matching = Matching(Wording(request), self.toolset)
        found = choosing.candidates(matching, self._memory)
        odds = judge(found.signs, choosing.WEIGHTS, self._learned.tools)
        if found.tools:
            found = company.second_look(matching, self._memory, found, odds)
            odds = judge(found.signs, company.WEIGHTS, self._learned.company)
        return matching, found, odds
