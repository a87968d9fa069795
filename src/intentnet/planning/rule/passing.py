"""What "it" stands for where no field's name shows that: the whole result of the step before."""

from intentnet.planning.rule.memory import Memory
from intentnet.planning.rule.ports import Port, meaning
from intentnet.planning.rule.steps import Step, Wire
from intentnet.planning.rule.toolset import Toolset, may_change_things
from intentnet.planning.rule.wording import Wording

_CONTENT = meaning("content text body data")
_MESSAGE = meaning("message")


def pass_results(wording: Wording, toolset: Toolset, memory: Memory, steps: list[Step]) -> None:
    """In "get the log and save it", the log is the text to save."""
    for at, target in enumerate(steps):
        wanted = text_parameter(toolset, target.tool)
        if not wanted or _is_given(wording, target, wanted):
            continue
        before = steps[:at] if wording.hands_over(target.clause) else []
        within = [step for step in steps if step.clause == target.clause]  # "save the log to a.txt"
        sources = [
            step
            for step in before + within
            if step.tool != target.tool and not may_change_things(toolset.tools[step.tool])
        ]
        if not sources or (source := sources[-1]).waits_for(target):
            continue
        whole, *parts = toolset.results(source.tool)
        if len(parts) == 1 and parts[0].kind == "string":  # the result only wraps a text
            whole, parts = parts[0], []
        # Examples, or a field of the same name, say better what is passed.
        if not memory.together[source.tool, target.tool] and not any(p.name & wanted.name for p in parts):
            target.wires[wanted.key] = source, Wire(1, whole, wanted, is_certain=True)
            target.after.append(source)


def _is_given(wording: Wording, step: Step, wanted: Port) -> bool:
    """Unquoted words from another clause were meant for another step."""
    value = step.values.get(wanted.key)
    return bool(value) and (str(value) in wording.quote(step.clause) or wording.has_quoted(value, step.span))


def is_spelled_out(wording: Wording, toolset: Toolset, step: Step, wanted: Port) -> bool:
    """No result may take the place of the text in `write "done" to a.txt`."""
    return (
        wanted is text_parameter(toolset, step.tool)
        and wording.has_quoted(step.values.get(wanted.key), step.clause)
        and not wording.points_back(step.clause)
    )


def text_parameter(toolset: Toolset, tool: int) -> Port | None:
    """The message of `send_message` is what it sends. That of `git_commit` is not what it commits."""
    names = _CONTENT | (_MESSAGE & toolset.name_terms(tool))
    free = (port for port in toolset.required(tool) if not port.schema.keys() & {"enum", "format", "pattern"})
    return next((port for port in free if port.kind == "string" and port.name and port.name <= names), None)
