"""Ranks documents by the terms that they share with a query (BM25 over weighted fields)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
_SATURATION = 1.2
_LENGTH_SHARE = 0.6
_BEGINNING = 5


def best(scores: Floats, most: int) -> list[int]:
    """Where the highest scores above zero are. Of equal ones, the earlier comes first."""
    (found,) = (scores > 0).nonzero()
    if 0 < most < len(found):
        found = found[scores[found] >= np.partition(scores[found], -most)[-most]]
    ranked: list[int] = found[np.argsort(-scores[found], kind="stable")[:most]].tolist()
    return ranked


def entries(table: csr_array, rows: Sequence[int] | Ints) -> tuple[Ints, Ints, Floats]:
    """The rows, columns and values in `table[rows]`. SciPy takes several times as long for a few rows."""
    chosen = np.array(rows, np.intp)
    starts = table.indptr[chosen]
    lengths = table.indptr[chosen + 1] - starts
    row = np.arange(len(rows)).repeat(lengths)
    at = np.arange(len(row)) + (starts + lengths - lengths.cumsum())[row]
    return row, table.indices[at], table.data[at]


def part(table: csr_array, rows: Sequence[int], columns: Ints) -> Floats:
    """`table[rows][:, columns]`, dense."""
    row, column, values = entries(table, rows)
    place = np.full(table.shape[1], len(columns))  # columns that are not wanted land in a spare one
    place[columns] = np.arange(len(columns))
    dense = np.zeros((len(rows), len(columns) + 1))
    dense[row, place[column]] = values
    return dense[:, place[columns]]


class TermIndex:
    def __init__(self, fields: Sequence[Iterable[Sequence[str]]], weights: Sequence[float]):
        """Each field holds the terms of every document."""
        numbering: dict[str, int] = defaultdict(count().__next__)
        listed = []
        for field in fields:
            columns: list[int] = []
            ends = [0]
            for terms in field:
                columns += map(numbering.__getitem__, terms)
                ends.append(len(columns))
            listed.append((np.ones(len(columns)), np.array(columns, int), ends))
        self._numbers = dict(numbering)
        self.size = len(listed[0][2]) - 1
        shape = (self.size, len(numbering) + 1)  # the last column stands for every unknown term
        self.counts = [csr_array(each, shape=shape) for each in listed]
        weighted = csr_array(shape)
        for counts, weight in zip(self.counts, weights, strict=True):
            counts.sum_duplicates()
            lengths = counts.sum(axis=1)
            relative = lengths / max(lengths.sum() / max(self.size, 1), 1)
            weighted += counts * (weight / (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative))[:, None]
        holders = np.bincount(weighted.indices, minlength=shape[1])
        self.rarity: Floats = np.log(1 + (self.size - holders + 0.5) / (holders + 0.5))
        weighted.data = weighted.data / (weighted.data + _SATURATION)
        self._strengths = weighted.tocsc()

    def columns(self, terms: Iterable[str]) -> Ints:
        return np.fromiter(map(self._numbers.get, terms, repeat(len(self._numbers))), np.intp)

    def strengths(self, columns: Ints) -> csr_array:
        """From 0 to 1: how much each document is about each of these terms."""
        return self._strengths[:, columns].tocsr()

    def scores(self, terms: Iterable[str]) -> Floats:
        columns = np.unique(self.columns(terms))
        scores: Floats = self._strengths[:, columns] @ self.rarity[columns]
        return scores

    def akin(self, term: str) -> list[str]:
        """Terms that begin alike, as `analysi` and `analyz` do. Stemming leaves many such pairs apart."""
        return [each for each in self._by_beginning.get(term[:_BEGINNING], ()) if each != term]

    @cached_property
    def _by_beginning(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for term in self._numbers:
            if len(term) >= _BEGINNING and term.isalpha():
                groups[term[:_BEGINNING]].append(term)
        return groups
