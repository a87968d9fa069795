"""Whether a request goes the other way than a phrasing: "from b to a", or "off" for "on"."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from intentnet.planning.stored import lexicon
from intentnet.planning.stored.profiles import Wording
from intentnet.planning.stored.wording import Token

_WISHES = ("want", "need", "like", "wish", "you", "how")
_OPPOSITES = [pair.split("/") for pair in lexicon.OPPOSITES.split()]


def is_reversed(request: Wording, phrasing: Wording) -> bool:
    ours, theirs = ({token.term for token in each.tokens} for each in (request, phrasing))
    for pair in _OPPOSITES:
        if len(mine := ours.intersection(pair)) == 1 and theirs.intersection(pair) == set(pair) - mine:
            return True
    sources, targets = _after(request, "source"), _after(request, "target")
    their_sources, their_targets = _after(phrasing, "source"), _after(phrasing, "target")
    if (sources - targets) & (their_targets - their_sources) and (targets - sources) & their_sources:
        return True
    # Without a "from": each has as its target what the other names before its own.
    # Without a "from": each has as its target what the other names before its own.
    return any(
        to & their_what and their_to & what
        for what, to in _moves(request, unlike=phrasing)
        for their_what, their_to in _moves(phrasing, unlike=request)
    )


def _things(wording: Wording) -> list[Token]:
    """The "to" of "want to" gives no direction."""
    return [
        token
        for before, token in pairwise([*wording.tokens[:1], *wording.tokens])
        if token.kind != "filler" and (token.term != "to" or before.term not in _WISHES)
    ]


def _after(wording: Wording, kind: str) -> set[str]:
    found = _things(wording)
    return {token.term for mark, token in pairwise(found) if mark.kind == kind}


def _moves(wording: Wording, *, unlike: Wording | None = None) -> Iterator[tuple[set[str], set[str]]]:
    """For each "to", the terms of its clause before it and after it. Without those that `unlike` has too."""
    others = list(_moves(unlike)) if unlike else []
    for _, clause in groupby(_things(wording), lambda token: token.kind in ("joiner", "stop")):
        found = list(clause)
        for at in (at for at, mark in enumerate(found) if mark.kind == "target"):
            before, after = (
                {token.term for token in side if token.kind in ("word", "value", "slot")}
                for side in (found[:at], found[at + 1 :])
            )
            what, to = before - after, after - before
            if not any(what & their_what and to & their_to for their_what, their_to in others):
                yield what, to
