"""How likely a plan is to be right as a whole."""

import numpy as np

from intentnet.planning.plans import Plan
from intentnet.planning.retrieval import Floats
from intentnet.planning.rule.lexicon import ASKING, DEEDS
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.steps import Step
from intentnet.planning.rule.wording import Span

_EXPLAINED_ABOVE = 0.12
_UNSERVED_STEP = 0.4
_UNSERVED_REMARK = 0.85
_MISSING_VALUE = 0.7
_UNSUPPORTED = 0.4


def appraise(plan: Plan, matching: Matching, steps: list[Step], decisions: list[float]) -> None:
    """`decisions` are the probabilities of every tool and link that was taken or left."""
    wording = matching.wording
    confidence = float(np.prod(decisions)) * _MISSING_VALUE ** min(len(plan.missing), 3)
    evidence = matching.evidence([step.tool for step in steps]).max(axis=0)
    values = [str(value).casefold() for value in plan.input.values()]
    for span in wording.clauses:
        if _is_served(matching, steps, evidence, span):
            continue
        said = wording.quote(span)
        if any(said.casefold().removeprefix("and ") in value for value in values):
            continue
        if wording.adds_step(span) or wording.verb_at(span) is not None:
            confidence *= _UNSERVED_STEP
            plan.notes.append(f"No tool is known to serve “{said}”.")
        elif not any(value in said.casefold() for value in values):
            confidence *= _UNSERVED_REMARK
    if wording.has_condition():
        confidence *= _UNSUPPORTED
        plan.notes.append("The request has a condition, and this plan has none: add a `guard`.")
    if any(_takes_one_of_several(step) for step in steps):
        confidence *= _UNSUPPORTED
        plan.notes.append("A step uses only one of the results of a repeated call.")
    plan.confidence = round(confidence, 3)


def _is_served(matching: Matching, steps: list[Step], evidence: Floats, clause: Span) -> bool:
    """A verb that says what to do decides: that a tool knows of files does not serve "delete the file"."""
    wording = matching.wording
    inside, verb = wording.tokens_in(clause), wording.verb_at(clause)
    has_step = any(step.clause == clause and step.is_named for step in steps)
    if (text := wording.new_text_at(clause)) is not None and not evidence[text]:
        return False
    if verb is not None and wording.terms[verb] in DEEDS:
        has_step = any(s.clause == clause and matching.toolset.tools[s.tool].effect != "read" for s in steps)
    if verb is not None and wording.terms[verb] not in ASKING:
        return has_step or evidence[verb] > 0
    if has_step and np.count_nonzero(evidence[inside] * (wording.weights[inside] == 1)) > 1:
        return True
    return bool(evidence[inside].sum() >= _EXPLAINED_ABOVE * matching.worth[inside].sum())


def _takes_one_of_several(step: Step) -> bool:
    feeders = {source for source, _ in step.wires.values()}
    return any(each not in feeders and each.tool in {fed.tool for fed in feeders} for each in step.after)
