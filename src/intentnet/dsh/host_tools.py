"""The host's tools for graphs: `dsh:NAME`, its MCP tools as `mcp::SERVER:TOOL`, and the `agent` node."""

import hashlib
import re
from functools import partial
from typing import Any

from intentnet.dsh.channel import HostError
from intentnet.dsh.host import LIVE_CALL, HostTool, LiveCall
from intentnet.graph.tool_info import ToolInfo, Unusable
from intentnet.problems import shorten, suggest
from intentnet.tools import names as spelling
from intentnet.tools.errors import OutcomeUnknown, ToolError
from intentnet.tools.host_effects import HOST_EFFECTS
from intentnet.tools.mcp_servers.results import result_value
from intentnet.tools.provider import Caller

_AGENT = ToolInfo(
    "agent",
    "write",
    "Give a task to a subagent of the host. The result is its last text, or with `schema` an object.",
    {
        "type": "object",
        "properties": {
            "prompt": {"type": "string", "minLength": 1},
            "schema": {"type": "object", "description": "A JSON Schema with an object at its root."},
        },
        "required": ["prompt"],
        "additionalProperties": False,
    },
)
# The tool was started, and what it did is not known.
_UNKNOWN_CODES = ("TOOL_TIMEOUT", "WEB_FETCH_TIMEOUT", "ABORTED", "INVALID_TOOL_OUTPUT")
# The host gives its MCP client's errors no code.
_UNANSWERED = re.compile(r"(MCP error -?\d+: )?(Request timed out|Connection closed|fetch failed)")
_LONGEST_HOST_NAME = 64
_SHELLS = ("bash", "pwsh")
# The last line of a persistent shell's text. For `pwsh`, none means 0.
_EXIT_CODE = re.compile(r"\[(?:Command finished with exit code|exit code:) (-?\d+)\]")
_SHELL_RESET = re.compile(r"The persistent \w+ shell was reset;")


class HostTools:
    """The provider. It answers for the session whose call is being served."""

    async def find(self, name: str, *, live: bool) -> ToolInfo | Unusable | None:
        if not _is_the_hosts(name):
            return None
        if tool := _visible(name):
            return _AGENT if name == _AGENT.name else _described(tool)
        if name == _AGENT.name:
            return Unusable("unavailable_tool", "this session has no `subagent` tool, so it starts no agent")
        hint = suggest(name, [_graph_name(each) for each in _tools()], "host's tools")
        return Unusable("unknown_tool", f"this DSH session has no tool '{name}' for graphs", hint)

    async def tools(self, *, refresh: bool) -> list[ToolInfo]:
        return [*map(_described, _tools().values()), *([_AGENT] if _visible(_AGENT.name) else [])]

    def caller(self, name: str) -> Caller | None:
        return partial(_call, name) if _is_the_hosts(name) else None

    async def close(self) -> None:
        pass


def _tools() -> dict[str, HostTool]:
    return call.tools if (call := LIVE_CALL.get()) else {}


def _is_the_hosts(name: str) -> bool:
    """Also where this session lacks the tool: nothing outside the sandbox may stand in for it."""
    if parts := spelling.split(name):
        return _visible(name) is not None or any(each.startswith(f"mcp__{parts[0]}__") for each in _tools())
    return name == _AGENT.name or name.startswith("dsh:")


def _visible(name: str) -> HostTool | None:
    if parts := spelling.split(name):
        return _tools().get(_host_name(*parts))
    if name == _AGENT.name:
        return _tools().get("subagent")
    tool = _tools().get(name.removeprefix("dsh:"))
    return tool if tool and _graph_name(tool.name) == name else None


def _graph_name(host_name: str) -> str:
    canonical = spelling.canonical(host_name)
    return canonical if spelling.split(canonical) else f"dsh:{host_name}"


def _host_name(server: str, tool: str) -> str:
    """DSH rewrites a name that a model's API would refuse, and ends it with a hash."""
    joined = f"mcp__{server}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", joined)
    if plain == joined and len(plain) <= _LONGEST_HOST_NAME:
        return plain
    suffix = "_" + hashlib.sha256(f"{server}\0{tool}".encode()).hexdigest()[:12]
    return plain[: _LONGEST_HOST_NAME - len(suffix)] + suffix


def _described(tool: HostTool) -> ToolInfo:
    name = _graph_name(tool.name)
    # The host describes an MCP tool's envelope and a persistent shell's text, which a graph never sees.
    is_unwrapped = spelling.split(name) or (tool.name in _SHELLS and tool.output == {"type": "string"})
    output = None if is_unwrapped else tool.output or None
    return ToolInfo(name, HOST_EFFECTS.get(tool.name, "write"), tool.description, tool.parameters, output)


async def _call(name: str, arguments: dict[str, Any]) -> Any:
    call, tool = LIVE_CALL.get(), _visible(name)
    if not call or not tool:
        raise ToolError(f"this DSH session has no tool '{name}' for graphs")
    if name == _AGENT.name:
        return await _start_agent(call, arguments["prompt"], arguments.get("schema"))
    try:
        outcome = await call.request("execute", name=tool.name, args=arguments)
    except HostError as error:
        raise OutcomeUnknown(str(error)) from None
    is_mcp, value = spelling.split(name) is not None, outcome.get("value")
    if failure := outcome.get("error"):
        is_unknown = failure.get("code") in _UNKNOWN_CODES or (
            is_mcp and _UNANSWERED.fullmatch(failure["message"])
        )
        raise (OutcomeUnknown if is_unknown else ToolError)(failure["message"])
    if is_mcp:
        return result_value(value.get("structuredContent"), value["content"], is_error=False)
    return _command_result(value) if tool.name in _SHELLS else value


def _command_result(value: Any) -> Any:
    """The persistent shell of the `minimal` preset gives one text, which gets the other shell's shape."""
    if isinstance(value, str):
        before, _, last = value.rpartition("\n")
        if _SHELL_RESET.match(last):
            raise OutcomeUnknown(f"the host's shell ended before the command did: {before[-300:]}")
        text, code = (before, int(found[1])) if (found := _EXIT_CODE.fullmatch(last)) else (value, 0)
        stdout = {"text": text, "truncated": "<response clipped>" in text}
        return {"exitCode": code, "stdout": stdout, "stderr": {"text": "", "truncated": False}}
    if value.get("timedOut"):
        raise OutcomeUnknown("the host stopped the command at its timeout")
    if "stopped" in value:
        raise OutcomeUnknown(f"the command's job was stopped: {value['stopped']}")
    if value.get("kind") == "promoted":
        raise OutcomeUnknown(f"the command passed the host's timeout, and goes on as job {value['jobId']}")
    return value


async def _start_agent(call: LiveCall, prompt: str, schema: dict[str, Any] | None) -> Any:
    request: dict[str, Any] = {"prompt": [{"type": "text", "text": prompt}]}
    if schema is not None:
        request["outputSchema"] = schema
    try:
        ended = await call.request("subagent", label=shorten(" ".join(prompt.split()), 60), request=request)
    except HostError as error:
        raise ToolError(f"the host's subagent failed: {error}") from None
    if ended["stopReason"] == "aborted":
        raise OutcomeUnknown("the subagent was stopped before it finished")
    text = "".join(block["text"] for block in ended.get("output", []) if block["type"] == "text")
    if schema is not None and "structured" not in ended:
        raise ToolError(f"the subagent gave no result that fits the schema. It said: {shorten(text)}")
    if ended["stopReason"] != "completed":
        raise ToolError(f"the subagent did not finish: {ended['stopReason']}")
    return text if schema is None else ended["structured"]
