"""What the examples say about tools: which words ask for them, and which feed which. Nothing is trained."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise, permutations
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, lsqr

from intentnet.planning.plans import Example
from intentnet.planning.retrieval import Floats, Ints, TermIndex, best, entries, part
from intentnet.planning.rule.clauses import Clauses, Phrases, clause_phrases, pairs
from intentnet.planning.rule.ports import Route
from intentnet.planning.rule.toolset import Toolset
from intentnet.planning.rule.vocabulary import Vocabulary
from intentnet.planning.rule.wording import Wording

_STEP = r"""\.(\w+)|\[["']([^"']+)["']\]|\[\d+\]"""
_REFERENCE = re.compile(rf"\b(?:nodes(?=[.\[])|(?<=\$\{{)item\b)((?:{_STEP})*)")
_NEIGHBOURS = 250
_RIDGE = 0.25
_GRAM = 4
_BUCKETS = 1 << 14


class Lesson(NamedTuple):
    """An example, in terms of the catalogue's tools."""

    wording: Wording
    phrases: Phrases
    clauses: list[Phrases]
    spelling: Ints
    tools: frozenset[int]
    links: frozenset[tuple[int, int]]
    wires: frozenset[tuple[int, int, str, Route]]
    """A source, a target, the target's parameter and the part of the result that filled it."""


def read_lesson(example: Example, toolset: Toolset) -> Lesson:
    nodes = [node for node in _listed(example.graph.get("nodes")) if isinstance(node, dict)]
    numbers = {str(node.get("id")): toolset.number(str(node.get("tool"))) for node in nodes}
    tool = {name: number for name, number in numbers.items() if number is not None}
    edges = [edge for edge in _listed(example.graph.get("edges")) if isinstance(edge, dict)]
    links = {(str(edge.get("from")), str(edge.get("to"))) for edge in edges}
    wires = set()
    for node in nodes:
        target, args = str(node.get("id")), node.get("args")
        items = next(_routes(node.get("for_each"), ()), ())
        links |= {(str(source), target) for source in [*_listed(node.get("depends_on")), *items[:1]]}
        for key, value in args.items() if isinstance(args, dict) else ():
            for source, *route in _routes(value, items):
                links.add((str(source), target))
                if source in tool and target in tool:
                    wires.add((tool[source], tool[target], key, tuple(route)))
    linked = frozenset((tool[a], tool[b]) for a, b in links if a in tool and b in tool)
    wording = Wording(example.request)
    said = _phrases(wording), clause_phrases(wording), _spelling(wording)
    return Lesson(wording, *said, frozenset(tool.values()), linked, frozenset(wires))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _routes(value: Any, items: Route) -> Iterator[Route]:
    """Each begins with a node's id. `items` is the route of the list that `item` comes from."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _routes(inner, items)
    elif isinstance(value, str) and "${" in value:
        for found in _REFERENCE.finditer(value):
            route = tuple(plain or quoted or None for plain, quoted in re.findall(_STEP, found[1]))
            if found[0].startswith("nodes") and route:
                yield route
            elif items:
                yield (*items, None, *route)


def _phrases(wording: Wording) -> Phrases:
    return pairs(wording.tokens, 1) | wording.bag


def _spelling(wording: Wording) -> Ints:
    """Hashed runs of letters and pairs of words. They keep the endings and small words that terms lose."""
    words = wording.text.casefold().split()
    neighbours = (_bucket(f"{a} {b}") for a, b in pairwise(words))
    return np.fromiter({*chain.from_iterable(map(_letter_runs, words)), *neighbours}, np.intp)


@lru_cache(maxsize=1 << 14)
def _letter_runs(word: str) -> list[int]:
    return [_bucket(f" {word} "[at : at + _GRAM]) for at in range(max(len(word) + 3 - _GRAM, 1))]


def _bucket(text: str) -> int:
    return crc32(text.encode(errors="replace")) % _BUCKETS


def _unit_rows(rows: Sequence[Ints]) -> csr_array:
    lengths = np.array([len(row) for row in rows], int)
    columns = np.concatenate([np.zeros(0, np.intp), *rows])
    values = 1 / np.sqrt(np.repeat(lengths, lengths))
    return csr_array((values, columns, np.cumsum([0, *lengths])), shape=(len(rows), _BUCKETS))


def _blend(examples: csr_array, query: Floats) -> Floats:
    """How much of each example makes up the query: ridge regression in its dual form."""
    mixed = examples.T  # left to itself, SciPy copies the table and wraps each product many times over
    products = LinearOperator(mixed.shape, mixed.__matmul__, examples.__matmul__, dtype=float)
    weights: Floats = lsqr(products, query, damp=_RIDGE**0.5, atol=1e-2, btol=1e-2)[0]
    return weights


class Recall(NamedTuple):
    """By tool, but for `likeness`: that of the nearest example."""

    predicted: Floats
    spelled: Floats
    votes: Floats
    nearest: Floats
    likeness: float


class Memory:
    def __init__(self, lessons: Sequence[Lesson], toolset: Toolset):
        self.vocabulary = Vocabulary([(each.wording, each.tools) for each in lessons], toolset)
        self.clauses = Clauses([(each.wording, each.clauses) for each in lessons], self.vocabulary.credits)
        self._spellings = _unit_rows([each.spelling for each in lessons])
        self.size = len(lessons)
        phrases = [each.phrases for each in lessons]
        self._index = index = TermIndex([[list(each) for each in phrases]], (1,))
        self._worth = index.rarity**0.2  # rare words in a request are mostly its values
        columns = index.columns(phrase for each in phrases for phrase in each)
        values = np.array([weight for each in phrases for weight in each.values()]) * self._worth[columns]
        vectors = csr_array(
            (values, columns, np.cumsum([0, *map(len, phrases)])), shape=index.counts[0].shape
        )
        self._vectors = (vectors / np.maximum(np.sqrt(vectors.power(2).sum(axis=1)), 1e-9)[:, None]).tocsr()
        used = np.array([(n, tool) for n, each in enumerate(lessons) for tool in each.tools], int).reshape(
            -1, 2
        )
        self._used = csr_array((np.ones(len(used)), tuple(used.T)), shape=(self.size, len(toolset.tools)))
        self.uses: Floats = self._used.sum(axis=0)
        self._with_term = (self._used.T @ index.counts[0]).tocsr()
        self._term_uses = index.counts[0].sum(axis=0)
        self.together = Counter(pair for each in lessons for pair in permutations(each.tools, 2))
        self.links = Counter(link for each in lessons for link in each.links)
        self.feeds = Counter(tool for each in lessons for tool in {source for source, _ in each.links})
        self.fed = Counter(tool for each in lessons for tool in {target for _, target in each.links})
        self.wires: dict[tuple[int, int], Counter[tuple[str, Route]]] = defaultdict(Counter)
        self.wired: Counter[tuple[int, str]] = Counter()
        for source, target, key, route in sorted((w for each in lessons for w in each.wires), key=str):
            self.wires[source, target][key, route] += 1
            self.wired[target, key] += 1

    def recall(self, wording: Wording) -> Recall:
        """Ridge regression from words to tools, solved over the nearest examples only."""
        phrases = _phrases(wording)
        columns = self._index.columns(phrases)
        values = self._worth[columns] * list(phrases.values())
        query = np.bincount(columns, values, len(self._worth)).astype(float)
        query /= max(float(np.linalg.norm(values)), 1e-9)
        likeness = self._vectors @ query
        if not (near := best(likeness, _NEIGHBOURS)):
            nothing = np.zeros(len(self.uses))
            return Recall(nothing, nothing, nothing, nothing, 0)
        rows, likeness = np.array(near), likeness[near]
        by_terms = _blend(self._vectors[rows], query)
        by_spelling = _blend(self._spellings[rows], _unit_rows([_spelling(wording)]).toarray()[0])
        votes = likeness**4 / np.sum(likeness**4)
        nearest = np.zeros(len(self.uses))
        example, tool, _ = entries(self._used, rows)
        np.maximum.at(nearest, tool, likeness[example])
        predicted, spelled, voted = (
            np.bincount(tool, each[example], len(nearest)).astype(float)
            for each in (by_terms, by_spelling, votes)
        )
        return Recall(predicted, spelled, voted, nearest, float(likeness[0]))

    def typical_unsaid(self, wording: Wording, tools: Sequence[int]) -> Floats:
        """By tool: how typical of its examples the most typical phrase is that this request lacks."""
        row, column, seen = entries(self._with_term, tools)
        typical = seen / (self.uses[list(tools)][row] + 2) - self._term_uses[column] / max(self.size, 1)
        is_said = np.zeros(len(self._term_uses), bool)
        is_said[self._index.columns(_phrases(wording))] = True
        typical[is_said[column]] = 0
        most = np.zeros(len(tools))
        np.maximum.at(most, row, typical)
        return most

    def cues(self, wording: Wording, tools: Sequence[int]) -> Floats:
        """By tool and token: how much likelier the tool was where a request had that word."""
        columns = self._index.columns(wording.terms)
        usual = self.uses[list(tools), None] / max(self.size, 1)
        seen = self._term_uses[columns]
        both = part(self._with_term, tools, columns)
        cues: Floats = np.maximum(both - usual * seen, 0) / (seen + 2)
        return cues
