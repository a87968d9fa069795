"""What a stored graph says and does, as terms."""

import mimetypes
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from intentnet.planning.library import StoredGraph
from intentnet.planning.stored import lexicon
from intentnet.planning.stored.wording import CONTENT, MEANINGFUL, Token, name_terms, plain, terms, tokens

_DESCRIBES = re.compile(r"(?i)\b(?:(?:an?|I have an?(?: \w+){1,2}) \w+ed|(?:that|which) \w+s)$")
MEDIA = {"audio", "image", "text", "video"}
_RESULTS = {"result", "output", "outcom"}
_SHORT = 6
"""In a wording of up to this many terms, every one decides."""
# Not by stem: "effectively" is vague, and an "effect" is not.
_VAGUE = {
    form
    for word in lexicon.VAGUE.split()
    for form in (word, f"{word}s", f"{word}ly", *(word.removesuffix("e") + end for end in ("ed", "ing")))
}
_POINTS_BACK = re.compile(r"(?i) (?:\w+ of )?(?:it|them|th(?:at|is|ose|ese))\b")
_OBJECTS = set(lexicon.OBJECTS.split())
_NOT_BEFORE_VERBS = _OBJECTS.union(lexicon.NOT_BEFORE_VERBS.split()) - {"that", "this"}


class Clause(NamedTuple):
    words: list[Token]
    """The meaningful ones, with its values and slots."""
    verb: Token | None
    """What it asks to be done, if it is an order."""

    @property
    def terms(self) -> set[str]:
        return {word.term for word in self.words}


def _clause(text: str, found: list[Token]) -> Clause:
    words = [token for token in found if token.kind in CONTENT]
    is_order = bool(words) and _gives_order(text, found, found.index(words[0]))
    return Clause(words, words[0] if is_order else None)


def _gives_order(text: str, found: list[Token], at: int) -> bool:
    """Whether a clause's first word is a verb that asks for something."""
    head, before = found[at], ["", "", *(token.term for token in found[:at])][-2:]
    word, after = text[head.start : head.end], (found[at + 1 :] or [Token(0, 0, "stop", "")])[0]
    if head.kind not in MEANINGFUL or _NOT_BEFORE_VERBS.intersection(before) or before[1] in ("i", "we"):
        return False
    if before[1] in ("after", "before") and word.endswith("ing"):  # it recalls a step
        return False
    is_compound = re.fullmatch(r"\w-", text[max(head.start - 2, 0) : head.start])
    if is_compound or (before[1] in ("which", "that", "who") and word.endswith("s")):
        return False  # it describes: "which holds my notes", "easy-to-read"
    if word.endswith(("tion", "sis", "ary")) or (word.endswith("ed") and after.kind in MEANINGFUL):
        return False  # "summary", "sorted lists"
    return head.kind != "word" or after.term in _OBJECTS or after.kind in ("value", "slot")


class Wording:
    """A request, or one of a graph's phrasings."""

    def __init__(self, text: str, found: list[Token]):
        self.text = text
        self.tokens = found
        self.kinds = {token.term: token.kind for token in found if token.kind in MEANINGFUL}
        self.terms = set(self.kinds)
        self.is_short = len(self.terms) <= _SHORT

    @cached_property
    def implied(self) -> set[str]:
        """Naming `a.png` says "image", and that or "PDF" says "file"."""
        names = [value for value in self.of_kind("value") if " " not in value]
        types = (mimetypes.guess_type(name)[0] for name in names)
        implied = {each.partition("/")[0] for each in types if each}
        implied |= {"url" for name in names if "://" in name}
        values = [str(token.value) for token in self.tokens if token.value is not None]
        things = [*values, *(f"a.{term}" for term in self.terms)]
        if self.terms & MEDIA or any(mimetypes.guess_type(each)[0] for each in things):
            implied.add("file")
        return implied | {"text" for value in self.of_kind("value") if value.count(" ") > 2}

    @cached_property
    def actions(self) -> set[str]:
        """Without those that only describe: "a printed form", "a song that starts slowly"."""
        return {
            token.term
            for token in self.tokens
            if token.kind == "action" and not _DESCRIBES.search(self.text[: token.end][-80:])
        }

    @cached_property
    def at_stake(self) -> set[Token]:
        """The words for what is deleted, sent or paid. They must be the same: logs are not "the history"."""
        found: set[Token] = set()
        for before, clause in pairwise([Clause([], None), *self.clauses]):
            if clause.verb and (clause.verb.is_deed or clause.verb.term == "clean"):
                found.update(clause.words[1:])
                if _POINTS_BACK.match(self.text, clause.verb.end):
                    found.update(word for word in before.words if word is not before.verb)
        return found

    @cached_property
    def gist(self) -> "Wording":
        """Without its vague words, unless they are at stake or give an order: "format it"."""
        kept = {clause.verb for clause in self.clauses}
        kept.update(word for word in self.at_stake if word.term not in _RESULTS)
        found = [
            each._replace(kind="filler")
            if each.kind == "word" and self.word(each) in _VAGUE and each not in kept
            else each
            for each in self.tokens
        ]
        return Wording(self.text, found)

    @cached_property
    def clauses(self) -> list[Clause]:
        parts = groupby(self.tokens, lambda token: token.kind in ("joiner", "stop"))
        clauses = (_clause(self.text, list(part)) for _, part in parts)
        return [clause for clause in clauses if clause.words]

    @cached_property
    def words(self) -> list[Token]:
        """Those of all its clauses."""
        return [word for clause in self.clauses for word in clause.words]

    def word(self, token: Token) -> str:
        return self.text[token.start : token.end].casefold()

    def of_kind(self, *kinds: str) -> set[str]:
        return {token.term for token in self.tokens if token.kind in kinds}


class Profile:
    def __init__(self, stored: StoredGraph):
        self.stored = stored
        self.phrasings = [
            Wording(text, tokens(text, has_slots=True)) for text in (stored.intent, *stored.examples) if text
        ]
        properties = stored.input_schema.get("properties")
        self.inputs: dict[str, dict[str, Any]] = {
            name: schema if isinstance(schema, dict) else {}
            for name, schema in (properties.items() if isinstance(properties, dict) else ())
        }
        for phrasing in self.phrasings:
            self.inputs = {name: {} for name in phrasing.of_kind("slot")} | self.inputs

    @cached_property
    def _nodes(self) -> list[dict[str, Any]]:
        nodes = self.stored.document.data.get("nodes")
        return [node for node in nodes if isinstance(node, dict)] if isinstance(nodes, list) else []

    @cached_property
    def steps(self) -> dict[str, set[str]]:
        """By tool, the terms of its own name."""
        tools = (str(node.get("tool")) for node in self._nodes)
        return {tool: name_terms(tool.rpartition(":")[2]) for tool in tools}

    @cached_property
    def is_plain(self) -> bool:
        """Its tools' names tell its steps: each is called once, and most are words of a phrasing."""
        named = sum(bool(name & self.said) for name in self.steps.values())
        return len(self.steps) == len(self._nodes) and 2 * named > len(self.steps)

    @cached_property
    def literals(self) -> list[str]:
        """The arguments that no input can change."""
        return [plain(each) for node in self._nodes for each in leaves(node.get("args"))]

    @cached_property
    def said(self) -> set[str]:
        return set().union(*(phrasing.terms for phrasing in self.phrasings))

    @cached_property
    def deeds(self) -> set[str]:
        """Where a verb shows that the graph does it. A description may also say what it does not do."""
        return self.said.union(*self.steps.values())

    @cached_property
    def vocabulary(self) -> set[str]:
        texts = [self.stored.id, self.stored.description, *self.inputs]
        texts += (literal for literal in self.literals if "${" not in literal)
        return self.deeds.union(*map(terms, texts), *(phrasing.implied for phrasing in self.phrasings))

    @cached_property
    def fixed_values(self) -> set[str]:
        found = {token.term for text in self.literals for token in tokens(text) if token.kind == "value"}
        return found.union(self.literals)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None:
        yield value
