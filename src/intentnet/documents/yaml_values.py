"""YAML with the 1.2 core schema, built from libyaml's events.

PyYAML's own loader is YAML 1.1 (`on: no` reads as booleans, `12:30` as 750), keeps the last of two
equal keys, and follows any depth of nesting and aliases. Reading the events avoids all three.
"""

import math
import re
from collections.abc import Callable
from typing import Any

import yaml

from intentnet import limits
from intentnet.problems import IntentnetError, Location, Problem

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
)
_OTHER_BREAKS = re.compile("[\r\x85\u2028\u2029]")
_LONGEST_NUMBER = 1000
_QUOTE_IT = (
    'Put quotes around text that holds ${...}, as in {path: "${item}"}. '
    "Unquoted, its braces, commas and colons are YAML syntax."
)
_MISPLACED_NO_BREAK_SPACE = re.compile("^-?\xa0|:\xa0")
_RETYPE_IT = "Text copied from a web page often has them. Type a plain space, or put quotes around the text."


def load_yaml(text: str, file: str | None, lines: dict[Location, int] | None = None) -> Any:
    """`lines`, when given, receives the line of every value."""
    try:
        return _Builder(text, file, lines).document()
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        source = "".join(text.split("\n")[number : number + 1])
        hint = None
        if "\t" in source:
            hint = "Indent with spaces; YAML allows no tabs there."
        elif "${" in re.sub(r""""[^"]*"|(?<=[\s\[,])'[^']*'""", "", source[:1000]):
            hint = _QUOTE_IT
        message = f"it is not valid YAML: {error.problem} {error.context or ''}".rstrip()
        problem = Problem("invalid_yaml", message, suggestion=hint, file=file, line=number + 1)
        raise IntentnetError.of([problem]) from None
    except (yaml.YAMLError, UnicodeError) as error:
        message = f"it is not valid YAML: {str(error).splitlines()[0]}"
        raise IntentnetError("invalid_yaml", message, file=file) from None


class _Builder:
    def __init__(self, text: str, file: str | None, lines: dict[Location, int] | None):
        self._next: Callable[[], Any] = yaml.CSafeLoader(text).get_event
        self._file = file
        self._lines = lines
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, height
        self._aliased_size = 0
        self._deepest = 0

    def document(self) -> Any:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            return None
        value = self._value(self._next(), ())
        self._next()
        if not isinstance(event := self._next(), yaml.StreamEndEvent):
            raise self._error(event, "invalid_yaml", "it holds more than one YAML document")
        return value

    def _value(self, event: Any, location: Location) -> Any:
        if self._lines is not None:
            self._lines.setdefault(location, _line_of(event))
        if type(event) is yaml.AliasEvent:
            return self._alias(event, len(location))
        if event.anchor is None:
            return self._content(event, location)[0]
        size_before, deepest_before, self._deepest = self._aliased_size, self._deepest, len(location)
        value, last = self._content(event, location)
        size = last.end_mark.index - event.start_mark.index + self._aliased_size - size_before
        self._anchors[event.anchor] = (value, size, self._deepest - len(location))
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _content(self, event: Any, location: Location) -> tuple[Any, Any]:
        """The value that starts at `event`, and its last event."""
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._error(event, "invalid_yaml", f"the tag {event.tag} has no meaning in JSON")
        if type(event) is yaml.ScalarEvent:
            self._refuse_no_break_space(event)
            return (event.value if event.style or event.tag else _plain(event.value)), event
        self._reach(event, len(location) + 1)
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(location)
        items: list[Any] = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._value(event, (*location, len(items))))
        return items, event

    def _mapping(self, location: Location) -> tuple[dict[str, Any], Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        event: Any
        while type(event := self._next()) is not yaml.MappingEndEvent:
            if type(event) is not yaml.ScalarEvent:
                raise self._error(event, "invalid_yaml", "a key must be text", _QUOTE_IT)
            self._refuse_no_break_space(event)
            key = event.value
            if key in mapping:
                raise self._error(event, "duplicate_key", f"the key '{key}' appears twice", "Remove one.")
            if self._lines is not None:
                self._lines[(*location, key)] = _line_of(event)
            value = self._value(self._next(), (*location, key))
            if key != "<<" or event.style:
                mapping[key] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise self._error(event, "invalid_yaml", "<< merges mappings only")
                merged = source | merged
        return (merged | mapping if merged else mapping), event

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, "invalid_yaml", f"the alias *{event.anchor} has no finished anchor")
        value, size, height = self._anchors[event.anchor]
        self._reach(event, depth + height)
        self._aliased_size += size
        if self._aliased_size > limits.YAML_ALIAS_BYTES:
            most = limits.YAML_ALIAS_BYTES // limits.MB
            raise self._error(event, "file_too_large", f"its aliases expand to more than {most} MB")
        return value

    def _refuse_no_break_space(self, scalar: Any) -> None:
        """It looks like indentation or the space after a colon, but YAML takes it for part of a word."""
        if "\xa0" in scalar.value and not scalar.style and _MISPLACED_NO_BREAK_SPACE.search(scalar.value):
            raise self._error(scalar, "invalid_yaml", "a no-break space stands for a space", _RETYPE_IT)

    def _reach(self, event: Any, depth: int) -> None:
        if depth > limits.NESTING:
            raise self._error(event, "too_deep", f"it is nested more than {limits.NESTING} levels deep")
        self._deepest = max(self._deepest, depth)

    def _error(self, event: Any, code: str, message: str, hint: str | None = None) -> IntentnetError:
        line = _line_of(event)
        return IntentnetError.of([Problem(code, message, suggestion=hint, file=self._file, line=line)])


def _line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > _LONGEST_NUMBER or not (number := _NUMBER.fullmatch(text)):
        return text
    if number["decimal"]:
        return int(text)
    if number["based"]:
        return int(text, 0)
    return float(text) if math.isfinite(float(text)) else text


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML quotes by YAML 1.1, to which 1e3 is text.
        style = "|" if "\n" in data else None if _plain(data) is data and "\xa0" not in data else "'"
        return self.represent_scalar(
            "tag:yaml.org,2002:str", data, '"' if _OTHER_BREAKS.search(data) else style
        )


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1000)
