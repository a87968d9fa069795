"""Cognitive state from a run of an intent graph, so that a waiting run can be handed on."""

from collections import Counter
from typing import Any

from intentnet.csp.arguments import require
from intentnet.csp.from_dsh_session import MOST_ENTRIES, OBSERVED
from intentnet.csp.from_dsh_text import LONGEST_NOTE, bounded, call_text, clip
from intentnet.csp.state import Belief, Call, Decision, Doubt, Evidence, Goal, Source, State, Step, now
from intentnet.engine.report import Run
from intentnet.graph.expressions.functions import as_text

_GOAL_STATUS: dict[str, Any] = {
    "ok": "done",
    "failed": "blocked",
    "rejected": "abandoned",
    "cancelled": "abandoned",
}
_STEP_STATUS: dict[str, Any] = {
    "ok": "done",
    "failed": "failed",
    "skipped": "skipped",
    "rejected": "skipped",
    "in_doubt": "in_progress",
}
_CALL_STATUS: dict[str, Any] = {"ok": "ok", "failed": "failed"}


def run_to_csp(run: Run, intent: str) -> State:
    """`run` is what `show_run` gives. Evidence reads `RUN#PATH`, with the path of a node or an item."""
    require("run", run, Run, "what `show_run` gives")
    require("intent", intent, str, "text")
    goal = Goal(id="g1", text=intent or f"Run {run.graph}", status=_GOAL_STATUS.get(run.status, "active"))
    goal.evidence = _evidence(run, "input")
    state = State(
        id=run.run_id,
        captured_at=now(),
        source=Source(kind="run", ref=run.run_id, graph=run.graph),
        goal_stack=[goal],
    )
    walk = _Walk(run, state)
    state.plan_tree = walk.steps(run.nodes, "")
    walk.bound()
    for name, value in (("input", run.input), ("output", run.output)):
        if value or value == 0:
            text = f"The run's {name}: {as_text(bounded(value)[0])}"
            belief = Belief(id=f"run-{name}", text=text, kind="observation", confidence=OBSERVED)
            belief.evidence = _evidence(run, name)
            state.belief_set.append(belief)
    state.uncertainty += [_waiting(run, item) for item in run.pending[:MOST_ENTRIES]]
    walk.left_out["uncertainty"] += len(run.pending[MOST_ENTRIES:])
    if run.reason and not state.uncertainty:
        text, evidence = clip(run.reason, LONGEST_NOTE), _evidence(run, "output")
        state.uncertainty.append(Doubt(id="run-reason", kind="failure", text=text, evidence=evidence))
    state.source.left_out = dict(+walk.left_out)
    return state


def _evidence(run: Run, path: str) -> list[Evidence]:
    return [Evidence(kind="event", ref=f"{run.run_id}#{path}")]


def _waiting(run: Run, item: dict[str, Any]) -> Doubt:
    about = call_text(item["tool"], item["args"]) if "tool" in item else "its result"
    text = (
        f"{item['path']} waits for a person ({' or '.join(item['answers'])}) on {about}: "
        f"{clip(item['reason'], LONGEST_NOTE)}. The id to answer is {item['id']}."
    )
    kind: Any = "open_call" if item["kind"] == "in_doubt" else "question"
    return Doubt(id=item["id"], kind=kind, text=text, evidence=_evidence(run, item["path"]))


class _Walk:
    def __init__(self, run: Run, state: State):
        self._run, self._state = run, state
        self._calls: list[tuple[str, str, dict[str, Any]]] = []
        self.left_out: Counter[str] = Counter()

    def steps(self, nodes: dict[str, dict[str, Any]], above: str) -> list[Step]:
        return [self._step(above + id, node, node.get("tool")) for id, node in nodes.items()]

    def _step(self, path: str, node: dict[str, Any], tool: str | None) -> Step:
        text = f"{path}: {call_text(tool, node.get('args'))}" if tool else path
        step = Step(id=path, text=text, status=_STEP_STATUS.get(node["status"], "pending"), tool=tool)
        if "items" in node:
            items = [self._step(f"{path}[{item['index']}]", item, tool) for item in node["items"]]
            # The node stands for its items once there are too many to list, and open ones come first.
            kept = {each.id for each in sorted(items, key=lambda s: s.status == "done")[:MOST_ENTRIES]}
            step.children = [each for each in items if each.id in kept]
            self.left_out["plan_tree"] += len(items) - len(kept)
        elif "nodes" in node:
            step.children = self.steps(node["nodes"], f"{path}/")
        elif node["status"] != "skipped" and (node.get("attempts") or node["status"] in _CALL_STATUS):
            self._calls.append((path, tool or path, node))
        if step.status == "skipped":
            self._state.decision_trace.append(
                Decision(
                    id=f"d-{path}",
                    kind="approval" if node["status"] == "rejected" else "choice",
                    text=f"{path} was {node['status']}",
                    reason=clip(node["reason"], LONGEST_NOTE),
                    evidence=_evidence(self._run, path),
                )
            )
        elif step.status == "pending" and any(each.status == "done" for each in step.children):
            step.status = "in_progress"
        return step

    def bound(self) -> None:
        """Words the latest calls, in the order in which they were made, and every failure."""
        state, calls = self._state, sorted(self._calls, key=lambda each: each[2].get("started") or "")
        self.left_out["decision_trace"] += len(state.decision_trace[:-MOST_ENTRIES])
        del state.decision_trace[:-MOST_ENTRIES]
        for number, (path, tool, node) in enumerate(calls, 1):
            evidence = _evidence(self._run, path)
            if number > len(calls) - MOST_ENTRIES:
                evidence = self._add_call(f"call_{number}", path, tool, node)
            else:
                self.left_out.update(decision_trace=1, belief_set=int(node["status"] == "ok"))
            if node["status"] == "failed" and len(state.uncertainty) >= MOST_ENTRIES:
                self.left_out["uncertainty"] += 1
            elif node["status"] == "failed":
                text = f"{path} failed: {clip(node['reason'], LONGEST_NOTE)}"
                state.uncertainty.append(Doubt(id=f"u-{path}", kind="failure", text=text, evidence=evidence))

    def _add_call(self, id: str, path: str, tool: str, node: dict[str, Any]) -> list[Evidence]:
        status, reason = _CALL_STATUS.get(node["status"], "open"), clip(node["reason"], LONGEST_NOTE)
        args, is_args_cut = bounded(node.get("args"))
        result, is_cut = bounded(reason if status == "failed" else node["result"])
        call = Call(id=id, tool=tool, args=args, status=status, result=result)
        call.truncated = is_cut or is_args_cut
        text, evidence = f"{path}: {call_text(tool, args)}", _evidence(self._run, path)
        decision = Decision(id=f"d-{path}", kind="call", text=text, reason=reason, evidence=evidence)
        decision.call = call
        self._state.decision_trace.append(decision)
        evidence = [Evidence(kind="call", ref=id), *evidence]
        if status == "ok":
            text = f"{text} gave: {clip(as_text(result), LONGEST_NOTE)}"
            belief = Belief(id=f"b-{path}", text=text, kind="observation", confidence=OBSERVED)
            belief.evidence = evidence
            self._state.belief_set.append(belief)
        return evidence
