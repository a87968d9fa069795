"""The stretches of a request that could be a value."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import msgspec

from intentnet.planning.values.dates import RELATIVE
from intentnet.planning.values.lexicon import CURRENCY, LANGUAGE, PERSON, PLACE
from intentnet.planning.values.literals import mentions
from intentnet.planning.values.numbers import SPELLED, UNIT_AFTER, UNITS, read_number
from intentnet.planning.values.words import Text, is_chinese, terms, vocabulary

_NAME_JOINERS = vocabulary("of & the de . 's for")
_LIST_JOINER = re.compile(r"\s*(?:,\s*(?:and |or )?|and |or |[、，和与及]|以及|还有)(?:the )?\s*")
_OPENERS = vocabulary(": ： saying says that about regarding titled called named is as on for 是 为 说 叫")
_SKIPPED = vocabulary("a an the my our your this 's")
_NEXT_STEP = vocabulary("then finally also")
_WHOLE = ("name", "date", "period", "measure")
_FAMILIES = {"year": "number", "id": "name", "chinese": "name"}
_COUNTERS = "个位名人张份次条件本台间只辆页项家岁天年周倍元块杯场门篇种"
_RANGE = re.compile(r"\b\d{1,9}(?:[-:/x]\d{1,9})+\b", re.A)
_SLASHED = re.compile(r"(?<![\w/-])(?!and/or)[a-z][\w-]{0,80}(?:/[\w-]{1,80}){1,8}", re.I | re.A)
_PERIOD = re.compile(
    r"\b(?:last|past|next|this|previous) (?:\w{1,9} )?(?:hour|day|week|weekend|month|quarter|year)s?\b"
    r"|\b(?:next )?(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\d{4}年(?:\d\d?月|第.季度)?"
    r"|(?:过去|最近|未来).{1,3}?[天周月年]|[上下本这]个?(?:周[一二三四五六日末]?|月)|[今去明]年",
    re.I | re.A,
)
_SUBJECT = re.compile(r"(?<=关于|有关)[\u4e00-\u9fff]{2,12}?(?=(?:方面)?的)")
_RELATIVE = re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in RELATIVE), re.I | re.A)


@dataclass(eq=False, slots=True)
class Candidate:
    first: int
    last: int
    """The token after the candidate."""
    kind: str
    text: str
    value: Any = None
    """A number, parsed JSON, or the member of an enum or boolean that the text names."""
    unit: str = ""
    quoted: bool = False
    items: tuple["Candidate", ...] = ()
    traits: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    before: str = ""
    after: str = ""


@lru_cache(maxsize=1)
def candidates(text: Text) -> list[Candidate]:
    found: dict[tuple[int, int], Candidate] = {}
    for source in (_literals, _patterns, _names, _phrases, _clauses):
        for each in source(text):
            found.setdefault((each.first, each.last), each)
    named = {at for each in found.values() if each.kind in _WHOLE for at in range(each.first, each.last)}
    for each in found.values():
        if each.kind == "chinese" and named.intersection(range(each.first, each.last)):
            each.traits += ("holds value",)
    singles = sorted(found.values(), key=lambda each: (each.first, each.last))
    every = [*singles, *_lists(text, singles), *_moments(text, singles), *_structures(text)]
    return [in_context(text, each) for each in every]


def in_context(text: Text, candidate: Candidate) -> Candidate:
    at = candidate.first - 1
    while text.word(at) in _SKIPPED or (text.word(at) in UNITS and text.kind(at) == "pause"):
        at -= 1
    candidate.before, candidate.after = (
        "<value>" if text.kind(i) == "value" else text.word(i) for i in (at, candidate.last)
    )
    if candidate.kind in ("name", "phrase", "chinese", "clause"):
        candidate.terms = tuple(terms(candidate.text))
    if text.negated(candidate.first):
        candidate.traits += ("negated",)
    return candidate


def _span(text: Text, first: int, last: int, kind: str, *traits: str) -> Candidate:
    return Candidate(first, last, kind, text.between(first, last), traits=traits)


def _literals(text: Text) -> Iterator[Candidate]:
    for i, token in enumerate(text.tokens):
        if not (mention := token.mention):
            continue
        each = _span(text, i, i + 1, mention.kind)
        if mention.kind == "quoted":
            each.text, each.quoted = mention.value, True
            inner = mentions(each.text)
            if inner and (inner[0].start, inner[0].end) == (0, len(each.text)):
                each.kind, each.value = inner[0].kind, inner[0].value
            elif [part.kind for part in inner] == ["date", "time"] and not inner[0].start:
                each.kind = "moment"
                each.value = tuple(each.text[part.start : part.end] for part in inner)
        elif mention.kind == "number":
            each.value = mention.value
            yield from _measured(text, each)
        if each.kind == "number" and re.fullmatch(r"(?:19|20)\d\d", each.text):
            each.kind = "year"
        yield each


def _measured(text: Text, number: Candidate) -> Iterator[Candidate]:
    """Give `number` its unit, and offer the two together."""
    if unit := UNIT_AFTER.match(text.text, text.tokens[number.last - 1].end):
        number.unit = unit[1].lower()
        yield _span(text, number.first, text.covering(*unit.span())[1], "measure")
    elif text.kind(number.first - 1) == "pause" and text.word(number.first - 1) in UNITS:
        number.unit = text.word(number.first - 1)
        yield _span(text, number.first - 1, number.last, "measure")
    elif number.text.startswith("百分之"):
        number.unit = "%"
    elif text.kind(number.last) == "word":
        yield _span(text, number.first, number.last + 1, "measure", "unknown unit")


def _matches(text: Text, pattern: re.Pattern[str], kind: str) -> Iterator[Candidate]:
    for match in pattern.finditer(text.text):
        first, last = text.covering(*match.span())
        if text.between(first, last) == match[0]:
            yield _span(text, first, last, kind)


def _patterns(text: Text) -> Iterator[Candidate]:
    yield from _matches(text, _RELATIVE, "date")
    yield from _matches(text, _PERIOD, "period")
    yield from _matches(text, _RANGE, "range")
    yield from _matches(text, _SLASHED, "id")
    for each in _matches(text, _SUBJECT, "chinese"):
        each.traits = ("subject",)
        yield each
    for pattern, trait in ((PLACE, "a place"), (LANGUAGE, "a language"), (CURRENCY, "a currency")):
        for each in _matches(text, pattern, "name"):
            each.traits = (trait,)
            yield each
    for each in _matches(text, SPELLED, "spelled"):
        each.value = read_number(each.text)
        measures = list(_measured(text, each))
        # Chinese numerals are also parts of ordinary words, and "one" is mostly an article.
        counted = each.unit or text.word(each.last) in _COUNTERS or text.kind(each.last) in ("pause", "stop")
        if counted or not is_chinese(each.text) or len(each.text) > 1:
            each.traits = ("one",) if each.value == 1 and not each.unit else ()
            yield each
            yield from measures


def _capital(text: Text, i: int) -> bool:
    return text.kind(i) in ("word", "value") and text.word(i) != "id" and text.between(i, i + 1)[0].isupper()


def _names(text: Text) -> Iterator[Candidate]:
    for first in range(len(text.tokens)):
        article = text.word(first) == "the" and text.between(first, first + 1) == "The"
        if not (_capital(text, first) or (article and text.kind(first - 1) != "stop")):
            continue
        traits: tuple[str, ...] = ("opens sentence",) * (text.kind(first - 1) == "stop")
        traits += ("cut",) * (_capital(text, first - 1) and text.kind(first - 2) != "stop")
        for last in range(first + 1, min(first + 9, len(text.tokens) + 1)):
            numbered = text.kind(last - 1) == "value" and text.word(last - 1).isdigit()
            if _capital(text, last - 1) or numbered:
                ending = ("cut",) * _capital(text, last) + ("long name",) * (last - first > 1)
                ending += ("one word",) * (len(text.between(first, last)) == 1)
                yield _span(text, first, last, "name", *traits, *ending)
            elif text.word(last - 1) not in _NAME_JOINERS or text.kind(last - 1) == "stop":
                break
            elif text.word(last - 1) in ("for", "'s", "of") and "joined" not in traits:
                traits += ("joined",)


def _phrases(text: Text) -> Iterator[Candidate]:
    for first, token in enumerate(text.tokens):
        if token.kind not in ("word", "chinese"):
            continue
        kind, longest = ("phrase", 4) if token.kind == "word" else ("chinese", 12)
        cut_left = text.kind(first - 1) == token.kind
        for last in range(first + 1, first + longest + 1):
            if text.kind(last - 1) != token.kind:
                break
            cut_right = text.kind(last) == token.kind
            if kind == "chinese" and (last - first < 2 or (cut_left and cut_right)):
                continue
            traits = ("cut left",) * cut_left + ("cut right",) * cut_right
            traits += ("opens sentence",) * (kind == "phrase" and text.kind(first - 1) == "stop")
            if (
                kind == "chinese"
                and not (cut_left and cut_right)
                and PERSON.fullmatch(text.between(first, last))
            ):
                traits += ("a person",)
            if kind == "phrase" and any(_capital(text, i) for i in range(first, last)):
                traits += ("mixed",)
            yield _span(text, first, last, kind, *traits, f"{kind} of {min(last - first, 5)}")


def _clauses(text: Text) -> Iterator[Candidate]:
    """What follows a word that introduces free text, to the next comma and to the end of the step."""
    for at, token in enumerate(text.tokens):
        if token.word not in _OPENERS:
            continue
        paused = False
        for last in range(at + 1, at + 60):
            word = text.word(last)
            ends = text.kind(last) == "stop" or (
                word in (",", "and", "，") and (text.word(last + 1) in _NEXT_STEP or word == "，")
            )
            if last > at + 2 and (ends or (word in (",", "and") and not paused)):
                holds = any(text.kind(i) == "value" for i in range(at + 1, last))
                yield _span(
                    text, at + 1, last, "clause", *("holds value",) * holds, *("partial",) * (not ends)
                )
                paused = True
            if ends:
                break


def _lists(text: Text, singles: list[Candidate]) -> Iterator[Candidate]:
    def family(each: Candidate) -> str:
        return "quoted" if each.quoted else _FAMILIES.get(each.kind, each.kind)

    starting: dict[tuple[int, str], Candidate] = {}
    for each in singles:
        if each.kind != "clause" and not {"cut", "cut left", "joined"} & set(each.traits):
            starting[each.first, family(each)] = each
    listed: set[Candidate] = set()
    for head in singles:
        if head in listed or head.kind == "clause" or {"cut", "cut right", "joined"} & set(head.traits):
            continue
        items = [head]
        while True:
            end = items[-1].last
            following = (starting.get((end + gap, family(head))) for gap in (1, 2, 3))
            item = next(filter(None, following), None)
            joiner = text.text[text.tokens[end - 1].end : text.tokens[item.first].start] if item else ""
            if not item or not _LIST_JOINER.fullmatch(joiner):
                break
            if joiner == "，" and (is_chinese(head.text) or is_chinese(item.text)):
                break
            items.append(item)
            if "and" in joiner:
                break
        if len(items) > 1:
            listed.update(items)
            for item in items:
                item.traits += ("listed",)
            whole = text.between(head.first, items[-1].last)
            traits = ("list", *(trait for trait in head.traits if trait.startswith("cut")))
            yield replace(head, last=items[-1].last, text=whole, items=tuple(items), traits=traits)


def _moments(text: Text, singles: list[Candidate]) -> Iterator[Candidate]:
    """Each time of day, with the date that is written nearest to it in its sentence."""
    days: dict[int, list[Candidate]] = {}
    for each in singles:
        if each.kind == "date":
            days.setdefault(text.sentence[each.first], []).append(each)
    for each in singles:
        if each.kind == "time" and (near := days.get(text.sentence[each.first], [])[:20]):
            day = min(near, key=lambda day: abs(day.first - each.first))
            first, last = each.first, each.last
            if 0 <= first - day.last <= 1 and text.word(day.last) != "from":
                first = day.first
            yield Candidate(first, last, "moment", f"{day.text} {each.text}", value=(day.text, each.text))


def _structures(text: Text) -> Iterator[Candidate]:
    reached = 0
    for token in text.tokens:
        if (
            token.word in ("[", "{")
            and token.start >= reached
            and not text.text.startswith("[" * 9, token.start)
        ):
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                window = text.text[token.start : token.start + 4000]
                _, length = json.JSONDecoder().raw_decode(window)
                value = msgspec.json.decode(window[:length])  # It refuses NaN and lone surrogates.
                reached = token.start + length
                yield Candidate(*text.covering(token.start, reached), "json", window[:length], value)
