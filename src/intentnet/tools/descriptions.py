"""MCP tool descriptions, as servers send them and as `catalogs` files list them."""

from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from intentnet.documents import read_document
from intentnet.graph.tool_info import Effect, ToolInfo
from intentnet.problems import IntentnetError
from intentnet.tools import names
from intentnet.tools.provider import Warn, warning

Listing = list[dict[str, Any]]


def is_description(entry: Any) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("name"), str)


def effect_of(*, read_only: bool, idempotent: bool) -> Effect:
    return "read" if read_only else "idempotent" if idempotent else "write"


def describe(name: str, entry: dict[str, Any]) -> ToolInfo:
    """A field of the wrong type counts as absent, which never makes a tool look safer."""

    def field(key: str, kind: type) -> Any:
        return entry[key] if isinstance(entry.get(key), kind) else None

    hints = field("annotations", dict) or {}
    return ToolInfo(
        name=name,
        effect=effect_of(
            read_only=hints.get("readOnlyHint") is True, idempotent=hints.get("idempotentHint") is True
        ),
        description=field("description", str) or "",
        input_schema=field("inputSchema", dict),
        output_schema=_schema_of_value(field("outputSchema", dict)),
    )


def _schema_of_value(schema: dict[str, Any] | None) -> dict[str, Any] | None:
    """A graph sees a result without its lone `result` wrapper."""
    properties = schema.get("properties") if schema else None
    if not schema or not isinstance(properties, dict) or properties.keys() != {"result"}:
        return schema
    inner = properties["result"] if isinstance(properties["result"], dict) else {}
    return inner | {key: schema[key] for key in ("$defs", "definitions") if key in schema}


class CatalogFiles:
    """Tools that can be planned with and validated against, but that nothing serves."""

    def __init__(self, paths: list[Path], warn: Warn):
        self._paths = paths
        self._warn = warn

    @cached_property
    def tools(self) -> dict[str, ToolInfo]:
        found: dict[str, ToolInfo] = {}
        for path in self._paths:
            try:
                for entry in _read_entries(path):
                    name = names.canonical(entry["name"])
                    found.setdefault(name, describe(name, entry))
            except IntentnetError as error:
                for problem in error.problems:
                    self._warn(replace(problem, severity="warning"))
        return found

    @cached_property
    def by_bare_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.tools:
            found.setdefault(names.bare(name), []).append(name)
        return found


def _read_entries(path: Path) -> Listing:
    data = read_document(path).data
    entries = data.get("tools") if isinstance(data, dict) else data
    if not isinstance(entries, list) or not all(map(is_description, entries)):
        problem = warning("bad_catalog", "it is not a list of MCP tool descriptions that each have a 'name'")
        raise IntentnetError.of([replace(problem, file=str(path))])
    return entries
