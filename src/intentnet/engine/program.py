"""A graph with its subgraphs and the facts about its tools: all that a run needs, fixed when it starts."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from intentnet.documents import Document
from intentnet.graph.arguments import Parameters
from intentnet.graph.expressions import Condition
from intentnet.graph.loading import Graph, Part
from intentnet.graph.model import SUBGRAPH_PREFIX
from intentnet.graph.plan import Node
from intentnet.graph.tool_info import ToolInfo, Unusable
from intentnet.problems import listing

# The host reports a command that exits with an error as a result like any other.
_DEFAULT_CHECKS = {"dsh:bash": Condition("get(data, 'exitCode', 0) == 0")}

Tools = Mapping[str, ToolInfo | Unusable]
Links = list[tuple[Part, dict[str, int]]]
"""Each graph with, for its tool names that are subgraphs, their positions here. Callers come last."""


@dataclass(slots=True, eq=False)
class Binding:
    """What a node's `tool` turned out to be."""

    tool: ToolInfo
    parameters: Parameters
    subgraph: int | None = None
    unusable: Unusable | None = None


class Unit:
    """One graph of a program."""

    def __init__(self, part: Part, bindings: dict[str, Binding]):
        self.part = part
        self.plan = part.plan
        self.bindings = [bindings[node.spec.tool] for node in self.plan.nodes]
        self.parameters = Parameters(self.plan.spec.input, applies_defaults=True)
        pairs = zip(self.plan.nodes, self.bindings, strict=True)
        self.checks = [node.check or _DEFAULT_CHECKS.get(binding.tool.name) for node, binding in pairs]
        self.start_reasons = [_start_reason(node) for node in self.plan.nodes]
        self.ends = [node for node in self.plan.nodes if not node.is_followed and not node.is_standby]

    def as_tool(self) -> ToolInfo:
        reads_only = all(binding.tool.effect == "read" for binding in self.bindings)
        name = SUBGRAPH_PREFIX + self.part.id
        return ToolInfo(name, "read" if reads_only else "write", input_schema=self.plan.spec.input)


class _StoredUnit(Struct, omit_defaults=True):
    document: int
    private_path: list[str] = []
    subgraphs: dict[str, int] = {}


class _StoredProgram(Struct):
    documents: list[tuple[str | None, Any]]
    """Each file's absolute path, and what it held."""
    units: list[_StoredUnit]
    tools: dict[str, ToolInfo | Unusable]


class Program:
    def __init__(self, links: Links, tools: Tools, mask: Callable[[Any], Any] = lambda value: value):
        self._mask = mask
        self.links = links
        self.tools = tools
        self.units: list[Unit] = []
        bindings = {name: _bind(name, tool) for name, tool in tools.items()}
        for part, subgraphs in links:
            called = {
                name: Binding(self.units[unit].as_tool(), self.units[unit].parameters, unit)
                for name, unit in subgraphs.items()
            }
            self.units.append(Unit(part, bindings | called if called else bindings))
        self.root = self.units[-1]
        self.tool_names = sorted({tool.name for tool in tools.values() if isinstance(tool, ToolInfo)})

    @cached_property
    def indispensable_tools(self) -> list[str]:
        """Those of the nodes that have no fallback."""
        pairs = (pair for unit in self.units for pair in zip(unit.plan.nodes, unit.bindings, strict=True))
        needed = {binding.tool.name for node, binding in pairs if not node.fallback}
        return [name for name in self.tool_names if name in needed]

    @cached_property
    def documents(self) -> list[Document]:
        return list(dict.fromkeys(part.findings.document for part, _ in self.links))

    @cached_property
    def encoded(self) -> bytes:
        positions = {document: position for position, document in enumerate(self.documents)}
        units = [_StoredUnit(positions[part.findings.document], part.path, subs) for part, subs in self.links]
        documents = [(document.absolute_file, document.data) for document in self.documents]
        tools = {name: self._as_stored(tool) for name, tool in self.tools.items()}
        return msgspec.json.encode(_StoredProgram(documents, units, tools))

    def _as_stored(self, tool: ToolInfo | Unusable) -> ToolInfo | Unusable:
        if isinstance(tool, Unusable):
            return tool
        # A server may echo a credential in what it says of its tools.
        return replace(tool, description="", output_schema=None, input_schema=self._mask(tool.input_schema))

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.encoded)

    @classmethod
    def decode(cls, encoded: bytes) -> "Program":
        stored = msgspec.json.decode(encoded, type=_StoredProgram)
        graphs = [Graph(Document(data, file)) for file, data in stored.documents]
        links = []
        for unit in stored.units:
            part = graphs[unit.document].root
            for name in unit.private_path:
                part = part.private[name]
            links.append((part, unit.subgraphs))
        return cls(links, stored.tools)


def has_file(encoded: bytes) -> bool:
    """Whether a file held an encoded program's own graph. Nothing is compiled."""
    stored = msgspec.json.decode(encoded, type=_StoredProgram)
    return stored.documents[stored.units[-1].document][0] is not None


def digest_of(encoded: bytes) -> bytes:
    return hashlib.sha256(encoded).digest()[:16]


def _bind(name: str, tool: ToolInfo | Unusable) -> Binding:
    if isinstance(tool, Unusable):
        return Binding(ToolInfo(name, "read"), Parameters(None), unusable=tool)
    return Binding(tool, Parameters(tool.input_schema))


def _start_reason(node: Node) -> str:
    """Why the node runs, when no condition has a part in it."""
    awaited = dict.fromkeys(each.id for each in (*node.predecessors, *node.named))
    return f"after {listing(awaited, 5)}" if awaited else "it waits for nothing"
