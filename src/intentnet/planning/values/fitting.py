"""A candidate as the value that a slot takes. None means that it cannot be one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from intentnet.planning.values.candidates import Candidate, in_context
from intentnet.planning.values.dates import RELATIVE, read_date, read_time
from intentnet.planning.values.lexicon import GLOSSES
from intentnet.planning.values.numbers import convert, plain
from intentnet.planning.values.slots import Slot
from intentnet.planning.values.words import ENDING, Text, is_chinese, stem, terms, vocabulary

NUMERIC = ("number", "year", "spelled")
_GENERIC = vocabulary(
    "includ enabl use flag 是否 包含 包括 启用 需要 数据 信息 功能 分析 选项 内容 服务 结果"
)
_YES = vocabulary("true yes on enabled 是 开")
_NO = vocabulary("false no off disabled 否 关")


def value_for(slot: Slot, candidate: Candidate, text: Text) -> Any:
    if candidate.kind == "json":
        fits = isinstance(candidate.value, list) if slot.many else slot.type in ("object", "")
        return (
            candidate.value if fits else candidate.text if slot.type == "string" and not slot.many else None
        )
    if not slot.many:
        return _single(slot, candidate, text)
    values = [_single(slot, item, text) for item in candidate.items or (candidate,)]
    return None if None in values else values


def _single(slot: Slot, candidate: Candidate, text: Text) -> Any:
    value: Any = candidate.text
    if isinstance(candidate.value, bool) and slot.members:
        value = next((m for m in slot.members if str(m).lower() == str(candidate.value).lower()), None)
    elif candidate.kind in ("member", "known"):
        value = candidate.value
    elif candidate.items:
        plain_text = slot.type in ("string", "") and not slot.members and not slot.layout
        value = ", ".join(item.text for item in candidate.items) if plain_text else None
    elif slot.members:
        value = next((each for each in slot.members if str(each) == str(candidate.value)), None)
    elif slot.type in ("number", "integer"):
        value = _number(slot, candidate)
    elif slot.type not in ("string", ""):
        value = None
    elif candidate.kind in ("date", "time", "moment"):
        value = _moment(slot, candidate, text)
    elif slot.layout and slot.sort in ("date", "time"):
        value = None
    elif not slot.type and candidate.kind in NUMERIC and not candidate.quoted:
        value = candidate.value
    return value if value is None or not slot.accepts or slot.accepts(value) else None


def _number(slot: Slot, candidate: Candidate) -> Any:
    number = candidate.value
    if candidate.kind not in NUMERIC:
        return None
    if slot.unit and candidate.unit:
        number = convert(number, candidate.unit, slot.unit)
    elif slot.fraction and candidate.unit in ("%", "％", "percent"):
        number = plain(Decimal(str(number)) / 100)
    return None if slot.type == "integer" and isinstance(number, float) else number


def _moment(slot: Slot, candidate: Candidate, text: Text) -> str | None:
    written, layout = candidate.text, slot.layout
    if candidate.kind == "time":
        clock = read_time(written)
        return written if not layout else clock.strftime(layout) if clock and "%d" not in layout else None
    with suppress(ValueError):
        if layout and datetime.strptime(written, layout):
            return datetime.strptime(written, layout).strftime(layout)
    if re.search(r"\dT\d", written):
        return written if not layout or "T" in layout else None
    day_text, clock_text = candidate.value if candidate.kind == "moment" else (written, "")
    years = set(re.findall(r"(?<!\d)((?:19|20)\d\d)(?!\d)", text.text[:4000]))
    day = read_date(day_text, int(years.pop()) if len(years) == 1 else None)
    if not layout:
        in_words = re.search("[a-z月]", written, re.I) and written.lower() not in RELATIVE
        return day.isoformat() if day and in_words and not clock_text and not candidate.quoted else written
    clock = read_time(clock_text) if clock_text else time()
    if not day or not clock or ("%H" in layout) != bool(clock_text) or "%d" not in layout:
        return None
    return datetime.combine(day, clock).strftime(layout)


def named_values(slot: Slot, text: Text) -> Iterator[Candidate]:
    """The slot's own enum members, examples and booleans, where the text names them."""
    if slot.sort == "boolean":
        yield from _booleans(slot, text)
        return
    found: list[Candidate] = []
    for member in slot.members:
        if isinstance(member, str) and not member.isdigit():
            found += _occurrences(text, member, member, "member") or _hints(slot, text, member)
            found += _translated(slot, text, member)
        gloss = rf"(?<![a-z0-9]){re.escape(str(member))}['\"]? ?(?:[(（:：=]|表示|代表|- ) ?(\w{{1,20}})"
        if not slot.description.isascii() and (meaning := re.search(gloss, slot.description, re.I)):
            found += _occurrences(text, meaning[1], member, "member")
    if not slot.members and slot.type in ("string", "") and not slot.layout:
        found += (each for word in slot.examples for each in _occurrences(text, word, word, "known"))
    found = [in_context(text, each) for each in found]
    if slot.many and len(wanted := [each for each in found if "negated" not in each.traits]) > 1:
        items = tuple({str(each.value): each for each in sorted(wanted, key=lambda e: e.first)}.values())
        if slot.members and len(items) > 1:
            yield Candidate(items[0].first, items[0].last, "member", "", items=items, traits=("list",))
    yield from found


def _occurrences(text: Text, phrase: str, value: Any, kind: str) -> list[Candidate]:
    words = re.findall(r"[a-z0-9]+[+#]*|[^\W_]", phrase.lower())[:12]
    if not words or any(word not in text.lowered and stem(word) not in text.lowered for word in words):
        return []  # It cannot match, and compiling the pattern takes long.
    if words[0][: max(3, len(words[0]) - 3)] not in text.lowered and stem(words[0]) not in text.places:
        return []
    pattern = [stem(word) + (f"(?:{ENDING})?" if len(word) > 3 else "") for word in words]
    found = []
    forms = (
        f"(?:{form}|{word})" if word.isalnum() else re.escape(word)
        for form, word in zip(pattern, words, strict=True)
    )
    for match in re.finditer(r"[\W_]{0,2}".join(forms), text.lowered):
        first, last = text.covering(*match.span())
        inside = text.kind(first - 1) == "value" and text.tokens[first - 1].end > match.start()
        first -= inside
        written = text.between(first, last).strip("'\"“”‘’「」`")
        # A short code that is also a word ("IN", "on") counts only in its own case.
        weak = last - first == 1 and text.kind(first) == "function" and written != phrase
        if written.lower() == match[0] and not weak:
            traits = ("part of name",) * (
                written[0].isupper() and text.kind(last) == "word" and text.between(last, last + 1).istitle()
            )
            traits += ("one word",) * (text.kind(first) == "function" or len(written) == 1)
            found.append(Candidate(first, last, kind, written, value, quoted=inside, traits=traits))
    return found


def _translated(slot: Slot, text: Text, member: str) -> list[Candidate]:
    """A lone character is part of many words, so it counts only just after the slot's name."""
    words = [word for word in GLOSSES.get(re.sub(r"[\W_]", "", member.lower()), ()) if word in text.text]
    follows_name = [text.near(term)[0] for term in slot.name if words and term in text.places]
    return [
        each
        for word in words
        for each in _occurrences(text, word, member, "member")
        if len(word) > 1 or any(near.get(each.first, 0) > 0.6 for near in follows_name)
    ]


def _hints(slot: Slot, text: Text, member: str) -> list[Candidate]:
    """Where the text has most of a member's words, and one that no other member has."""
    own = terms(member)
    present = [term for term in own if term in text.places]
    if not present or 2 * len(present) < len(own):
        return []
    others = {term for each in slot.members if each != member for term in terms(str(each))}
    places = (place for term in present if term not in others | set(slot.name) for place in text.places[term])
    return [Candidate(*at, "member", text.between(*at), member, traits=("hint",)) for at in places]


def _booleans(slot: Slot, text: Text) -> Iterator[Candidate]:
    groups = [[t for t in slot.name if t not in _GENERIC and is_chinese(t) == side] for side in (False, True)]
    for group in groups:
        present = [term for term in group if term in text.places]
        # An English name must be there whole. Of a Chinese description, the last word is enough.
        if not present or (present[0] != group[0] if is_chinese(group[0]) else present != group):
            continue
        first, last = text.places[present[0]][0]
        around = [at for term in present for at in text.places[term] if abs(at[0] - first) < 5]
        first, last = min(around)[0], max(around)[1]
        following = [text.word(i) for i in range(last, last + 3)]
        while following[:1] and following[0] in ("to", "is", "=", ":", "set", "为", "设", "："):
            following.pop(0)
        denied = text.negated(first) or bool(following and following[0] in _NO)
        denied |= any(word in text.between(max(0, first - 3), first) for word in ("off", "关闭", "禁用"))
        if slot.key.startswith(("no", "skip", "disable", "exclude")) and text.negated(first):
            continue  # A double negative is too easily misread.
        stated = ("stated",) * bool(following and following[0] in _YES | _NO)
        yield Candidate(first, last, "member", text.between(first, last), not denied, traits=stated)
