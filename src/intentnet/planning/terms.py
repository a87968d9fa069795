"""Text as the terms that it is searched by."""

import re
from functools import lru_cache
from itertools import chain

from Stemmer import Stemmer

CHINESE = "\u3400-\u9fff"
WORD = re.compile(rf"[{CHINESE}]+|[A-Z]+s?(?![a-z])|[A-Z]?[^\W\d_A-Z{CHINESE}]+|\d+")
# The stemmer misses these plurals, and takes a rating for a rate.
_IRREGULAR = {"buses": "bus", "children": "child", "indices": "index", "analyses": "analysi"}
_IRREGULAR |= dict.fromkeys(("rating", "ratings", "rated"), "rating")


def is_chinese(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def words(text: str) -> list[str]:
    """Identifiers are taken apart. Chinese has no spaces, so it counts in pairs of characters."""
    found = []
    for word in WORD.findall(text):
        found += [word[at : at + 2] for at in range(max(len(word) - 1, 1))] if is_chinese(word) else [word]
    return found


def terms(text: str) -> list[str]:
    """The stems of its words."""
    return list(chain.from_iterable(map(_stems, text.split())))


@lru_cache(maxsize=1 << 16)
def _stems(unspaced: str) -> list[str]:
    return [stem(word.casefold()) for word in words(unspaced)]


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    # A stemmer may not be shared between threads.
    return _IRREGULAR.get(word) or str(Stemmer("english", 0).stemWord(word))
