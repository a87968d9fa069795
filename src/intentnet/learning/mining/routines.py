"""Finds the sets of steps that recur together.

A *tie* is a sort of link that the traces show more often than chance would. A routine starts from a tie, or
from one step, and takes in whatever nearly all of its occurrences have.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from statistics import median
from typing import NamedTuple, TypeVar

from intentnet.learning.mining.parts import MASKED, Path, least_chance, parts, text_of
from intentnet.learning.mining.steps import GIVEN, LEAST_SUPPORT, Episode, Step

NEARLY_ALL = 0.8
_SAMPLE = 60
_MOST_STEPS = 40
# So many seeds are tried that a few traces would agree by chance somewhere.
_LEAST_FOR_WEAK_LINKS = 5
_FALSE_ALARMS = 0.02
_Tie = tuple[Hashable, Path, Hashable, Path]
T = TypeVar("T")


class Occurrence(NamedTuple):
    episode: Episode
    steps: tuple[Step, ...]
    """Steps at the same index play the same part in every occurrence."""


Routine = list[Occurrence]


def sample(items: list[T], most: int) -> list[T]:
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]


def support(routine: Routine) -> int:
    return len({each.episode for each in routine})


def find_routines(episodes: list[Episode]) -> list[Routine]:
    ties = _ties(episodes)
    grower = _Grower(episodes, ties)
    homes: dict[Step, set[int]] = defaultdict(set)
    found: list[Routine] = []

    def start_from(seeds: Routine) -> bool:
        fresh = [each for each in seeds if not set.intersection(*(homes[step] for step in each.steps))]
        # A few left over from a large routine are its accidents.
        if support(fresh) < max(LEAST_SUPPORT, len(seeds) // 20):
            return False
        routine = grower.grow(fresh)
        if len(routine[0].steps) < 2:
            return False
        for occurrence in routine:
            for step in occurrence.steps:
                homes[step].add(len(found))
        found.append(routine)
        return True

    for seeds in sorted(ties.values(), key=len, reverse=True):
        for _ in range(3):
            if not start_from(seeds):
                break
    for seeds in sorted(grower.lone.values(), key=len, reverse=True):
        start_from(seeds)
    return found


def _ties(episodes: list[Episode]) -> dict[_Tie, Routine]:
    texts: dict[_Tie, list[str]] = defaultdict(list)
    holders: dict[Hashable, dict[Episode, int]] = defaultdict(dict)
    given: dict[Hashable, list[Step]] = defaultdict(list)
    # Most sorts of link are seen once, by chance. Counting hashes first keeps them out of memory.
    seen = Counter(
        hash((source.kind, path, step.kind, slot))
        for episode in episodes
        for step in episode.steps
        for source, path, slot, _ in step.links
    )
    sorts, recurring = len(seen), {each for each, count in seen.items() if count >= LEAST_SUPPORT}
    del seen
    for episode in episodes:
        for step in episode.steps:
            holders[step.kind][episode] = holders[step.kind].get(episode, 0) + 1
            given[step.kind].append(step)
            for source, path, slot, text in step.links:
                if hash(tie := (source.kind, path, step.kind, slot)) in recurring:
                    texts[tie].append(text)
    usual: dict[Hashable, dict[Path, list[str]]] = {}
    meetings: dict[tuple[Hashable, Hashable], float] = {}
    ties: dict[_Tie, Routine] = {}
    for tie, shown in texts.items():
        first, _, second, slot = tie
        if len(shown) < LEAST_SUPPORT or len(set(shown)) < 2 or MASKED.search(shown[0]):
            continue
        if second not in usual:
            usual[second] = _arguments(given[second])
        if (first, second) not in meetings:
            fewer, more = sorted((holders[first], holders[second]), key=len)
            same = first == second
            pairs = (count * (more.get(episode, 0) - same) for episode, count in fewer.items())
            meetings[first, second] = sum(pairs) / (2 if same else 1)
        chance = median(_chance(text, usual[second].get(slot, [])) for text in sample(shown, 9))
        if _is_beyond_chance(len(shown), meetings[first, second], chance, sorts):
            ties[tie] = []
    for episode in episodes:
        for step in episode.steps:
            for source, path, slot, _ in step.links:
                seeds = ties.get((source.kind, path, step.kind, slot))
                if seeds is not None and not (seeds and step is seeds[-1].steps[1]):
                    seeds.append(Occurrence(episode, (source, step)))
    return _without_choices(ties)


def _without_choices(ties: dict[_Tie, Routine]) -> dict[_Tie, Routine]:
    """Taking now the first item of a list and now the third is a judgement, which no graph makes."""

    def family(tie: _Tie) -> Hashable:
        return tie[0], tuple(None if type(key) is int else key for key in tie[1]), *tie[2:]

    episodes: dict[Hashable, set[Episode]] = defaultdict(set)
    for tie, seeds in ties.items():
        episodes[family(tie)].update(each.episode for each in seeds)
    return {t: seeds for t, seeds in ties.items() if support(seeds) >= NEARLY_ALL * len(episodes[family(t)])}


def _arguments(steps: list[Step]) -> dict[Path, list[str]]:
    found = defaultdict(list)
    for step in sample(steps, 400):
        for slot, part in parts(step.args, reads_text=False):
            if text := text_of(part):
                found[slot].append(text)
    return found


def _chance(text: str, arguments: list[str]) -> float:
    """That such an argument holds this text anyway."""
    others = sum(text in each for each in arguments) if text not in arguments else arguments.count(text)
    return max(least_chance(text), (others - 1) / max(len(arguments), 1))


def _is_beyond_chance(hits: int, trials: float, chance: float, rivals: int) -> bool:
    """By Chernoff's bound, among `rivals` that had the same opportunity."""
    trials = max(trials, hits)
    rate = hits / trials
    if rate < min(2 * chance, (1 + chance) / 2):
        return False
    surprise = hits * math.log(rate / chance)
    if rate < 1:
        surprise += (trials - hits) * math.log((1 - rate) / (1 - chance))
    return surprise > math.log(rivals / _FALSE_ALARMS)


class _Grower:
    def __init__(self, episodes: list[Episode], ties: dict[_Tie, Routine]):
        self._total = len(episodes)
        self._tied: dict[Step, list[tuple[int, Step]]] = defaultdict(list)
        for number, seeds in enumerate(ties.values(), 1):
            for _, (source, step) in seeds:
                self._tied[source].append((number, step))
                self._tied[step].append((-number, source))
        self._holders = Counter(mark for episode in episodes for mark in _marks(episode))
        self._marks: dict[Episode, dict[Hashable, Step]] = {}
        self.lone: dict[Hashable, Routine] = defaultdict(list)
        """By shape or kind, the steps that are the only such in their traces."""
        for episode in episodes:
            marks = self._marks[episode] = {
                mark: step
                for mark, step in _marks(episode).items()
                if step and self._holders[mark] >= LEAST_SUPPORT
            }
            for mark, step in marks.items():
                self.lone[mark].append(Occurrence(episode, (step,)))

    def grow(self, routine: Routine) -> Routine:
        while len(routine[0].steps) < _MOST_STEPS and (
            grown := self._by_tie(routine) or _by_weak_link(routine) or self._by_company(routine)
        ):
            routine = grown
        return routine

    def _by_tie(self, routine: Routine) -> Routine | None:
        shown = sample(routine, _SAMPLE)
        counts: Counter[tuple[int, int]] = Counter()
        for _, steps in shown:
            near = ((at, tie, other) for at, step in enumerate(steps) for tie, other in self._tied[step])
            counts.update(dict.fromkeys(((at, tie) for at, tie, other in near if other not in steps), 1))
        for (at, wanted), count in counts.most_common(3):
            if count < NEARLY_ALL * len(shown):
                break
            grown = []
            for episode, steps in routine:
                if fit := [
                    each for tie, each in self._tied[steps[at]] if tie == wanted and each not in steps
                ]:
                    best = max(fit, key=lambda each: sum(other in steps for _, other in self._tied[each]))
                    grown.append(Occurrence(episode, (*steps, best)))
            if support(grown) >= LEAST_SUPPORT:
                return grown
        return None

    def _by_company(self, routine: Routine) -> Routine | None:
        """Takes in a step that shares no value, if it comes with the routine and seldom without."""
        shown, size = sample(routine, _SAMPLE), support(routine)
        counts = Counter(
            mark
            for each in shown
            for mark, step in self._marks[each.episode].items()
            if step not in each.steps
        )
        for mark, count in counts.most_common():
            if count < NEARLY_ALL * len(shown):
                break
            grown = [
                Occurrence(episode, (*steps, step))
                for episode, steps in routine
                if (step := self._marks[episode].get(mark)) and step not in steps
            ]
            hits = support(grown)
            if hits < LEAST_SUPPORT or (hits < 0.95 * size and self._holders[mark] > 2 * hits):
                continue
            if size == self._total:
                # With no other traces to compare, only what never fails to come belongs.
                belongs = hits == size
            elif self._holders[mark] == hits == size and _are_alike(grown):
                belongs = True
            else:
                chance = min(self._holders[mark] / self._total, 0.99)
                belongs = _is_beyond_chance(hits, size, chance, len(self.lone) ** 2)
            if belongs:
                return grown
        return None


def _by_weak_link(routine: Routine) -> Routine | None:
    """Takes in a step joined by common values. Among all traces those look like chance, but not here."""
    shown = sample(routine, _SAMPLE)
    if support(shown) < _LEAST_FOR_WEAK_LINKS:
        return None
    texts: dict[Hashable, list[str]] = defaultdict(list)
    for occurrence in shown:
        for sort, (_, text) in _links_out_of(occurrence).items():
            texts[sort].append(text)
    for sort, seen in sorted(texts.items(), key=lambda each: -len(each[1])):
        if len(seen) < NEARLY_ALL * len(shown):
            break
        varies = 2 * max(Counter(seen).values()) <= len(seen) + 1
        if varies and _is_beyond_chance(len(seen), len(shown), median(map(least_chance, seen)), len(texts)):
            joined = ((each, _links_out_of(each).get(sort)) for each in routine)
            grown = [Occurrence(each.episode, (*each.steps, link[0])) for each, link in joined if link]
            if support(grown) >= LEAST_SUPPORT:
                return grown
    return None


def _links_out_of(occurrence: Occurrence) -> dict[Hashable, tuple[Step, str]]:
    """By their sort: the step at the other end, and the text that the two share."""
    places = {step: at for at, step in enumerate(occurrence.steps)}
    found: dict[Hashable, tuple[Step, str]] = {}
    for step in occurrence.episode.near(occurrence.steps):
        for source, path, slot, text in step.links:
            if (source in places) != (step in places) and GIVEN not in path:
                other = step if source in places else source
                found.setdefault(
                    (places.get(source), places.get(step), other.kind, path, slot), (other, text)
                )
    return found


def _marks(episode: Episode) -> dict[Hashable, Step | None]:
    """None for a shape or kind that several steps have."""
    marks: dict[Hashable, Step | None] = {}
    for step in episode.steps:
        for mark in (step.shape, step.kind):
            marks[mark] = None if mark in marks else step
    return marks


def _are_alike(routine: Routine) -> bool:
    """Whether the requests have much of their wording in common."""
    texts = [each.episode.request.casefold()[:500] for each in sample(routine, 5)]
    triples = [{text[at : at + 3] for at in range(len(text) - 2)} for text in texts]
    return len(set.intersection(*triples)) >= 0.2 * max(1, min(map(len, triples)))
