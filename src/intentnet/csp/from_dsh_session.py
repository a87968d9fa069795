"""What one session's entries add up to, in bounded memory.

Most of a long log is dropped again, so calls are kept as they came and worded only when a state is asked for.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from intentnet.csp import from_dsh_retries as retries
from intentnet.csp.from_dsh_goals import Agenda
from intentnet.csp.from_dsh_text import (
    LONGEST_GOAL,
    LONGEST_NOTE,
    LONGEST_VALUE,
    bounded,
    call_text,
    clip,
    closing_question,
)
from intentnet.csp.state import Belief, Decision, Doubt, Evidence
from intentnet.graph.expressions.functions import as_text
from intentnet.transcripts import entries
from intentnet.transcripts.entries import Entry, ToolCall, ToolResult

MOST_ENTRIES = 500
MOST_SUBAGENTS = 50
_MOST_OF_A_SUBAGENT = 100
ASKS, PROPOSES = "ask_user_question", "exit_plan_mode"
OBSERVED, CONCLUDED = 0.9, 0.6
"""Confidence goes by where a belief comes from. It is not measured."""


class Attempt(Struct, gc=False):
    number: int
    call: ToolCall
    reason: str
    result: ToolResult | None = None
    is_cut: bool = False
    has_failed: bool = False


class Session:
    def __init__(self, id: str, *, is_subagent: bool = False):
        self.id = id
        self._is_subagent = is_subagent
        self._handlers: dict[type[Entry], Callable[[Any], None]] = {
            entries.Prompt: self._prompt,
            entries.Reply: self._reply,
            entries.ToolCall: self._call,
            entries.ToolResult: self._result,
            entries.LateAnswer: self._late_answer,
            entries.Todos: self._todos,
            entries.GoalChange: self._goal,
            entries.PlanMode: self._plan_mode,
            entries.ApprovalAsked: self._approval_asked,
            entries.ApprovalDecided: self._approval_decided,
            entries.Summary: self._summary,
            entries.Subagent: self._subagent,
            entries.SubagentReport: self._report,
            entries.Inherited: self._inherited,
            entries.Turn: self._turn,
        }
        self._begin()

    def _begin(self) -> None:
        most = _MOST_OF_A_SUBAGENT if self._is_subagent else MOST_ENTRIES
        self.agenda = Agenda()
        self.attempts: deque[Attempt] = deque(maxlen=most)
        self.open: dict[int, Attempt] = {}
        self.decisions: deque[tuple[int, Decision]] = deque(maxlen=most)
        """Those that are not calls, each with its position."""
        self.conclusions: deque[tuple[int, str, str]] = deque(maxlen=most)
        """Position, text, and the subagent that reported it, if any."""
        self.summary: entries.Summary | None = None
        self.failures: dict[bytes, Attempt] = {}
        self.doubts: dict[str, tuple[int, Doubt]] = {}
        """By what would settle them."""
        self.subagents: dict[str, entries.Subagent] = {}
        self.seen: Counter[str] = Counter()
        """How many there were of what is bounded."""
        self.dropped: Counter[str] = Counter()
        self.calls = self.observations = 0
        self.outcome = ""
        """How the last turn ended, until the next prompt."""
        self.is_in_turn = False
        self._awaited: dict[str, Attempt] = {}
        self._last_failed: dict[str, tuple[bytes, Attempt]] = {}
        self._failed_tools: set[str] = set()
        self._asked: dict[str, entries.ApprovalAsked] = {}
        self._reason = self._question = ""
        self._question_at = 0

    def take(self, found: Iterable[Entry]) -> None:
        handlers = self._handlers
        for entry in found:
            handlers[type(entry)](entry)

    def evidence(self, position: int) -> list[Evidence]:
        return [Evidence(kind="event", ref=f"{self.id}#{position}")]

    def conclusion(self, id: str, position: int, text: str) -> Belief:
        return Belief(id=id, text=text, confidence=CONCLUDED, evidence=self.evidence(position))

    def _decide(self, at: Entry, kind: Any, text: str, reason: str = "") -> None:
        self.seen["decisions"] += 1
        decision = Decision(
            id=f"a{self.seen['decisions']}",
            kind=kind,
            text=clip(text, LONGEST_VALUE),
            reason=clip(reason, LONGEST_NOTE),
            evidence=self.evidence(at.position),
        )
        self.decisions.append((at.position, decision))

    def _doubt(self, key: str, at: int, kind: Any, text: str) -> None:
        self.seen["doubts"] += 1
        id, text = f"q{self.seen['doubts']}", clip(text, LONGEST_NOTE)
        self.doubts[key] = at, Doubt(id=id, kind=kind, text=text, evidence=self.evidence(at))
        self._bound(self.doubts, "uncertainty")

    def _bound(self, kept: dict[Any, Any], name: str | None, most: int = MOST_ENTRIES) -> None:
        if len(kept) > most:
            del kept[next(iter(kept))]
            if name:
                self.dropped[name] += 1

    def _prompt(self, prompt: entries.Prompt) -> None:
        if question := self.doubts.pop("question", None):
            self._decide(prompt, "answer", f"Asked: {question[1].text} The user replied: {prompt.text}")
        is_follow_up = bool(question) or self.outcome != "completed"
        self.agenda.prompt(prompt, self.evidence(prompt.position), is_follow_up=is_follow_up)
        self.outcome = self._question = ""

    def _reply(self, reply: entries.Reply) -> None:
        text = reply.text.strip()
        if reply.has_calls:
            self._question = ""
            self._reason = clip(f"{text}\n{reply.reasoning}".strip(), LONGEST_NOTE)
        elif text:
            # A subagent's notice can draw one more remark, which answers nothing.
            if question := closing_question(text):
                self._question, self._question_at = question, reply.position
            self._conclude(reply, text)

    def _conclude(self, at: Entry, text: str, subagent: str = "") -> None:
        self.seen["conclusions"] += 1
        self.conclusions.append((at.position, clip(text, LONGEST_VALUE), subagent))

    def _call(self, call: ToolCall) -> None:
        self.calls += 1
        attempt = Attempt(self.calls, call, self._reason)
        if len(call.arguments) > LONGEST_VALUE and call.tool not in (ASKS, PROPOSES):
            args, attempt.is_cut = bounded(call.args)
            call.arguments = as_text(args)
        self.attempts.append(attempt)
        self.open[attempt.number] = self._awaited[call.id] = attempt
        if len(self.open) > MOST_ENTRIES:
            self._bound(self.open, "uncertainty")
            self._bound(self._awaited, None)

    def _result(self, result: ToolResult) -> None:
        attempt = self._awaited.pop(result.id, None)
        if attempt is None:
            self.dropped["results_without_a_call"] += 1
            return
        self.open.pop(attempt.number, None)
        attempt.result, tool = result, attempt.call.tool
        has_failed = result.is_error or (tool in ("bash", "pwsh") and retries.command_failed(result.text))
        attempt.has_failed = has_failed
        if tool in (ASKS, PROPOSES) and not has_failed:
            self._heard(attempt.call, result)
        if len(result.text) > LONGEST_VALUE:
            result.text, attempt.is_cut = clip(result.text, LONGEST_VALUE), True
        self.observations += is_observation(attempt)
        if has_failed or tool in self._failed_tools:
            self._settle(attempt)

    def _settle(self, attempt: Attempt) -> None:
        """A retry takes the place of the failure before it, whether or not it fails too."""
        tool, args = attempt.call.tool, attempt.call.args
        key = retries.key_of(tool, args)
        self.failures.pop(key, None)
        if last := self._last_failed.get(tool):
            failed_key, failed = last
            # A call that was sent before the failure was known is no answer to it.
            if failed.result and failed.result.position < attempt.call.position:
                del self._last_failed[tool]
                old, new = retries.aim(tool, failed.call.args), retries.aim(tool, args)
                if tool in (ASKS, PROPOSES) or retries.corrects(old, failed.result.text, new):
                    self.failures.pop(failed_key, None)
        if attempt.has_failed:
            self.failures[key] = attempt
            self._last_failed[tool] = key, attempt
            self._failed_tools.add(tool)
            self._bound(self.failures, "uncertainty")
        elif not self.failures:
            self._failed_tools.clear()

    def _heard(self, call: ToolCall, result: ToolResult) -> None:
        if call.tool == PROPOSES:
            plan = call.args.get("plan") if isinstance(call.args, dict) else None
            if isinstance(plan, str):
                self.agenda.plan(plan)
                self._decide(result, "approval", f"The user approved the plan:\n{plan}")
            return
        self._answered(result, call.args, result.value)

    def _late_answer(self, late: entries.LateAnswer) -> None:
        both = entries.json_or_text(late.text)
        self._answered(late, both, both)

    def _answered(self, at: Entry, asking: Any, answering: Any) -> None:
        answers = {str(each.get("id")): each for each in _members(answering, "answers")}
        for question in _members(asking, "questions"):
            answer, asked = answers.get(str(question.get("id")), {}), str(question.get("question", ""))
            chosen = answer.get("selected")
            said = [*(chosen if isinstance(chosen, list) else []), answer.get("custom")]
            if text := ", ".join(str(each) for each in said if each):
                self.doubts.pop(f"asked {asked}", None)
                self._decide(at, "answer", f"Asked: {asked} The user answered: {text}")
            else:
                self._doubt(f"asked {asked}", at.position, "question", asked)

    def _todos(self, todos: entries.Todos) -> None:
        self.agenda.plan(todos.items)

    def _goal(self, change: entries.GoalChange) -> None:
        self.agenda.change(change, self.evidence(change.position), is_in_turn=self.is_in_turn)
        self.doubts.pop(f"goal {change.id}", None)
        if change.phase == "blocked":
            text = f"Blocked: {change.reason} (the goal: {change.text})"
            self._doubt(f"goal {change.id}", change.position, "doubt", text)

    def _plan_mode(self, mode: entries.PlanMode) -> None:
        self.doubts.pop("plan mode", None)
        if mode.is_active:
            text = "Plan mode is on: changes wait for an approved plan."
            self._doubt("plan mode", mode.position, "doubt", text)

    def _approval_asked(self, asked: entries.ApprovalAsked) -> None:
        self._asked[asked.id] = asked
        self._bound(self._asked, None)
        text = f"May {asked.tool} run? {asked.reason}"
        self._doubt(f"approval {asked.id}", asked.position, "question", text)

    def _approval_decided(self, decided: entries.ApprovalDecided) -> None:
        self.doubts.pop(f"approval {decided.id}", None)
        if asked := self._asked.pop(decided.id, None):
            self._decide(decided, "approval", f"Approval for {asked.tool}: {decided.outcome}", asked.reason)

    def _summary(self, summary: entries.Summary) -> None:
        self.summary = entries.Summary(summary.position, clip(summary.text, LONGEST_GOAL))

    def _subagent(self, subagent: entries.Subagent) -> None:
        self.subagents.setdefault(subagent.session, subagent)
        self._bound(self.subagents, "subagents", MOST_SUBAGENTS)

    def _report(self, report: entries.SubagentReport) -> None:
        if report.is_final:
            self._conclude(report, report.text, report.session)
        elif report.session in self.subagents or not self._is_subagent:  # a parent's message is an order
            self._conclude(report, report.text)

    def _inherited(self, mark: entries.Inherited) -> None:
        if self._is_subagent:
            self._begin()

    def _turn(self, turn: entries.Turn) -> None:
        if turn.phase == "start":
            self._question = ""
            self._last_failed.clear()
            self.is_in_turn = True
            return
        self.outcome, self.is_in_turn = turn.outcome, False
        self.doubts.pop("turn", None)
        if turn.outcome != "completed":
            text = f"The last turn ended early ({turn.outcome}). {turn.error}".strip()
            self._doubt("turn", turn.position, "failure", text)
        elif self._question:
            self._doubt("question", self._question_at, "question", self._question)
        else:
            self.agenda.turn_completed()


_BOOKKEEPING = {ASKS, PROPOSES, "todo_write", "create_goal", "get_goal", "update_goal", "structured_output"}


def is_observation(attempt: Attempt) -> bool:
    result = attempt.result
    return bool(result and result.text and not result.is_error and attempt.call.tool not in _BOOKKEEPING)


def doubt_of(attempt: Attempt) -> tuple[Any, str]:
    """The kind and text of the doubt that an open or failed call leaves."""
    call, result = attempt.call, attempt.result
    if call.tool == ASKS and (questions := _members(call.args, "questions")):
        return "question", clip(" ".join(str(each.get("question", "")) for each in questions), LONGEST_NOTE)
    if result:
        return "failure", f"{call_text(call.tool, call.args)} failed: {clip(result.text, LONGEST_NOTE)}"
    return "open_call", f"{call_text(call.tool, call.args)} has no result, and may or may not have run"


def _members(value: Any, key: str) -> list[dict[str, Any]]:
    members = value.get(key) if isinstance(value, dict) else None
    return [each for each in members if isinstance(each, dict)] if isinstance(members, list) else []
