"""Gives a graph's inputs the parts of a request that its phrasing does not account for."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from intentnet.graph.arguments import Parameters
from intentnet.planning.phrasings import slot_value
from intentnet.planning.stored.profiles import Profile, Wording
from intentnet.planning.stored.wording import Token, plain, terms

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {
    word: n for words in (_NUMBER_WORDS, "零一二三四五六七八九十") for n, word in enumerate(words)
} | {"两": 2}
LONGEST_NAME = 4
_LIST_GAP = re.compile(r"\s*(?:[,，、]\s*(?:and\s)?|and\s|和)\s*")


class Span(NamedTuple):
    """Tokens `first` to `last` of a request, which may be a value."""

    first: int
    last: int
    text: str
    value: Any
    """None unless its form says what it is."""


def fill(request: Wording, phrasing: Wording, profile: Profile) -> tuple[dict[str, Any], Wording]:
    """The input, and the rest of the request with a slot in each value's place."""
    slots = {token.term: at for at, token in enumerate(phrasing.tokens) if token.kind == "slot"}
    spans = list(_spans(request, phrasing, profile)) if profile.inputs else []
    offers = []
    for order, (name, schema) in enumerate(profile.inputs.items()):
        places = [
            _neighbours(each.tokens, at, at)
            for each in profile.phrasings
            for at, token in enumerate(each.tokens)
            if token.kind == "slot" and token.term == name
        ]
        for span in _lists(request, spans) if schema.get("type") == "array" else spans:
            if (value := _as_value(span, schema)) is None:
                continue
            around = _neighbours(request.tokens, span.first, span.last)
            evidence = max((len(around & place) for place in places), default=0)
            evidence += 2 * bool(terms(name) & {term for _, term in around})
            evidence += 2 * ("enum" in schema)
            is_plain = span.value is not None or (name in slots and _is_name(span, len(slots)))
            if evidence or is_plain:
                rank = (-evidence, name not in slots, span.value is None, slots.get(name, order), span.first)
                offers.append((rank, name, span, value))
    filled: dict[str, Any] = {}
    rest: dict[int, Token | None] = dict(enumerate(request.tokens))
    for rank, name, span, value in sorted(offers, key=lambda offer: offer[0]):
        covered = range(span.first, span.last + 1)
        if name in filled or any(rest[at] is not request.tokens[at] for at in covered):
            continue
        rivals = {other for (theirs, other, same, _) in offers if same == span and theirs[:2] == rank[:2]}
        if name not in slots and len(rivals - filled.keys()) > 1:
            continue  # nothing says which input it is for
        filled[name] = value
        rest |= dict.fromkeys(covered)
        rest[span.first] = request.tokens[span.first]._replace(kind="slot", term=name)
    return filled, Wording(request.text, [token for token in rest.values() if token]) if filled else request


def _spans(request: Wording, phrasing: Wording, profile: Profile) -> Iterator[Span]:
    """Values that the phrasing does not have itself, and runs of words that the graph does not know."""
    own, found, at = phrasing.of_kind("value"), request.tokens, 0
    said = profile.said | {"file"}
    choices = {plain(each) for schema in profile.inputs.values() for each in _choices(schema)}

    def text(first: int, last: int) -> str:
        return request.text[found[first].start : found[last].end]

    def is_new(at: int) -> bool:
        return at < len(found) and found[at].kind == "word" and found[at].term not in said

    while at < len(found):
        token, last, word = found[at], at, text(at, at).casefold()
        if token.kind == "value" and not (token.term in own and token.term in profile.fixed_values):
            yield Span(at, at, text(at, at), token.value)
        elif word.removesuffix("个") in _NUMBERS:
            yield Span(at, at, word, _NUMBERS[word.removesuffix("个")])
        elif word in choices:
            yield Span(at, at, word, None)
        elif is_new(at):
            # A name ends where its capitals end, or where the script changes.
            while is_new(last + 1) and _style(text(last + 1, last + 1)) == _style(text(at, at)):
                last += 1
            if last - at < LONGEST_NAME:
                yield Span(at, last, text(at, last), None)
        at = last + 1


def _choices(schema: dict[str, Any]) -> list[Any]:
    return schema["enum"] if isinstance(schema.get("enum"), list) else []


def _style(word: str) -> tuple[bool, bool]:
    return word[0].isupper(), word[0] >= "\u3400"


def _is_name(span: Span, slots: int) -> bool:
    """Chinese has no capitals, so a new word there is taken for a name only if it has one place to go."""
    return (span.text[0].isupper() and span.first > 0) or (span.text[0] >= "\u3400" and slots == 1)


def _lists(request: Wording, spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in spans:
        start = request.tokens[span.first].start
        if joined and _LIST_GAP.fullmatch(request.text, request.tokens[joined[-1].last].end, start):
            before = joined.pop()
            span = Span(before.first, span.last, f"{before.text}, {span.text}", before.value)
        joined.append(span)
    return joined


def _as_value(span: Span, schema: dict[str, Any]) -> Any:
    """None if the input cannot take it. A number out of range is taken, for the run to refuse by name."""
    kind = {key: schema[key] for key in ("type", "enum", "pattern") if key in schema}
    is_number = isinstance(span.value, int | float)
    for value in (*([span.value] if is_number else []), slot_value(span.text, schema)):
        try:
            Parameters({"properties": {"it": kind}}).fit({"it": value})
        except ValueError:
            continue
        return value
    return None


def _neighbours(found: list[Token], first: int, last: int) -> set[tuple[str, str]]:
    """The words on either side, articles aside."""

    def nearest(side: list[Token]) -> str:
        token = next((each for each in side if each.term not in ("a", "an", "the", "my")), None)
        return "" if token is None else token.kind if token.kind in ("source", "target") else token.term

    sides = {"before": found[max(first - 2, 0) : first][::-1], "after": found[last + 1 : last + 3]}
    return {(name, term) for name, side in sides.items() if (term := nearest(side)).isalnum()}
