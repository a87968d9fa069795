"""Writes the occurrences of a routine as the nodes of one graph."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from intentnet.graph.tool_info import Effect
from intentnet.learning.mining.binding import Binder, Row, Unexplained, unused
from intentnet.learning.mining.parts import EACH, Path, expression, parts
from intentnet.learning.mining.routines import Routine
from intentnet.learning.mining.shell import ACTIVE
from intentnet.learning.mining.steps import Step, command_name


class Draft:
    """Raises `Unexplained` if no graph fits."""

    def __init__(self, routine: Routine, effect_of: Callable[[str], Effect], unvaried: dict[str, Any]):
        self.binder = Binder(unvaried)
        self.nodes: list[dict[str, Any]] = []
        self.fallbacks: dict[str, str] = {}
        self._routine, self._effect_of = routine, effect_of
        self._known: list[dict[str, Any]] = [{} for _ in routine]
        self._written: list[tuple[dict[str, Any], tuple[Step, ...]]] = []
        roles = list(zip(*(each.steps for each in routine), strict=True))
        for steps in sorted(roles, key=lambda steps: sum(_share_before(other, steps) for other in roles)):
            self._add(steps)

    def body(self) -> dict[str, Any]:
        used = str([(node["args"], node.get("for_each")) for node in self.nodes])
        ends = [node["id"] for node, _ in self._written if not re.search(rf"nodes\.{node['id']}\b", used)]
        return {
            "input": self.binder.schema(),
            "nodes": self.nodes,
            **({"fallbacks": self.fallbacks} if self.fallbacks else {}),
            "output": {name: f"${{nodes.{name}}}" for name in ends},
        }

    def _add(self, steps: tuple[Step, ...]) -> None:
        over = self._list_of(steps) if steps[0].members else None
        calls = [
            (call, Row(number, self._routine[number].episode.request, self._scope(number, over, index)))
            for number, step in enumerate(steps)
            for index, call in enumerate(step.members or [step])
            if index < 20
        ]
        node = self._node(calls)
        if over:
            node["for_each"] = f"${{{over}}}"
            if "review" in node:
                node["max_parallel"] = 1
        rescues = [(call.rescue, row) for call, row in calls if call.rescue and not over]
        if rescues:
            standby = self._node([each for each in rescues if each[0].kind == rescues[0][0].kind])
            why = f"it took over when {node['id']} failed, in {len(rescues)} of {len(steps)} traces"
            self.fallbacks[f"{node['id']}->{standby['id']}"] = why
        elif any(step.was_retried for step in steps) and self._effect_of(node["tool"]) != "write":
            node["retry"] = {"attempts": 3}
        if waits := self._waits(node, steps):
            node["depends_on"] = waits
        self._written.append((node, steps))
        for known, step in zip(self._known, steps, strict=True):
            known |= _expressions(f"nodes.{node['id']}", step.result)

    def _node(self, calls: list[tuple[Step, Row]]) -> dict[str, Any]:
        first = calls[0][0]
        tool = first.call.tool
        # A command that is kept whole is one word, between marks.
        words = [word for each in command_name(first.args) for word in each.replace(ACTIVE, " ").split()[:1]]
        name = "_".join(words)[:24] or re.split(":|__", tool)[-1]
        # A description is for the person watching, and differs each time without meaning anything.
        labels = {"description": first.args["description"]} if is_labelled(first.args) else {}
        keys = Counter(frozenset(step.args) for step, _ in calls).most_common(1)[0][0]
        calls = [(step, row) for step, row in calls if keys <= step.args.keys()]
        rows = [row for _, row in calls]
        args = {
            key: f"Run {name}"
            if key in labels
            else self.binder.bind(key, [s.args[key] for s, _ in calls], rows)
            for key in calls[0][0].args
            if key in keys
        }
        node: dict[str, Any] = {"id": unused(name, [n["id"] for n in self.nodes]), "tool": tool, "args": args}
        if self._effect_of(tool) != "read":
            node["review"] = True
        self.nodes.append(node)
        return node

    def _list_of(self, steps: tuple[Step, ...]) -> str:
        lists = Counter(
            expression(f"nodes.{node['id']}", step.over[1])
            for node, earlier in self._written
            for source, step in zip(earlier, steps, strict=True)
            if step.over and step.over[0] is source
        )
        if not lists:
            raise Unexplained
        return lists.most_common(1)[0][0]

    def _scope(self, number: int, over: str | None, index: int) -> dict[str, Any]:
        known = self._known[number]
        if over is None:
            return known
        items = known.get(over)
        scope = _expressions("item", items[index]) if isinstance(items, list) and index < len(items) else {}
        for node, steps in self._written:
            for member in steps[number].members[index : index + 1]:
                scope |= _expressions(expression(f"nodes.{node['id']}", (EACH,)), member.result)
        return scope | known

    def _waits(self, node: dict[str, Any], steps: tuple[Step, ...]) -> list[str]:
        """Writes keep their order, and a read keeps its side of a write if it never changed sides."""
        waits: list[str] = []
        implied: set[str] = set()
        used = str((node["args"], node.get("for_each")))
        for earlier, others in reversed(self._written):
            writes = ("review" in node) + ("review" in earlier)
            pairs = zip(others, steps, strict=True)
            if writes == 2 and any(a.at < b.at < m.at for a, b in pairs for m in a.members if b.members):
                raise Unexplained  # Two fan-outs cannot take turns.
            if re.search(rf"nodes\.{earlier['id']}\b", used):
                implied.add(earlier["id"])
            is_ordered = writes == 2 or (writes == 1 and _share_before(others, steps) >= 0.95)
            if is_ordered and earlier["id"] not in implied:
                waits.append(earlier["id"])
            if is_ordered or earlier["id"] in implied:
                implied.update(earlier.get("depends_on", ()))
        return waits[::-1]


def is_labelled(args: dict[str, Any]) -> bool:
    return "description" in args and bool(command_name(args))


def _share_before(first: tuple[Step, ...], second: tuple[Step, ...]) -> float:
    return sum(a.at < b.at for a, b in zip(first, second, strict=True)) / len(first)


def _expressions(start: str, value: Any) -> dict[str, Any]:
    found: list[tuple[Path, Any]] = parts(value) if value is not None else []
    known = {expression(start, path): part for path, part in found}
    for path, part in found:
        if isinstance(part, list) and part:
            whole = expression(start, path)
            known[f"{whole}[-1]"] = part[-1]
            if all(isinstance(each, dict) for each in part):
                for key in (key for key in part[0] if all(key in each for each in part)):
                    known[f"[{expression('each', (key,))} for each in {whole}]"] = [
                        each[key] for each in part
                    ]
                    known[expression(f"{whole}[-1]", (key,))] = part[-1][key]
    return known
