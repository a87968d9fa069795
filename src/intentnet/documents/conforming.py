"""Plain data to typed values, with every mismatch reported instead of only the first."""

import types
import typing
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from intentnet.documents.document import MOST_PROBLEMS, Document
from intentnet.problems import IntentnetError, Location, Problem, suggest

T = TypeVar("T", bound=Struct)
_UNUSABLE: Any = object()
_JSON_WORDS = {
    "str": "text",
    "int": "whole number",
    "float": "number",
    "bool": "true or false",
    "array": "list",
}


def conform(document: Document, kind: type[T]) -> tuple[T, list[Problem]]:
    """What does not fit is left out, or blank where it is required, so that later checks can go on."""
    try:
        return msgspec.convert(document.data, kind), []
    except msgspec.ValidationError:
        salvage = _Salvage(document)
        value = salvage.fit(document.data, kind, ())
    if value is _UNUSABLE:
        raise IntentnetError.of(salvage.problems)
    return value, salvage.problems


class _Salvage:
    def __init__(self, document: Document):
        self._document = document
        self.problems: list[Problem] = []

    def fit(self, data: Any, kind: Any, location: Location) -> Any:
        try:
            return msgspec.convert(data, kind)
        except msgspec.ValidationError as error:
            message = str(error)
        for option in _options(kind):
            if option is int and type(data) is float and data.is_integer():  # as in JSON Schema
                return self.fit(int(data), kind, location)
            origin, inner = typing.get_origin(option), typing.get_args(option)
            if _is_struct(option) and isinstance(data, dict):
                return self._fit_struct(data, option, location)
            if origin is list and isinstance(data, list) and data:  # an empty one has no member to blame
                return [self._fit_member(item, inner[0], (*location, i)) for i, item in enumerate(data)]
            if origin is dict and isinstance(data, dict):
                return {key: self._fit_member(item, inner[1], (*location, key)) for key, item in data.items()}
            if origin is Literal and isinstance(data, str):
                self._report(
                    location, "wrong_value", f"'{data}' is not allowed", suggest(data, inner, "choices")
                )
                return _UNUSABLE
        for word, plain in _JSON_WORDS.items():
            message = message.replace(f"`{word}`", plain).replace(f"`{word} | null`", plain)
        wants_text = str in _options(kind) and isinstance(data, int | float)
        message = message.replace("`", "").replace("Expected", "expected")
        self._report(location, "wrong_type", message, "Put quotes around it." if wants_text else None)
        return _UNUSABLE

    def _fit_member(self, data: Any, kind: Any, location: Location) -> Any:
        value = self.fit(data, kind, location)
        return _blank(kind) if value is _UNUSABLE else value

    def _fit_struct(self, data: dict[str, Any], kind: Any, location: Location) -> Any:
        fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
        values = {}
        for key, item in data.items():
            if key in fields:
                value = self.fit(item, fields[key].type, (*location, key))
                if value is not _UNUSABLE:
                    values[fields[key].name] = value
            elif kind.__struct_config__.forbid_unknown_fields:
                self._report(
                    (*location, key), "unknown_key", f"unknown key '{key}'", suggest(key, fields, "keys")
                )
        for key, field in fields.items():
            if field.required and field.name not in values:
                if key not in data:
                    self._report(location, "missing_key", f"the key '{key}' is missing", f"Add '{key}'.")
                values[field.name] = _blank(field.type)
        return kind(**values)

    def _report(self, location: Location, code: str, message: str, suggestion: str | None) -> None:
        self.problems.append(self._document.problem(location, code, message, suggestion))
        if len(self.problems) >= MOST_PROBLEMS:
            raise IntentnetError.of(self.problems)


def _options(kind: Any) -> list[Any]:
    origin = typing.get_origin(kind)
    if origin is Annotated:
        return _options(typing.get_args(kind)[0])
    if origin in (typing.Union, types.UnionType):
        return [option for member in typing.get_args(kind) for option in _options(member)]
    return [kind]


def _is_struct(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)


def _blank(kind: Any) -> Any:
    kind = _options(kind)[0]
    if _is_struct(kind):
        return kind(
            **{field.name: _blank(field.type) for field in msgspec.structs.fields(kind) if field.required}
        )
    origin = typing.get_origin(kind) or kind
    return "" if origin is Literal else origin()
