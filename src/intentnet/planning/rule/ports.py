"""What a tool takes and gives, and how well one tool's result fits another's parameter."""

import json
import keyword
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.rule.lexicon import FILLER
from intentnet.planning.terms import terms

Route = tuple[str | None, ...]
"""Keys into a result. None stands for each item of a list."""
_DEEPEST = 4
_MOST_PORTS = 120


class Port(NamedTuple):
    route: Route
    schema: dict[str, Any]
    kind: str
    """Its JSON type, or nothing when that is not known."""
    name: frozenset[str]
    required: bool = False

    @property
    def key(self) -> str:
        return str(self.route[0])

    @property
    def about(self) -> frozenset[str]:
        return meaning(" ".join([*filter(None, self.route), str(self.schema.get("description", ""))[:200]]))

    @property
    def holds(self) -> frozenset[str]:
        """The terms of its format, or else of its name."""
        return meaning(str(self.schema.get("format", ""))) or self.name


def properties(schema: Any) -> dict[str, Any]:
    found = schema.get("properties") if isinstance(schema, dict) else None
    return found if isinstance(found, dict) else {}


def resolved(schema: Any, root: Any) -> dict[str, Any]:
    """Past a local `$ref`, and past the choice between a type and null."""
    for _ in range(_DEEPEST):
        if not isinstance(schema, dict):
            break
        choices = schema.get("anyOf") or schema.get("oneOf")
        choices = [each for each in choices if each != {"type": "null"}] if isinstance(choices, list) else []
        if str(schema.get("$ref")).startswith("#/"):
            inner = root
            for key in schema["$ref"].split("/")[1:]:
                inner = inner.get(key) if isinstance(inner, dict) else None
        elif len(choices) == 1:
            inner = choices[0]
        else:
            break
        rest = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf")}
        schema = inner | rest if isinstance(inner, dict) else rest
    return schema if isinstance(schema, dict) else {}


def kind_of(schema: Any) -> str:
    kind = schema.get("type") if isinstance(schema, dict) else None
    kinds = [each for each in kind if each != "null"] if isinstance(kind, list) else [kind]
    return kinds[0] if len(kinds) == 1 and isinstance(kinds[0], str) else ""


@lru_cache(maxsize=1 << 14)
def meaning(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if term not in FILLER and not term.isdigit())


def _port(route: Route, schema: dict[str, Any], required: bool = False) -> Port:
    keys = [key for key in route if key]
    return Port(route, schema, kind_of(schema), meaning(keys[-1] if keys else ""), required)


def parameters(tool: ToolInfo) -> list[Port]:
    root = tool.input_schema or {}
    required = root["required"] if isinstance(root.get("required"), list) else []
    schemas: dict[str, Any] = {key: {} for key in required if isinstance(key, str)} | properties(root)
    return [_port((key,), resolved(schema, root), key in required) for key, schema in schemas.items()]


def results(tool: ToolInfo) -> list[Port]:
    """The whole result and its parts, the shallow ones first."""
    root = tool.output_schema or {}
    found = [_port((), resolved(root, root))]
    for port in found:
        if len(port.route) < _DEEPEST and len(found) < _MOST_PORTS:
            found += _parts(port, root)
    return found[:_MOST_PORTS]


def _parts(port: Port, root: dict[str, Any]) -> Iterator[Port]:
    if port.kind == "array" and None not in port.route:
        yield _port((*port.route, None), resolved(port.schema.get("items"), root))
    for key, schema in properties(port.schema).items():
        yield _port((*port.route, key), resolved(schema, root))


def type_fit(given: Port, wanted: Port) -> float:
    """1 when the value can be passed as it is, less when it may be or must become text, 0 when it cannot."""
    formats = given.schema.get("format"), wanted.schema.get("format")
    if all(formats) and formats[0] != formats[1]:
        return 0
    if not given.kind or not wanted.kind:
        return 0.7
    if given.kind == wanted.kind == "array":
        items = {kind_of(port.schema.get("items")) for port in (given, wanted)} - {""}
        return float(len(items) < 2 or items == {"integer", "number"})
    if given.kind == wanted.kind or (given.kind, wanted.kind) == ("integer", "number"):
        return 1
    if (given.kind, wanted.kind) == ("number", "integer"):
        return 0.7
    if wanted.kind == "array":
        return 0.7 * (kind_of(wanted.schema.get("items")) in ("", given.kind))
    return 0.4 * (wanted.kind == "string" and "enum" not in wanted.schema and given.kind != "boolean")


def name_fit(given: Port, wanted: Port, giver: frozenset[str]) -> float:
    """`giver` is the tool's own name: the `id` that `find_user` gives is a `user_id`."""
    if not given.name or not wanted.name:
        return 0
    if given.name == wanted.name:
        return 1
    same_format = given.schema.get("format", 0) == wanted.schema.get("format")
    shared = len(given.name & wanted.name) / len(given.name | wanted.name)
    implied = len(wanted.name & (given.about | giver)) / len(wanted.name)
    described = len(given.name & wanted.about) / len(given.name)
    return max(0.8 * same_format, 0.4 * shared + 0.4 * implied + 0.15 * described)


def accessor(keys: Route) -> str:
    def step(key: str | None) -> str:
        if key is None:
            return "[0]"
        is_plain = key.isidentifier() and key.isascii() and not keyword.iskeyword(key)
        return f".{key}" if is_plain else f"[{json.dumps(key, ensure_ascii=False)}]"

    return "".join(map(step, keys))
