"""A second look at each candidate, now that it is roughly known which others are in the plan."""

import numpy as np

from intentnet.planning.retrieval import Floats, best
from intentnet.planning.rule.choosing import Candidates
from intentnet.planning.rule.flow import Flow
from intentnet.planning.rule.judging import Signs, chance
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.memory import Memory
from intentnet.planning.rule.roles import role_signs

WEIGHTS = {"first_look": 1.0, "looks_up": 5.0, "result_needed": 1.0, "supplies": 3.0}
_LIKELY = 10
_MOST = 40


def second_look(matching: Matching, memory: Memory, found: Candidates, odds: Floats) -> Candidates:
    """The likelier candidates, with more signs."""
    kept = np.sort(np.argsort(-odds, kind="stable")[:_MOST])
    tools, odds, wording = [found.tools[at] for at in kept], odds[kept], matching.wording
    signs = {key: values[kept] for key, values in found.signs.items()}
    evidence = matching.evidence(tools) + memory.cues(wording, tools)
    signs |= _company(matching, memory, tools, evidence, odds)
    signs |= role_signs(matching, tools, evidence * wording.weights**2, chance(odds))
    signs |= memory.clauses.signs(wording, tools)
    signs |= Flow(matching.toolset, wording, tools).of_tools(chance(odds))
    signs |= memory.vocabulary.signs(wording, tools, chance(odds))
    signs["typical_unsaid"] = memory.typical_unsaid(wording, tools)
    return Candidates(tools, signs, found.refusals)


def _company(matching: Matching, memory: Memory, tools: list[int], evidence: Floats, odds: Floats) -> Signs:
    toolset, wording, chances = matching.toolset, matching.wording, chance(odds)
    likely = best(chances, _LIKELY)
    others = [tools[at] for at in likely]
    sure = chances[likely] * (np.array(tools)[:, None] != others)
    together = np.array([[memory.together.get((a, b), 0) for b in others] for a in tools])
    feeds = np.array([[memory.links.get((a, b), 0) for b in others] for a in tools])
    fed = np.array([[memory.links.get((b, a), 0) for b in others] for a in tools])
    own_uses, their_uses = memory.uses[tools][:, None], memory.uses[others]
    expected = own_uses * their_uses / max(memory.size, 1)
    directions = evidence / np.maximum(np.linalg.norm(evidence, axis=1, keepdims=True), 1e-9)
    overlap = (directions @ directions[likely].T) ** 2
    explained = (sure[:, :, None] * evidence[likely]).max(axis=1)
    beyond = np.maximum(evidence - explained, 0)

    said = set(wording.terms)
    needs = [toolset.required(tool) for tool in tools]
    gives = [{port.name for port in toolset.results(tool)} for tool in tools]
    givers = [gives[at] for at in likely]
    met = [
        [
            bool(port.name & said)
            or max(s * (port.name in given) for s, given in zip(row, givers, strict=True))
            for port in each
        ]
        for row, each in zip(sure.tolist(), needs, strict=True)
    ]
    wanted = [{port.name for port in needs[at]} for at in likely]
    fits = np.array([[not each.isdisjoint(names) for names in wanted] for each in gives])
    names = [toolset.name_terms(tool) for tool in tools]
    shared = np.array([[len(a & names[at]) for at in likely] for a in names])
    lengths = np.array([*map(len, names)])
    kin = shared / np.maximum(lengths[:, None] + lengths[likely] - shared, 1)
    looks_up = np.zeros(shared.shape, bool)
    for a, b in np.argwhere(shared).tolist():  # only tools whose names share a term can
        looks_up[a, b] = toolset.looks_up(tools[a], others[b], wording)
    families = np.array([toolset.family(tool) for tool in tools])
    has_family = families != ""
    is_related = (families[:, None] == families[likely]) & has_family[:, None]
    return {
        "family": (sure * is_related).max(axis=1),
        "strangers": (sure * ~is_related).sum(axis=1) * has_family,
        "first_look": odds,
        "rank": np.log1p(np.argsort(np.argsort(-chances))),
        "others": sure.sum(axis=1),
        "over_best": chances / chances.max(),
        "goes_with": (sure * together / (their_uses + 1)).max(axis=1),
        "brings": (sure * together / (own_uses + 1)).max(axis=1),
        "affinity": (sure * np.log((together + 0.5) / (expected + 0.5))).sum(axis=1),
        "supplies": (sure * feeds / (their_uses + 1)).max(axis=1),
        "consumes": (sure * fed / (their_uses + 1)).max(axis=1),
        "lacks_supplier": np.maximum(
            np.array([memory.fed[tool] for tool in tools]) / (own_uses[:, 0] + 1)
            - (sure * (fed > 0)).sum(axis=1),
            0,
        ),
        "same_words": (sure * overlap).max(axis=1),
        "stands_in": (sure * overlap / (1 + together)).sum(axis=1),
        "own_words": (beyond @ matching.members(wording.clauses)).max(axis=1),
        "own_word": beyond.max(axis=1),
        "needs_met": np.array([min(each, default=1) for each in met]),
        "result_needed": (sure * fits).max(axis=1),
        "looks_up": (sure * looks_up).max(axis=1),
        "kin": (sure * kin).max(axis=1),
    }


def shape(matching: Matching, memory: Memory, tools: list[int], members: Floats) -> Signs:
    """Of these sets of the tools."""
    used = members.any(axis=0)
    tools, members = [tools[at] for at in np.flatnonzero(used)], members[:, used]
    size, others = members.sum(axis=1), 1 - np.eye(len(tools))
    flow, evidence = Flow(matching.toolset, matching.wording, tools), matching.evidence(tools)
    together = np.array([[memory.together.get((a, b), 0) for b in tools] for a in tools])
    feeds = flow.gives @ flow.needs.T + [[memory.links.get((a, b), 0) for b in tools] for a in tools]
    words = evidence + memory.cues(matching.wording, tools)
    directions = words / np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-9)
    stands_in = (directions @ directions.T) ** 2 / (1 + together) * others
    needed, made = members @ flow.needs, members @ (flow.gives * (flow.needs == 0))
    return {
        "size": size,
        "size_squared": size**2 / 10,
        "one": size <= 1,
        "two": size == 2,
        "stand_ins": (members @ stands_in * members).sum(axis=1) / 2,
        "explained": (members[:, :, None] * evidence).max(axis=1).sum(axis=1),
        "loners": (members * (members @ ((feeds + feeds.T) * others) == 0)).sum(axis=1),
        "values_unused": (needed == 0) @ flow.at_hand,
        "made_again": np.maximum(made - 1, 0).sum(axis=1),
        "lacking": np.maximum(needed - members @ flow.gives - flow.at_hand, 0).sum(axis=1),
    }
