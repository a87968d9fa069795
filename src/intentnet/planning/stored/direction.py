"""Whether a request goes the other way than a phrasing: "from b to a", or "off" for "on"."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, pairwise, product
from typing import NamedTuple

from intentnet.planning.stored import lexicon
from intentnet.planning.stored.profiles import Wording
from intentnet.planning.stored.wording import CONTENT

_WISHES = ("want", "need", "like", "wish", "you", "how")
_OPPOSITES = [pair.split("/") for pair in lexicon.OPPOSITES.split()]


class Move(NamedTuple):
    """A "from" or a "to". `what` and `where` hold the terms that no other part of its clause has."""

    verb: str
    what: set[str]
    mark: str
    where: set[str]

    def repeats(self, other: "Move") -> bool:
        return self.mark == other.mark and bool(self.where & other.where)

    def reverses(self, other: "Move") -> bool:
        if self.mark != other.mark:
            return bool(self.where & other.where)
        return bool(self.where & other.what and self.what & other.where)


def is_reversed(request: Wording, phrasing: Wording) -> bool:
    said, stored = ({token.term for token in each.tokens} for each in (request, phrasing))
    for pair in _OPPOSITES:
        if len(mine := said.intersection(pair)) == 1 and stored.intersection(pair) == set(pair) - mine:
            return True
    ours, theirs = list(_moves(request)), list(_moves(phrasing))
    new = [move for move in ours if not any(map(move.repeats, theirs))]
    gone = [move for move in theirs if not any(map(move.repeats, ours))]
    return any(a.reverses(b) and (a.verb == b.verb or phrasing.is_short) for a, b in product(new, gone))


def _moves(wording: Wording) -> Iterator[Move]:
    """The "to" of "want to" gives no direction."""
    found = [
        token
        for before, token in pairwise([*wording.tokens[:1], *wording.tokens])
        if token.kind != "filler" and (token.term != "to" or before.term not in _WISHES)
    ]
    for _, clause in groupby(found, lambda token: token.kind in ("joiner", "stop")):
        marks: list[str] = []
        parts: list[list[str]] = [[]]
        for token in clause:
            if token.kind in ("source", "target"):
                marks.append(token.kind)
                parts.append([])
            elif token.kind in CONTENT:
                parts[-1].append(token.term)
        holders = Counter(term for part in parts for term in set(part))
        what, *places = ({term for term in part if holders[term] == 1} for part in parts)
        for mark, where in zip(marks, places, strict=True):
            yield Move(next(chain(*parts), ""), what, mark, where)
