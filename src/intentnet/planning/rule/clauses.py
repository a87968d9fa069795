"""What the examples say clause by clause. In a long request, words count most beside their neighbours."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from intentnet.planning.retrieval import Floats, Ints, TermIndex, best, entries, part
from intentnet.planning.rule.judging import Signs
from intentnet.planning.rule.wording import Token, Wording

_NEIGHBOURS = 90
_RIDGE = 0.5
_SHORT = 0.5
"""Added to a clause's length, so that one of a single word is no perfect likeness."""
Phrases = dict[str, float]


def pairs(tokens: Sequence[Token], apart: int) -> Phrases:
    return {
        f"{a.term} {b.term}": 0.6 * a.weight * b.weight for a, b in zip(tokens, tokens[apart:], strict=False)
    }


def clause_phrases(wording: Wording) -> list[Phrases]:
    """Of each clause, its terms and their near pairs."""
    found = []
    for clause in wording.clauses:
        tokens = wording.tokens[wording.tokens_in(clause)]
        found.append(pairs(tokens, 1) | pairs(tokens, 2) | {token.term: token.weight**2 for token in tokens})
    return found


class Clauses:
    def __init__(self, examples: Sequence[tuple[Wording, list[Phrases]]], credits: csr_array):
        """`credits` are the vocabulary's."""
        clauses = [clause for _, each in examples for clause in each]
        self._index = TermIndex([map(list, clauses)], (1,))
        rows, columns, values = self._entries(clauses)
        self._vectors = csr_array((values, (rows, columns)), shape=(len(clauses), len(self._index.rarity)))
        self._asked = _asked(examples, credits)
        self._by_phrase = self._vectors.T.tocsr()

    def signs(self, wording: Wording, tools: list[int]) -> Signs:
        """Ridge regression from a clause to its tools, solved over the nearest clauses only."""
        clause, columns, values = self._entries(clause_phrases(wording))
        phrase, other, weights = entries(self._by_phrase, columns)
        shape = len(wording.clauses), self._index.size
        flat = np.bincount(clause[phrase] * shape[1] + other, values[phrase] * weights, shape[0] * shape[1])
        likeness = flat.astype(float).reshape(shape).T
        near = best((likeness * likeness**2).sum(axis=1), _NEIGHBOURS)
        vectors = self._vectors[near]
        blend = np.linalg.solve((vectors @ vectors.T).toarray() + _RIDGE * np.eye(len(near)), likeness[near])
        predicted: Floats = blend.T @ part(self._asked, near, np.array(tools))
        leads = predicted.clip(0) / (predicted.max(axis=1, keepdims=True).clip(0) + 0.05)
        return {
            "asked_in_a_clause": predicted.max(axis=0),
            "asked_in_all": predicted.sum(axis=0),
            "leads_a_clause": (leads * predicted).max(axis=0),
        }

    def _entries(self, clauses: Sequence[Phrases]) -> tuple[Ints, Ints, Floats]:
        """The rows, columns and values of a table by clause and phrase."""
        rows = np.repeat(np.arange(len(clauses)), [len(each) for each in clauses])
        values = np.array([weight for each in clauses for weight in each.values()])
        values /= np.sqrt(np.bincount(rows, values**2))[rows] + _SHORT
        return rows, self._index.columns(phrase for each in clauses for phrase in each), values


def _asked(examples: Sequence[tuple[Wording, list[Phrases]]], credits: csr_array) -> csr_array:
    """By clause and tool: 1 where an example's words speak most for the tool, and less elsewhere."""
    words: list[int] = []
    ends, first = [0], 0
    for wording, clauses in examples:
        numbers = {term: n for n, term in enumerate(wording.bag, first)}
        first += len(numbers)
        for clause in clauses:
            words += [numbers[phrase] for phrase in clause if phrase in numbers]
            ends.append(len(words))
    columns = np.array(words, int)
    holds = csr_array((1 / np.bincount(columns)[columns], columns, ends), shape=(len(ends) - 1, first))
    asked = (holds @ credits.power(2)).tocoo()
    example = np.repeat(np.arange(len(examples)), [len(clauses) for _, clauses in examples])
    _, step = np.unique(example[asked.row] * credits.shape[1] + asked.col, return_inverse=True)
    most = np.full(len(step), 1e-12)
    np.maximum.at(most, step, asked.data)
    asked.data = (asked.data / most[step]) ** 3
    return asked.tocsr()
