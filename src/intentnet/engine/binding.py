"""Ties a graph to its subgraphs and tools, and reports what only they can reveal."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from weakref import WeakKeyDictionary

from intentnet import limits
from intentnet.credentials import Credentials
from intentnet.engine.program import Binding, Links, Program, Unit
from intentnet.engine.runs import Runs
from intentnet.graph.expressions import Condition
from intentnet.graph.loading import Graph, Part
from intentnet.graph.model import SUBGRAPH_PREFIX, pick_version
from intentnet.graph.plan import Node
from intentnet.graph.tool_info import Unusable
from intentnet.problems import IntentnetError, Location, Problem, suggest
from intentnet.tools.catalogue import Catalogue

# Each graph may call the next several times, so a few small ones can stand for very many nodes.
_MOST_NODES_UNFOLDED = 10 * limits.NODES

Stored = Mapping[str, Callable[[], Graph]]
"""The stored graphs by id, each compiled when it is asked for."""


class Binder:
    def __init__(
        self, catalogue: Catalogue, runs: Runs, credentials: Credentials, look_at_stored: Callable[[], Stored]
    ):
        self.catalogue = catalogue
        self.look_at_stored = look_at_stored
        self._runs = runs
        self._credentials = credentials
        self._bound: WeakKeyDictionary[Graph, tuple[Program, list[Problem]]] = WeakKeyDictionary()

    async def bind(self, graph: Graph, *, live: bool) -> tuple[Program, list[Problem]]:
        """The program can run only if no problem is an error. `live` starts the servers that it needs."""
        linker = _Linker(self, graph)
        tools = {**await self._runs.tools(linker.tool_names, live=live), **linker.missing}
        known = self._bound.get(graph)
        if known and known[0].links == linker.links and known[0].tools == tools:
            return known
        program = Program(linker.links, tools, self._credentials.mask)
        problems = [problem for each in linker.graphs for problem in each.problems]
        for unit in program.units:
            _check_tools(unit, problems)
        if self._credentials and (label := self._credentials.strong_found_in(program.encoded)):
            message = f"the graph holds the credential {label}, and a run would store it"
            problems.append(Problem("credential_in_graph", message, "", "Pass it as an input instead."))
        self._bound[graph] = program, problems
        return program, problems


class _Linker:
    """Walks from a graph to every subgraph that it can reach."""

    def __init__(self, binder: Binder, graph: Graph):
        self._binder = binder
        self._positions: dict[Part, int] = {}
        self._callers: list[Part] = []
        self._measures: list[tuple[int, int]] = []  # for each link: depth, and nodes with subgraphs unfolded
        self.graphs = {graph: None}
        self.links: Links = []
        self.tool_names: dict[str, None] = {}
        self.missing: dict[str, Unusable] = {}
        self._link(graph.root)

    @cached_property
    def _stored(self) -> Stored:
        return self._binder.look_at_stored()

    def _link(self, part: Part) -> int:
        if part in self._positions:
            return self._positions[part]
        if part in self._callers:
            route = " -> ".join(each.id for each in [*self._callers[self._callers.index(part) :], part])
            raise self._refusal(
                part, "cycle", f"these graphs call each other: {route}", "Use a loop instead."
            )
        self._check_depth(part, len(self._callers))
        self._callers.append(part)
        subgraphs = {}
        for name in part.tool_names:
            resolved = self._binder.catalogue.unalias(name)
            if not resolved.startswith(SUBGRAPH_PREFIX):
                self.tool_names[name] = None
            elif called := self._find(name, resolved.removeprefix(SUBGRAPH_PREFIX), part):
                subgraphs[name] = self._link(called)
        self._callers.pop()
        self._measure(part, subgraphs)
        self._positions[part] = len(self.links)
        self.links.append((part, subgraphs))
        return len(self.links) - 1

    def _find(self, tool: str, graph_id: str, caller: Part) -> Part | None:
        scope: Part | None = caller
        private_ids: list[str] = []
        while scope:
            if found := pick_version(graph_id, scope.private):
                return scope.private[found]
            private_ids += scope.private
            scope = scope.outer
        if found := pick_version(graph_id, self._stored):
            graph = self._stored[found]()
            self.graphs[graph] = None
            return graph.root
        hint = suggest(graph_id, [*private_ids, *self._stored], "graphs")
        self.missing[tool] = Unusable("unknown_tool", f"there is no graph '{graph_id}'", hint)
        return None

    def _measure(self, part: Part, subgraphs: dict[str, int]) -> None:
        depth, size = 0, len(part.plan.nodes)
        if subgraphs:
            called = [
                self._measures[subgraphs[n.spec.tool]] for n in part.plan.nodes if n.spec.tool in subgraphs
            ]
            depth = 1 + max((each for each, _ in called), default=0)
            size += sum(each for _, each in called)
            self._check_depth(part, depth)
        if size > _MOST_NODES_UNFOLDED:
            message = f"with its subgraphs it has more than {_MOST_NODES_UNFOLDED:,} nodes"
            raise self._refusal(part, "too_many_nodes", message, None)
        self._measures.append((depth, size))

    def _check_depth(self, part: Part, depth: int) -> None:
        if depth > limits.SUBGRAPH_DEPTH:
            message = f"subgraphs are nested more than {limits.SUBGRAPH_DEPTH} deep"
            raise self._refusal(part, "too_deep", message, None)

    def _refusal(self, part: Part, code: str, message: str, hint: str | None) -> IntentnetError:
        problems = [problem for graph in self.graphs for problem in graph.problems]
        return IntentnetError.of([part.findings.document.problem((), code, message, hint), *problems])


def _check_tools(unit: Unit, problems: list[Problem]) -> None:
    findings = unit.part.findings.into(problems)
    for node, binding in zip(unit.plan.nodes, unit.bindings, strict=True):
        if not node.spec.tool:  # reported as missing
            continue
        if unusable := binding.unusable:
            report = findings.warn if node.fallback and unusable.code != "ambiguous_tool" else findings.error
            report(("nodes", node.index, "tool"), unusable.code, unusable.message, unusable.suggestion)
            continue
        binding.parameters.check_written(node, binding.tool, findings)
        for location in _boundaries_without_cdp(node, binding):
            message = f"`boundaries` is empty: no CDP capability is bound to {binding.tool.name}"
            findings.warn(location, "no_cdp", message, "Add a *.cdp.json file and list it in cdp.bindings.")


def _boundaries_without_cdp(node: Node, binding: Binding) -> Iterable[Location]:
    if binding.tool.semantics:
        return
    conditions: list[tuple[Location, Condition | None]] = [
        (("nodes", node.index, "guard"), node.guard),
        (("nodes", node.index, "check"), node.check),
        *((("edges", edge.index, "when"), edge.condition) for edge in (*node.outgoing, *node.reviews)),
    ]
    for location, condition in conditions:
        if condition and any("boundaries" in each.variables for each in condition.expressions):
            yield location
