"""Why a request that resembles a phrasing still asks for something else."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from intentnet.planning.stored import lexicon
from intentnet.planning.stored.lexicon import EVERYDAY
from intentnet.planning.stored.pairing import Leftovers, leftovers
from intentnet.planning.stored.profiles import Clause, Profile, Wording
from intentnet.planning.stored.usage import Usage
from intentnet.planning.stored.wording import MEANINGFUL, Token, terms

_SHORT = 6
"""In a wording of up to this many terms, every one decides."""
_FEW_CHANGES = 2
_WISHES = ("want", "need", "like", "wish", "you", "how")
_OPPOSITES = [pair.split("/") for pair in lexicon.OPPOSITES.split()]
_HARMLESS = {line.split()[0] for line in lexicon.HARMLESS_ACTIONS.strip().splitlines()}


class Comparison:
    """`request` has slots in place of the values that inputs took."""

    def __init__(self, request: Wording, phrasing: Wording, profile: Profile, usage: Usage):
        self._is_short = len(phrasing.terms) <= _SHORT
        self._drops_nothing = phrasing.terms <= request.terms | request.implied
        if not self._is_short:
            request, phrasing = request.gist, phrasing.gist
        self.request, self.phrasing, self._profile, self._usage = request, phrasing, profile, usage
        self._said = request.terms | request.implied
        self._new = request.terms - profile.vocabulary
        self._dropped = phrasing.terms - self._said
        self._tool_terms: set[str] = set().union(*profile.steps.values())
        self._lost = self._dropped & self._tool_terms - EVERYDAY

    @cached_property
    def known(self) -> set[str]:
        """The terms and values that the graph accounts for."""
        return self._profile.vocabulary | self._profile.fixed_values | self.phrasing.of_kind("value")

    def objections(self) -> Iterator[str]:
        """No likeness outweighs these."""
        if _negated(self.request) != _negated(self.phrasing):
            yield "one of them has a negation that the other lacks"
        yield from self._other_values()
        yield from self._other_words()
        yield from self._other_verbs()
        yield from self._extra_steps()
        yield from self._missing_steps()
        if self.request.of_kind("loose", "action") <= self.phrasing.terms and not self._new:
            yield from self.doubts()  # there are no other words
        if _is_reversed(self.request, self.phrasing):
            yield "it goes the other way"

    def doubts(self) -> list[str]:
        """Steps that the request does not name as the phrasing does. It may ask for them in other words."""
        steps = self._profile.steps
        unnamed = {term for term in self._dropped & _HARMLESS if not self._is_put_otherwise(term)}
        meant = set().union(*map(self._usage.tools_meant_by, self._said))
        for tool, name in steps.items():
            own = name.difference(*(other for other in steps.values() if other != name))
            named = own & self.phrasing.terms - {"get"}
            if named and not named & unnamed and not own & self._said and tool not in meant:
                unnamed.add(min(named))
        return [f"it would also do {_quote(self.phrasing, term)}" for term in sorted(unnamed)]

    @cached_property
    def _left(self) -> Leftovers:
        return leftovers(self.request, self.phrasing, self._lost)

    @cached_property
    def _explained(self) -> set[str]:
        """Words that only the request has, and that the graph's tools account for."""
        return {
            term for term in self._said - self.phrasing.terms - self.phrasing.implied if self._steps_for(term)
        }

    def _steps_for(self, term: str) -> set[str]:
        meant = self._usage.tools_meant_by(term)
        return {tool for tool, name in self._profile.steps.items() if term in name or tool in meant}

    def _is_step(self, term: str) -> bool:
        """The library agrees that this word asks for a tool, and it is one of this graph's."""
        asked = self._usage.tools_asked_by(term)
        return bool(asked) and asked <= self._profile.steps.keys()

    def _is_named_by_its_verb(self, term: str) -> bool:
        """As "reduce" names `noise_reduction`, which the phrasing asks for with "remove"."""
        verbs = self.request.of_kind("loose", "action") - EVERYDAY
        return all(verbs & self._profile.steps[tool] for tool in self._usage.tools_asked_by(term))

    def _is_put_otherwise(self, term: str) -> bool:
        """The request has words of its own for the steps that this one means."""
        steps = self._steps_for(term)
        return bool(steps) and steps <= set().union(*map(self._steps_for, self._explained - EVERYDAY))

    def _other_values(self) -> Iterator[str]:
        request, phrasing, profile = self.request, self.phrasing, self._profile
        for term in sorted(request.of_kind("value") - phrasing.of_kind("value") - profile.fixed_values):
            if not any(term in text for text in (phrasing.text.casefold(), *profile.literals) if " " in term):
                yield f"it has no input for {_quote(request, term)}"
        for term in sorted(self._new & _names(request)):
            yield f"it has no input for {_quote(request, term)}"
        fixed = set().union(*(terms(text) for text in profile.literals if len(text.split()) <= 3))
        for term in sorted(self._dropped & fixed):
            if _surroundings(phrasing, {term}) & _surroundings(request, self._new):
                yield f"it is fixed to {_quote(phrasing, term)}"

    def _other_words(self) -> Iterator[str]:
        request, phrasing = self.request, self.phrasing
        if self._is_short:
            yield from (f"it says nothing of {_quote(request, term)}" for term in sorted(self._new))
            # "The weather in Paris" asks to get it.
            for term in sorted(self._dropped - {"get"}):
                yield f"the request lacks {_quote(phrasing, term)}"
        # A new word that replaces nothing adds to what is asked, and one of very few is there on purpose.
        elif self._drops_nothing or len(request.terms - phrasing.terms) <= _FEW_CHANGES:
            for term in sorted(self._new & request.of_kind("word") - self._explained):
                yield f"it says nothing of {_quote(request, term)}"

    def _other_verbs(self) -> Iterator[str]:
        """An order has lost its verb, and where the request names its things, a strange word stands."""
        strange = self._new - self._explained - EVERYDAY
        for order in self.phrasing.clauses:
            if order.verb and order.verb.term in self._dropped - EVERYDAY and self.request.clauses:
                clause = max(self.request.clauses, key=lambda each: len(each.terms & order.terms))
                doing = {clause.verb.term} if clause.verb else clause.terms
                if clause.terms & order.terms and doing & strange:
                    yield f"the request has another verb than {_quote(self.phrasing, order.verb.term)}"

    def _extra_steps(self) -> Iterator[str]:
        request, explained = self.request, self._explained
        for term in sorted(request.of_kind("action") - self._profile.deeds):
            if not (term in explained if term in _HARMLESS else self._is_step(term)):
                yield f"it does not {_quote(request, term)}"
        new = self._new - explained
        for term in sorted(new - request.of_kind("loose")):
            if self._usage.asks_for_a_tool(term):
                yield f"it has no step for {_quote(request, term)}"
        for clause in request.clauses:
            verb, named = clause.verb, {word.term for word in clause.words if word.kind in MEANINGFUL}
            if not verb and request.text[: clause.words[-1].end].endswith("ed"):
                verb = clause.words[-1]  # "I want it notarized"
            is_unknown = verb and verb.kind == "word" and verb.term in new
            is_added = clause in self._left.added and not self._spells_out_a_step(clause)
            if is_unknown or is_added or (named and named <= new):
                yield f"it has no step for {_quote(request, (verb or clause.words[0]).term)}"

    def _spells_out_a_step(self, clause: Clause) -> bool:
        """One that the phrasing takes for granted, such as fetching what it then translates."""
        return clause.words[0].term in self._explained - EVERYDAY or any(
            (name & clause.terms & self._explained and 2 * len(name & clause.terms) >= len(name))
            or (
                name <= clause.terms
                and not any(each.verb and name <= each.terms for each in self.phrasing.clauses)
            )
            for name in self._profile.steps.values()
        )

    def _missing_steps(self) -> Iterator[str]:
        phrasing = self.phrasing
        actions = phrasing.actions | (phrasing.of_kind("action") & self._tool_terms)
        for term in sorted(self._dropped & actions - _HARMLESS):
            if not (self._is_step(term) and self._is_named_by_its_verb(term)):
                yield f"it would also {_quote(phrasing, term)}"
        for clause in self._left.omitted:
            verb = clause.words[0].term
            is_unasked = clause.terms & self._lost or verb not in EVERYDAY | self._said
            if verb not in EVERYDAY and self._is_put_otherwise(verb):
                continue
            # An opening such as "I want to make a poster." gives the aim, and the steps follow.
            is_aim = clause == next(each for each in phrasing.clauses if each.verb) and verb == "create"
            if (self._left.is_copied and not is_aim) or is_unasked or not self._profile.is_plain:
                yield f"it would also {_quote(phrasing, verb)}"


def _quote(wording: Wording, term: str) -> str:
    token = next(each for each in wording.tokens if each.term == term)
    return f"'{wording.text[token.start : token.end]}'"


def _negated(wording: Wording) -> set[str]:
    found = wording.tokens
    return {
        next((each.term for each in found[at:] if each.kind in (*MEANINGFUL, "slot", "value")), "")
        for at, token in enumerate(found)
        if token.kind == "negation"
    }


def _names(wording: Wording) -> set[str]:
    """Words with a capital inside a sentence."""
    return {
        token.term
        for before, token in pairwise(wording.tokens)
        if before.kind not in ("stop", "value") and wording.text[token.start].isupper()
    }


def _surroundings(wording: Wording, of: set[str]) -> set[tuple[int, str]]:
    found = wording.tokens
    return {
        (side, found[at + side].kind if found[at + side].kind == "target" else found[at + side].term)
        for at, token in enumerate(found)
        for side in (-1, 1)
        if token.term in of and 0 <= at + side < len(found) and found[at + side].kind != "stop"
    }


def _is_reversed(request: Wording, phrasing: Wording) -> bool:
    ours, theirs = ({token.term for token in each.tokens} for each in (request, phrasing))
    for pair in _OPPOSITES:
        if len(mine := ours.intersection(pair)) == 1 and theirs.intersection(pair) == set(pair) - mine:
            return True
    sources, targets = _after(request, "source"), _after(request, "target")
    their_sources, their_targets = _after(phrasing, "source"), _after(phrasing, "target")
    if (sources - targets) & (their_targets - their_sources) and (targets - sources) & their_sources:
        return True
    # Without a "from": each has as its target what the other names before its own.
    mine, other = targets - their_targets, their_targets - targets
    return bool(mine & _before_target(phrasing) and other & _before_target(request))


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


def _before_target(wording: Wording) -> set[str]:
    found = _things(wording)
    return {token.term for token, mark in pairwise(found) if mark.kind == "target"}
