"""What a whole library shows about words: which are rare, and which ask for a tool."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from math import log

from intentnet.planning.stored.profiles import Profile

_UNSEEN_GRAPHS = 10
"""As if there were this many more, so that in a small library all words weigh about the same."""
_LEAST_WITNESSES = 4
_AGREEMENT = 0.75
_COMMON = 0.5
_LEAST_LIFT = 3


class Usage:
    def __init__(self, profiles: Iterable[Profile]):
        self._saying: dict[str, list[Profile]] = defaultdict(list)
        self._calls: Counter[str] = Counter()
        self._size = 0
        self._shares = lru_cache(4096)(self._count_shares)
        self.step_terms: set[str] = set()
        """Of the names of all the tools."""
        for profile in profiles:
            self._size += 1
            self._calls.update(profile.steps.keys())
            self.step_terms.update(*profile.steps.values())
            for term in profile.said.union(*(each.of_kind("value") for each in profile.phrasings)):
                self._saying[term].append(profile)

    def weight(self, terms: Iterable[str]) -> float:
        """The rarer, the heavier."""
        graphs = self._size + _UNSEEN_GRAPHS
        return sum(log(graphs / (len(self._saying.get(term, ())) + 1)) for term in terms)

    def is_common(self, term: str) -> bool:
        return len(self._saying.get(term, ())) > _COMMON * (self._size + _UNSEEN_GRAPHS)

    def asks_for_a_tool(self, term: str) -> bool:
        """Most graphs that say it call one certain tool, or a tool that is named with it."""
        saying = self._saying.get(term, ())
        naming = sum(any(term in name for name in profile.steps.values()) for profile in saying)
        is_name = term in self.step_terms and 2 * naming >= len(saying)
        return is_name or bool(self.tools_asked_by(term))

    def tools_asked_by(self, term: str) -> set[str]:
        """Those that most graphs with this term call."""
        return {tool for tool, share in self._shares(term).items() if share >= _AGREEMENT}

    def tools_meant_by(self, term: str) -> set[str]:
        """Those, or if it is said of several, the ones that it makes far more likely."""
        return self.tools_asked_by(term) or {
            tool
            for tool, share in self._shares(term).items()
            if share >= max(_AGREEMENT / 2, _LEAST_LIFT * self._calls[tool] / self._size)
        }

    def _count_shares(self, term: str) -> dict[str, float]:
        """By tool, how many of the graphs with this term call it. One that most graphs call says nothing."""
        saying = self._saying.get(term, ())
        if len(saying) < _LEAST_WITNESSES:
            return {}
        calls = Counter(tool for profile in saying for tool in profile.steps)
        return {tool: n / len(saying) for tool, n in calls.items() if self._calls[tool] <= self._size / 2}
