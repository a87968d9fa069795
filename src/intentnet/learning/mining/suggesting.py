"""Makes a routine into a suggestion, if a replay bears it out."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec

from intentnet.graph.tool_info import Effect
from intentnet.learning.mining.binding import Binder, Unexplained
from intentnet.learning.mining.drafting import Draft
from intentnet.learning.mining.parts import MASKED, position, text_of
from intentnet.learning.mining.replaying import program_of, replay
from intentnet.learning.mining.routines import NEARLY_ALL, Occurrence, Routine, sample, support
from intentnet.learning.mining.steps import GIVEN, LEAST_SUPPORT
from intentnet.learning.model import Suggestion, TraceCall
from intentnet.problems import IntentnetError, shorten

_ID_NAME = re.compile(r"(?i)(id|number|no)$")
_MOST_REPLAYS = 50
_MOST_EXAMPLES = 5
_LONGEST_PHRASING = 300


def suggest(routine: Routine, effect_of: Callable[[str], Effect]) -> Suggestion | None:
    shown = sample(list({each.episode: each for each in routine}.values()), _MOST_REPLAYS)
    if _freezes_an_id(shown):
        return None
    try:
        draft = Draft(shown, effect_of, {})
        if draft.binder.unvaried:  # an earlier call may hold within a text what a later one made an input
            draft = Draft(shown, effect_of, draft.binder.unvaried)
        body, names = draft.body(), [node["id"] for node in draft.nodes]
        steps = ", ".join(f"{'each ' * ('for_each' in node)}{node['id']}" for node in draft.nodes)
        intent, *examples = _phrasings(shown, draft.binder, steps.replace("_", " "))
        name = f"{names[0]}-to-{names[-1]}".replace("_", "-").lower()
        graph = {"id": name, "intent": intent, "examples": examples, **body}
        program = program_of(graph, effect_of)
    except (Unexplained, IntentnetError):
        return None
    exact = 0
    for number, occurrence in enumerate(shown):
        # An input that only a fallback reads has no value where the fallback did not run.
        given = {k: v.get(number, next(iter(v.values()))) for k, v in draft.binder.inputs.items()}
        calls = _calls(occurrence)
        exact += len(replay(program, given, calls) or ()) == len(calls)
    if exact < max(LEAST_SUPPORT, NEARLY_ALL * len(shown)):
        return None
    saved = sum(len(_calls(occurrence)) - 1 for occurrence in routine)
    evidence = [
        f"{support(routine)} successful traces do this",
        f"a replay made the same calls in {exact} of {len(shown)}",
        *(
            f"the input {name} was always {shorten(repr(value), 80)}; give it a default to keep that"
            for name, value in draft.binder.unvaried.items()
            if name in draft.binder.inputs
        ),
    ]
    return Suggestion(
        _identity(draft), "graph", support(routine), graph, steps, evidence, exact / len(shown), saved
    )


def _freezes_an_id(routine: Routine) -> bool:
    """Whether these traces only share a small id that each got from an earlier result.

    The graph would hold it as a constant, and so act on the wrong thing.
    """
    for steps in zip(*(each.steps for each in routine), strict=True):
        taken = (
            {
                (source.kind, path, slot, text)
                for source, path, slot, text in step.links
                if text.isdigit() and len(text) < 6 and GIVEN not in path and _ID_NAME.search(str(slot[-1]))
            }
            for step in steps
        )
        if set.intersection(*taken):
            return True
    return False


def _identity(draft: Draft) -> str:
    """Leaves out what shifts as traces are added: the order of nodes, retries and phrasings."""
    essence: list[Any] = [(node["tool"], node["args"], node.get("for_each")) for node in draft.nodes]
    encoded = sorted(msgspec.json.encode(each, order="sorted") for each in essence)
    return hashlib.sha256(b"".join(encoded)).hexdigest()[:8]


def _calls(occurrence: Occurrence) -> list[TraceCall]:
    steps = [member for step in occurrence.steps for member in step.members or [step]]
    steps += [step.rescue for step in steps if step.rescue]
    return [step.call for step in sorted(steps, key=lambda step: step.at)]


def _phrasings(routine: Routine, binder: Binder, plain: str) -> list[str]:
    """The first has a slot for every input that words can give."""
    counts: Counter[str] = Counter()
    for number, occurrence in enumerate(routine):
        values = {name: _spoken(column.get(number)) for name, column in binder.inputs.items()}
        pieces = _with_slots(" ".join(occurrence.episode.request.split()), values)
        text = "".join(pieces)
        has_words = any(re.search(r"\w", piece) for piece in pieces[::2])
        if has_words and len(text) <= _LONGEST_PHRASING and not MASKED.search(text):
            counts[text] += 1
    ranked = sorted(counts, key=lambda text: (-text.count("{"), -counts[text], len(text), text))
    best = ranked[0] if ranked else plain
    speakable = [n for n, column in binder.inputs.items() if all(map(_spoken, column.values()))]
    if lacking := [name for name in speakable if f"{{{name}}}" not in best and name not in binder.secrets]:
        slots = " and ".join(f"{name.replace('_', ' ')} {{{name}}}" for name in lacking)
        best = f"{best.rstrip('.!?。！？')}, with {slots}"
    return list(dict.fromkeys([best, *ranked]))[: 1 + _MOST_EXAMPLES]


def _with_slots(request: str, values: dict[str, str]) -> list[str]:
    """Words and slots in turn. Nothing, if a value is there as part of a number, as v1 is in v1.0."""
    pieces = [re.sub(r"\{(\w+)\}", r"\1", request)]
    for name, value in sorted(values.items(), key=lambda each: -len(each[1])):
        in_a_number = re.compile(rf"\b{re.escape(value)}(?<=\d)[.:-]\d|\d[.:-](?=\d){re.escape(value)}\b")
        if value and any(map(in_a_number.search, pieces[::2])):
            return []
        for at in range(0, len(pieces), 2):
            if (start := position(value, pieces[at])) >= 0:
                pieces[at : at + 1] = pieces[at][:start], f"{{{name}}}", pieces[at][start + len(value) :]
                break
    return pieces


def _spoken(value: Any) -> str:
    texts = [text_of(each) or "" for each in (value if isinstance(value, list) else [value])]
    return ", ".join(texts) if all(texts) else ""
