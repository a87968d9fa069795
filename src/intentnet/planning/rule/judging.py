"""From signs to a probability: by hand-set weights, corrected by what `learn` has fitted."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from intentnet.planning.retrieval import Floats

Signs = dict[str, Any]
"""An array for each sign, with an entry for each thing that is judged."""
HOPELESS = -6
"""Log odds below which trees are neither trained nor asked."""
_VOTES = (1, 2, 4)


def chance(odds: Any) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    return chances


def weigh(signs: Signs, weights: Mapping[str, float]) -> Floats:
    """Log odds."""
    odds = np.full(len(next(iter(signs.values()))), weights.get("always", 0), float)
    for key, weight in weights.items():
        if key in signs:
            odds += weight * signs[key]
    return odds


class Trees(Struct, dict=True):
    """As plain numbers: planning does not load what trained them. A leaf leads to itself."""

    roots: list[int]
    signs: list[int]
    thresholds: list[float]
    lows: list[int]
    highs: list[int]
    values: list[float]
    depth: int

    @cached_property
    def _columns(self) -> list[Any]:
        children = np.column_stack([self.lows, self.highs]).ravel()
        return [np.array(each) for each in (self.signs, self.thresholds, children, self.values)]

    def total(self, table: Any) -> Floats:
        sign, threshold, children, value = self._columns
        starts, at = np.arange(len(table))[:, None] * table.shape[1], np.tile(self.roots, (len(table), 1))
        for _ in range(self.depth):
            at = children.take(2 * at + (table.take(starts + sign.take(at)) > threshold.take(at)))
        total: Floats = value.take(at).sum(axis=1)
        return total


class Correction(Struct):
    """A linear model, boosted trees and a forest. Few examples mislead each in its own way, so all vote."""

    signs: list[str]
    weights: dict[str, float]
    boosted: Trees | None = None
    forest: Trees | None = None

    def odds(self, signs: Signs, prior: Floats) -> Floats:
        odds = prior + weigh(signs, self.weights)
        if not self.boosted or not self.forest:
            return odds
        asked = odds > HOPELESS
        table = np.column_stack([*(signs[key] for key in self.signs), odds])[asked].astype(np.float32)
        votes = chance(odds[asked]), chance(odds[asked] + self.boosted.total(table)), self.forest.total(table)
        mean = np.average(votes, axis=0, weights=_VOTES).clip(1e-9, 1 - 1e-9)
        odds[asked] = np.log(mean / (1 - mean))
        return odds


def judge(signs: Signs, weights: Mapping[str, float], correction: Correction | None) -> Floats:
    """Log odds. A correction that was fitted to signs that this version lacks does not apply."""
    if not signs:
        return np.zeros(0)
    odds = weigh(signs, weights)
    return correction.odds(signs, odds) if correction and signs.keys() >= {*correction.signs} else odds


class Learned(Struct):
    tools: Correction | None = None
    company: Correction | None = None
    links: Correction | None = None
    structure: Correction | None = None
    tool_sets: dict[str, float] = {}
    link_sets: dict[str, float] = {}


def likeliest_set(chances: Floats, least: float) -> list[int]:
    """The choice with the highest expected F1, the likeliest first. Only that one may be below `least`."""
    order = np.argsort(-chances, kind="stable")
    expected = np.cumsum(chances[order]) / (np.arange(1, len(order) + 1) + chances.sum())
    size = min(expected.argmax() + 1, np.sum(chances >= least))
    return [int(at) for at in order[: max(size, 1)]]
