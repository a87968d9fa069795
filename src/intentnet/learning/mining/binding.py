"""Explains the values that an argument took: as a constant, a reference, an input, or text made of those."""

import keyword
import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from intentnet.learning.mining.particulars import codes_in, identifiers_in, is_identifier, is_vocabulary
from intentnet.learning.mining.parts import MASKED, PIECE, least_chance, position, text_of
from intentnet.learning.mining.routines import NEARLY_ALL
from intentnet.learning.mining.shell import ACTIVE, Words, written

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_ABSENT = object()
_MOST_SPLICES = 20
_SHORTEST_TELLING = 3
"""Shorter values are equal too often by chance."""


class Unexplained(Exception):
    """No graph could give these values."""


@dataclass(slots=True)
class Row:
    """One call: which occurrence it is of, and the value of each expression at that point."""

    occurrence: int
    request: str
    known: dict[str, Any]


class _Code(str):
    """An expression, among the constants of a text."""


class Binder:
    """A value that never varied is a constant, unless it was asked for or names a person or record."""

    def __init__(self, unvaried: dict[str, Any]):
        self.unvaried = dict(unvaried)
        """The inputs that had one value in all traces."""
        self.inputs: dict[str, dict[int, Any]] = {}
        """Each input's value, by occurrence."""
        self.secrets: set[str] = set()

    def schema(self) -> dict[str, Any]:
        properties = {name: _schema(list(values.values())) for name, values in self.inputs.items()}
        return {"type": "object", "properties": properties, "required": list(properties)}

    def bind(self, name: str, values: list[Any], rows: list[Row]) -> Any:
        if all(isinstance(value, Words) for value in values):
            return self._command(values, rows)
        before = set(self.inputs)
        bound = self._bind(name, values, rows)
        added = [each for each in self.inputs if each not in before]
        varied = (each for each in added if each not in self.unvaried)
        loose = [each for each in varied if not _are_requested(self._column(f"input.{each}", rows), rows)]
        # Free text, or a list, is asked for whole: nobody could fill in its scraps.
        is_scraps = len(loose) > 1 and type(values[0]) is not dict and self.secrets.isdisjoint(added)
        if not is_scraps or not _is_per_run(values, rows):
            return bound
        for each in added:
            del self.inputs[each]
        return f"${{{self._input(name, values, rows)}}}"

    def _bind(self, name: str, values: list[Any], rows: list[Row]) -> Any:
        first = values[0]
        if (code := self._whole(name, values, rows)) is not None:
            return f"${{{code}}}"
        if all(type(value) is str for value in values):
            pieces = self._opened(self._text(name, values, rows), rows)
            is_bare = len(pieces) == 1
            return "".join(
                (f"${{str({each})}}" if is_bare and not self._is_text(each, rows) else f"${{{each}}}")
                if isinstance(each, _Code)
                else _escaped(each)
                for each in pieces
            )
        if all(type(value) is dict and value.keys() == first.keys() for value in values):
            return {key: self.bind(key, [value[key] for value in values], rows) for key in first}
        if all(type(value) is list and len(value) == len(first) for value in values):
            return [self.bind(name, list(column), rows) for column in zip(*values, strict=True)]
        if _is_constant(values):
            return first
        return f"${{{self._input(name, values, rows)}}}"

    def _is_text(self, code: str, rows: list[Row]) -> bool:
        return code.startswith("str(") or type(self._column(code, rows)[0]) is str

    def _command(self, commands: list[Words], rows: list[Row]) -> str:
        words: list[str] = []
        for column in zip(*commands, strict=True):
            flag = re.fullmatch(r"--(\w[\w-]*)", words[-1]) if words else None
            name, texts = flag[1] if flag else "value", list(column)
            is_program = not words and ACTIVE not in texts[0]
            if _is_constant(texts) and (is_program or _is_shell_vocabulary(name, texts[0], self.unvaried)):
                pieces = [texts[0]] if texts[0] else []
            elif code := self._whole(name, texts, rows):
                pieces = [_Code(code)]
            else:
                pieces = self._opened(self._text(name, texts, rows), rows)
            quoted = (
                f"${{shell_quote({each})}}" if isinstance(each, _Code) else _escaped(written(each))
                for each in pieces
            )
            words.append("".join(quoted) or "''")
        return " ".join(words)

    def _whole(self, name: str, values: list[Any], rows: list[Row]) -> str | None:
        """An expression that gives these very values."""
        if any(type(value) is str and (MASKED.search(value) or ACTIVE in value) for value in values):
            return None
        if _is_constant(values):
            return self._unvaried(name, values[0], rows)
        for code in self._input_codes():
            if self._column(code, rows) == values:
                return code
        if _are_requested(values, rows) and _is_per_run(values, rows):
            return self._input(name, values, rows)
        return self._reference(values, rows)

    def _unvaried(self, name: str, value: Any, rows: list[Row]) -> str | None:
        values, text = [value] * len(rows), text_of(value) or ""
        # A plain word that opens the request is its verb.
        is_verb = is_vocabulary(text) and text.isalpha() and rows[0].request.startswith(text)
        if _are_requested(values, rows) and not is_verb:
            return self._unvaried_input(name, value, rows)
        is_particular = bool(text) and is_identifier(name, text)
        # What was found for the one customer that the traces show will differ for the next.
        may_follow = self.unvaried and (len(text) >= _SHORTEST_TELLING or (type(value) is list and value))
        is_traced = is_particular or may_follow or re.search(r"(?=.{6}).*\d", text[:1000])
        if is_traced and (code := self._reference(values, rows)):
            return code
        return self._unvaried_input(name, value, rows) if is_particular else None

    def _unvaried_input(self, name: str, value: Any, rows: list[Row]) -> str:
        is_telling = len(str(value)) >= _SHORTEST_TELLING
        same = (each for each, seen in self.unvaried.items() if str(seen) == str(value))
        name = next((each for each in same if is_telling or each == name), None) or self._free(name)
        seen = self.unvaried.setdefault(name, value)
        self.inputs.setdefault(name, {}).update((row.occurrence, seen) for row in rows)
        return f"input.{name}" if type(seen) is type(value) else f"{type(value).__name__}(input.{name})"

    def _opened(self, pieces: list[str], rows: list[Row]) -> list[str]:
        """The pieces, with an expression wherever a constant among them names a person or record."""
        opened, waiting = list[str](), pieces[::-1]
        while waiting:
            piece = waiting.pop()
            if isinstance(piece, _Code) or not (found := self._particular(piece, rows)):
                opened.append(piece)
                continue
            at, text, code = found
            waiting += filter(None, (piece[at + len(text) :], _Code(code), piece[:at]))
        return opened

    def _particular(self, constant: str, rows: list[Row]) -> tuple[int, str, str] | None:
        """The place and text of the longest, and its expression."""
        asked = [*map(str, self.unvaried.values()), *codes_in(rows[0].request)]
        asked = [each for each in asked if each in constant and _are_requested([each] * len(rows), rows)]
        results = rows[0].known.items() if self.unvaried else ()
        found = (text_of(part) or "" for code, part in results if "split(" not in code)
        ids = identifiers_in(constant)
        texts = [*asked, *ids, *(each for each in found if each in constant and not is_vocabulary(each))]
        for text in sorted(texts, key=len, reverse=True):
            if len(text) < _SHORTEST_TELLING or (at := position(text, constant)) < 0:
                continue
            if constant.count(ACTIVE, 0, at) % 2:
                if text in asked and not is_vocabulary(text):
                    raise Unexplained  # The command would act on this one, whatever is asked.
            elif code := self._unvaried("id" if text in ids else "value", text, rows):
                return at, text, code
        return None

    def _reference(self, values: list[Any], rows: list[Row]) -> str | None:
        is_constant = _is_constant(values)
        counts: Counter[str] = Counter()
        for value, row in list(zip(values, rows, strict=True))[:: max(1, len(rows) // 8)]:
            text = text_of(value)
            for code, part in row.known.items():
                if part == value and type(part) is type(value):
                    counts[code] += 1
                elif text and type(value) in (str, int) and text_of(part) == text:
                    counts[code] += 0
        best, most = None, NEARLY_ALL * len(rows) - 1e-9
        for code, _ in counts.most_common(20):
            pairs = list(zip(values, self._column(code, rows), strict=True))
            hits = [value for value, part in pairs if part == value or str(part) == str(value)]
            if len(hits) > most and _is_no_accident(hits, rows, is_constant):
                converts = all(part != value for value, part in pairs)
                best, most = f"{type(hits[0]).__name__}({code})" if converts else code, len(hits)
        return best

    def _text(self, name: str, texts: list[str], rows: list[Row], depth: int = 0) -> list[str]:
        masks = [MASKED.search(text) for text in texts]
        if depth < _MOST_SPLICES and all(masks):
            found = [mask[0] for mask in masks if mask]
            code = self._input(name if found == texts else "secret", found, rows, is_secret=True)
            return self._around(code, found, name, texts, rows, depth)
        if _is_constant(texts):
            return [texts[0]] if texts[0] else []
        if depth < _MOST_SPLICES and (splice := self._splice(texts, rows)):
            return self._around(*splice, name, texts, rows, depth)
        start, middles, end = _trimmed(texts)
        if not _are_requested(texts, rows):
            if (start or end) and (depth or ACTIVE in start + end or _has_requested_words(middles, rows)):
                return [each for each in (start, *self._text(name, middles, rows, depth + 1), end) if each]
            if depth < _MOST_SPLICES and (cut := _cut(texts, rows)):
                return self._around(cut, [cut] * len(texts), name, texts, rows, depth)
        return [self._input(name, texts, rows)]

    def _around(
        self, piece: str, found: list[str], name: str, texts: list[str], rows: list[Row], depth: int
    ) -> list[str]:
        places = [(position(each, text), each, text) for each, text in zip(found, texts, strict=True)]
        # A row that lacks the piece is left to fail its replay.
        fitting = [(place, row) for place, row in zip(places, rows, strict=True) if place[0] >= 0]
        rows = [row for _, row in fitting]
        before = self._text(name, [text[:at] for (at, _, text), _ in fitting], rows, depth + 1)
        after = self._text(name, [text[at + len(each) :] for (at, each, text), _ in fitting], rows, depth + 1)
        return [*before, piece, *after]

    def _splice(self, texts: list[str], rows: list[Row]) -> tuple[_Code, list[str]] | None:
        """The expression that accounts for most of the texts."""
        codes = dict.fromkeys(self._input_codes())
        for text, row in ((texts[0], rows[0]), (texts[-1], rows[-1])):
            codes |= {code: None for code, part in row.known.items() if (text_of(part) or ACTIVE) in text}
        best, most = None, 0
        for code in codes:
            found = [text_of(part) or "" for part in self._column(code, rows)]
            hits = [each for each, text in zip(found, texts, strict=True) if position(each, text) >= 0]
            size = sum(map(len, hits))
            if len(hits) >= NEARLY_ALL * len(rows) and size > most and len(set(hits)) > 1:
                is_input = code.startswith("input.")
                if len(hits) == len(rows) if is_input else _is_no_accident(hits, rows, False):
                    best, most = (_Code(code), found), size
        return best

    def _input_codes(self) -> list[str]:
        return [f"input.{name}" for name in self.inputs if name not in self.secrets]

    def _column(self, code: str, rows: list[Row]) -> list[Any]:
        if code.startswith("input."):
            return [self.inputs[code.removeprefix("input.")].get(row.occurrence, _ABSENT) for row in rows]
        return [row.known.get(code, _ABSENT) for row in rows]

    def _input(self, name: str, values: list[Any], rows: list[Row], *, is_secret: bool = False) -> _Code:
        if not _is_per_run(values, rows) or any(type(each) is str and ACTIVE in each for each in values):
            raise Unexplained
        column = {row.occurrence: value for row, value in zip(rows, values, strict=True)}
        name = self._free(name, column if is_secret else None)
        self.inputs[name] = column
        if is_secret:
            self.secrets.add(name)
        return _Code(f"input.{name}")

    def _free(self, name: str, shared: dict[int, Any] | None = None) -> str:
        """An input whose values are `shared` may be named again."""
        return unused(name, [*self.unvaried, *(each for each in self.inputs if self.inputs[each] != shared)])


def unused(wanted: str, taken: list[str]) -> str:
    """A name that an expression can use after a dot."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_")[:40] or "value"
    name = f"the_{name}" if name[0].isdigit() or keyword.iskeyword(name) else name
    names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def _escaped(constant: str) -> str:
    return constant.replace("${", "$${")


def _is_constant(values: list[Any]) -> bool:
    return all(value == values[0] for value in values) and not MASKED.search(str(values[0]))


def _is_shell_vocabulary(name: str, word: str, unvaried: dict[str, Any]) -> bool:
    """A request to "build it" does not make an input of the last word of `npm run build`."""
    is_flag_with_value = word.startswith("-") and "=" in word
    return is_vocabulary(word) and not (
        is_flag_with_value or is_identifier(name, word) or word in unvaried.values()
    )


def _is_per_run(values: list[Any], rows: list[Row]) -> bool:
    first: dict[int, Any] = {}
    return all(first.setdefault(row.occurrence, each) == each for row, each in zip(rows, values, strict=True))


def _are_requested(values: list[Any], rows: list[Row]) -> bool:
    found = (position(text_of(each) or "", row.request) >= 0 for each, row in zip(values, rows, strict=True))
    return sum(found) >= NEARLY_ALL * len(rows)


def _has_requested_words(texts: list[str], rows: list[Row]) -> bool:
    return _are_requested(texts, rows) or _cut(texts, rows) is not None


def _is_no_accident(hits: list[Any], rows: list[Row], is_constant: bool) -> bool:
    counts = Counter(map(str, hits))
    commonest = max(counts.values())
    if len(counts) == 1:
        return is_constant and len(hits) == len(rows)
    # A field that nearly always holds the usual value fits without being the source.
    if len(hits) < len(rows) and commonest > NEARLY_ALL * len(hits):
        return False
    chance = math.prod(least_chance(text) for text in counts) * 0.5 ** (len(hits) - len(counts))
    return chance * len(rows[0].known) < 0.05


def _trimmed(texts: list[str]) -> tuple[str, list[str], str]:
    """The words that all start with, what is left of each, and the words that all end with."""
    split = [re.findall(rf"{ACTIVE}[^{ACTIVE}]*{ACTIVE}|{PIECE.pattern}|\s", text) for text in texts]
    start = _common_start(split)
    end = _common_start([each[len(start) :][::-1] for each in split])[::-1]
    return "".join(start), ["".join(each[len(start) : len(each) - len(end)]) for each in split], "".join(end)


def _common_start(lists: list[list[str]]) -> list[str]:
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))]


def _cut(texts: list[str], rows: list[Row]) -> str | None:
    """The constant that ends a value from the request, where the texts start with one and go on."""
    marks = list(dict.fromkeys(re.findall(r"\s\w+\s|[\W_]", texts[0][:200])))
    for mark in marks:
        shared = ACTIVE not in mark and all(position(mark, text) > 0 for text in texts)
        heads = [text[: position(mark, text)] for text in texts]
        if shared and len(set(heads)) > 1 and _are_requested(heads, rows):
            return str(mark)
    return None


def _schema(values: list[Any]) -> dict[str, Any]:
    kinds = {_TYPES.get(type(value), "null") for value in values}
    names = sorted(kinds - {"integer"} if "number" in kinds else kinds)
    schema: dict[str, Any] = {"type": names[0] if len(names) == 1 else names}
    if names == ["array"] and (items := [item for value in values for item in value]):
        schema["items"] = _schema(items)
    return schema
