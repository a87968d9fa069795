"""A command's arguments and options, derived from its operation's signature."""

import types
import typing
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Literal

import click
from msgspec import Meta

from intentnet.documents import parse_document, read_document

_FLAGS = {"from_node": "--from"}
_METAVARS = {
    "answer": "ANSWER",
    "capabilities": "NAMES",
    "domain": "NAME",
    "endpoint": "URL",
    "example": "NAME",
    "from_node": "NODE",
    "item_id": "ID",
    "older_than": "DAYS",
    "profile": "NAME",
    "required_capabilities": "NAMES",
    "reuse": "RUN",
    "run_id": "RUN",
    "size": "BYTES",
    "tag": "NAME",
    "thread": "NAME",
    "wait": "SECONDS",
}
_OPTION_METAVARS = {"graph": "ID", **_METAVARS}


class _Json(click.ParamType[Any]):
    name = "JSON|@FILE"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        assert param
        if value.startswith("@"):
            return read_document(Path(value[1:])).data
        return parse_document(value, param.opts[0], "json").data


class _JsonObject(_Json):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(data := super().convert(value, param, ctx), dict):
            self.fail('it must be a JSON object, such as {"name": "value"}.', param, ctx)
        return data


def click_parameter(parameter: Parameter) -> click.Parameter:
    """A keyword-only parameter is an option, and any other is an argument."""
    name, kind = parameter.name, _click_type(parameter.annotation)
    if parameter.kind is not Parameter.KEYWORD_ONLY:
        count = -1 if parameter.kind is Parameter.VAR_POSITIONAL else 1
        return click.Argument([name], nargs=count, type=kind, metavar=_METAVARS.get(name))
    return click.Option(
        [_FLAGS.get(name, "--" + name.replace("_", "-")), name],
        type=kind,
        metavar=_OPTION_METAVARS.get(name, "N" if kind is int else None),
        default=parameter.default,
        show_default=bool(parameter.default),
        is_flag=kind is bool,
        help=_description(parameter),
    )


def argument_help(parameters: list[Parameter]) -> list[str]:
    """Click has no help text for arguments."""
    return [
        f"{_METAVARS.get(each.name, each.name.upper())}: {_description(each)}"
        for each in parameters
        if each.kind is not Parameter.KEYWORD_ONLY and _description(each)
    ]


def _click_type(annotation: Any) -> Any:
    """Of a union, the first member is the one that can be typed."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (Annotated, typing.Union, types.UnionType):
        return _click_type(members[0])
    if origin is Literal:
        return click.Choice(members)
    if origin is dict:
        return _JsonObject()
    return _Json() if annotation is Any else annotation


def _description(parameter: Parameter) -> str:
    notes = [each for each in getattr(parameter.annotation, "__metadata__", ()) if isinstance(each, Meta)]
    return notes[-1].description or "" if notes else ""
