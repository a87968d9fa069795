"""Cognitive state from a DeepSeek Harness session. Every entry points at the event or call it came from."""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from intentnet.csp.arguments import require
from intentnet.csp.from_dsh_session import MOST_ENTRIES, OBSERVED, Attempt, Session, doubt_of, is_observation
from intentnet.csp.from_dsh_text import LONGEST_NOTE, bounded, call_text, clip
from intentnet.csp.state import Belief, Call, Decision, Doubt, Evidence, Source, State, Step, now
from intentnet.problems import IntentnetError
from intentnet.transcripts.dsh import EventReader, Log, read_header

FindLog = Callable[[str], Path | None]
"""From a subagent's session id to its log file or folder."""
_Place = tuple[int, ...]
"""A position, after those at which the subagents above it began."""
_Item = TypeVar("_Item")
_FEWEST_KEPT = 100
_DEEPEST = 8
_MOST_SESSIONS = 100
_CAPTURING = ("csp_capture", "csp_handoff")


def dsh_to_csp(
    source: str | PathLike[str] | Iterable[dict[str, Any]], find_log: FindLog | None = None
) -> State:
    """`source` is a log file, a session's folder, or a header followed by events."""
    require("source", source, PathLike | Iterable, "a log's path, or a header followed by events")
    if isinstance(source, str | PathLike):
        log = Log(Path(source))
        session = Session(log.reader.header.id)
        session.take(log)
        return _state(session, log.reader, _Subagents(find_log or log.find_sibling))
    events = iter(source)
    capture = SessionCapture(next(events, {}), find_log)
    capture.feed(events)
    return capture.state()


class SessionCapture:
    """Follows a live session. The cost of `feed` and `state` is bounded, however long it grows."""

    def __init__(self, header: dict[str, Any], find_log: FindLog | None = None):
        self._reader = EventReader(read_header(header))
        self._session = Session(self._reader.header.id)
        self._subagents = _Subagents(find_log or (lambda session: None))

    def feed(self, events: Iterable[dict[str, Any]]) -> None:
        is_one = isinstance(events, str | bytes | dict)
        require("events", events, list if is_one else Iterable, "a list of events")
        self._session.take(self._reader.read_events(events))

    def state(self) -> State:
        return _state(self._session, self._reader, self._subagents)


class _Subagents:
    """Reads a subagent's log again only when it has grown."""

    def __init__(self, find_log: FindLog):
        require("find_log", find_log, Callable, "a function")  # type: ignore[arg-type]
        self._find_log = find_log
        self._read: dict[str, tuple[int, Session]] = {}

    def get(self, id: str) -> Session | None:
        try:
            if (path := self._find_log(id)) is None:
                return None
            log = Log(path)
            size = log.path.stat().st_size
            if id not in self._read or self._read[id][0] != size:
                session = Session(id, is_subagent=True)
                session.take(log)
                session.dropped += log.reader.unread
                self._read[id] = size, session
        except (IntentnetError, OSError):
            return None
        return self._read[id][1]

    def keep_only(self, ids: set[str]) -> None:
        self._read = {id: read for id, read in self._read.items() if id in ids}


class _Gathering:
    """The entries of a session and its subagents, each with its place in time."""

    def __init__(self, subagents: _Subagents):
        self.beliefs: list[tuple[_Place, Belief]] = []
        self.decisions: list[tuple[_Place, Decision]] = []
        self.doubts: list[tuple[_Place, Doubt]] = []
        self.delegated: list[Step] = []
        self.left_out: Counter[str] = Counter()
        self.visited: set[str] = set()
        self._subagents = subagents
        self._call_ids: set[str] = set()

    def add(self, session: Session, above: _Place = (), prefix: str = "") -> None:
        self.visited.add(session.id)
        self.left_out += session.dropped
        self._add_calls(session, above, prefix)
        followed = self._add_subagents(session, above, prefix)
        for at, decision in session.decisions:
            self.decisions.append(((*above, at), replace(deepcopy(decision), id=prefix + decision.id)))
        for at, text, reporter in session.conclusions:
            if reporter not in followed:
                self.beliefs.append(((*above, at), session.conclusion(f"{prefix}c{at}", at, text)))
        for at, doubt in session.doubts.values():
            self.doubts.append(((*above, at), replace(deepcopy(doubt), id=prefix + doubt.id)))
        self.left_out["decision_trace"] += session.seen["decisions"] - len(session.decisions)
        self.left_out["belief_set"] += session.seen["conclusions"] - len(session.conclusions)

    def _add_calls(self, session: Session, above: _Place, prefix: str) -> None:
        unsettled = {each.number: each for each in session.failures.values()} | session.open
        attempts = {each.number: each for each in session.attempts} | unsettled
        self.left_out["decision_trace"] += session.calls - len(attempts)
        self.left_out["belief_set"] += session.observations - sum(map(is_observation, attempts.values()))
        for number, attempt in sorted(attempts.items()):
            if attempt.result is None and attempt.call.tool.endswith(_CAPTURING):
                continue
            call, place = self._call(attempt, prefix), (*above, attempt.call.position)
            text, asked = call_text(call.tool, call.args), session.evidence(attempt.call.position)
            decision = Decision(id=f"{prefix}d{number}", kind="call", text=text, call=call, evidence=asked)
            decision.reason = attempt.reason
            self.decisions.append((place, decision))
            evidence = [Evidence(kind="call", ref=call.id)]
            evidence += session.evidence((attempt.result or attempt.call).position)
            if attempt.result and is_observation(attempt):
                text = f"{text} gave: {clip(attempt.result.text, LONGEST_NOTE)}"
                belief = Belief(id=f"{prefix}b{number}", text=text, kind="observation", confidence=OBSERVED)
                self.beliefs.append((place, replace(belief, evidence=evidence)))
            if number in unsettled:
                kind, text = doubt_of(attempt)
                doubt = Doubt(id=f"{prefix}u{number}", kind=kind, text=text, evidence=list(evidence))
                self.doubts.append((place, doubt))

    def _call(self, attempt: Attempt, prefix: str) -> Call:
        id = prefix + attempt.call.id
        # Some providers number their calls anew in every turn.
        id = f"{id}-{attempt.number}" if id in self._call_ids else id
        self._call_ids.add(id)
        args, is_cut = bounded(attempt.call.args)
        call = Call(id=id, tool=attempt.call.tool, args=args, truncated=is_cut or attempt.is_cut)
        if attempt.result:
            call.status, call.result = "failed" if attempt.has_failed else "ok", attempt.result.value
        return call

    def _add_subagents(self, session: Session, above: _Place, prefix: str) -> set[str]:
        followed = set()
        for id, began in session.subagents.items():
            if id in self.visited:
                continue
            is_in_reach = len(above) < _DEEPEST and len(self.visited) < _MOST_SESSIONS
            child = self._subagents.get(id) if is_in_reach else None
            if child is None:
                self.left_out["subagents"] += 1
                continue
            followed.add(id)
            place, name = (*above, began.position), f"{prefix}sub{began.position}"
            self.add(child, place, f"{name}-")
            if child.is_in_turn or not child.outcome:
                text = f"The subagent '{clip(began.label or id, 200)}' has not finished"
                evidence = session.evidence(began.position)
                self.doubts.append((place, Doubt(id=name, kind="open_call", text=text, evidence=evidence)))
                if steps := _renamed(child.agenda.steps(), f"{name}-"):
                    label = clip(began.label or id, 200)
                    self.delegated.append(Step(id=name, text=label, status="in_progress", children=steps))
        return followed

    def latest(self, name: str, items: list[tuple[_Place, _Item]], most: int) -> list[_Item]:
        self.left_out[name] += max(0, len(items) - most)
        return [item for _, item in sorted(items, key=lambda each: each[0])[-most:]]


def _renamed(steps: list[Step], prefix: str) -> list[Step]:
    return [replace(step, id=prefix + step.id, children=_renamed(step.children, prefix)) for step in steps]


def _state(session: Session, reader: EventReader, subagents: _Subagents) -> State:
    found = _Gathering(subagents)
    found.add(session)
    subagents.keep_only(found.visited)
    goals = deepcopy(list(session.agenda.goals.values()))
    for goal in goals:
        goal.parent = goal.parent if goal.parent in session.agenda.goals else None
    found.left_out["goal_stack"] += session.agenda.dropped
    doubts = found.latest("uncertainty", found.doubts, MOST_ENTRIES)
    room = max(_FEWEST_KEPT, MOST_ENTRIES - len(goals) - len(doubts))
    # The user's word and the agent's conclusions have room of their own, so no flood of calls displaces them.
    decisions = _latest_of_each(found, "decision_trace", found.decisions, "call", room)
    beliefs = _latest_of_each(found, "belief_set", found.beliefs, "observation", room)
    if summary := session.summary:
        beliefs.insert(0, session.conclusion("summary", summary.position, summary.text))
    calls = {decision.call.id for decision in decisions if decision.call}
    cited: list[Belief | Doubt] = [*beliefs, *doubts]
    for each in cited:
        each.evidence = [item for item in each.evidence if item.kind != "call" or item.ref in calls]
    return State(
        id=session.id,
        captured_at=now(),
        source=Source(kind="dsh", ref=session.id, left_out=dict(found.left_out + reader.unread)),
        goal_stack=goals,
        belief_set=beliefs,
        plan_tree=session.agenda.steps() + found.delegated,
        decision_trace=decisions,
        uncertainty=doubts,
    )


_Kinded = TypeVar("_Kinded", Belief, Decision)


def _latest_of_each(
    found: _Gathering, name: str, items: list[tuple[_Place, _Kinded]], plentiful: str, room: int
) -> list[_Kinded]:
    many = found.latest(name, [each for each in items if each[1].kind == plentiful], room)
    few = found.latest(name, [each for each in items if each[1].kind != plentiful], room)
    kept = {each.id for each in many + few}
    return [item for _, item in sorted(items, key=lambda each: each[0]) if item.id in kept]
