"""From a graph's keys to a plan: every name resolved, every expression parsed, every problem reported."""

from collections import Counter
from collections.abc import Collection, Iterable

from msgspec import UNSET

from intentnet import limits
from intentnet.graph.advice import advise
from intentnet.graph.expressions import Condition, Expression, ExpressionError, Template
from intentnet.graph.findings import Findings
from intentnet.graph.model import REVIEW, Body
from intentnet.graph.ordering import order_steps
from intentnet.graph.plan import Edge, Node, Plan
from intentnet.problems import Location, suggest
from intentnet.schemas import BadSchema, Schema

_WHERE_IT_EXISTS = {
    "data": "`data` exists in an edge's `when` and in `check`. Elsewhere, write nodes.ID.",
    "item": "`item` exists in `args` and `check` of a node with `for_each`. To skip items, filter that list.",
    "index": "`index` exists in `args` and `check` of a node with `for_each`.",
    "loop": "`loop` exists on the nodes of a loop and on their edges.",
    "boundaries": "`boundaries` exists in conditions.",
}


def compile_plan(spec: Body, findings: Findings) -> Plan:
    """The plan can run only if `findings` holds no error."""
    return _Compiler(spec, findings).compile()


class _Compiler:
    def __init__(self, spec: Body, findings: Findings):
        self._plan = Plan(spec)
        self._findings = findings
        self._input_keys: Collection[str] | None = None
        # These are judged once the loops are known.
        self._loop_readers: list[tuple[Location, Node]] = []
        self._passes_named: list[tuple[Location, Node]] = []

    def compile(self) -> Plan:
        plan, spec = self._plan, self._plan.spec
        if len(spec.nodes) > limits.NODES:
            self._findings.error(
                ("nodes",), "too_many_nodes", f"a graph is limited to {limits.NODES:,} nodes"
            )
            return plan
        self._check_input_schema()
        self._declare_nodes()
        for node in plan.nodes:
            self._link_node(node)
        self._link_edges()
        self._link_fallbacks()
        if spec.output is not UNSET:
            plan.output = self._template(spec.output, ("output",), None, {"input"})
        if self._edges_are_few_enough() and order_steps(plan, self._findings):
            self._check_loop_names()
            advise(plan, self._findings)
        return plan

    def _edges_are_few_enough(self) -> bool:
        """Each of these costs a look at many others."""
        conditional = [edge for edge in self._plan.edges.values() if edge.condition]
        backward = [edge for edge in conditional if edge.target and edge.target.index <= edge.source.index]
        if len(backward) > limits.BACKWARD_EDGES:
            message = f"at most {limits.BACKWARD_EDGES:,} edges with a `when` may point back"
            hint = "List the nodes in the order they run, or move loops into subgraphs."
            self._findings.error(("edges", backward[-1].index), "too_many_edges", message, hint)
            return False
        for node, count in Counter(edge.source for edge in conditional if edge.rivals).most_common(1):
            if count > limits.ELSE_EDGES:
                message = f"at most {limits.ELSE_EDGES} edges with `else` may leave one node"
                hint = "Lead one `else` to a `value` node, and have the others depend on that."
                self._findings.error(("nodes", node.index), "too_many_edges", message, hint)
                return False
        return True

    def _check_input_schema(self) -> None:
        schema = self._plan.spec.input
        if schema is None:
            return
        hint = "Write {type: object, properties: {name: {type: string}}, required: [name]}."
        try:
            Schema(schema)
        except BadSchema as error:
            self._findings.error(("input",), "bad_schema", f"it is not a JSON Schema: {error}", hint)
            return
        describes_object = {"type", "properties", "required", "$ref", "allOf", "anyOf", "oneOf"} & set(schema)
        if schema and (schema.get("type", "object") != "object" or not describes_object):
            self._findings.error(("input",), "bad_schema", "it must be the JSON Schema of an object", hint)
        self._input_keys = schema.get("properties")

    def _declare_nodes(self) -> None:
        for index, spec in enumerate(self._plan.spec.nodes):
            node = Node(index, spec.id, spec)
            self._plan.nodes.append(node)
            if spec.id == REVIEW or spec.id in self._plan.by_id:
                message = f"the id '{spec.id}' is already taken"
                self._findings.error(("nodes", index, "id"), "duplicate_node", message, "Give it another id.")
            elif spec.id:
                self._plan.by_id[spec.id] = node

    def _link_node(self, node: Node) -> None:
        spec, at = node.spec, ("nodes", node.index)
        for position, name in enumerate(spec.depends_on):
            if found := self._find(name, (*at, "depends_on", position)):
                node.depends_on.append(found)
        everywhere = {"input", "loop"}
        per_call = everywhere if spec.for_each is None else {*everywhere, "item", "index"}
        if isinstance(spec.args, str) and not spec.args.startswith("${"):
            message = "`args` must be an object, or one ${expression} that gives an object"
            self._findings.error((*at, "args"), "wrong_type", message, "Write {name: value}.")
        elif spec.args is not None:
            node.args = self._template(spec.args, (*at, "args"), node, per_call)
        if spec.for_each is not None:
            items = spec.for_each
            if isinstance(items, str):
                items = items.strip() if "${" in items else f"${{{items}}}"
            node.for_each = self._template(items, (*at, "for_each"), node, everywhere)
        if spec.guard is not None:
            node.guard = self._condition(spec.guard, (*at, "guard"), node, {*everywhere, "boundaries"})
        if spec.check is not None:
            node.check = self._condition(spec.check, (*at, "check"), node, {*per_call, "data", "boundaries"})

    def _link_edges(self) -> None:
        for index, spec in enumerate(self._plan.spec.edges):
            at = ("edges", index)
            source = self._find(spec.source, (*at, "from"))
            target = None if spec.target == REVIEW else self._find(spec.target, (*at, "to"))
            edge = Edge(index, spec, source or self._plan.nodes[0], target)
            if spec.when is not None:
                names = {"input", "loop", "data", "boundaries"}
                condition = self._condition(spec.when, (*at, "when"), edge, names)
                edge.condition = None if condition and condition.is_default else condition
            if source and (target or spec.target == REVIEW):
                self._plan.edges[index] = edge
                (source.outgoing if target else source.reviews).append(edge)
        for node in self._plan.nodes:
            conditional = [edge for edge in node.outgoing if edge.condition and not edge.condition.has_else]
            for edge in (*node.outgoing, *node.reviews):
                if edge.condition and edge.condition.has_else:
                    edge.rivals = conditional

    def _link_fallbacks(self) -> None:
        for pair, why in self._plan.spec.fallbacks.items():
            at = ("fallbacks", pair)
            first, _, second = (part.strip() for part in pair.partition("->"))
            if not (first and second):
                self._findings.error(at, "bad_fallback", f"'{pair}' does not name two nodes", 'Write "a->b".')
                continue
            primary, fallback = self._find(first, at), self._find(second, at)
            if not (primary and fallback):
                continue
            if primary.fallback:
                hint = f'Chain them: "{primary.fallback.id}->{second}".'
                self._findings.error(at, "bad_fallback", f"'{first}' already has a fallback", hint)
                continue
            primary.fallback, primary.fallback_why = fallback, why
            fallback.primaries.append(primary)

    def _find(self, name: str, at: Location) -> Node | None:
        node = self._plan.by_id.get(name)
        if node is None and name:  # a blank name was reported as missing
            hint = suggest(name, self._plan.by_id, "nodes")
            self._findings.error(at, "unknown_node", f"there is no node '{name}'", hint)
        return node

    def _template(self, value: object, at: Location, reader: Node | None, variables: set[str]) -> Template:
        template = Template(value)
        for location, error in template.errors:
            self._findings.error((*at, *location), error.code, str(error), error.suggestion)
        for location, expression in template.expressions:
            self._resolve([expression], (*at, *location), reader, variables)
        return template

    def _condition(
        self, written: str | bool, at: Location, reader: Node | Edge, variables: set[str]
    ) -> Condition | None:
        try:
            condition = Condition(written)
        except ExpressionError as error:
            code = "bad_condition" if error.code == "bad_expression" else error.code
            self._findings.error(at, code, str(error), error.suggestion)
            return Condition(True)  # so that the edge still counts as conditional in later checks
        if condition.has_else and isinstance(reader, Node):
            self._findings.error(
                at, "bad_condition", "`else` has a meaning on edges only", "Negate the test."
            )
        self._resolve(condition.expressions, at, reader, variables)
        return condition

    def _resolve(
        self, expressions: Iterable[Expression], at: Location, reader: Node | Edge | None, variables: set[str]
    ) -> None:
        for expression in expressions:
            for name in sorted(expression.variables - variables):
                self._findings.error(at, "unknown_name", f"there is no `{name}` here", _WHERE_IT_EXISTS[name])
            if reader and "loop" in expression.variables:
                self._loop_readers.append((at, reader if isinstance(reader, Node) else reader.source))
            if self._input_keys is not None:
                for key in sorted(key for key in expression.input_keys if key not in self._input_keys):
                    hint = suggest(key, self._input_keys, "inputs")
                    self._findings.warn(at, "unknown_input", f"`input` declares no '{key}'", hint)
            for aspect, name in expression.named:
                node = self._find(name, at)
                if node and aspect == "passes":
                    self._passes_named.append((at, node))
                if node and reader:
                    (reader.passes_read if aspect == "passes" else reader.named).append(node)

    def _check_loop_names(self) -> None:
        for at, node in self._loop_readers:
            if not node.loop:
                message = f"there is no `loop` here: '{node.id}' is on no loop"
                self._findings.error(at, "unknown_name", message, _WHERE_IT_EXISTS["loop"])
        for at, node in self._passes_named:
            if not node.loop:
                message = f"'{node.id}' is on no loop, so it has no passes"
                self._findings.error(at, "unknown_name", message, f"Write nodes.{node.id}.")
