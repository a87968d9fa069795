"""The tools that a request may need, each with the signs for and against it.

Candidates are taken best first, and each uses up the words that it explains: a second tool for the same words
has little left to show for itself.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from intentnet.planning.retrieval import Floats, best
from intentnet.planning.rule.judging import Signs, chance, weigh
from intentnet.planning.rule.lexicon import ASKING, DEEDS, SYNONYMS
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.memory import Memory
from intentnet.planning.rule.ports import meaning
from intentnet.planning.rule.toolset import Toolset, purpose
from intentnet.planning.rule.wording import Wording

WEIGHTS = {
    "always": -5.7,
    "overall_lead": 2.0,
    "clause_lead": 1.5,
    "clause_margin": 1.0,
    "name_said": 1.0,
    "sentence_takes": 1.5,
    "new_anywhere": 1.5,
    "new_terms": 1.0,
    "taken": -0.25,
    "predicted": 5.0,
    "usual": -5.0,  # a prediction counts for what it adds to how often the tool is used anyway
    "companion": 1.5,
    "hinted": 1.0,
    "ordered": 2.0,
    "takes_count": 2.5,
}
_PER_PART = 8
_OVERALL = 25
_RECALLED = 25
_FEWEST = 40
_NEGLIGIBLE = 0.05
_CLEAR_LEAD, _ANY_LEAD = 0.7, 0.02
MOST_STEPS = 16


class Candidates(NamedTuple):
    tools: list[int]
    signs: Signs
    refusals: dict[int, str]
    """Tools that matched and are ruled out, and why."""


def candidates(matching: Matching, memory: Memory) -> Candidates:
    wording, toolset = matching.wording, matching.toolset
    if not wording.tokens:
        return Candidates([], {}, {})
    spans = [(0, len(wording.text)), *wording.sentences, *wording.clauses]
    scores, recall = matching.scores(spans), memory.recall(wording)
    found = {*best(scores[:, 0], _OVERALL), *best(recall.predicted + recall.votes, _RECALLED)}
    found.update(tool for column in scores.T[1:] for tool in best(column, _PER_PART))
    habitual = [tool for tool in best(memory.uses, _FEWEST) if tool not in found]
    found.update(habitual[: max(_FEWEST - len(found), 0)] if found else ())  # a step may be only implied
    refusals = _refusals(matching, sorted(found))
    if not (tools := sorted(found - refusals.keys())):
        return Candidates([], {}, refusals)

    scores, rows = scores[tools], np.arange(len(tools))
    name, purpose_, takes, gives = (matching.covered(each, tools, spans) for each in toolset.shares)
    fit = scores * (0.5 + 0.5 * name + purpose_)
    members = matching.members(spans)
    lead = fit / np.maximum(fit.max(axis=0), 1e-9)
    cues = memory.cues(wording, tools)
    signs: Signs = {"overall": scores[:, 0], "overall_lead": lead[:, 0]}
    first_clause = 1 + len(wording.sentences)
    for part, within in (("sentence", slice(1, first_clause)), ("clause", slice(first_clause, None))):
        at = within.start + (fit * lead)[:, within].argmax(axis=1)
        runner_up = np.sort(lead, axis=0)[-2:][0]
        signs |= {
            f"{part}_score": scores[rows, at],
            f"{part}_lead": lead[rows, at] ** 2,
            f"{part}_margin": np.where(lead[rows, at] == 1, 1 - runner_up[at], 0),
            f"{part}_explained": scores[rows, at] / (0.3 + matching.worth @ members)[at],
            f"{part}_name": name[rows, at],
            f"{part}_purpose": purpose_[rows, at],
            f"{part}_takes": takes[rows, at],
            f"{part}_cues": (cues @ members[:, within]).max(axis=1),
        }
    required = [toolset.required(tool) for tool in tools]
    said, is_counted = set(wording.terms), wording.says_how_many()
    near = {*pairwise(wording.terms), *zip(wording.terms, wording.terms[2:], strict=False)}
    signs |= {
        "name_said": (name[:, 0] + signs["sentence_name"]) / 2,
        "purpose_said": (purpose_[:, 0] + signs["sentence_purpose"]) / 2,
        "name_in_order": np.array([_in_order(toolset.word_pairs(tool), near) for tool in tools]),
        "ordered": _ordered(matching, tools, lead[:, first_clause:]),
        "takes_count": signs["clause_lead"] * [is_counted and toolset.takes_count(tool) for tool in tools],
        "takes_said": takes[:, 0],
        "gives_said": gives[:, 0],
        "required_unsaid": np.array([sum(not port.name & said for port in each) for each in required]),
        "name_length": np.array([len(toolset.name_terms(tool)) for tool in tools]),
        "predicted": recall.predicted[tools],
        "spelled": recall.spelled[tools],
        "votes": recall.votes[tools],
        "nearest": recall.nearest[tools],
        "likeness": np.full(len(tools), recall.likeness),
        "uses": np.log1p(memory.uses[tools]),
        "usual": memory.uses[tools] / (memory.size + 10),
        "best_cue": cues.max(axis=1),
        "sentences": np.full(len(tools), np.log(len(wording.sentences))),
        "clauses": np.full(len(tools), np.log(len(wording.clauses))),
    }
    return Candidates(tools, signs | _in_turn(matching, memory, tools, signs), refusals)


def _in_turn(matching: Matching, memory: Memory, tools: list[int], signs: Signs) -> Signs:
    """The signs that depend on the likelier candidates."""
    evidence, toolset = matching.evidence(tools), matching.toolset
    members = matching.members(matching.wording.sentences)
    clauses = matching.members(matching.wording.clauses)
    rows, home = np.arange(len(tools)), ((evidence @ members) * _leads(evidence @ members)).argmax(axis=1)
    own = evidence * members.T[home]
    directions = evidence / np.maximum(np.linalg.norm(evidence, axis=1, keepdims=True), 1e-9)
    unused, unsaid = np.ones(evidence.shape[1]), np.ones(evidence.shape[1])
    settled = weigh(signs, WEIGHTS)
    ties = {key: np.zeros(len(tools)) for key in ("companion", "hinted", "overlap", "rivals", "taken")}
    repeats = matching.same_term.sum(axis=1)
    kept: Signs = {}
    waiting = np.ones(len(tools), bool)
    for _ in range(min(MOST_STEPS, len(tools))):
        now = ties | {
            "new_words": np.sqrt(own @ unused),
            "new_share": (own @ unused) / np.maximum(own.sum(axis=1), 1e-9),
            "new_anywhere": ((evidence * unused) @ clauses).max(axis=1),
            "new_terms": (evidence * unsaid) @ (1 / repeats),
        }
        kept = {key: np.where(waiting, values, kept.get(key, 0)) for key, values in now.items()}
        odds = settled + weigh(now, WEIGHTS) - WEIGHTS["always"]
        taken = int(rows[waiting][odds[waiting].argmax()])
        waiting[taken] = False
        sure, tool = float(chance(odds[taken] + 1)), tools[taken]
        if sure < _NEGLIGIBLE:
            break
        explained = sure * np.minimum(2.5 * evidence[taken] / np.maximum(matching.worth, 1e-9), 1)
        unused *= 1 - explained * np.where(members[:, home[taken]] > 0, 1, 0.5)
        unsaid *= 1 - explained
        latest = {
            "companion": np.array([memory.together.get((tool, other), 0) for other in tools])
            / (memory.uses[tool] + 1),
            "hinted": [toolset.hints_at(tool, n) for n in tools] if toolset.tools[tool].semantics else 0,
            "overlap": directions @ directions[taken],
        }
        ties |= {key: np.maximum(ties[key], sure * np.array(values)) for key, values in latest.items()}
        ties |= {"rivals": ties["rivals"] + sure * (home == home[taken]), "taken": ties["taken"] + sure}
    return kept


def _ordered(matching: Matching, tools: list[int], leads: Floats) -> Floats:
    """How it leads the tools that a clause names by verb and object, as "save a.txt" does `write_file`."""
    wording, ordered = matching.wording, np.zeros(len(tools))
    names = [matching.toolset.own_terms(tool) for tool in tools]
    for clause, lead in zip(wording.clauses, leads.T, strict=True):
        if (at := wording.verb_at(clause)) is None:
            continue
        verbs, said = _meant([wording.terms[at]]), _meant(wording.terms[wording.tokens_in(clause)])
        alone = None if wording.terms[at] in ASKING else frozenset([wording.terms[at]])
        named = lead * [name == alone or bool(name & verbs and name & said - verbs) for name in names]
        # In "save the current time to a.txt" another tool leads, and the verb still needs its own.
        enough = _ANY_LEAD if wording.terms[at] in DEEDS else _CLEAR_LEAD
        ordered = np.maximum(ordered, (named / max(named.max(), enough)) ** 4)
    return ordered


def _meant(terms: list[str]) -> set[str]:
    return {each for term in terms for each in (term, *SYNONYMS.get(term, ()))}


def _in_order(written: list[list[tuple[str, str]]], near: set[tuple[str, str]]) -> float:
    """The share of neighbouring words in its name and description that the request has close together."""
    return sum(sum(map(near.__contains__, each)) / len(each) for each in written if each) / 2


def _leads(scores: Floats) -> Floats:
    leads: Floats = scores / np.maximum(scores.max(axis=0), 1e-9)
    return leads


def _refusals(matching: Matching, tools: Sequence[int]) -> dict[int, str]:
    wording, toolset = matching.wording, matching.toolset
    refusals = {}
    for span in wording.negated:
        words = wording.quote(span)
        for tool in _forbidden(wording.negated_step(span), matching):
            refusals[tool] = f"the request says “{words}”"
    for tool in tools:
        if boundary := _crossed_boundary(toolset, tool, wording):
            refusals[tool] = f"it cannot “{boundary}”"
    return refusals


def _forbidden(step: Wording, matching: Matching) -> list[int]:
    """The tool that a negated step names, unless the rest of the request asks for it more clearly."""
    if not step.tokens:
        return []
    toolset, denial, whole = matching.toolset, Matching(step, matching.toolset), [(0, len(step.text))]
    against = denial.scores(whole)[:, 0]
    tools = best(np.where(against >= 0.9 * against.max(initial=0), against, 0), _PER_PART)
    clauses = matching.wording.clauses
    denied = sum(denial.covered(shares, tools, whole)[:, 0] for shares in toolset.shares[:2])
    asked = sum(matching.covered(shares, tools, clauses).max(axis=1) for shares in toolset.shares[:2])
    return [tools[at] for at in np.flatnonzero(denied > asked)]


def _crossed_boundary(toolset: Toolset, tool: int, wording: Wording) -> str | None:
    """A `cannot` that a clause asks for, unless another sentence or clause asks for what the tool does."""
    info = toolset.tools[tool]
    if not info.semantics:
        return None
    does = meaning(purpose(info)) | toolset.name_terms(tool)
    clauses = [set(wording.terms[wording.tokens_in(span)]) for span in wording.clauses]
    home = max(clauses, key=lambda clause: len(clause & does))
    for boundary in info.semantics.boundaries.get("cannot", ()):
        barred = meaning(boundary)
        if len(home & barred) >= 0.6 * len(barred) and home & (barred - does):
            return boundary
    return None
