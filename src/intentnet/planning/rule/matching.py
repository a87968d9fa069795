"""Which words of a request speak for which tools."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from intentnet.planning.retrieval import Floats, part
from intentnet.planning.rule.lexicon import SYNONYMS
from intentnet.planning.rule.toolset import Toolset
from intentnet.planning.rule.wording import Span, Wording

_SYNONYM = 0.6
_AKIN = 0.6


class Matching:
    """A token stands for its own term and, more weakly, for terms that mean the same."""

    def __init__(self, wording: Wording, toolset: Toolset):
        self.wording, self.toolset, index = wording, toolset, toolset.index
        self._firsts: list[int] = []
        readings: list[tuple[str, float, int]] = []
        for n, term in enumerate(wording.terms):
            self._firsts.append(len(readings))
            readings.append((term, 1, n))
            readings += [(other, _SYNONYM, n) for other in SYNONYMS.get(term, ())]
            readings += [(other, _AKIN, n) for other in index.akin(term)]
        self._tokens = np.array([n for _, _, n in readings], int)
        self._trust = np.array([trust for _, trust, _ in readings])
        columns = index.columns(term for term, _, _ in readings)
        self._columns, self._column_of = np.unique(columns, return_inverse=True)
        own = index.rarity[columns[self._firsts]]
        self.worth: Floats = np.minimum(own / toolset.scale, 1) * wording.weights
        """Of each token."""
        rarity = np.minimum(index.rarity[columns], own[self._tokens]) / toolset.scale
        self._values = rarity * self._trust * wording.weights[self._tokens]
        self._strengths = index.strengths(self._columns)
        self.same_term = np.equal.outer(wording.terms, wording.terms) if wording.terms else np.zeros((0, 0))

    def scores(self, spans: Sequence[Span]) -> Floats:
        """By tool and span, for the whole catalogue."""
        scores: Floats = self._strengths @ self._by_column(spans, self._values)
        return scores

    def covered(self, shares: csr_array, tools: Sequence[int], spans: Sequence[Span]) -> Floats:
        """By tool and span: how much of a field of the tool the span says."""
        trust = self._trust * np.sqrt(self.wording.weights[self._tokens].clip(0.5))
        covered: Floats = part(shares, tools, self._columns) @ self._by_column(spans, trust)
        return covered

    def evidence(self, tools: Sequence[int]) -> Floats:
        """By tool and token."""
        values = part(self._strengths, tools, self._column_of) * self._values
        evidence: Floats = np.maximum.reduceat(values, self._firsts, axis=1)
        return evidence

    def members(self, spans: Sequence[Span]) -> Floats:
        """By token and span. A term that a span repeats counts once in all."""
        inside = self._inside(spans).astype(float)
        members: Floats = inside / np.maximum(self.same_term @ inside, 1)
        return members

    def _inside(self, spans: Sequence[Span]) -> NDArray[np.bool_]:
        """By token and span."""
        places = self.wording.places[:, None]
        starts, ends = np.array(spans, int).reshape(-1, 2).T
        inside: NDArray[np.bool_] = (starts <= places) & (places < ends)
        return inside

    def _by_column(self, spans: Sequence[Span], values: Floats) -> Floats:
        reading, span = self._inside(spans)[self._tokens].nonzero()
        table = np.zeros((len(self._columns), len(spans)))
        np.maximum.at(table.ravel(), self._column_of[reading] * len(spans) + span, values[reading])
        return table
