"""Pairs the words of a request with those of a phrasing, each once, so that an order left over shows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from intentnet.planning.stored.lexicon import EVERYDAY
from intentnet.planning.stored.profiles import Clause, Wording
from intentnet.planning.stored.wording import Token

_NEARLY_ALL = 0.85
_FEW_WORDS = 3
_ALIKE_AROUND = 5


class Leftovers(NamedTuple):
    added: list[Clause]
    omitted: list[Clause]
    is_copied: bool
    """The request repeats the rest of the phrasing almost word for word."""


def leftovers(request: Wording, phrasing: Wording, lost: set[str]) -> Leftovers:
    """An order with a `lost` term is replaced by no other."""
    ours, theirs = _paired(request, phrasing)
    added = [clause for clause in request.clauses if _is_left_over(clause, ours)]
    omitted = [clause for clause in phrasing.clauses if _is_left_over(clause, theirs)]
    rest = sum(len(clause.words) for clause in phrasing.clauses if clause not in omitted)
    for clause in list(added):
        if same := next(
            (other for other in omitted if _may_replace(clause, other) and not other.terms & lost), None
        ):
            added.remove(clause)
            omitted.remove(same)
    return Leftovers(added, omitted, len(theirs) >= _NEARLY_ALL * rest)


def replacements(request: Wording, phrasing: Wording) -> Iterator[tuple[list[Token], list[Token]]]:
    """A few words of the request and those of the phrasing, where the two run alike before and after."""
    from rapidfuzz.distance import Indel, MatchingBlock  # slow to load, and an exact match does without

    ours, theirs = request.words, phrasing.words
    blocks = Indel.opcodes([word.term for word in ours], [word.term for word in theirs]).as_matching_blocks()
    for before, after in pairwise([MatchingBlock(0, 0, 0), *blocks]):
        new, old = ours[before.a + before.size : after.a], theirs[before.b + before.size : after.b]
        if (
            new
            and old
            and max(len(new), len(old)) <= _FEW_WORDS
            and before.size + after.size >= _ALIKE_AROUND
        ):
            yield new, old


def _paired(request: Wording, phrasing: Wording) -> tuple[set[Token], set[Token]]:
    """Of each, the words that have a partner. Of several with one term, those in like company come first."""
    places = defaultdict(list)
    for clause in phrasing.clauses:
        company = clause.terms
        for word in clause.words:
            places[word.term].append((word, company, word is clause.verb))
    offers = []
    for clause in request.clauses:
        terms = clause.terms
        for word in clause.words:
            for other, company, is_verb in places[word.term]:
                is_thing = word.kind == "word" and clause.verb not in (None, word) and not is_verb
                if is_thing and len(terms & company) == 1:
                    continue  # the same thing, but something else is done with it
                likeness = (
                    len(terms & company) / len(terms | company) + is_verb * (1 + (word is clause.verb)) / 4
                )
                apart = abs(word.start / len(request.text) - other.start / len(phrasing.text))
                offers.append((apart / 10 - likeness, word, other))
    ours: set[Token] = set()
    theirs: set[Token] = set()
    for _, word, other in sorted(offers, key=lambda offer: offer[0]):
        if word not in ours and other not in theirs:
            ours.add(word)
            theirs.add(other)
    return ours, theirs


def _is_left_over(clause: Clause, paired: set[Token]) -> bool:
    """It is an order, and neither its verb nor half of the rest has a partner."""
    if not clause.verb or clause.verb in paired or clause.terms <= EVERYDAY:
        return False
    return 2 * len(paired.intersection(clause.words)) < max(len(clause.words) - 1, 1)


def _may_replace(ours: Clause, theirs: Clause) -> bool:
    """As "turn it into a chart" does "draw a bar chart"."""
    verbs = {ours.words[0].term, theirs.words[0].term}
    return bool(verbs & EVERYDAY and ours.terms & theirs.terms - verbs)
