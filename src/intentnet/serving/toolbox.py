"""The tools that a model sees. Their schemas and descriptions are derived from the operations."""

import inspect
import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from intentnet.credentials import Credentials
from intentnet.documents import Document, conform, parse_document, plain_json
from intentnet.graph.model import split_version
from intentnet.operations import agent, csp_agent, graphgpt, learning, templates  # noqa: F401  (they fill SERVED)
from intentnet.operations.context import SERVED, Context
from intentnet.operations.replies import brief_problems
from intentnet.planning.library import StoredGraph
from intentnet.problems import IntentnetError, shorten, suggest
from intentnet.schemas import BadSchema, Schema

MOST_GRAPH_TOOLS = 40
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
# The APIs behind the hosts refuse a whole request over one tool that breaks these.
_PARAMETER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_NOT_AT_THE_TOP = ("allOf", "anyOf", "oneOf", "not", "enum")


class Definition(Struct, frozen=True):
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool = False


class Reply(Struct, frozen=True):
    value: dict[str, Any]
    is_error: bool = False
    """The call was refused. A run that failed is not an error."""

    @property
    def json(self) -> str:
        return msgspec.json.encode(self.value).decode()

    @property
    def text(self) -> str:
        """What the model reads: JSON, unless the reply is Markdown, perhaps with a notice."""
        return "\n\n".join(self.value.values()) if "markdown" in self.value else self.json


def operation_tools(context: Context) -> list[Definition]:
    return [_definition(name) for name, each in SERVED.items() if each.is_offered(context.workspace.config)]


def graph_tools(context: Context) -> list[Definition]:
    """The stored graphs as they are now."""
    credentials = context.workspace.config.credentials
    return [_graph_definition(graph, credentials) for graph in _servable_graphs(context).values()]


async def call(context: Context, name: str, arguments: dict[str, Any]) -> Reply:
    try:
        arguments = plain_json(arguments, None)
        offered = [each.name for each in operation_tools(context)]
        if name in offered:
            schema = _definition(name).input_schema
            document = Document(_with_objects_parsed(_without_unused(arguments, schema), schema))
            typed, problems = conform(document, _arguments_type(name))
            if problems:
                raise IntentnetError.of(problems)
            return Reply(await SERVED[name].function(context, **msgspec.structs.asdict(typed)))
        graphs = _servable_graphs(context)
        if name not in graphs:
            hint = suggest(name, [*offered, *graphs], "tools")
            raise IntentnetError("unknown_tool", f"there is no tool '{shorten(name)}'", hint)
        input = _with_objects_parsed(arguments, graphs[name].input_schema)
        return Reply(await agent.intent_run(context, graph=graphs[name].id, input=input))
    except IntentnetError as error:
        return refusal(context, error)


def refusal(context: Context, error: IntentnetError) -> Reply:
    problems = context.workspace.config.credentials.mask(brief_problems(error.problems))
    return Reply({"ok": False, "problems": problems}, is_error=True)


@cache
def _arguments_type(name: str) -> type[Struct]:
    _, *parameters = inspect.signature(SERVED[name].function).parameters.values()
    fields: list[Any] = [
        (each.name, each.annotation, *([] if each.default is each.empty else [each.default]))
        for each in parameters
    ]
    return msgspec.defstruct(name, fields, kw_only=True, forbid_unknown_fields=True)


@cache
def _definition(name: str) -> Definition:
    _, components = msgspec.json.schema_components([_arguments_type(name)])
    schema = {key: value for key, value in components[name].items() if key != "title" and value != []}
    schema["properties"] = {key: _without_null(each) for key, each in schema["properties"].items()}
    return Definition(name, inspect.getdoc(SERVED[name].function) or "", schema, SERVED[name].read_only)


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """Null only stands for leaving the argument out, and plain schemas suit more models."""
    rest = {key: value for key, value in schema.items() if key != "anyOf" and value is not None}
    options = [each for each in schema.get("anyOf", [{}]) if each.get("type") != "null"]
    return rest | (options[0] if len(options) == 1 else {"anyOf": options})


def _without_unused(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Some models fill the optional arguments that they do not use with null, or with empty text."""
    optional = schema["properties"].keys() - schema.get("required", ())
    return {
        key: value
        for key, value in arguments.items()
        if key not in optional
        or not (value is None or (value == "" and _forbids_text(schema["properties"][key])))
    }


def _with_objects_parsed(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Some hosts send an object, list or number as JSON text. Where text is allowed, it stays text."""
    properties, parsed = schema.get("properties"), dict(arguments)
    for key, value in arguments.items():
        if isinstance(value, str) and isinstance(properties, dict) and _forbids_text(properties.get(key)):
            with suppress(IntentnetError):  # validation names the mismatch
                parsed[key] = parse_document(value, key, "json").data
    return parsed


def _forbids_text(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return isinstance(options, list) and all(map(_forbids_text, options))
    return "type" in schema and "string" not in str(schema["type"])


def _servable_graphs(context: Context) -> dict[str, StoredGraph]:
    if not context.workspace.config.serve.graph_tools:
        return {}
    named = ((split_version(each.id)[0], each) for each in context.workspace.library.look().latest())
    usable = [(name, graph) for name, graph in named if _TOOL_NAME.fullmatch(name) and name not in SERVED]
    # What a model saved must not crowd out the user's own.
    return dict(sorted(usable, key=lambda pair: pair[1].is_draft)[:MOST_GRAPH_TOOLS])


@lru_cache(maxsize=2 * MOST_GRAPH_TOOLS)
def _graph_definition(graph: StoredGraph, credentials: Credentials) -> Definition:
    description = credentials.mask(". ".join(filter(None, [graph.intent, graph.description])))
    schema = credentials.mask(_input_schema(graph))
    return Definition(split_version(graph.id)[0], shorten(description, 500), schema)


def _input_schema(graph: StoredGraph) -> dict[str, Any]:
    """A host rejects the whole list over one bad schema, so that graph gets an open one."""
    with suppress(BadSchema):
        if len(msgspec.json.encode(graph.input_schema)) < 8000:
            Schema(graph.input_schema)
            # Protocol revisions before 2026 allow no `true` or `false` for a property's schema.
            properties = {
                name: each if isinstance(each, dict) else {}
                for name, each in graph.input_schema.get("properties", {}).items()
            }
            if all(map(_PARAMETER_NAME.fullmatch, properties)):
                plain = {key: each for key, each in graph.input_schema.items() if key not in _NOT_AT_THE_TOP}
                return plain | {"type": "object", "properties": properties}
    return {"type": "object", "properties": {}}
