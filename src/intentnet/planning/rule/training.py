"""Fits corrections to the hand-set weights. Each example is judged with a memory that lacks it."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier

from intentnet.planning.retrieval import Floats
from intentnet.planning.rule import choosing, company, linking, structure
from intentnet.planning.rule.judging import HOPELESS, Correction, Learned, Signs, Trees, chance, judge, weigh
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.memory import Lesson, Memory
from intentnet.planning.rule.sets import Shape, likely_sets
from intentnet.planning.rule.steps import find_values, locate
from intentnet.planning.rule.toolset import Toolset
from intentnet.planning.values import Filler

FEWEST_LESSONS = 20
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 4
"""Each splits the examples anew, so that less hangs on which of them fell together. Few need more rounds."""
_MOST_TRIALS = 500
_FOLDS = 10
_PULL_TO_HAND_SET = 15.0
_PULL_TO_NO_SHAPE = 3.0
"""For each round: an example that is tried again is no new evidence."""
_FEWEST_FOR_TREES = 80
_FOREST = 150
_RATE = 0.04
Rows = list[tuple[Signs, list[bool]]]


def train(lessons: Sequence[Lesson], toolset: Toolset) -> Learned:
    if len(lessons) < FEWEST_LESSONS:
        return Learned()
    filler = Filler([], toolset.by_name)  # a taught one would know each example's values by heart
    rounds = min(max(_MOST_TRIALS // len(lessons), _FEWEST_ROUNDS), _MOST_ROUNDS)
    fit_signs, fit_sets = partial(fit, rounds), partial(_fit_sets, rounds)
    tried, linked = [], []
    for lesson, memory in chain.from_iterable(_trials(lessons, toolset, n) for n in range(rounds)):
        matching = Matching(lesson.wording, toolset)
        found = choosing.candidates(matching, memory)
        if found.tools:
            tried.append((lesson, matching, memory, found))
        if 1 < len(lesson.tools) <= choosing.MOST_STEPS:
            steps = locate(matching, memory, sorted(lesson.tools))
            find_values(matching, steps, filler)
            pairs = linking.Linking(matching, memory, steps)
            linked.append((pairs, [(a.tool, b.tool) in lesson.links for a, b in pairs.pairs]))
    tools = fit_signs(
        [_row(found, lesson) for lesson, _, _, found in tried], choosing.WEIGHTS, with_trees=False
    )
    in_company, tool_shapes = [], []
    for lesson, matching, memory, found in tried:
        kept = company.second_look(matching, memory, found, judge(found.signs, choosing.WEIGHTS, tools))
        in_company.append(_row(kept, lesson))
        tool_shapes.append(partial(company.shape, matching, memory, kept.tools))
    links = fit_signs([(pairs.signs, truth) for pairs, truth in linked], linking.WEIGHTS, with_trees=False)
    among_links = [
        (each.second_look(judge(each.signs, linking.WEIGHTS, links)), truth) for each, truth in linked
    ]
    learned = Learned(
        tools, fit_signs(in_company, company.WEIGHTS), links, fit_signs(among_links, structure.WEIGHTS)
    )
    learned.tool_sets = fit_sets(in_company, tool_shapes, company.WEIGHTS, learned.company)
    link_shapes = [each.shape for each, _ in linked]
    learned.link_sets = fit_sets(among_links, link_shapes, structure.WEIGHTS, learned.structure)
    return learned


def _row(found: choosing.Candidates, lesson: Lesson) -> tuple[Signs, list[bool]]:
    return found.signs, [tool in lesson.tools for tool in found.tools]


def _trials(lessons: Sequence[Lesson], toolset: Toolset, seed: int) -> Iterator[tuple[Lesson, Memory]]:
    """If all tools are familiar, some are forgotten for a while, or it learns to shun unused ones."""
    shuffle = random.Random(seed)
    # Examples with the same tools and nearly the same words would otherwise vouch for each other.
    distinct = list({(each.tools, _gist(each)): each for each in lessons}.values())
    shuffle.shuffle(distinct)
    uses = Counter(tool for each in distinct for tool in each.tools)
    has_strangers = sum(count == 1 for count in uses.values()) >= 0.1 * len(distinct)
    for fold in range(_FOLDS):
        tried = distinct[fold:_MOST_TRIALS:_FOLDS]
        rest = [each for n, each in enumerate(distinct) if n % _FOLDS != fold]
        memory = Memory(rest, toolset)
        yield from ((lesson, memory) for lesson in tried)
        if has_strangers:
            continue
        strangers = tried[: min(len(tried) // 4 + 1, 6)]
        forgotten = {tool for each in strangers for tool in each.tools}
        memory = Memory([each for each in rest if forgotten.isdisjoint(each.tools)], toolset)
        yield from ((lesson, memory) for lesson in strangers)


def _gist(lesson: Lesson) -> frozenset[str]:
    return frozenset(token.term for token in lesson.wording.tokens if token.weight == 1)


class _LastColumn:
    """Makes boosting start from the odds in the table's last column."""

    def fit(self, table: Floats, truth: Floats, sample_weight: Floats) -> "_LastColumn":
        return self

    def predict_proba(self, table: Floats) -> Floats:
        return np.column_stack([chance(-table[:, -1]), chance(table[:, -1])])


def fit(
    rounds: int, rows: Rows, weights: Mapping[str, float], *, with_trees: bool = True
) -> Correction | None:
    if not (rows := [(signs, truth) for signs, truth in rows if truth]):
        return None
    signs = {key: np.concatenate([each[key] for each, _ in rows]).astype(float) for key in rows[0][0]}
    truth = np.concatenate([each for _, each in rows])
    table, prior = np.column_stack(list(signs.values())), weigh(signs, weights)
    linear = dict(zip([*signs, "always"], _linear(table, prior, truth, rounds), strict=True))
    correction = Correction(list(signs), linear)
    odds = correction.odds(signs, prior)
    in_doubt = odds > HOPELESS
    if with_trees and min(np.sum(truth & in_doubt), np.sum(~truth & in_doubt)) >= _FEWEST_FOR_TREES:
        # A wrong step spoils more of a small plan than of a large one.
        shares = np.concatenate([np.full(len(each), 3 / (1 + sum(each))) for _, each in rows])
        table, truth = np.column_stack([table, odds])[in_doubt], truth[in_doubt]
        boosted = GradientBoostingClassifier(
            init=_LastColumn(),
            n_estimators=160,
            learning_rate=_RATE,
            max_depth=4,
            min_samples_leaf=30,
            max_features=0.25,
            subsample=0.7,
            random_state=0,
        ).fit(table, truth, shares[in_doubt])
        forest = ExtraTreesClassifier(
            _FOREST, max_depth=14, max_leaf_nodes=200, min_samples_leaf=3, max_features=0.3, random_state=0
        ).fit(table, truth, shares[in_doubt])
        correction.boosted = _plain([each.tree_ for (each,) in boosted.estimators_], _RATE)
        correction.forest = _plain([each.tree_ for each in forest.estimators_], 1 / _FOREST)
    return correction


def _linear(table: Floats, prior: Floats, truth: Any, rounds: int) -> list[float]:
    """Logistic regression with an offset, which scikit-learn's lacks."""
    middle, spread = table.mean(axis=0), np.maximum(table.std(axis=0), 0.1)
    scaled = np.column_stack([(table - middle) / spread, np.ones(len(table))])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = prior + scaled @ weights
        pull = rounds * _PULL_TO_HAND_SET * weights
        return np.sum(np.logaddexp(0, odds) - truth * odds) + pull @ weights / 2, (
            chance(odds) - truth
        ) @ scaled + pull

    found = minimize(loss, np.zeros(scaled.shape[1]), jac=True, method="L-BFGS-B").x
    slopes = found[:-1] / spread
    return [*slopes.tolist(), float(found[-1] - slopes @ middle)]


def _fit_sets(
    rounds: int,
    rows: Rows,
    shapes: Sequence[Shape],
    hand_set: Mapping[str, float],
    correction: Correction | None,
) -> dict[str, float]:
    """Conditional logistic regression: which of each example's likely sets is its own."""
    linear = correction and Correction(correction.signs, correction.weights)  # trees know these rows by heart
    marked = []
    for (signs, truth), shape in zip(rows, shapes, strict=True):
        sets = likely_sets(judge(signs, hand_set, linear), shape)
        if (is_own := (sets.members == truth).all(axis=1)).any():
            marked.append((sets, is_own))
    if len(marked) < FEWEST_LESSONS:
        return {}
    table = np.vstack([np.column_stack(list(sets.signs.values())) for sets, _ in marked])
    prior = np.concatenate([sets.odds for sets, _ in marked])
    own = np.concatenate([is_own for _, is_own in marked])
    example = np.repeat(np.arange(len(marked)), [len(is_own) for _, is_own in marked])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, pull = prior + table @ weights, rounds * _PULL_TO_NO_SHAPE * weights
        totals = np.logaddexp.reduceat(odds, example.searchsorted(np.arange(len(marked))))
        slope = (np.exp(odds - totals[example]) - own) @ table + pull
        return totals.sum() - odds[own].sum() + pull @ weights / 2, slope

    found = minimize(loss, np.zeros(table.shape[1]), jac=True, method="L-BFGS-B").x
    return dict(zip(marked[0][0].signs, found.tolist(), strict=True))


def _plain(fitted: Sequence[Any], scale: float) -> Trees:
    trees = Trees([], [], [], [], [], [], max(int(tree.max_depth) for tree in fitted))
    for tree in fitted:
        root, own, is_leaf = len(trees.signs), np.arange(tree.node_count), tree.children_left < 0
        trees.roots.append(root)
        trees.signs += np.maximum(tree.feature, 0).tolist()
        trees.thresholds += tree.threshold.round(5).tolist()
        trees.lows += (root + np.where(is_leaf, own, tree.children_left)).tolist()
        trees.highs += (root + np.where(is_leaf, own, tree.children_right)).tolist()
        trees.values += (scale * tree.value[:, 0, -1] * is_leaf).round(6).tolist()
    return trees
