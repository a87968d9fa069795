"""Adds a framework's work to the state that it was given. Only settled doubts are taken out."""

import copy
from collections.abc import Iterable
from typing import Any, Literal
from uuid import uuid4

import msgspec

from intentnet.csp.adapters.leaving import OPEN
from intentnet.csp.arguments import check_state
from intentnet.csp.state import Belief, Call, Decision, Doubt, Evidence, Goal, State, Step, now
from intentnet.graph.expressions.functions import as_text
from intentnet.problems import shorten


def _signature(call: Call) -> str:
    return f"{call.tool} {as_text(msgspec.to_builtins(call.args, order='sorted'))}"


class Continuation:
    """`position` names an event of the framework: a message's id, or a task's number."""

    def __init__(self, given: State | None, kind: str, ref: str):
        if given is not None:
            check_state(given)
        self.state = copy.deepcopy(given) if given else State(id=uuid4().hex[:8])
        self.state.captured_at = now()
        self.state.source.kind, self.state.source.ref = kind, ref
        self._prefix, self._count = f"{kind}-{uuid4().hex[:4]}", 0
        self._settled: set[str] = set()
        self._unsettled: dict[str, list[str]] = {}
        for decision in self.state.decision_trace:
            if decision.call and decision.call.status != "ok":
                self._unsettled.setdefault(_signature(decision.call), []).append(decision.call.id)
        self._concluded = False
        self._done: set[str] = set()

    def goal(self, text: str, position: str) -> None:
        self.state.goal_stack.append(Goal(id=self._id(), text=text, evidence=self._event(position)))

    def step(self, text: str) -> Step:
        self.state.plan_tree.append(Step(id=self._id(), text=text))
        return self.state.plan_tree[-1]

    def finish(self, step: Step) -> None:
        step.status = "done"
        self._done.add(step.id)

    def conclusion(self, text: str, position: str) -> None:
        if text.strip():
            self._concluded = True
            self.state.belief_set.append(Belief(id=self._id(), text=text, evidence=self._event(position)))

    def call(
        self,
        tool: str,
        args: Any,
        status: Literal["ok", "failed", "open"],
        result: Any,
        reason: str,
        position: str,
    ) -> None:
        # Providers reuse their call ids, so each call gets a new one.
        call = Call(id=self._id(), tool=tool, args=args, status=status, result=result)
        signature = _signature(call)
        what, proof = shorten(signature), [Evidence(kind="call", ref=call.id)]
        self.state.decision_trace.append(
            Decision(self._id(), "call", what, reason, call, self._event(position))
        )
        if status == "ok":
            self._settled.update(self._unsettled.pop(signature, ()))
            found = f"{what} gave: {as_text(result)}"
            self.state.belief_set.append(Belief(self._id(), found, "observation", proof, confidence=0.9))
            return
        self._unsettled.setdefault(signature, []).append(call.id)
        if status == "open":
            self.state.uncertainty.append(Doubt(self._id(), "open_call", f"{what} has no result", proof))
        else:
            failure = f"{what} failed: {as_text(result)}"
            self.state.uncertainty.append(Doubt(self._id(), "failure", failure, proof))

    def result(self) -> State:
        state = self.state
        state.uncertainty = [doubt for doubt in state.uncertainty if not self._is_settled(doubt)]
        self._finish_parents(state.plan_tree)
        if self._concluded and (prompt := state.handoff.continuation_prompt):
            # Left in place, it would send the next agent to do the same work.
            state.decision_trace.append(
                Decision(self._id(), "choice", f"{state.source.kind} took up: {prompt}")
            )
            state.handoff.continuation_prompt = ""
        return state

    def _is_settled(self, doubt: Doubt) -> bool:
        calls = {each.ref for each in doubt.evidence if each.kind == "call"}
        return doubt.kind in ("failure", "open_call") and bool(calls) and calls <= self._settled

    def _finish_parents(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self._finish_parents(step.children)
            worked_on = any(child.id in self._done for child in step.children)
            if worked_on and step.status in OPEN and not any(each.status in OPEN for each in step.children):
                self.finish(step)

    def _id(self) -> str:
        self._count += 1
        return f"{self._prefix}-{self._count}"

    def _event(self, position: str) -> list[Evidence]:
        return [Evidence(kind="event", ref=f"{self.state.source.ref}#{position}")]
