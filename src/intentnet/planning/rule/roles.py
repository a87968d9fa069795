"""What a request wants and what it has: "a picture of this text" is not "the text in this picture"."""

import re
from bisect import bisect_left
from collections import defaultdict

import numpy as np

from intentnet.planning.retrieval import Floats
from intentnet.planning.rule.judging import Signs
from intentnet.planning.rule.lexicon import SYNONYMS
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.wording import Wording

_MARK = re.compile(
    r"\b(?:(?P<wanted>create|generate|make|produce|extract|find|search for|get|provide|give me|show me"
    r"|download|retrieve|obtain|receive|into|as an?|(?:to|want|need|like) (?=an? ))"
    r"|(?P<given>from|based on|using|use|have|of|my|in|on|this|given|provided|convert|turn)"
    r"|to|that|which|for|by|about|related)\b|[.,;:!?]",
    re.I,
)
_REACH = 60


def role_signs(matching: Matching, tools: list[int], evidence: Floats, chances: Floats) -> Signs:
    """`evidence` is by tool and token."""
    wording, toolset = matching.wording, matching.toolset
    wanted, given = _roles(wording)
    places = defaultdict(list)
    for at, term in enumerate(wording.terms):
        for reading in (term, *SYNONYMS.get(term, ())):
            places[reading].append(at)
    gives, needs = np.zeros((2, *evidence.shape))
    for table, kinds in ((gives, toolset.gives), (needs, toolset.needs)):
        for row, tool in enumerate(tools):
            for term in frozenset().union(*kinds(tool)) & places.keys():
                table[row, places[term]] = 1
    makes, takes = gives * (1 - needs), needs * (1 - gives)
    near = evidence @ wording.same_clause
    near /= np.maximum(near.max(axis=0), 1e-9)
    unmade = np.log1p(-(chances[:, None] * makes).clip(0, 0.99))
    alone = makes * np.exp(unmade.sum(axis=0) - unmade)
    by_token = {
        "makes_wanted": makes * wanted,
        "makes_wanted_nearby": makes * wanted * near,
        "alone_makes_wanted": alone * wanted,
        "alone_makes_wanted_nearby": alone * wanted * near,
        "alone_makes_said": alone * (wording.weights == 1) * (1 - given),
        "takes_given": takes * given * near,
        "takes_wanted": takes * wanted * near,
        "makes_given": makes * given * near,
        "turns_as_asked": np.minimum((makes * wanted) @ wording.same_clause * takes * (1 - wanted), 1),
        "named_as_wanted": evidence * wanted,
    }
    signs: Signs = {key: table.max(axis=1) for key, table in by_token.items()}
    return signs | {"named_as_given": evidence @ given / (evidence.sum(axis=1) + 0.1)}


def _roles(wording: Wording) -> tuple[Floats, Floats]:
    """By token, from the last mark before it."""
    marks = list(_MARK.finditer(wording.bare))
    starts = [mark.start() for mark in marks]
    before = ((token.at, bisect_left(starts, token.at) - 1) for token in wording.tokens)
    roles = np.array([marks[n].lastgroup if n >= 0 and at - starts[n] < _REACH else None for at, n in before])
    return (roles == "wanted") * (wording.weights == 1) * 1.0, (roles == "given") * 1.0
