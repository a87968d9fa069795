"""A script cannot import, so the line `'use helpers'` is replaced by what it needs of `helpers.js`."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from intentnet.templates.syntax import Source, field, parts, text_of

_DIRECTIVES = ("'use helpers'", '"use helpers"')
_REPLACEABLE = "RULES"


class _Helper(NamedTuple):
    text: str
    needs: set[str]


def with_helpers(source: Source) -> Source:
    """A name that the script declares itself stays its own. Only its `RULES` also hold for the helpers."""
    statements = (each for each in parts(source.root) if each.type == "expression_statement")
    directive = next((each for each in statements if text_of(parts(each)[0]) in _DIRECTIVES), None)
    if not directive:
        return source
    helpers, wanted = _helpers(), source.global_names()
    for name in reversed(helpers):  # each needs only those before it
        if name in wanted:
            wanted |= {
                each for each in helpers[name].needs if each != _REPLACEABLE or not source.declares(each)
            }
    # What follows the directive keeps its column, and cannot be read as a part of the last helper.
    before, after = source.bytes[: directive.start_byte], source.bytes[directive.end_byte :]
    padding = " " * directive.end_point[1] if after.partition(b"\n")[0].strip() else ""
    inserted = "\n".join(each.text for name, each in helpers.items() if name in wanted) + ";\n"
    if taken := {name for name in helpers.keys() & wanted if source.declares(name)}:
        inserted = _renamed(inserted, taken)
    line = directive.start_point[0] + 1
    text = before.decode() + inserted + padding + after.decode()
    return Source(text, source.file, range(line, line + inserted.count("\n")))


def _renamed(code: str, names: set[str]) -> str:
    source = Source(code, "")
    ends = sorted(each.end_byte for each in source.nodes("identifier") if text_of(each) in names)
    return b"$".join(source.bytes[start:end] for start, end in pairwise([0, *ends, None])).decode()


@cache
def _helpers() -> dict[str, _Helper]:
    file = Path(__file__).with_suffix(".js")
    source, helpers = Source(file.read_text("utf-8"), str(file)), dict[str, _Helper]()
    declared: dict[str, list[Node]] = {}
    for statement in parts(source.root):
        name = field(statement, "name") or field(parts(statement)[0], "name") or statement
        span = range(statement.start_byte, statement.end_byte)
        needs = {key for key, uses in declared.items() if any(each.start_byte in span for each in uses)}
        helpers[text_of(name)] = _Helper(text_of(statement), needs)
        declared[text_of(name)] = source.uses(name)
    return helpers
