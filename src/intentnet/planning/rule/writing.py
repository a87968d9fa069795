"""Linked steps as a graph. Values from the request go into its input, never into its text."""

import re
from graphlib import TopologicalSorter
from typing import Any

from intentnet.planning.plans import Plan
from intentnet.planning.rule.ports import Port, accessor, resolved
from intentnet.planning.rule.steps import Step, Wire
from intentnet.planning.rule.toolset import Toolset, short_name
from intentnet.planning.rule.wording import Wording
from intentnet.schemas import BadSchema, Schema


def write_plan(wording: Wording, toolset: Toolset, steps: list[Step]) -> Plan:
    ids: dict[Step, str] = {}
    for step in TopologicalSorter({step: step.after for step in steps}).static_order():
        ids[step] = _unused(_identifier(short_name(toolset.tools[step.tool]), "step"), set(ids.values()))
    plan = Plan(None, {}, [], 0, "rule")
    schemas: dict[str, Any] = {}
    nodes = []
    for step, node_id in ids.items():
        tool = toolset.tools[step.tool]
        node: dict[str, Any] = {"id": node_id, "tool": tool.name, "args": {}}
        for port in toolset.parameters(step.tool):
            if port.key in step.wires:
                source, wire = step.wires[port.key]
                node["args"][port.key] = _reference(ids[source], wire, node)
            elif port.key in step.values or port.required:
                name = _unused(_identifier(port.key, "value"), set(schemas))
                schemas[name] = _standalone(port, tool.input_schema)
                node["args"][port.key] = f"${{input.{name}}}"
                if port.key in step.values:
                    plan.input[name] = step.values[port.key]
                elif "default" not in schemas[name]:
                    plan.missing.append(name)
        feeders = {source for source, _ in step.wires.values()}
        if only_order := [ids[source] for source in step.after if source not in feeders]:
            node["depends_on"] = only_order
        nodes.append(node)
        plan.reasons[node_id] = _reason(wording, step, ids)
    schema = {"type": "object", "properties": schemas, "required": list(schemas)}
    plan.graph = {"id": "_".join(ids.values())[:60], "intent": wording.text, "input": schema, "nodes": nodes}
    return plan


def _reference(source: str, wire: Wire, node: dict[str, Any]) -> Any:
    """A list that feeds a single value makes `node` a fan-out."""
    route, wanted = wire.given.route, wire.wanted.kind
    path = f"nodes.{source}{accessor(route)}"
    if None in route:
        at = route.index(None)
        items, within = f"nodes.{source}{accessor(route[:at])}", accessor(route[at + 1 :])
        if wanted == "array" and wire.given.kind != "array":
            return f"${{[each{within} for each in {items}]}}"
        if node.setdefault("for_each", f"${{{items}}}") == f"${{{items}}}":
            path = f"item{within}"
    if wanted == "string" and wire.given.kind != "string" and (wire.given.kind or not route):
        path = f"str({path})"
    return [f"${{{path}}}"] if wanted == "array" and wire.given.kind not in ("", "array") else f"${{{path}}}"


def _standalone(port: Port, root: Any) -> dict[str, Any]:
    """The parameter's schema without what refers to the tool's."""
    schema = resolved(port.schema, root)
    try:
        Schema(schema)
    except BadSchema:
        schema = {"type": port.kind} if port.kind in ("array", "object") else {}
    return schema


def _reason(wording: Wording, step: Step, ids: dict[Step, str]) -> str:
    asked = f"it matches “{wording.quote(step.clause)}”"
    parts = [asked if step.is_named else "the examples or another step call for it"]
    parts += [f"`{key}` comes from {ids[source]}" for key, (source, _) in step.wires.items()]
    return "; ".join(parts)


def _identifier(text: str, otherwise: str) -> str:
    name = re.sub(r"[^a-z0-9_]", "", re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", text).lower()).strip("_")[:50]
    return name if name[:1].isalpha() and accessor((name,))[0] == "." else f"{otherwise}_{name}".rstrip("_")


def _unused(name: str, taken: set[str]) -> str:
    return next(
        each for n in range(1, len(taken) + 2) if (each := f"{name}_{n}" if n > 1 else name) not in taken
    )
