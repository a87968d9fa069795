"""Finds the stored graph that a request rewords. Where it may ask for something else, there is no match."""

import heapq
from collections.abc import Sequence
from typing import Any, NamedTuple

from intentnet.planning.library import Shelf, StoredGraph
from intentnet.planning.phrasings import match_exactly
from intentnet.planning.stored.objections import Comparison
from intentnet.planning.stored.profiles import Profile, Wording, leaves
from intentnet.planning.stored.restating import restated
from intentnet.planning.stored.slots import LONGEST_NAME, fill
from intentnet.planning.stored.usage import Usage
from intentnet.planning.stored.wording import tokens
from intentnet.problems import IntentnetError

_CANDIDATES = 12
_LEAST_EXPLAINED = 0.88
_LEAST_REPEATED = 0.3
_MARGIN = 0.03
_LEAST_LIKENESS = 0.55
_LEAST_LIKENESS_WITH_NEW_WORDS = 0.7
_WEIGHTS = {"action": 1.5, "loose": 0.6, "word": 1.0}


class Resemblance(NamedTuple):
    stored: StoredGraph
    phrasing: str
    input: dict[str, Any]
    score: float
    objection: str | None
    """None for a match."""


class Matcher:
    """It needs no training. A larger library shows better which words are rare, and what they ask for."""

    def __init__(self) -> None:
        self._profiles: dict[StoredGraph, Profile] = {}
        self._usage = Usage(())

    def closest(self, text: str, graphs: Sequence[StoredGraph]) -> Resemblance | None:
        """The match, or else the near miss if there is one."""
        if not graphs:
            return None
        if list(self._profiles) != list(graphs):
            self._profiles = {each: self._profiles.get(each) or Profile(each) for each in graphs}
            self._usage = Usage(self._profiles.values())
        request = Wording(text, tokens(text))
        overlaps = (
            (len(shared) ** 2 / len(phrasing.terms), phrasing, profile)
            for profile in self._profiles.values()
            for phrasing in profile.phrasings
            if (shared := request.terms & phrasing.terms)
        )
        values = request.of_kind("value")
        nearest = heapq.nlargest(
            _CANDIDATES, overlaps, key=lambda each: (each[0], len(values & each[1].of_kind("value")))
        )
        compared = (_compare(request, phrasing, profile, self._usage) for _, phrasing, profile in nearest)
        ranked = sorted(filter(None, compared), key=lambda each: -each.score)
        fitting = [each for each in ranked if not each.objection]
        # A model's draft never takes a request away from the user's own graph.
        fitting = [each for each in fitting if not each.stored.is_draft] or fitting
        if not fitting:
            return next(iter(ranked), None)
        best = fitting[0]
        for rival in fitting:
            if rival.stored is not best.stored and rival.score > best.score - _MARGIN:
                return best._replace(objection=f"{rival.stored.id} fits as well")
        return best


def match_same_words(text: str, shelf: Shelf) -> Resemblance | None:
    """For plans whose description is the request that they served: that request, or it with other values.

    No person chose these slots, so one that has taken in more of the sentence than a value is no match.
    """
    try:
        match = match_exactly(text, shelf)
    except IntentnetError:  # several fit
        return None
    if not match:
        return None
    served = match.stored.description
    quoted = {token.value for token in tokens(text) if token.kind == "value"}
    for value in leaves(match.input):
        if isinstance(value, str) and value not in quoted and value not in served:
            kinds = [token.kind for token in tokens(value)]
            if (
                len(kinds) > LONGEST_NAME
                or set(kinds) - {"word", "value"}
                or ("value" in kinds and kinds[1:])
            ):
                return None
    return Resemblance(match.stored, match.stored.intent, match.input, 1, None)


def _compare(whole: Wording, phrasing: Wording, profile: Profile, usage: Usage) -> Resemblance | None:
    input, request = fill(whole, phrasing, profile)
    comparison = Comparison(restated(request, phrasing, profile), phrasing, profile, usage)
    request, phrasing = comparison.request, comparison.phrasing
    explained = _share(request, comparison.known)
    repeated = _share(phrasing, request.terms | request.of_kind("value"))
    if min(explained, repeated) < _LEAST_REPEATED:
        return None
    objection = next(comparison.objections(), None) or _doubt(comparison, usage, explained)
    return Resemblance(profile.stored, phrasing.text, input, (explained + repeated) / 2, objection)


def _doubt(comparison: Comparison, usage: Usage, explained: float) -> str | None:
    """What still speaks against a match, once the rare words and the values that both have are weighed."""
    if explained < _LEAST_EXPLAINED:
        return "too much of the request is new"
    ours, theirs = (each.terms | each.of_kind("value") for each in (comparison.request, comparison.phrasing))
    shared, known = usage.weight(ours & theirs), usage.weight(ours & comparison.known)
    likeness = (known / (usage.weight(ours) or 1) + shared / (usage.weight(theirs) or 1)) / 2
    least = _LEAST_LIKENESS if explained == 1 else _LEAST_LIKENESS_WITH_NEW_WORDS
    return "they share little but common words" if likeness < least else None


def _share(wording: Wording, terms: set[str]) -> float:
    """How much of the wording's weight is among these."""
    weights = [(_WEIGHTS[kind], term in terms) for term, kind in wording.kinds.items()]
    weights += [(1, value in terms) for value in wording.of_kind("value")]
    return sum(weight for weight, is_there in weights if is_there) / (
        sum(weight for weight, _ in weights) or 1
    )
