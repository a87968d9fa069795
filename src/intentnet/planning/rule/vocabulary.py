"""Which words each tool accounts for. A word of an example is shared out among that example's tools."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from intentnet.planning.retrieval import Floats, TermIndex, part
from intentnet.planning.rule.judging import Signs
from intentnet.planning.rule.toolset import Toolset
from intentnet.planning.rule.wording import Wording

_ROUNDS = 4
_WRITTEN = 12.0
"""A tool's own text counts as much as this many words of examples."""
_IDLE = 2.0


class Vocabulary:
    """Word alignment by expectation-maximisation, as in IBM model 1."""

    def __init__(self, examples: Sequence[tuple[Wording, frozenset[int]]], toolset: Toolset):
        self._toolset = toolset
        bags = [wording.bag for wording, _ in examples]
        self._index = index = TermIndex([[list(bag) for bag in bags]], (1,))
        terms = [term for bag in bags for term in bag]
        columns, weights = index.columns(terms), np.array([w for bag in bags for w in bag.values()])
        shape = len(toolset.tools), len(index.rarity)
        counts = np.bincount(columns, weights, shape[1]) + 0.3
        self._usual = counts / (counts.sum() + 0.3 * len(toolset.index.rarity))
        self._counts, self._totals = csr_array(shape), np.zeros(shape[0])
        self.credits = csr_array((len(terms), shape[0]))
        """By tool, for each term of each example in turn."""
        if not terms:
            return
        used = np.array([(n, tool) for n, (_, tools) in enumerate(examples) for tool in tools]).T
        shares = csr_array((1 / np.bincount(used[0])[used[0]], tuple(used)), shape=(len(bags), shape[0]))
        meetings = shares[np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])].tocoo()
        word, tool = meetings.row, meetings.col.astype(np.intp)
        _, pair = np.unique(tool * shape[1] + columns[word], return_inverse=True)
        written, usual = toolset.profile[tool, toolset.index.columns(terms)[word]], self._usual[columns]
        credit = np.zeros(len(word))
        for _ in range(_ROUNDS):
            earned = np.bincount(pair, credit).astype(float)
            likely = _smoothed(earned[pair], self._totals[tool], written, usual[word])
            likely *= meetings.data
            credit = likely * (weights / (np.bincount(word, likely, len(terms)) + usual))[word]
            self._totals = np.bincount(tool, credit, shape[0]).astype(float)
        self._counts = csr_array((credit, (tool, columns[word])), shape=shape)
        self.credits = csr_array((credit, (word, tool)), shape=self.credits.shape)

    def signs(self, wording: Wording, tools: list[int], chances: Floats) -> Signs:
        weights = np.array(list(wording.bag.values()))
        columns = self._index.columns(wording.bag)
        written = part(self._toolset.profile, tools, self._toolset.index.columns(wording.bag))
        usual = self._usual[columns]
        likely = _smoothed(part(self._counts, tools, columns), self._totals[tools, None], written, usual)
        lift, mixture = likely / usual, np.full(len(tools), 0.5 / len(tools))
        for _ in range(15):
            accounted = mixture * (lift @ (weights / (mixture @ lift + 0.5)))
            mixture = 0.5 * accounted / accounted.sum()
        alone = np.log1p(0.3 * lift) @ weights
        by_others = chances @ lift - chances[:, None] * lift
        return {
            "accounts_for": np.sqrt(accounted),
            "accounts_alone": alone,
            "accounts_lead": alone / alone.max(),
            "irreplaceable": np.sqrt(-np.log1p(-mixture[:, None] * lift / (mixture @ lift + 0.5)) @ weights),
            "vocabulary_said": likely @ weights,
            "accounts_beyond": np.log1p(lift / (3 + by_others)) @ weights,
        }


def _smoothed(counts: Floats, totals: Floats, written: Floats, usual: Floats) -> Floats:
    return (counts + _WRITTEN * written + _IDLE * usual) / (totals + _WRITTEN + _IDLE)
