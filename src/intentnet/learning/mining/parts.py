"""The parts of a value that an expression can name, and where a value stands in a text."""

import json
import keyword
import re
from functools import lru_cache
from typing import Any

import msgspec

Path = tuple[Any, ...]
"""Keys, indexes, and functions of text as tuples of their name."""
EACH = ("each",)
"""In a path: the index of the item that a repeated call is at."""
MASKED = re.compile(r"\[masked\]|\[hidden\]|\[secret:[^\]]+\]")
_LETTER = r"[^\W_\u2e80-\u9fff]"
PIECE = re.compile(rf"{_LETTER}+(?:(?<=\d)\.(?=\d){_LETTER}+)*|\S")
"""A word, a number with its dots, as in v1.0, or any other character."""
_WITHIN_A_PIECE = re.compile(rf"(?<={_LETTER})(?={_LETTER})|(?<=\d)(?=\.\d)|(?<=\d\.)(?=\d)")
_MOST_PARTS = 2000
_MOST_LINES = 200
_MOST_WORDS = 12
_LONGEST_SPAN = 12
_MOST_PIECES = 100


def parts(value: Any, *, reads_text: bool = True) -> list[tuple[Path, Any]]:
    """The value and all within it, shallowest first."""
    found: list[tuple[Path, Any]] = [((), value)]
    for path, part in found:
        if len(found) > _MOST_PARTS:
            break
        if isinstance(part, dict):
            found += [((*path, key), each) for key, each in part.items()]
        elif isinstance(part, list):
            found += [((*path, at), each) for at, each in enumerate(part[:_MOST_PARTS])]
        elif reads_text and type(part) is str and (" " in part or "\n" in part or part[:1] in ("[", "{")):
            found += _readings(path, part)
    return found


def _readings(path: Path, text: str) -> list[tuple[Path, Any]]:
    if text.lstrip()[:1] in ("[", "{"):
        try:
            return [((*path, ("from_json",)), msgspec.json.decode(text))]
        except (ValueError, RecursionError):
            pass
    if len(path) > 2 or tuple in map(type, path):
        return []
    readings: list[tuple[Path, Any]] = []
    if text != text.strip():
        readings.append(((*path, ("trim",)), text.strip()))
    if (not path or "\n" in text) and text.count("\n") <= _MOST_LINES:
        lines = text.removesuffix("\n").split("\n")
        readings.append(((*path, ("lines",)), [line.removesuffix("\r") for line in lines]))
    if (not path or "\n" in text) and 1 < len(words := text.split(None, _MOST_WORDS)) <= _MOST_WORDS:
        readings.append(((*path, ("split",)), words))
    return readings


def expression(start: str, path: Path) -> str:
    for key in path:
        if key == EACH:
            start += "[index]"
        elif type(key) is tuple:
            start = f"{key[0]}({start})"
        elif type(key) is str and key.isascii() and key.isidentifier() and not keyword.iskeyword(key):
            start += f".{key}"
        else:
            start += f"[{json.dumps(key, ensure_ascii=False)}]"
    return start


def text_of(value: Any) -> str | None:
    """None for what is too plain or too large to be followed from call to call."""
    kind = type(value)
    return (value or None) if kind is str else str(value) if kind is int or kind is float else None


def position(needle: str, text: str) -> int:
    """As `text.find`, but never within a word or a number."""
    at = text.find(needle) if needle else -1
    while at >= 0 and (_WITHIN_A_PIECE.match(text, at) or _WITHIN_A_PIECE.match(text, at + len(needle))):
        at = text.find(needle, at + 1)
    return at


@lru_cache(maxsize=256)  # an entry may hold a thousand texts
def spans(text: str) -> tuple[str, ...]:
    """The text, and the short stretches of it that a value could fill."""
    if text.isalnum() and text.isascii():
        return (text,)
    pieces = [piece.span() for piece in PIECE.finditer(text, 0, 20 * _MOST_PIECES)][:_MOST_PIECES]
    found = (
        text[start:end] for at, (start, _) in enumerate(pieces) for _, end in pieces[at : at + _LONGEST_SPAN]
    )
    return tuple(dict.fromkeys((text, *(each for each in found if len(each) > 1 or each.isdigit()))))


def least_chance(text: str) -> float:
    """How readily this turns up in two places for no reason, however seldom the traces show it."""
    if text.isalpha():
        return 0.1 if len(text) < 3 else 0.01
    return 0.1 if len(text) == 1 else 0.04 if len(text) == 2 else 10.0 ** -min(len(text) - 0.5, 7)
