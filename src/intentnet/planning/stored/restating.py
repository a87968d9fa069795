"""Puts a request into the words of a phrasing, wherever the two say the same."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from intentnet.planning.stored import thesaurus
from intentnet.planning.stored.lexicon import EDITING, EVERYDAY, HARMLESS, READING
from intentnet.planning.stored.profiles import Profile, Wording
from intentnet.planning.stored.wording import MEANINGFUL, Token
from intentnet.planning.terms import stem
from intentnet.planning.values.lexicon import LANGUAGE

_THINGS = thesaurus.NOUNS + thesaurus.QUALITIES
_ALL = _THINGS + thesaurus.VERBS
_LONGEST_RUN = 3
_INTO = re.compile(r"(?:[^,.;]|\.\w){0,120}? (?:in)?to (\w+)")
_ENDING = re.compile(r"(?<=\w{4})(?:i?c?ally|ical|i?al|ian|ity|ful|ness|ance|ence|i?ly|ify|ize|ies|y|e)$")


class Run(NamedTuple):
    """A word, or a few that the thesaurus knows together."""

    first: int
    tokens: list[Token]
    terms: frozenset[str]
    roots: frozenset[str]
    """What it shares with the words that are derived from it."""
    senses: frozenset[int]
    """Its lines of the thesaurus."""
    followed_by: frozenset[str]
    is_order: bool

    def is_like(self, other: "Run") -> bool:
        """Only an order stands for a deed or an edit: "the message" asks for no mail."""
        if self.senses.isdisjoint(other.senses):
            return not self.roots.isdisjoint(other.roots)
        verb = (self if self.is_order else other).tokens[0]
        return self.is_order == other.is_order or not (verb.is_deed or verb.term in EDITING)


def restated(request: Wording, phrasing: Wording, profile: Profile) -> Wording:
    listed = _listed_for(phrasing)
    theirs = _runs(phrasing, listed)
    found = [[token] for token in request.tokens]
    taken: set[int] = set()
    for at, verb in _conversions(request, phrasing):
        found[at] = [verb._replace(start=found[at][0].start, end=found[at][0].end)]
        taken.add(at)
    for run in _runs(request, listed):
        places = range(run.first, run.first + len(run.tokens))
        alike = [other for other in theirs if other.is_like(run)]
        if not alike or taken.intersection(places):
            continue
        has_partner = run.terms <= phrasing.terms
        lacking = [
            other
            for other in alike
            if not other.terms <= request.terms and (not has_partner or other.followed_by & run.followed_by)
        ]
        is_new = not run.terms & profile.vocabulary and all(each.kind != "action" for each in run.tokens)
        if offers := lacking or (alike if is_new and not phrasing.is_short else []):
            same = max(offers, key=lambda other: len(other.followed_by & run.followed_by))
            start, end = run.tokens[0].start, run.tokens[-1].end
            words = [token._replace(start=start, end=end) for token in same.tokens]
            found[run.first : places.stop] = [words + run.tokens * has_partner, *([] for _ in places[1:])]
            taken.update(places)
    return Wording(request.text, [token for each in found for token in each]) if taken else request


def _conversions(request: Wording, phrasing: Wording) -> Iterator[tuple[int, Token]]:
    """To turn something into French translates it, into text transcribes it, and into a chart makes one."""
    if "convert" not in request.terms - phrasing.terms or phrasing.is_short:
        return
    verbs = {token.term: token for token in phrasing.tokens}
    for at, token in enumerate(request.tokens):
        if token.term == "convert" and (into := _INTO.match(request.text, token.end)):
            result = into[1].casefold()
            meant = "translate" if LANGUAGE.match(result) else "transcribe" if result == "text" else "create"
            if meant in verbs and meant not in request.terms:
                yield at, verbs[meant]


def _listed_for(phrasing: Wording) -> str:
    """A short phrasing shows too little of the sense of a word: its nouns may vary only if it just reads."""
    if not phrasing.is_short:
        return _ALL
    first = next((token for token in phrasing.tokens if token.kind in MEANINGFUL), None)
    verbs = {each.term for each in (first, *(clause.verb for clause in phrasing.clauses)) if each}
    return _THINGS if verbs <= READING | HARMLESS else ""


@lru_cache(maxsize=256)
def _runs(wording: Wording, listed: str) -> list[Run]:
    """The longest first."""
    stems, lines = [_stems(wording.word(token)) for token in wording.tokens], _lines(listed)
    verbs, runs = {clause.verb for clause in wording.clauses}, []
    for size in range(_LONGEST_RUN, 0, -1):
        for at in range(len(stems) - size + 1):
            senses, roots = {*lines.get(" ".join(stems[at : at + size]), ())}, set()
            if size == 1 and (token := wording.tokens[at]).kind in MEANINGFUL:
                roots = {stems[at], stem(_ENDING.sub("", wording.word(token)))}
                if token.kind != "action" and token.term not in EVERYDAY:
                    senses.update(lines.get(stem(token.term), ()))
            if not senses and not roots:
                continue
            tokens = wording.tokens[at : at + size]
            terms = frozenset(token.term for token in tokens if token.kind in MEANINGFUL)
            if terms and not any(token.kind in ("value", "slot", "negation") for token in tokens):
                senses = senses if wording.at_stake.isdisjoint(tokens) else set()
                after = frozenset(islice(_things(wording, at + size), 2))
                runs.append(
                    Run(at, tokens, terms, frozenset(roots), frozenset(senses), after, tokens[0] in verbs)
                )
    return runs


def _things(wording: Wording, first: int) -> Iterator[str]:
    rest = takewhile(lambda token: token.kind not in ("stop", "joiner"), islice(wording.tokens, first, None))
    return (token.term for token in rest if token.kind in (*MEANINGFUL, "value"))


@lru_cache(maxsize=1 << 14)
def _stems(words: str) -> str:
    return " ".join(map(stem, re.split("[ _]", words)))


@cache
def _lines(listed: str) -> dict[str, list[int]]:
    lines = defaultdict(list)
    for number, line in enumerate(listed.splitlines()):
        for word in line.split():
            lines[_stems(word)].append(number)
    return lines
