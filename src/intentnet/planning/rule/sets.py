"""A last look, at whole sets of tools or links: examples show how large plans are, and of what shape."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from intentnet.planning.retrieval import Floats
from intentnet.planning.rule.judging import Signs, chance, weigh

_DOUBTFUL = 10
_KEPT = 150
_SWITCHES = np.arange(1 << _DOUBTFUL)[:, None] >> np.arange(_DOUBTFUL) & 1
Shape = Callable[[Floats], Signs]
"""The signs of sets, given which members each holds."""


class Sets(NamedTuple):
    members: Floats
    """By set and member, 1 or 0."""
    odds: Floats
    signs: Signs


def likely_sets(odds: Floats, shape: Shape) -> Sets:
    """They differ in the members that are most in doubt."""
    doubtful = np.argsort(abs(odds), kind="stable")[:_DOUBTFUL]
    switches = _SWITCHES[: 1 << len(doubtful), : len(doubtful)]
    totals = switches @ odds[doubtful]
    kept = np.argsort(-totals, kind="stable")[:_KEPT]
    members = np.tile(odds > 0, (len(kept), 1)).astype(float)
    members[:, doubtful] = switches[kept]
    return Sets(members, totals[kept] - totals.max(), shape(members))


def chances_in_sets(odds: Floats, shape: Shape, weights: Mapping[str, float]) -> Floats:
    """The chance of each member, once the sets that hold it are weighed."""
    if not weights or not len(odds):
        return chance(odds)
    sets = likely_sets(odds, shape)
    totals = sets.odds + weigh(sets.signs, weights)
    shares = np.exp(totals - totals.max())
    varies = np.ptp(sets.members, axis=0) > 0
    return np.where(varies, shares @ sets.members / shares.sum(), chance(odds))
