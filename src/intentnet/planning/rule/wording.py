"""A request as sentences, clauses and weighted terms. Words that say what not to do are kept apart."""

import re
from bisect import bisect_right
from functools import cached_property
from mimetypes import MimeTypes
from typing import NamedTuple

import numpy as np

from intentnet.planning.retrieval import Floats
from intentnet.planning.rule.lexicon import FILLER, VERBS
from intentnet.planning.terms import WORD, is_chinese, terms

Span = tuple[int, int]
_LITERAL = re.compile(
    r"""(?<![A-Za-z0-9])'(?:[^'\n]|'(?=[a-z])){1,300}'(?![A-Za-z0-9])|"[^"\n]*"|“[^”]*”|‘[^’]*’|「[^」]*」|《[^》]*》"""
    r"|`[^`]*`|https?://[!-~]*[\w/]|(?<![\w./@-])[\w./@-]+\.[A-Za-z]\w{1,4}\b"
    r"|(?<![\w./])(?:~|\.\.?)?/[\w./-]*\w|\b[A-Za-z]:\\[\w.\\-]*\w",
    re.ASCII,
)
_THEN = r"\b(?:then|after(?:wards?| that| this)?|next,|finally|lastly|once)(?!\w)|然后|接着|之后|随后|最后|再"
_ALSO = r"\b(?:also|additionally|as well as)\b|另外|此外|同时|还要|还想|还需|顺便|以及|并且?"
_SENTENCE_END = re.compile(rf"[.!?;]\s+|[。！？；\n]|(?={_THEN}|{_ALSO})", re.I)
_CLAUSE_END = re.compile(r",\s|[，]|(?=\b(?:and|but|before|without|while)\s|但)", re.I)
_SEQUENCE = re.compile(rf"{_THEN}|\bbefore\b", re.I)
_ADDS_STEP = re.compile(rf"\s*(?:{_THEN}|{_ALSO}|and \w+ (?:it|them|the|an?|my|me)\b)", re.I)
_OPENING = re.compile(
    rf"(?:[\s,，]|{_THEN}|{_ALSO}|and\b|please\b|first\b|请|帮我|先)*(?P<object>把|将)?", re.I
)
_CONDITION = re.compile(
    r"\b(?:unless|otherwise|(?:only|and|but|then) if)\b|(?:^|[.,;]\s+)if\b(?! possible| you)"
    r"|(?<!check)(?<!see)(?<!know)(?<!me)(?<!determine)(?<!verify) if (?:it|they|there)\b|如果|否则|除非",
    re.I,
)
_CODE_FOLLOWS = re.compile(r"\w+\W{1,3}[A-Za-z_-]*\d")
_POINTS_BACK = re.compile(
    r"\b(?:it|its|them|their|th(?:at|is|ese|ose)|each|result\w*|output|the \w+ed)\b|它|其|该|这|结果|每|上述",
    re.I,
)
_NO_OBJECT = re.compile(
    r"\b(?:save|write|store|send) (?:to|into|in|as)\b|[写存发][入到进给为]|保存|内容", re.I
)
_NEW_TEXT = re.compile(
    r"\b(?:write|save) an? (?:\w+ )?(?!copy|backup|list)(?P<kind>\w+) (?:about|of|on|from) (?:it|th)", re.I
)
_EACH = re.compile(r"\b(?:each|every|all|them|their|those|these)\b|每|所有|全部|逐|它们|这些", re.I)
_NEGATION = re.compile(
    r"\b(?:(?:do not|don['’]?t|never|no need to|must not|should not|shouldn['’]t|but not)\s+"
    r"(?!forget|know|have|understand|remember|mind|like|care|hesitate|been)|(?:without|instead of|skip|avoid)"
    r"\s+(?=\w+ing\b)|skip the\b)"
    r"|不要(?!忘)|不用|不必|无需|不需要|请勿|(?:^|(?<=[，。；,\s但先请也万]))别(?![忘的人])",
    re.I,
)
_ADDRESS = re.compile(r"https?://|www\.")
_FILE_NAME = re.compile(r"[\w./\\:~-]+\.(?!com$|org$|net$)[A-Za-z]\w{1,4}", re.ASCII)
_HOW_MANY = re.compile(r"(?:\b(?:last|latest|first|top|recent) |最[近新]的? ?|前 ?)(?=\d)", re.I)
_QUOTES = "'\"`“”‘’「」"
_PARTICIPLE = re.compile(r"[A-Za-z]+ed\b")
_KNOWN = re.compile(r"\b(?:the|this|that|these|those) (?:\w+ed )?", re.I)
_MEDIA = MimeTypes().types_map[True]
_IN_LITERAL = 0.4
_LONE_CHARACTER = 0.25


class Token(NamedTuple):
    term: str
    at: int
    weight: float


class Wording:
    def __init__(self, text: str):
        self.text = text
        self._literals = [found.span() for found in _LITERAL.finditer(text)]
        self.bare = _LITERAL.sub(lambda found: "_" * len(found[0]), text)
        """The text with its values blanked."""
        sentence_starts = {0, *(found.end() for found in _SENTENCE_END.finditer(self.bare))}
        starts = sorted(sentence_starts | {found.end() for found in _CLAUSE_END.finditer(self.bare)})
        ends = [*starts[1:], len(text)]
        self.negated: list[Span] = [
            (found.start(), ends[bisect_right(starts, found.start()) - 1])
            for found in _NEGATION.finditer(self.bare)
        ]
        self.affirmed = text
        """The text with those parts blanked, so that no value is taken from them."""
        for start, end in self.negated:
            self.affirmed = self.affirmed[:start] + " " * (end - start) + self.affirmed[end:]
        self.tokens = [token for token in self._tokens() if not _within(token.at, self.negated)]
        self.terms = [token.term for token in self.tokens]
        self.bag = {token.term: token.weight**2 for token in sorted(self.tokens, key=lambda t: t.weight)}
        """Each term once, weighted."""
        self.weights = np.array([token.weight for token in self.tokens])
        self.places = np.array([token.at for token in self.tokens], int)
        self.clauses = self._parts(starts)
        self.sentences = self._parts(sorted(sentence_starts))

    def _tokens(self) -> list[Token]:
        found = []
        for word in WORD.finditer(self.text):
            weight = _IN_LITERAL if _within(word.start(), self._literals) or word[0].isdigit() else 1.0
            found += [Token(term, word.start() + n, weight) for n, term in enumerate(terms(word[0]))]
            if is_chinese(word[0]) and len(word[0]) > 1:
                found += [Token(c, word.start() + n, weight * _LONE_CHARACTER) for n, c in enumerate(word[0])]
        for start, end in self._literals:  # a file's name says what kind of thing it holds
            value = self.text[start:end].strip(_QUOTES)
            if kind := _MEDIA.get("." + value.rpartition(".")[2].lower()):
                found += [Token(term, start, _IN_LITERAL) for term in terms(kind.partition("/")[0])]
            if _FILE_NAME.fullmatch(value) and not _ADDRESS.match(value):
                found.append(Token("file", start, _IN_LITERAL))
        return sorted((token for token in found if token.term not in FILLER), key=lambda token: token.at)

    def _parts(self, starts: list[int]) -> list[Span]:
        """A part that holds no term, such as "and then", joins the one that follows it."""
        parts, start = [], 0
        for end in [*starts[1:], len(self.text)]:
            if self.places.searchsorted(start) < self.places.searchsorted(end):
                parts.append((start, end))
                start = end
        return parts

    @cached_property
    def at_hand(self) -> set[str]:
        """Terms for the kinds of value that it holds. The address of a picture is not yet a picture."""
        kinds = set()
        for span in self._literals:
            value = self.text[slice(*span)].strip(_QUOTES)
            if _ADDRESS.match(value):
                kinds |= {"url", "uri"}
            else:
                kinds.update(["text"] if " " in value else self.terms[self.tokens_in(span)])
        return kinds

    @cached_property
    def same_clause(self) -> Floats:
        """By token and token: 1 for two others of one clause."""
        clause = np.searchsorted([start for start, _ in self.clauses], self.places, "right")
        same: Floats = np.equal.outer(clause, clause) - np.eye(len(clause))
        return same

    def negated_step(self, span: Span) -> "Wording":
        """What one of `negated` says not to do."""
        return Wording(_NEGATION.sub(" ", self.text[slice(*span)]))

    def tokens_in(self, span: Span) -> slice:
        return slice(*self.places.searchsorted(span))

    def sentence_at(self, place: int) -> Span:
        return next(span for span in self.sentences if place < span[1])

    def quote(self, span: Span) -> str:
        return self.text[slice(*span)].strip(" \r\n,.;，。；")

    def verb_at(self, span: Span) -> int | None:
        """The token with which a clause gives an order, if it opens with a known verb."""
        inside = self.tokens_in(span)
        opening = _OPENING.match(self.bare, *span)
        start = opening.end() if opening else span[0]
        verbs = (
            n for n in range(inside.start, inside.stop) if self.terms[n] in VERBS and self.weights[n] == 1
        )
        fronted = bool(opening and opening["object"])
        return next((n for n in verbs if fronted or self.places[n] == start), None)

    def adds_step(self, span: Span) -> bool:
        return bool(_ADDS_STEP.match(self.bare, *span))

    def identifies(self, subject: frozenset[str], handles: frozenset[str]) -> bool:
        """Whether it speaks of such a handle, or follows the subject with a code, as in "order A-17"."""
        named = (token.at for token in self.tokens if token.term in subject)
        return not handles.isdisjoint(self.terms) or any(_CODE_FOLLOWS.match(self.text, at) for at in named)

    def has_condition(self) -> bool:
        return bool(_CONDITION.search(self.bare))

    def literals_in(self, span: Span) -> int:
        return sum(span[0] <= start < span[1] for start, _ in self._literals)

    def participles(self) -> Floats:
        """By token. "The sorted list" speaks of what a step has done."""
        return np.array([bool(_PARTICIPLE.match(self.bare, token.at)) for token in self.tokens], float)

    def recalled(self) -> Floats:
        """By token: it speaks of something known, as the last words of "the sorted list" do."""
        ends = {found.end() for found in _KNOWN.finditer(self.bare)}
        return np.maximum([token.at in ends for token in self.tokens], self.participles())

    def says_then(self, span: Span) -> bool:
        return bool(_SEQUENCE.search(self.bare, *span))

    def points_back(self, span: Span) -> bool:
        return bool(_POINTS_BACK.search(self.bare, *span))

    def hands_over(self, span: Span) -> bool:
        """Whether it speaks of an earlier result, or leaves that unsaid, as "save to a.txt" does."""
        return self.points_back(span) or bool(_NO_OBJECT.search(self.bare, *span))

    def has_quoted(self, value: object, span: Span) -> bool:
        inside = (self.text[start:end] for start, end in self._literals if span[0] <= start < span[1])
        return any(each[0] in _QUOTES and each[1:-1] == value for each in inside)

    def new_text_at(self, span: Span) -> int | None:
        """The token for what is to be composed, as "poem" in "write a poem about it"."""
        found = _NEW_TEXT.search(self.bare, *span)
        tokens = self.tokens_in(found.span("kind")) if found else slice(0, 0)
        return tokens.start if tokens.start < tokens.stop else None

    def says_how_many(self) -> bool:
        return bool(_HOW_MANY.search(self.bare))

    def says_each(self, span: Span) -> bool:
        return bool(_EACH.search(self.bare, *span))

    def step_time(self, place: int) -> float:
        """Steps come in the order in which they are told, but for "A after B" and "before B, A"."""
        start = max((found.end() for found in re.finditer(r"[.!?;]\s", self.bare[:place])), default=0)
        told = self.bare[start:place]
        if re.fullmatch(r"(?is).*[^\s,]\s+(?<!and )(?<!then )after\s+(?!that|this|which)[^,]*", told):
            return start - 1 + place / len(self.text)
        if re.fullmatch(r"(?i)\s*before\s+(?!that|this)[^,]*", told):
            end = re.compile(r"[.!?;]\s|$").search(self.bare, place)
            return end.start() if end else place
        return place


def _within(place: int, spans: list[Span]) -> bool:
    return bool(spans) and any(start <= place < end for start, end in spans)
