"""Signs of a link that need all the steps at once: where their words stand, and what else is linked."""

import numpy as np

from intentnet.planning.retrieval import Floats, Ints
from intentnet.planning.rule.judging import Signs, chance
from intentnet.planning.rule.wording import Wording

WEIGHTS = {"first_look": 1.0}


def placing(wording: Wording, written: Floats, cues: Floats, a: Ints, b: Ints) -> Signs:
    """`written` and `cues` are by step and token. A step is spread over all the words that speak for it."""
    weights, tokens = wording.weights, np.arange(len(wording.tokens))
    ahead = tokens - tokens[:, None]
    order, closely = np.sign(ahead), (ahead > 0) * np.exp(-abs(ahead) / 6)
    signs: Signs = {}
    views = {"cued": cues * weights**2, "written": written * weights**2, "told": (written + cues) * weights}
    for view, evidence in views.items():
        own = evidence**2 / np.maximum(evidence.sum(axis=0), 1e-9)
        spread = own**2 + 1e-15
        spread /= spread.sum(axis=1, keepdims=True)
        peak = spread.argmax(axis=1)
        signs |= {
            f"{view}_before": (spread @ order @ spread.T)[a, b],
            f"{view}_just_before": (spread @ closely @ spread.T)[a, b],
            f"{view}_peak_before": np.sign(peak[b] - peak[a]),
        }
    around = spread @ (np.exp(-abs(ahead - 1) / 3) * (ahead >= -2))
    echoes = (own * (spread @ (ahead > 1))) @ around.T
    values, done = around @ (weights < 1), wording.participles()
    return signs | {
        "echoed": echoes[a, b],
        "echoes": echoes[b, a],
        "value_near_source": values[a],
        "value_near_target": values[b],
        "spoken_of_as_done": ((own * done) @ around.T)[a, b],
        "takes_something_done": (around @ done)[b],
    }


def recalling(wording: Wording, evidence: Floats, fits: Floats, a: Ints, b: Ints) -> Signs:
    """Tells the words that order a step from those that recall it: "sort it, then save the sorted list"."""
    evidence, recalled, tokens = (
        evidence * wording.weights,
        wording.recalled(),
        np.arange(len(wording.tokens)),
    )
    own = evidence**4 / np.maximum(evidence.sum(axis=0) * evidence.max(axis=0) ** 2, 1e-9)
    ordered = (own * (1 - 0.85 * recalled)) ** 2 + 1e-12
    ordered /= ordered.sum(axis=1, keepdims=True)
    spoken_of = own * recalled / np.maximum(own.max(axis=1, keepdims=True), 1e-9)
    ahead = tokens - tokens[:, None]
    in_clause = spoken_of @ (ordered @ wording.same_clause).T
    before = (1 + ordered @ np.sign(ahead) @ ordered.T) / 2
    could_feed = np.zeros_like(before)
    could_feed[a, b] = fits
    between = (before * (1 - np.eye(len(before)))) @ (before * could_feed)
    return {
        "ordered_before": before[a, b],
        "ordered_last_before": before[a, b] * np.exp(-2 * between[a, b]) * fits,
        "ordered_clearly": np.minimum(ordered.max(axis=1)[a], ordered.max(axis=1)[b]),
        "recalled": in_clause[a, b],
        "recalls": in_clause[b, a],
        "recalled_after": (spoken_of @ (ordered @ ((ahead > 0) * np.exp(-abs(ahead) / 5))).T)[a, b],
        "another_recalled": (in_clause * could_feed).max(axis=0)[b] - in_clause[a, b],
    }


def among_links(odds: Floats, a: Ints, b: Ints, inputs: Ints) -> Signs:
    """A second look at each pair. `inputs` numbers the parameter that it would fill: each has one source."""
    own, size = chance(odds), a.max() + 1
    links = np.zeros((size, size))
    links[a, b] = own
    either, two_steps = np.minimum(links + links.T, 1), links @ links
    into, out_of, degree = links.sum(axis=0), links.sum(axis=1), either.sum(axis=0)
    contested = np.bincount(inputs, own)[inputs] - own
    # Effective resistance: it is high where nothing else holds two steps together.
    inverse = np.linalg.inv(np.diag(degree + 0.05) - either)
    return {
        "first_look": odds,
        "contested": contested,
        "share_of_input": own / (own + contested + 0.1),
        "share_of_result": own / (out_of[a] + 0.1),
        "other_sources": into[b] - own,
        "other_targets": out_of[a] - own,
        "reversed": links[b, a],
        "shortcut": two_steps[a, b],
        "circle": two_steps[b, a],
        "source_is_fed": into[a] - links[b, a],
        "target_feeds": out_of[b] - links[b, a],
        "common_neighbours": (either @ either)[a, b],
        "common_sources": (links.T @ links)[a, b],
        "common_targets": (links @ links.T)[a, b],
        "density": np.full(len(own), own.sum() / (size - 1)),
        "only_tie": own / (np.minimum(degree[a], degree[b]) + 0.05),
        "bridge": own * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b]),
    }


def shape(a: Ints, b: Ints, inputs: Ints, members: Floats) -> Signs:
    """Of the graphs that these sets of links make."""
    size = a.max() + 1
    links = np.zeros((len(members), size, size))
    links[:, a, b] = members
    leads_to, joined = links, links + links.transpose(0, 2, 1) + np.eye(size)
    for _ in range(int(size - 1).bit_length()):
        leads_to, joined = np.minimum(leads_to + leads_to @ leads_to, 1), np.minimum(joined @ joined, 1)
    parts, count = (1 / joined.sum(axis=1)).sum(axis=1), members.sum(axis=1)
    return {
        "circle": leads_to.trace(axis1=1, axis2=2) > 0,
        "links": count,
        "parts": parts,
        "in_one_part": parts < 1.5,
        "spare_links": count - size + parts,
        "contested": np.maximum(members @ (inputs[:, None] == np.unique(inputs)) - 1, 0).sum(axis=1),
        "shortcuts": (links * (links @ leads_to > 0)).sum(axis=(1, 2)),
        "forks": (links.sum(axis=2) > 1).sum(axis=1),
        "joins": (links.sum(axis=1) > 1).sum(axis=1),
        "loners": (joined.sum(axis=1) == 1).sum(axis=1),
        "in_one_line": leads_to.sum(axis=(1, 2)) == size * (size - 1) / 2,
    }
