"""Why a request that resembles a phrasing still asks for something else."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from intentnet.planning.stored.direction import is_reversed
from intentnet.planning.stored.lexicon import CHANGING, EDITING, EVERYDAY, HARMLESS, READING
from intentnet.planning.stored.objects import other_objects
from intentnet.planning.stored.order import is_reordered
from intentnet.planning.stored.pairing import Leftovers, leftovers, replacements
from intentnet.planning.stored.profiles import Clause, Profile, Wording
from intentnet.planning.stored.usage import Usage
from intentnet.planning.stored.wording import CONTENT, MEANINGFUL, Token, terms

_FEW_CHANGES = 2
_REMARK = re.compile(r"(?i)(?:(?:^|[.,] |\band )(?:the|my|its) \w+ (?:is|are|was) not|\bto avoid)$")
_PERIOD = re.compile(
    r"(?i)\b(?=\w+ (day|week|weekend|month|quarter|year)\b)"
    r"(?:(?P<past>last|previous|past|prior)|(?P<now>this|current)|(?P<next>next|coming|following)) "
)


class Comparison:
    """`request` has slots in place of the values that inputs took."""

    def __init__(self, request: Wording, phrasing: Wording, profile: Profile, usage: Usage):
        self._is_short = phrasing.is_short
        self._drops_nothing = phrasing.terms <= request.terms | request.implied
        if not self._is_short:
            request, phrasing = request.gist, phrasing.gist
        self.request, self.phrasing, self._profile, self._usage = request, phrasing, profile, usage
        self._said = request.terms | request.implied
        self._vocabulary = profile.vocabulary | ({"file"} & request.implied)
        self._held = self._said | request.of_kind("value", "slot")
        self._new = request.terms - self._vocabulary
        self._spare = _alternatives(phrasing, self._said) - self._said
        self._dropped = phrasing.terms - self._said - self._spare
        self._tool_terms: set[str] = set().union(*profile.steps.values())
        self._lost = self._dropped & self._tool_terms - EVERYDAY

    @cached_property
    def known(self) -> set[str]:
        """The terms and values that the graph accounts for."""
        steps = set(filter(self._is_step, self._explained & self.request.of_kind("action")))
        return self._vocabulary | steps | self._profile.fixed_values | self.phrasing.of_kind("value")

    def objections(self) -> Iterator[str]:
        """The plainest first. No likeness outweighs these."""
        if _negated(self.request) != _negated(self.phrasing, unless_without=self._held):
            yield "one of them has a negation that the other lacks"
        yield from self._other_values()
        if (periods := _periods(self.phrasing)) and periods != _periods(self.request):
            yield "it is about another time"
        yield from self._other_words()
        yield from self._other_verbs()
        yield from self._replaced_words()
        yield from self._extra_steps()
        for term in sorted(other_objects(self.request, self.phrasing)):
            yield f"it does something else about {_quote(self.request, term)}"
        yield from self._missing_steps()
        yield from self._unnamed_steps()
        if is_reversed(self.request, self.phrasing):
            yield "it goes the other way"
        if is_reordered(self.request, self.phrasing):
            yield "it takes its steps in another order"
        if not self._is_short and _length(self.request) > _length(self.phrasing) + 1:
            yield "the request says more"  # a step can be made of words that stand elsewhere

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

    def _is_named_by_the_rest(self, verb: str) -> bool:
        """As "rewrite it in simple words" names a simplifier. The request has that rest."""
        rests = [clause.terms - {verb} for clause in self.phrasing.clauses if verb in clause.terms]
        return self._profile.is_plain and all(
            rest <= self._held and any(map(self._steps_for, rest)) for rest in rests
        )

    def _does_otherwise(self, ours: Token, theirs: Token) -> bool:
        """Whether these are verbs of which one changes its object in a way that the other does not."""
        verbs = {each.term for each in (ours, theirs) if each.kind in ("action", "loose")}
        if len(verbs) < 2 or (ours.term in self.phrasing.terms and theirs.term in self._said):
            return False
        are_unlike = ours.is_deed or theirs.is_deed or bool(verbs & READING and verbs & CHANGING)
        return are_unlike and not self._steps_for(ours.term) & self._steps_for(theirs.term)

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
                is_change = clause.verb and self._does_otherwise(clause.verb, order.verb)
                if clause.terms & order.terms and (doing & strange or is_change):
                    yield f"the request has another verb than {_quote(self.phrasing, order.verb.term)}"

    def _replaced_words(self) -> Iterator[str]:
        """Where the words on both sides stay, what stands between them was changed on purpose."""
        for ours, theirs in replacements(self.request, self.phrasing):
            is_strange = any(t.kind == "word" and t.term in self._new - self._explained for t in ours)
            is_other_thing = is_strange and any(t.kind == "word" and t.term in self._dropped for t in theirs)
            if is_other_thing or self._does_otherwise(ours[0], theirs[0]):
                new, old = _quote(self.request, ours[0].term), _quote(self.phrasing, theirs[0].term)
                yield f"the request has {new} for {old}"

    def _extra_steps(self) -> Iterator[str]:
        request, explained = self.request, self._explained
        for term in sorted(request.of_kind("action") - self._profile.deeds):
            if not (term in explained if term in HARMLESS else self._is_step(term)):
                yield f"it does not {_quote(request, term)}"
        new = self._new - explained
        for term in sorted(new - request.of_kind("loose")):
            if self._usage.asks_for_a_tool(term):
                yield f"it has no step for {_quote(request, term)}"
        for clause in request.clauses:
            for term in sorted(clause.terms & new & request.of_kind("loose")):
                if self._asks_for_more(clause, term):
                    yield f"it does not {_quote(request, term)}"
            verb, named = clause.verb, {word.term for word in clause.words if word.kind in MEANINGFUL}
            if not verb and request.text[: clause.words[-1].end].endswith("ed"):
                verb = clause.words[-1]  # "I want it notarized"
            is_unknown = verb and verb.kind == "word" and verb.term in new
            is_added = clause in self._left.added and not self._spells_out_a_step(clause)
            if is_unknown or is_added or (named and named <= new):
                yield f"it has no step for {_quote(request, (verb or clause.words[0]).term)}"

    def _asks_for_more(self, clause: Clause, verb: str) -> bool:
        """A new loose verb means another tool of the library, or edits where the graph edits nothing."""
        if not clause.terms.isdisjoint(self._explained - EVERYDAY):
            return False
        if verb in EDITING and clause.verb and clause.verb.term == verb:
            return EDITING.isdisjoint(self._profile.deeds)
        return verb not in EVERYDAY and bool(self._usage.tools_meant_by(verb))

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
        for term in sorted(self._dropped & actions - HARMLESS):
            if not (self._is_step(term) and self._is_named_by_its_verb(term)):
                yield f"it would also {_quote(phrasing, term)}"
        for clause in self._left.omitted:
            verb = clause.words[0].term
            is_unasked = clause.terms & self._lost or verb not in EVERYDAY | self._said
            if verb in self._spare or (verb not in EVERYDAY and self._is_put_otherwise(verb)):
                continue
            # An opening such as "I want to make a poster." gives the aim, and the steps follow.
            is_aim = clause == next(each for each in phrasing.clauses if each.verb) and verb == "create"
            if (self._left.is_copied and not is_aim) or is_unasked or not self._profile.is_plain:
                yield f"it would also '{phrasing.word(clause.words[0])}'"

    def _means(self, tool: str) -> bool:
        """If the order that names it is gone, the words of the other orders do not stand in."""
        name, said = self._profile.steps[tool], self._said - EVERYDAY
        orders = [each for each in self.phrasing.clauses if each.verb and each.verb.term in name]
        if orders and name.isdisjoint(self._said):
            said = said.difference(*(each.terms for each in self.phrasing.clauses if each not in orders))
        return any(tool in self._usage.tools_meant_by(term) for term in said)

    def _unnamed_steps(self) -> Iterator[str]:
        """The request names them neither as the phrasing does, nor as other graphs do."""
        steps = self._profile.steps
        unnamed = {
            term
            for term in self._dropped & HARMLESS
            if not (
                self._is_put_otherwise(term) if self._steps_for(term) else self._is_named_by_the_rest(term)
            )
        }
        for tool, name in steps.items():
            own = name.difference(*(other for other in steps.values() if other != name))
            own = own - EVERYDAY if own & self.phrasing.terms - EVERYDAY else own - {"get"}
            named = {term for term in own & self.phrasing.terms if not self._usage.is_common(term)}
            if named and not named & unnamed and not own & self._said and not self._means(tool):
                unnamed.add(min(named))
        for clause in self.phrasing.clauses:  # other words for a step would leave the rest of its clause
            if len(gone := clause.terms - self._held) > max(2, len(clause.terms) / 2):
                unnamed.update(
                    term
                    for term in gone & self._lost
                    if not self._usage.is_common(term) and not self._is_put_otherwise(term)
                )
        yield from (f"it would also do {_quote(self.phrasing, term)}" for term in sorted(unnamed))


def _quote(wording: Wording, term: str) -> str:
    token = next(each for each in wording.tokens if each.term == term)
    return f"'{wording.text[token.start : token.end]}'"


def _negated(wording: Wording, *, unless_without: set[str] | None = None) -> set[str]:
    """A remark such as "the sound is not clear" may be left out, by a request that lacks its word too."""
    found, negated = wording.tokens, set()
    for at, token in enumerate(found):
        if token.kind == "negation":
            term = next((each.term for each in found[at:] if each.kind in CONTENT), "")
            is_remark = _REMARK.search(wording.text[: token.end][-80:])
            if not is_remark or unless_without is None or term in unless_without:
                negated.add(term)
    return negated


def _alternatives(phrasing: Wording, said: set[str]) -> set[str]:
    """Of "rephrase or simplify it", either verb will do."""
    found = phrasing.tokens
    either = (
        {a.term, b.term} for a, word, b in zip(found, found[1:], found[2:], strict=False) if word.term == "or"
    )
    return set().union(*(pair for pair in either if pair & said and pair <= HARMLESS))


def _length(wording: Wording) -> int:
    """A word that was put otherwise counts once."""
    return len({word.start for word in wording.words})


def _periods(wording: Wording) -> set[tuple[str | None, str]]:
    return {(found.lastgroup, found[1].casefold()) for found in _PERIOD.finditer(wording.text)}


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
