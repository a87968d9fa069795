"""Makes a trace into steps: its calls less retries and dead ends, each knowing where its values were seen."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from intentnet.graph.tool_info import Effect
from intentnet.learning.mining.parts import PIECE, Path, parts, position, spans, text_of
from intentnet.learning.mining.shell import Words, with_words
from intentnet.learning.model import Trace, TraceCall

LEAST_SUPPORT = 3
GIVEN = ("given",)
"""Starts a path into a step's arguments. Any other path is into its result."""
_REACH = 4
_MOST_SIGHTINGS = 8
_WORTH_AN_INDEX = 50
_WITH_SUBCOMMANDS = {"git", "gh", "npm", "pnpm", "yarn", "cargo", "go", "docker", "kubectl", "uv", "pip"}


@dataclass(slots=True, eq=False)
class Step:
    kind: Hashable
    """Steps of one kind can play the same part in a routine."""
    call: TraceCall
    args: dict[str, Any]
    at: int
    _links: tuple[Any, ...] = ()
    """One after another, since a tuple for each would more than double their memory."""
    shape: int = 0
    """The same for calls that differ only in words of their requests."""
    was_retried: bool = False
    rescue: "Step | None" = None
    """The call that stood in for this one, which failed."""
    members: "Sequence[Step]" = ()
    """The calls, if it is one call repeated over a list."""
    over: "tuple[Step, Path] | None" = None

    @property
    def links(self) -> "Iterable[Link]":
        fields = iter(self._links)
        return zip(fields, fields, fields, fields, strict=True)

    @links.setter
    def links(self, links: "Iterable[Link]") -> None:
        self._links = tuple(chain.from_iterable(links))

    @property
    def result(self) -> Any:
        if self.members:
            return [member.result for member in self.members]
        call = (self.rescue or self).call
        return call.result if call.result_is_exact else None


Link = tuple[Step, Path, Path, str]
"""An earlier step, the place in it, the argument that holds the same text, and that text."""


@dataclass(slots=True, eq=False)
class Episode:
    request: str
    steps: list[Step]
    _followers: dict[Step, set[Step]] | None = None

    def near(self, some: Sequence[Step]) -> list[Step]:
        """In order, at least these steps and those with a link to them. `steps` must no longer change."""
        if len(self.steps) < _WORTH_AN_INDEX:
            return self.steps
        if self._followers is None:
            self._followers = {step: {step} for step in self.steps}
            for step in self.steps:
                for source, *_ in step.links:
                    self._followers.setdefault(source, set()).add(step)
        return sorted({each for step in some for each in self._followers[step]}, key=lambda step: step.at)


def episodes_of(traces: Sequence[Trace], effect_of: Callable[[str], Effect]) -> list[Episode]:
    episodes = [Episode(trace.request, _without_retries(trace.calls, effect_of)) for trace in traces]
    rescues = _usual_rescues(episodes)
    paths: dict[Path, Path] = {}
    for episode in episodes:
        steps = episode.steps
        for at, step in enumerate(steps):
            if not step.call.ok:
                fitting = (each for each in _stand_ins(steps, at) if (step.kind, each.kind) in rescues)
                step.rescue = next(fitting, None)
        used = {step.rescue for step in steps}
        episode.steps = [step for step in steps if (step.call.ok or step.rescue) and step not in used]
        _link(episode, paths)
    return episodes


def _without_retries(calls: list[TraceCall], effect_of: Callable[[str], Effect]) -> list[Step]:
    steps: list[Step] = []
    for at, call in enumerate(calls):
        same = (each for each in steps[-_REACH:] if each.call.tool == call.tool)
        earlier = next((each for each in same if each.call.args == call.args), None)
        if earlier and not earlier.call.ok:
            steps.remove(earlier)
        elif earlier and earlier.call.result == call.result and effect_of(call.tool) == "read":
            continue
        args = with_words(call.tool, call.args)
        was_retried = bool(earlier and not earlier.call.ok)
        steps.append(Step(_kind(call.tool, args), call, args, at, was_retried=was_retried))
    return steps


def command_name(args: dict[str, Any]) -> list[str]:
    words = args.get("command")
    if not isinstance(words, Words):
        return []
    return words[: 2 if words and words[0] in _WITH_SUBCOMMANDS else 1]


def _kind(tool: str, args: dict[str, Any]) -> Hashable:
    name = command_name(args)
    return (tool, *name, len(args["command"])) if name else tool


def _stand_ins(steps: list[Step], at: int) -> list[Step]:
    return [each for each in steps[at + 1 : at + 1 + _REACH] if each.call.ok and each.kind != steps[at].kind]


def _usual_rescues(episodes: list[Episode]) -> set[tuple[Hashable, Hashable]]:
    """Pairs of kinds where the second follows the first's failures, and seldom its successes."""
    failing = {step.kind for episode in episodes for step in episode.steps if not step.call.ok}
    outcomes: Counter[tuple[Hashable, bool]] = Counter()
    after: Counter[tuple[Hashable, Hashable, bool]] = Counter()
    for episode in episodes:
        for at, step in enumerate(episode.steps):
            if step.kind in failing:
                outcomes[step.kind, step.call.ok] += 1
                values = _texts(step.args)
                near = _stand_ins(episode.steps, at)
                alike = [each for each in near if values & _texts(each.args)] or near[:1]
                after.update(dict.fromkeys(((step.kind, each.kind, step.call.ok) for each in alike), 1))
    return {
        (kind, other)
        for (kind, other, ok), count in after.items()
        if not ok
        and count >= max(2, 0.6 * outcomes[kind, False])
        and after[kind, other, True] <= 0.2 * outcomes[kind, True]
    }


def _texts(args: dict[str, Any]) -> set[str]:
    return {text for _, part in parts(args, reads_text=False) if (text := text_of(part))}


def _link(episode: Episode, paths: dict[Path, Path]) -> None:
    """`paths` keeps one copy of each path, which would otherwise take most of the memory."""
    seen: dict[str, list[tuple[Step, Path]]] = {}
    long_texts: list[str] = []
    asked = set(PIECE.findall(episode.request, 0, 2000))
    for step in episode.steps:
        given = [(path, text) for path, part in parts(step.args, reads_text=False) if (text := text_of(part))]
        shape, links = [], []
        for slot, text in given:
            within = [each for each in long_texts[-20:] if each != text and position(each, text) >= 0]
            for span in dict.fromkeys((*spans(text), *within)) if within else spans(text):
                for source, path in seen.get(span, ())[-_MOST_SIGHTINGS:]:
                    links.append((source, paths.setdefault(path, path), paths.setdefault(slot, slot), span))
            words = (each for each in PIECE.findall(text, 0, 2000) if each not in asked and each.isalnum())
            shape.append((slot, *words))
        step.links = links
        step.shape = hash((step.kind, frozenset(shape)))
        own = {text for _, text in given}
        for path, part in parts(step.result):
            # An argument that the result repeats is followed as the argument.
            if (text := text_of(part)) and (text not in own or len(text) < 3):
                seen.setdefault(text, []).append((step, path))
                if len(text) > 30:
                    long_texts.append(text)
        for slot, text in given:
            seen.setdefault(text, []).append((step, (GIVEN, *slot)))
