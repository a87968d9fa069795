"""Editing a stored graph as text, so that its layout and comments stay as their author wrote them."""

import codecs
import hashlib
import json
import os
import re
import textwrap
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from intentnet import limits
from intentnet.documents import Document, parse_document, read_text, to_yaml
from intentnet.folders import write_whole
from intentnet.graph.loading import Graph
from intentnet.graph.tool_info import ToolInfo
from intentnet.operations.context import Context, operation
from intentnet.operations.tools import show_tool
from intentnet.problems import IntentnetError, Problem, has_errors, unwritable


class GraphFile(Struct):
    file: str
    id: str = ""
    intent: str = ""
    is_draft: bool = False
    problem: str = ""
    """Why it cannot be read."""


class Opened(Struct, frozen=True):
    file: str
    text: str
    """Without a BOM, and with \\n for every line ending."""
    version: str
    """Stands for the text. Saving needs it."""


class Checked(Struct):
    graph: Graph | None
    """None when it is too broken to draw."""
    problems: list[Problem]


@operation
async def list_graphs(context: Context) -> list[GraphFile]:
    """List the graph files under `sources`, those that cannot be read included."""
    shelf = context.workspace.library.look()
    stored = [*(each for same_id in shelf.by_id.values() for each in same_id), *shelf.drafts.values()]
    found = [GraphFile(each.document.file or "", each.id, each.intent, each.is_draft) for each in stored]
    broken = [GraphFile(each.file or "", problem=each.message) for each in shelf.unreadable]
    return sorted(found + broken, key=lambda each: (each.id, each.file))


@operation
async def open_graph(context: Context, file: str | os.PathLike[str]) -> Opened:
    """Read a graph file under `sources` for editing."""
    return _read(_under_sources(context, file))


@operation
async def check_graph(context: Context, file: str | os.PathLike[str], text: str) -> Checked:
    """Check unsaved text as if `file` held it."""
    graph = None
    try:
        graph = Graph(_parse(file, text))
        _, problems = await context.workspace.binder.bind(graph, live=False)
    except IntentnetError as error:
        problems = error.problems
    scrub = context.workspace.config.credentials.scrub
    shown = [replace(each, message=scrub(each.message)) for each in dict.fromkeys(problems)]
    shown.sort(key=lambda each: each.line or 0)
    return Checked(graph if graph and not has_errors(graph.problems) else None, shown)


@operation
async def add_node(context: Context, file: str | os.PathLike[str], text: str, tool: str) -> str:
    """The text with one more node, which calls `tool`. Nothing is saved."""
    info, data = await show_tool(context, tool), _parse(file, text).data
    if not isinstance(data, dict) or not isinstance(data.get("nodes"), list):
        raise IntentnetError("no_nodes", "the graph has no list of `nodes` to add to", "Write `nodes: []`.")
    node = _node_for(info, [each.get("id") for each in data["nodes"] if isinstance(each, dict)])
    try:
        edited = _with_node(text, node)
        if _parse(file, edited).data == data | {"nodes": [*data["nodes"], node]}:
            return edited
    except (IntentnetError, ValueError):
        pass
    hint = f"Add it by hand: {json.dumps(node, ensure_ascii=False)}"
    raise IntentnetError("unusual_layout", "the layout of `nodes` allows no safe edit", hint)


@operation
async def save_graph(context: Context, opened: Opened, text: str) -> Opened:
    """Replace the text of an opened file, unless the file has changed since. A reader never sees a part."""
    path = _under_sources(context, opened.file)
    _require_size(path, text)
    text, target = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), path.resolve()

    def publish(draft: Path, target: Path) -> None:
        # Last of all, since other editors take no lock.
        if _read(path).version != opened.version:
            message = "the file has changed since it was opened, so nothing was saved"
            raise IntentnetError("file_changed", message, "Open it again and redo the edit.", file=str(path))
        if text != opened.text:
            draft.replace(target)

    try:
        old = target.read_bytes()
        bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        ending = "\r\n" if 2 * old.count(b"\r\n") > old.count(b"\n") else "\n"
        write_whole(target, bom + text.replace("\n", ending).encode(), publish=publish)
    except OSError as error:
        raise unwritable(target, error) from None
    return _opened(path, text)


def is_json(file: str | os.PathLike[str]) -> bool:
    return Path(file).suffix.lower() == ".json"


def _under_sources(context: Context, file: str | os.PathLike[str]) -> Path:
    """The name is only compared with those found there, and a link must not lead out."""
    path, workspace = Path(file).absolute(), context.workspace
    if any(path == Path(each).absolute() for each in workspace.library.files()) and any(
        path.resolve().is_relative_to(source.resolve()) for source in workspace.config.sources
    ):
        return path
    raise IntentnetError("not_stored", "there is no such graph file under `sources`", file=os.fspath(file))


def _read(path: Path) -> Opened:
    return _opened(path, read_text(path))


def _opened(path: Path, text: str) -> Opened:
    return Opened(str(path), text, hashlib.sha256(text.encode()).hexdigest())


def _require_size(file: str | os.PathLike[str], text: str) -> None:
    if len(text) > limits.FILE_BYTES:
        message = f"it is over the limit of {limits.FILE_BYTES // limits.MB} MB"
        raise IntentnetError("file_too_large", message, file=os.fspath(file))


def _parse(file: str | os.PathLike[str], text: str) -> Document:
    _require_size(file, text)
    return parse_document(text, os.fspath(file), "json" if is_json(file) else "yaml")


def _node_for(tool: ToolInfo, taken: list[Any]) -> dict[str, Any]:
    base = re.sub(r"\W+", "_", tool.name.rpartition(":")[2])
    name = next(each for n in count(1) if (each := base if n == 1 else f"{base}_{n}") not in taken)
    args = {
        each: f"${{input.{each}}}" if re.fullmatch(r"[A-Za-z_]\w*", each, re.ASCII) else ""
        for each in (tool.input_schema or {}).get("required", ())
    }
    return {"id": name, "tool": tool.name} | ({"args": args} if args else {})


def _with_node(text: str, node: dict[str, Any]) -> str:
    """In the manner of the nodes that are there: on one line between brackets, or else after a dash."""
    opening, *inside = _events_of_nodes(text)
    end = inside[-1].end_mark.index if inside else opening.end_mark.index
    before = text[: inside[0].start_mark.index] if inside else ""
    if opening.flow_style:
        lead = before.rpartition("\n")[2]
        gap = "" if not inside else ", " if lead.strip() else f",\n{lead}"
        return text[:end] + gap + json.dumps(node, ensure_ascii=False) + text[end:]
    indent = re.findall(r"(?m)^ *(?=-)", before)[-1]
    head, tail = text[: end - 1], text[end - 1 :]
    rest_of_line, _, tail = tail.partition("\n")
    return f"{head}{rest_of_line}\n{textwrap.indent(to_yaml([node]), indent)}{tail}"


def _events_of_nodes(text: str) -> list[Any]:
    """The start of the top `nodes` list, and what stands in it. JSON is YAML too."""
    import yaml

    # libyaml refuses JSON's escaped surrogates. Only places are wanted here, and those stay the same.
    events: Iterator[Any] = yaml.parse(re.sub(r"\\u[dD]", r"\\u0", text), yaml.CSafeLoader)
    found: list[Any] = []
    depth, previous = 0, None
    try:
        for event in events:
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if found and depth == 1:
                return found
            is_opening = depth == 1 and previous == "nodes" and type(event) is yaml.SequenceStartEvent
            if is_opening or (found and _takes_room(event)):
                found.append(event)
            depth += isinstance(event, yaml.CollectionStartEvent)
            previous = getattr(event, "value", None)
    except yaml.YAMLError as error:
        raise ValueError(error) from None
    raise ValueError("`nodes` is not written out")


def _takes_room(event: Any) -> bool:
    """The end of a block takes none, and is placed after the comments that follow it."""
    return bool(event.start_mark.index < event.end_mark.index)
