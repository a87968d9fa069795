"""What speaks for and against each candidate as the value of each slot."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import json

from intentnet.planning.values.candidates import Candidate, candidates
from intentnet.planning.values.fitting import NUMERIC, named_values, value_for
from intentnet.planning.values.numbers import UNITS
from intentnet.planning.values.slots import FORMS, Slot, read_slots
from intentnet.planning.values.weights import FIT, UNLIKELY
from intentnet.planning.values.words import Text, is_chinese, stem, terms, vocabulary
from intentnet.schemas import Schema

_LOOSE = ("phrase", "chinese", "clause")
_LABELS = vocabulary(": ： = is as 是 为 叫")
_TOWARDS = vocabulary("to into as 到 入")
_WRITING = terms("write save store")
_FOLDERS = frozenset(terms("folder repository"))
_EXTENSION = re.compile(r"\w\.(?!git$)[a-z]{2,4}$")
MOST_OPTIONS = 12

Seen = Callable[[str, str], bool]
"""Whether the examples gave a parameter, or a sort of parameter, this text."""


class Option(NamedTuple):
    candidate: Candidate
    value: Any
    features: dict[str, float]


class Call(NamedTuple):
    slots: list[Slot]
    topic: dict[str, float]
    """The terms of the tool's name and description."""
    schema: Schema | None


def call_of(schema: dict[str, Any], tool: str, description: str) -> Call:
    slots, checker = read_slots(json.encode(schema))
    topic = dict.fromkeys(terms(description[:200]), 0.5) | dict.fromkeys(terms(tool.split(":")[-1]), 1.0)
    return Call(slots, topic, checker)


@lru_cache(maxsize=1024)
def shape(text: str) -> str:
    form = re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", text[:40]))
    return re.sub(r"\d+", "9", form)[:6]


def _cues(text: Text, weights: dict[str, float]) -> tuple[dict[int, float], dict[int, float]]:
    sums: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for term, weight in weights.items():
        if term in text.places:
            for total, near in zip(sums, text.near(term), strict=True):
                for at, nearness in near.items():
                    total[at] = total.get(at, 0) + weight * nearness
    return sums


def _off_topic(text: Text, calls: Sequence[Call]) -> list[dict[int, float]]:
    """For each call, from 0 to 1, how much more each sentence is about another call."""
    shares = []
    for call in calls:
        share: dict[int, float] = {}
        for term, weight in call.topic.items():
            sentences = {text.sentence[first] for first, _ in text.places.get(term, ())}
            for sentence in sentences:
                share[sentence] = share.get(sentence, 0) + weight / len(sentences)
        most = max(share.values(), default=1)
        shares.append({sentence: amount / most for sentence, amount in share.items()})
    owners: dict[int, list[float]] = {}
    latest = [0.0] * len(calls)
    for sentence in range(text.sentence[-1] + 1):
        here = [share.get(sentence, 0) for share in shares]
        # A sentence that asks for nothing goes on with the one before.
        latest = here if max(here) > 0.6 else [max(a, 0.7 * b) for a, b in zip(here, latest, strict=True)]
        owners[sentence] = latest
    return [
        {at: (max(row) - row[n]) * bool(shares[n]) for at, row in owners.items()} for n in range(len(calls))
    ]


def options(text: Text, calls: Sequence[Call], seen: Seen) -> list[list[tuple[Slot, list[Option]]]]:
    """For each call and each of its slots, the values that it could take."""
    if not text.tokens or not calls:
        return [[] for _ in calls]
    common = candidates(text)
    numeric = [each for each in common if each.kind in NUMERIC or each.kind == "json"]
    found = []
    for call, off in zip(calls, _off_topic(text, calls), strict=True):
        row = []
        for slot in call.slots:
            pool = numeric if slot.sort[0] == "#" or slot.sort in ("enum", "boolean", "object") else common
            row.append((slot, _options(text, call, slot, [*named_values(slot, text), *pool], off, seen)))
        found.append(row)
    _mark_rivals(pair for row in found for pair in row)
    return found


def _options(
    text: Text, call: Call, slot: Slot, pool: list[Candidate], off: dict[int, float], seen: Seen
) -> list[Option]:
    name_before, name_after = _cues(text, slot.name)
    said_before, said_after = _cues(text, slot.described)
    fits, key, sort = FIT[slot.sort], slot.key, slot.sort
    dated = any(other.sort == "date" for other in call.slots)
    ranked = []
    for each in pool:
        first, last = each.first, each.last
        fit = fits.get(each.kind, UNLIKELY)
        if each.kind == "moment" and not slot.layout and dated:
            continue
        if each.quoted and sort[0] != "#" and each.kind in ("id", "number", "year", "path"):
            fit = max(fit, fits["quoted"] - 0.5)
        before, after = name_before.get(first, 0), name_after.get(last, 0)
        if each.kind == "name" and "cut" in each.traits:
            before, after = before / 2, after / 2  # In "Mexico City", the last word is no label.
        away = off[text.sentence[first]]
        if each.kind in _LOOSE and away > 0.6 and before + after < 0.3:
            continue
        known = seen(key, each.text)
        promise = fit + 3 * (before + after + known - away) + said_before.get(first, 0)
        if each.kind in _LOOSE or each.kind == "name":
            promise -= 0.5 * len(each.traits) + sum(t in call.topic or t in slot.name for t in each.terms)
        if promise > UNLIKELY + 0.5:
            ranked.append((promise, each, fit, before, after, away, known))
    ranked.sort(key=lambda row: -row[0])
    shapes = {shape(example) for example in slot.examples}
    found: list[Option] = []
    for _, each, fit, before, after, away, known in ranked:
        if len(found) == MOST_OPTIONS:
            break
        if (value := value_for(slot, each, text)) is None:
            continue
        kind, form = each.kind, shape(each.text)
        features = {
            "fit": fit,
            slot.need: 1.0,
            "name before": min(before, 1.3),
            "name after": min(after, 1.3),
            "described before": min(said_before.get(each.first, 0), 1.3),
            "described after": min(said_after.get(each.last, 0), 1.3),
            "off topic": away,
            "seen": known,
            "seen for sort": seen(f"<{sort}>", each.text),
            "like examples": form in shapes and form != "a" and kind != "known",
            "in quotes": each.quoted,
            "labelled": before > 0.4 and each.before in _LABELS,
            f"{kind} before": before,
            f"{kind} after": after,
            f"{kind} required {slot.required}": 1,
            f"{sort}={kind}": 1,
            f"{key}={form}": 1,
            f"{sort}<{each.before}": 1,
            f"{key}:<{each.before}": 1,
            f"{kind}:<{each.before}": 1,
            f"{kind}:>{each.after}": 1,
            f"{key}:>{each.after}": 1,
        }
        features |= dict.fromkeys(each.traits, 1)
        if kind == "chinese":  # In 淘宝平台 and 员工张三, only the slot's own words mark the value's edge.
            features["ends at name"] = "cut right" in each.traits and text.pair(each.last) in slot.name
            features["starts at name"] = "cut left" in each.traits and text.pair(each.first - 2) in slot.name
        elif kind == "clause" and features["labelled"] and is_chinese(each.before):
            features["rest of clause"] = 1
        elif kind in FORMS and kind != sort and any(other.sort == kind for other in call.slots):
            features["form of another"] = 1
        if kind == "path":
            features |= _path_verdicts(call, slot, each)
        if slot.role:
            features[f"{slot.role}<{each.before}"] = 1
        if slot.many and not each.items and "listed" in each.traits:
            features["part of list"] = 1
        if slot.sort == "enum" and all(term in call.topic for term in terms(each.text) or ["?"]):
            features["member is tool"] = 1
        for trait in each.traits:
            if trait.startswith("a "):
                features["is what it takes" if trait[2:] == sort else "is something else"] = 1
        if each.items:
            features["list for many" if slot.many else "list for one"] = 1
        if each.terms:
            share = 1 / len(each.terms) ** {"name": 1.5, "chinese": 1}.get(kind, 0.5)
            features["holds name"] = share * sum(term in slot.name for term in each.terms)
            features["holds described"] = share * sum(term in slot.described for term in each.terms)
            features["holds tool"] = share * sum(term in call.topic for term in each.terms)
            features[f"opens {each.terms[0]}"] = features[f"closes {each.terms[-1]}"] = 1
        if each.unit:
            features[_unit_verdict(slot, each.unit)] = features[f"{key} in {each.unit}"] = 1
        found.append(Option(each, value, features))
    if slot.role and found:
        # Of a pair, the start is usually written first.
        alike = [each for each in found if each.candidate.kind == found[0].candidate.kind]
        pick = min if slot.role == "from" else max
        if len(alike) == 2:
            pick(alike, key=lambda each: each.candidate.first).features["in order"] = 1
    return found


def _path_verdicts(call: Call, slot: Slot, path: Candidate) -> dict[str, float]:
    """The `source` of `move_file` is a path, and a `repo_path` is no file."""
    of_files = call.topic.get(stem("file")) == 1
    return {
        "path for file tool": of_files and bool(slot.role) and slot.sort in ("other", "place"),
        "file for folder": not _FOLDERS.isdisjoint(slot.name) and bool(_EXTENSION.search(path.text)),
        "written to": path.before in _TOWARDS and any(call.topic.get(term) == 1 for term in _WRITING),
    }


def _unit_verdict(slot: Slot, unit: str) -> str:
    measure = UNITS[unit][0]
    if measure == "age" and slot.sort != "#age":
        return "unit differs"
    if slot.unit or slot.sort == f"#{measure}" or unit in slot.name:
        return "unit agrees"
    if slot.sort == "#age" and unit == "year":
        return "unit agrees"
    if slot.sort in ("#id", "#year", "#money", "#age", "id") or measure in ("money", "share"):
        return "unit differs" if slot.sort not in ("#number", "#share", "other") else "unit unasked"
    return "unit unasked"


def _mark_rivals(slots: Iterable[tuple[Slot, list[Option]]]) -> None:
    """Tell each option how much better its words suit a parameter of another name."""
    claims: dict[int, dict[str, float]] = {}
    marked = []
    for slot, found in slots:
        key = slot.key
        for option in found:
            f = option.features
            claim = (
                f["name before"] + f["name after"] + (f["fit"] + f["described before"]) / 3 - f["off topic"]
            )
            claim += f["seen"] / 2
            marked.append((key, option, claim))
            if not option.candidate.items and option.candidate.kind not in _LOOSE:
                for at in range(option.candidate.first, option.candidate.last):
                    rivals = claims.setdefault(at, {})
                    rivals[key] = max(claim, rivals.get(key, 0))
    for key, option, claim in marked:
        ends = (option.candidate.first, option.candidate.last - 1)
        best = max((c for at in ends for other, c in claims.get(at, {}).items() if other != key), default=0)
        option.features["rival"] = max(0, best - max(claim, 0))
