"""A state as CrewAI tasks, and a crew's work as a state."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec

from intentnet.credentials import Credentials
from intentnet.csp.adapters.leaving import DEFAULT_SIZE, check_continuable, open_steps
from intentnet.csp.adapters.returning import Continuation
from intentnet.csp.arguments import require
from intentnet.csp.briefings import briefing
from intentnet.csp.masking import masked
from intentnet.csp.state import State, Step
from intentnet.problems import IntentnetError, missing_extra

try:
    from crewai import Agent, Crew, CrewOutput, Task, TaskOutput
except ImportError as error:
    raise missing_extra("The CrewAI adapter", "crewai") from error

_NAME = "csp:"
"""Followed by a step's id, it names that step's task, and so its output."""
_EXPECTED = "The result of this step, with every fact that you found and that later steps need."
_RAISED = ("Error executing tool: ", "I encountered an error while trying to use the tool.")
_CALL_IN_TEXT = re.compile(
    r"(.*?)^Action: *([^\n]+)\s+Action Input:(.*?)\nObservation: (.*)", re.DOTALL | re.MULTILINE
)
"""How a model without native tool calls asks for one, with the result that CrewAI appends."""


class HandedTask(Task):  # type: ignore[misc, unused-ignore]
    """A task whose text is not a template, and whose context begins with the briefing."""

    findings: str = ""
    """Not a finished task in `context`: a crew that has such a task outside its own list cannot be copied."""

    def interpolate_inputs_and_add_conversation_history(self, inputs: dict[str, Any]) -> None:
        super().interpolate_inputs_and_add_conversation_history({})

    def execute_sync(self, agent: Any = None, context: str | None = None, tools: Any = None) -> Any:
        return super().execute_sync(agent, self._briefed(context), tools)

    def execute_async(self, agent: Any = None, context: str | None = None, tools: Any = None) -> Any:
        return super().execute_async(agent, self._briefed(context), tools)

    async def aexecute_sync(self, agent: Any = None, context: str | None = None, tools: Any = None) -> Any:
        return await super().aexecute_sync(agent, self._briefed(context), tools)

    def _briefed(self, context: str | None) -> str:
        since = f"\n## Done since this briefing\n{context}" if context else ""
        return _literal(self.findings + since)


def to_crewai(
    state: State,
    agent: Agent | None = None,
    size: int = DEFAULT_SIZE,
    *,
    credentials: Credentials | None = None,
) -> list[Task]:
    """A task for each open step, or else one for the job. Each sees the briefing and the tasks before it."""
    check_continuable(state)
    state = masked(state, credentials)
    work = [(step.id, step.text) for step in open_steps(state.plan_tree)] or [("", _whole_job(state))]
    shared = {"expected_output": _EXPECTED, "agent": agent, "findings": briefing(state, size)}
    return [HandedTask(name=_NAME + id, description=_literal(text), **shared) for id, text in work]


def from_crewai(crew: CrewOutput | Crew, state: State | None = None) -> State:
    """`state` is the one that the tasks were made from. Pass the crew itself if it stopped partway."""
    require("crew", crew, CrewOutput | Crew, "a crew, or what its `kickoff` gave")
    is_crew = isinstance(crew, Crew)
    outputs = [task.output for task in crew.tasks if task.output] if is_crew else crew.tasks_output
    if state is None and any((output.name or "").startswith(_NAME) for output in outputs):
        hint = "Pass the state that to_crewai was given: from_crewai(output, state)."
        raise IntentnetError("state_dropped", "these tasks continue a state, which is missing", hint)
    work = Continuation(state, "crewai", str(crew.id) if is_crew else "")
    handed = {_NAME + step.id: step for step in open_steps(work.state.plan_tree)}
    for number, output in enumerate(outputs):
        step: Step | None = handed.get(output.name or "")
        if step is None and output.name != _NAME:
            step = work.step(output.description)
        if state is None:
            work.goal(output.description, str(number))
        # With `result_as_answer` the answer is a tool's output, which must stay quoted data.
        if output.raw not in _read_calls(output, work, str(number)):
            work.conclusion(output.raw, str(number))
        if step:
            work.finish(step)
    for task in crew.tasks if is_crew else ():
        if not task.output and not isinstance(task, HandedTask):
            work.step(task.description)
    return work.result()


def _whole_job(state: State) -> str:
    goals = "\n".join(goal.text for goal in state.goal_stack if goal.status == "active")
    if job := state.handoff.continuation_prompt or goals:
        return job
    cause = f"state {state.id} has no open step, active goal or continuation prompt"
    raise IntentnetError("nothing_to_continue", cause)


def _literal(text: str) -> str:
    """CrewAI fills these two in anywhere in a prompt, and has no escape for them."""
    return re.sub(r"\{(tools|tool_names)\}", r"{ \1 }", text)


def _read_calls(output: TaskOutput, work: Continuation, position: str) -> list[Any]:
    """Gives their results."""
    errors = {each.failure.as_agent_message() for each in output.tool_failures}
    results = []
    for tool, args, reason, result in _calls(output.messages):
        failed = isinstance(result, str) and (result.lstrip().startswith(_RAISED) or result in errors)
        status: Literal["ok", "failed", "open"] = "open" if result is None else "failed" if failed else "ok"
        work.call(tool, _parsed(args), status, result, reason, position)
        results.append(result)
    return results


def _calls(messages: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, Any, str, Any]]:
    """The tool, arguments, reason and result of each."""
    waiting: dict[str, tuple[str, Any, str]] = {}
    for message in messages:
        text = message["content"] or ""
        for call in message.get("tool_calls") or ():
            waiting[call["id"]] = call["function"]["name"], call["function"]["arguments"], text
        if asked := waiting.pop(message.get("tool_call_id", ""), None):
            yield *asked, text
        elif message["role"] == "assistant" and (found := _CALL_IN_TEXT.match(str(text))):
            thought, tool, args, result = found.groups()
            yield tool.strip(), args.strip(), thought.removeprefix("Thought:").strip(), result
    for asked in waiting.values():
        yield *asked, None


def _parsed(arguments: Any) -> Any:
    try:
        return msgspec.json.decode(arguments) if isinstance(arguments, str) else arguments
    except msgspec.DecodeError:
        return arguments
