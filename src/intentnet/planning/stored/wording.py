"""A request as terms that stay the same when it is reworded."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from intentnet.planning.stored import lexicon
from intentnet.planning.terms import CHINESE, stem, words
from intentnet.planning.values import mentions

Kind = Literal[
    "action", "loose", "word", "value", "slot", "negation", "joiner", "source", "target", "filler", "stop"
]
MEANINGFUL = ("action", "loose", "word")
CONTENT = (*MEANINGFUL, "value", "slot")
_LISTS = lexicon.ACTIONS + lexicon.LOOSE_ACTIONS + lexicon.NEGATIONS
_PHRASES = "|".join(re.findall(r"\w+_\w+", _LISTS)).replace("_", " ")
_IDIOMS = (
    r"\b(?:start|begin)(?:n?ing)? (?:by|with|off|from)\b"
    r"|\b(?:starting|beginning)(?= (?:on|at|in|point)\b| ?$)"
    r"|\bfollowing tasks?\b|^(?:hi|hello)(?=[,!])|(?<=\. )last(?=,)"
)
_PIECE = re.compile(
    r"(?P<idle>['’]s\b|(?<=the )two(?=[,.?]| into\b|$))"
    rf"|(?P<idiom>(?i:{_IDIOMS}))"
    rf"|(?i:\b(?:{_PHRASES})\b)"
    rf"|\{{(?P<slot>\w+)\}}|(?P<chinese>[{CHINESE}]+)|[^\W_{CHINESE}]+(?:['’][a-z]{{1,2}}\b)?"
    r"|(?P<stop>[,.;:!?，。；：！？\n])"
)
# Endings that make a noun or an adjective of a verb, and what the verb has in their place.
_DERIVED = (("ification", "ify"), ("ption", "be"), ("tion", "e"), ("er", "ify"))
_AGENT = re.compile(r"(\w{3,})[eo]rs?")


class Token(NamedTuple):
    start: int
    end: int
    kind: Kind
    term: str
    """What synonyms and inflections share; a slot's name; a value's text."""
    value: Any = None

    @property
    def is_deed(self) -> bool:
        """A verb that changes, spends or sends something."""
        return self.kind == "action" and self.term not in lexicon.HARMLESS


def tokens(text: str, *, has_slots: bool = False) -> list[Token]:
    found: list[Token] = []
    position = 0
    for mention in mentions(text):
        if has_slots and re.search(r"\{\w+\}", text[max(mention.start - 1, 0) : mention.end + 1]):
            continue
        found += _words(text, position, mention.start, has_slots)
        found.append(Token(mention.start, mention.end, "value", plain(mention.value), mention.value))
        position = mention.end
    return [*found, *_words(text, position, len(text), has_slots)]


def terms(text: str) -> set[str]:
    """Of prose or identifiers, values included."""
    return set(_terms(text))


def name_terms(name: str) -> set[str]:
    """Of a tool's name, where a "scanner" scans. In prose, a "printer" asks for no printing."""
    found = terms(name)
    for word in words(name):
        if agent := _AGENT.fullmatch(word.casefold()):
            kind, term = _meaning(f"{agent[1]}ing")
            if kind in MEANINGFUL:
                found.add(term)
    return found


def plain(value: Any) -> str:
    return " ".join(str(value).casefold().split()).strip(".,!?。")


@lru_cache(maxsize=4096)
def _terms(text: str) -> tuple[str, ...]:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return tuple(token.term for token in _words(apart, 0, len(apart), False) if token.kind in MEANINGFUL)


def _words(text: str, start: int, end: int, has_slots: bool) -> Iterator[Token]:
    for piece in _PIECE.finditer(text, start, end):
        if piece["slot"] and has_slots:
            yield Token(*piece.span(), "slot", piece["slot"])
        elif piece["idle"]:  # the ending of "A-17's", or a pronoun
            continue
        elif piece["stop"] or piece["idiom"]:
            yield Token(*piece.span(), "stop", piece[0])
        elif piece["chinese"]:
            position = piece.start()
            for word in _chinese_words(piece[0]):
                yield Token(position, position + len(word), *_meaning(word))
                position += len(word)
        else:
            yield Token(*piece.span(), *_meaning(piece["slot"] or piece[0]))


def _chinese_words(text: str) -> Iterator[str]:
    """The segmenter joins some words that the lexicon knows apart, such as a verb and its object."""
    import rjieba

    known = _lexicon()
    for word in rjieba.cut(text):
        cuts = () if word in known else range(len(word) - 1, 0, -1)
        apart = (n for n in cuts if word[:n] in known and (n > 1 or word[n:] in known))
        yield from (word[:cut], word[cut:]) if (cut := next(apart, 0)) else (word,)


@lru_cache(maxsize=65536)
def _meaning(word: str) -> tuple[Kind, str]:
    word = word[:-1] if word[:-1].isupper() and word[2:].endswith("s") else word  # "PDFs"
    word, known = word.casefold().replace("’", "'").replace(" ", "_"), _lexicon()
    word = word if word in known else word.removesuffix("'s")
    root = stem(word)
    verbs = (word.removesuffix(ending) + own for ending, own in _DERIVED if word.endswith(ending))
    return next((known[form] for form in (word, f"{root}-", *verbs) if form in known), ("word", root))


@cache
def _lexicon() -> dict[str, tuple[Kind, str]]:
    """By word, and by stem followed by a hyphen."""
    known: dict[str, tuple[Kind, str]] = {}
    meanings: dict[Kind, str] = {
        "word": lexicon.SYNONYMS,
        "loose": lexicon.LOOSE_ACTIONS,
        "action": lexicon.ACTIONS + lexicon.HARMLESS_ACTIONS.lstrip(),
    }
    for kind, lines in meanings.items():
        for line in map(str.split, lines.strip().splitlines()):
            known |= {form: (kind, line[0]) for word in line for form in (word, f"{stem(word)}-")}
    grammar: dict[Kind, str] = {
        "filler": lexicon.FILLER,
        "negation": lexicon.NEGATIONS,
        "joiner": lexicon.JOINERS,
        "source": lexicon.SOURCES,
        "target": lexicon.TARGETS,
    }
    return known | {word: (kind, word) for kind, text in grammar.items() for word in text.split()}
