"""What tools need and give, by kind: the format of a value, or else its name."""

from collections.abc import Sequence

import numpy as np

from intentnet.planning.retrieval import Floats, Ints
from intentnet.planning.rule.judging import Signs
from intentnet.planning.rule.toolset import Toolset
from intentnet.planning.rule.wording import Wording


class Flow:
    """`needs` and `gives` are by tool and kind. Only kinds that one of the tools needs are counted."""

    def __init__(self, toolset: Toolset, wording: Wording, tools: Sequence[int]):
        kinds = list(dict.fromkeys(kind for tool in tools for kind in toolset.needs(tool)))
        column = {kind: n for n, kind in enumerate(kinds)}
        self.needs, self.gives = np.zeros((2, len(tools), len(kinds)))
        for row, tool in enumerate(tools):
            for kind in toolset.needs(tool):
                self.needs[row, column[kind]] += 1
            self.gives[row, [column[kind] for kind in toolset.gives(tool) & column.keys()]] = 1
        self.at_hand = np.array([not kind.isdisjoint(wording.at_hand) for kind in kinds], float)
        """The request holds such a value, as a file's name shows."""
        self._said = np.array([not kind.isdisjoint(wording.bag) for kind in kinds], float)

    def of_tools(self, chances: Floats) -> Signs:
        """How each tool would fit among the others, given how likely those are."""
        needs, gives, at_hand = np.minimum(self.needs, 1), self.gives, self.at_hand
        makes, others = gives * (1 - needs), chances * (1 - np.eye(len(chances)))
        made, demand = others @ makes, others @ needs
        spare = np.clip(others @ gives + at_hand - demand, -2, 2)
        return {
            "supplied": np.where(needs, made + at_hand, 1).min(axis=1, initial=1),
            "needs_said": np.where(needs, self._said, 1).min(axis=1, initial=1),
            "takes_at_hand": _most(needs * at_hand),
            "takes_unused": _most(needs * at_hand * (1 - demand)),
            "takes_spare": (needs * spare).sum(axis=1),
            "result_said": _most(gives * self._said),
            "makes_at_hand": _most(makes * at_hand),
            "makes_lacking": _most(makes * np.minimum(demand, 1) * (1 - made - at_hand)),
            "makes_again": _most(makes * np.minimum(made, 2)),
            "gives_spare": (gives * spare).sum(axis=1),
            "passes_on": _most(needs * gives),
        }

    def of_pairs(self, a: Ints, b: Ints) -> Signs:
        """Of links from `a` to `b`, where the tools are in the order of their steps."""
        steps = np.arange(len(self.needs))
        shared = self.gives[a] * np.minimum(self.needs[b], 1)
        third = (steps != a[:, None]) & (steps != b[:, None])
        rivals = third & (shared @ self.gives.T > 0)
        before = rivals & (steps < b[:, None])
        between = (before & (steps > a[:, None])).sum(axis=1)
        fits, at_hand, passes_on = _most(shared), _most(shared * self.at_hand), _most(self.needs * self.gives)
        return {
            "same_kind": fits,
            "slots": (shared * self.needs[b]).sum(axis=1),
            "kind_at_hand": at_hand,
            "producers": rivals.sum(axis=1),
            "consumers": (third & (shared @ self.needs.T > 0)).sum(axis=1),
            "producers_before": before.sum(axis=1),
            "producers_between": between,
            "latest_producer": fits * (a < b) * (between == 0),
            "only_producer": fits * ~rivals.any(axis=1) * (1 - at_hand),
            "side_input": _most(shared * (1 - self.gives[b])) * ((self.needs > 0).sum(axis=1)[b] > 1),
            "source_passes_on": passes_on[a] > 0,
            "target_passes_on": passes_on[b] > 0,
        }


def _most(table: Floats) -> Floats:
    most: Floats = table.max(axis=1, initial=0)
    return most
