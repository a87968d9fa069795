"""Whether a request asks for a phrasing's steps in another order: "restart it, then back it up"."""

import re
from collections import Counter
from itertools import combinations
from math import inf
from typing import NamedTuple

from intentnet.planning.stored.lexicon import EVERYDAY
from intentnet.planning.stored.profiles import Wording
from intentnet.planning.stored.wording import Token

_THEN = re.compile(r"(?i)\b(?:then|before|after|afterwards?|finally|lastly|next)\b|然后|再|接着|之后|最后")
_TAKES_RESULT = re.compile(r"(?i) (?:it|them)\b")
_BROUGHT_FORWARD = re.compile(r"(?i)(?:\bfirst|\bbefore that|\bbeforehand|先)[, ]*(?:please |I \w+ to )?$")
_FIRST = re.compile(r"(?i) (?:\w+ )?(?:first|beforehand)(?:[.,;!?]|$)")
_TIED = re.compile(r"(?i)\b(?:(?P<after>after)|before) (?:you |I |we )?$")


class Step(NamedTuple):
    time: float
    verb: Token


def is_reordered(request: Wording, phrasing: Wording) -> bool:
    """A plain list states no order. For a deed, it is enough that one of the two wordings does."""
    ours, theirs = _steps(request), _steps(phrasing)
    for a, b in combinations(ours.keys() & theirs.keys(), 2):
        if (ours[a] < ours[b]) != (theirs[a] < theirs[b]):
            stated = _is_stated(request, ours[a], ours[b]) + _is_stated(phrasing, theirs[a], theirs[b])
            if stated >= (1 if ours[a].verb.is_deed or ours[b].verb.is_deed else 2):
                return True
    return False


def _is_stated(wording: Wording, *steps: Step) -> bool:
    first, second = sorted(step.verb for step in steps)
    return bool(
        any(step.time != step.verb.start for step in steps)
        or _THEN.search(wording.text, first.end, second.start)
        or _TAKES_RESULT.match(wording.text, second.end)
    )


def _steps(wording: Wording) -> dict[tuple[str, ...], Step]:
    """Its orders, but for those that it gives twice. An everyday verb is named with its object."""
    ordered, mentioned = [], {}
    for words, verb in wording.clauses:
        for at, word in enumerate(words):
            before = wording.text[max(word.start - 40, 0) : word.start]
            name = tuple(each.term for each in words[at : at + 1 + (word.term in EVERYDAY)])
            if tie := _TIED.search(before):
                is_earlier, is_later = tie["after"] and at, not tie["after"] and not at
                mentioned[name] = Step(
                    words[0].start - 1 if is_earlier else inf if is_later else word.start, word
                )
            elif word is verb:
                is_first = _BROUGHT_FORWARD.search(before) or _FIRST.match(wording.text, words[-1].end)
                ordered.append((name, Step(word.start - len(wording.text) * bool(is_first), word)))
    times = Counter(name for name, _ in ordered)
    return {name: step for name, step in (mentioned | dict(ordered)).items() if times[name] < 2}
