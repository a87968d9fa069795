"""Plans that ran well, kept as graph files whose intent has a slot in each value's place."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from intentnet.folders import make_private, write_whole
from intentnet.planning.library import Library, Shelf
from intentnet.planning.phrasings import slot_schema
from intentnet.planning.plans import Example
from intentnet.planning.values import mentions

MOST_PLANS = 500


class Outcome(msgspec.Struct):
    """What there is to remember if a run ends well."""

    example: Example
    is_composed: bool


class Memory:
    def __init__(self, folder: Path):
        self._plans, self._awaited = folder / "plans", folder / "awaited"
        self._library = Library([self._plans])

    def look(self) -> Shelf:
        return self._library.look()

    def keep(self, example: Example) -> None:
        phrasing, located = with_slots(example)
        graph: dict[str, Any] = dict(example.graph, intent=phrasing, description=example.request, examples=[])
        if schema := example.graph.get("input"):
            # The next run gets no value from this one, except a choice that the remaining words made.
            properties = {}
            for name in schema.get("properties", {}):
                rules, value = dict(slot_schema(schema, name)), example.input.get(name)
                if name not in located and value is not None and (type(value) is bool or "enum" in rules):
                    rules["default"] = value
                properties[name] = rules
            graph["input"] = schema | {"properties": properties}
        name = "plan_" + hashlib.sha256(phrasing.casefold().encode()).hexdigest()[:10]
        _write(self._plans / f"{name}.intent.json", graph | {"id": name})
        with suppress(FileNotFoundError):  # another process is at it too
            by_age = sorted(self._plans.glob("*.json"), key=lambda file: file.stat().st_mtime)
            for file in by_age[:-MOST_PLANS]:
                file.unlink()

    def await_run(self, run_id: str, outcome: Outcome) -> None:
        _write(self._awaited / f"{run_id}.json", outcome)

    def awaited(self) -> Iterator[tuple[str, Outcome]]:
        for file in sorted(self._awaited.glob("*.json")):
            with suppress(FileNotFoundError, msgspec.DecodeError):
                yield file.stem, msgspec.json.decode(file.read_bytes(), type=Outcome)

    def stop_awaiting(self, run_id: str) -> None:
        (self._awaited / f"{run_id}.json").unlink(missing_ok=True)


def with_slots(example: Example) -> tuple[str, set[str]]:
    """The request with a slot for each input that it spells out, and the names of those."""
    request, places = example.request, dict[str, tuple[int, int]]()
    mentioned = mentions(request)
    for name, value in sorted(example.input.items(), key=lambda item: -len(str(item[1]))):
        spans = [(each.start, each.end) for each in mentioned if each.value == value]
        items = [re.escape(str(item)) for item in (value if isinstance(value, list) else [value])]
        written = r"""['"]?(?:,|，|、|和|and|\s)+['"]?""".join(items)
        spans += (
            m.span() for m in re.finditer(rf"""(?<!\w)(['"]?){written}\1(?!\w)""", request, re.I | re.A)
        )
        free = (s for s in spans if all(s[1] <= start or end <= s[0] for start, end in places.values()))
        if written and type(value) is not bool and (span := next(free, None)):
            places[name] = span
    for name, (start, end) in sorted(places.items(), key=lambda place: place[1], reverse=True):
        request = f"{request[:start]}{{{name}}}{request[end:]}"
    return request, set(places)


def _write(file: Path, value: Any) -> None:
    """Whole or not at all."""
    make_private(file.parent.parent.parent)
    write_whole(file, msgspec.json.format(msgspec.json.encode(value)), private=True, sync=False)
