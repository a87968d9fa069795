"""Edits one inserted row of a DSH patch file. All other text stays: comments, `!!js` tags, layout.

The parser only says where things are. An edit is parsed again, and stored only if it means what it should.
"""

import re
import sys
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.representer import SafeRepresenter

from intentnet.documents import read_text
from intentnet.folders import write_whole
from intentnet.problems import IntentnetError, unwritable

_BOM = "\ufeff"


def put_row(file: Path, row: dict[str, Any]) -> bool:
    """A row that is there keeps the keys that `row` lacks. False if nothing had to change."""
    text, patches = _read(file)
    if found := _find(patches, row["id"]):
        _, rows, old = found
        new = _updated(old, _node(row))
        if _meaning(new) == _meaning(old):
            return False
        written = _written(new, bool(old.flow_style), old.start_mark.column)
        edited = text[: old.start_mark.index] + written + text[_end(old) :]
        rows.value[rows.value.index(old)] = new
    else:
        patch = _node({"insert": [row]})
        edited = _appended(text, patches, patch)
        patches.value.append(patch)
    _store(file, edited, patches)
    return True


def remove_row(file: Path, row_id: str) -> bool:
    text, patches = _read(file)
    if not (found := _find(patches, row_id)):
        return False
    patch, rows, row = found
    items, item = (patches, patch) if len(rows.value) == 1 else (rows, row)
    before, after = text[: item.start_mark.index], text[_end(item) :]
    items.value.remove(item)
    if not items.flow_style:
        before = before[: before.rfind("\n", 0, before.rfind("-")) + 1] + ("" if items.value else "[]\n")
        after = after.partition("\n")[2]
    elif after.lstrip().startswith(","):
        after = after.lstrip()[1:].lstrip(" ")
    else:
        before = before.rstrip().removesuffix(",")
    _store(file, before + after, patches)
    return True


def _read(file: Path) -> tuple[str, SequenceNode]:
    text = read_text(file) if file.exists() else ""
    try:
        patches = yaml.compose(text, yaml.SafeLoader) or _node([])
    except (yaml.YAMLError, RecursionError) as error:
        message = f"it is not valid YAML: {' '.join(str(error).split())}"
        raise IntentnetError("invalid_yaml", message, file=str(file)) from None
    if not isinstance(patches, SequenceNode):
        raise IntentnetError("wrong_type", "a DSH patch file must hold a list", file=str(file))
    return text, patches


def _find(patches: SequenceNode, row_id: str) -> tuple[Node, SequenceNode, MappingNode] | None:
    for patch in patches.value:
        rows = _field(patch, "insert")
        for row in rows.value if isinstance(rows, SequenceNode) else ():
            if (found := _field(row, "id")) and found.value == row_id:
                return patch, rows, row
    return None


def _field(node: Node, key: str) -> Any:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _node(value: Any) -> Any:
    return SafeRepresenter(sort_keys=False).represent_data(value)


def _updated(old: Node | None, new: Node) -> Node:
    if not (isinstance(old, MappingNode) and isinstance(new, MappingNode)):
        return new
    pairs = {key.value: (key, value) for key, value in old.value}
    pairs |= {key.value: (key, _updated(_field(old, key.value), value)) for key, value in new.value}
    return MappingNode(old.tag, list(pairs.values()))


def _appended(text: str, patches: SequenceNode, patch: Node) -> str:
    if patches.flow_style and patches.value:
        end = _end(patches.value[-1])
        return f"{text[:end]}, {_written(patch, True, 0)}{text[end:]}"
    if patches.flow_style:
        text = text[: patches.start_mark.index] + text[patches.end_mark.index :].removeprefix("\n")
    indent = patches.start_mark.column if patches.value else 0
    text += "\n" if text and not text.endswith("\n") else ""
    return f"{text}{' ' * indent}- {_written(patch, False, indent + 2)}\n"


def _written(node: Node, in_flow: bool, column: int) -> str:
    node = MappingNode(node.tag, node.value, flow_style=in_flow)
    text: str = yaml.serialize(node, Dumper=yaml.SafeDumper, allow_unicode=True, width=sys.maxsize)
    return re.sub(r"\n(?=.)", "\n" + " " * column, text.removesuffix("\n"))


def _end(node: Node) -> int:
    """The parser lets a block run on to the next token, over comments that are not its own."""
    if isinstance(node, MappingNode) and not node.flow_style:
        return _end(node.value[-1][1])
    if isinstance(node, SequenceNode) and not node.flow_style:
        return _end(node.value[-1])
    is_block_text = isinstance(node, ScalarNode) and node.style in ("|", ">")
    return int(node.end_mark.index) - is_block_text


def _meaning(node: Node | None) -> Any:
    if isinstance(node, MappingNode):
        return node.tag, [(_meaning(key), _meaning(value)) for key, value in node.value]
    if isinstance(node, SequenceNode):
        return node.tag, [_meaning(each) for each in node.value]
    return node and (node.tag, node.value)


def _store(file: Path, text: str, expected: SequenceNode) -> None:
    try:
        is_right = _meaning(yaml.compose(text, yaml.SafeLoader)) == _meaning(expected)
    except (yaml.YAMLError, RecursionError):
        is_right = False
    if not is_right:
        hint = "Edit it by hand: `intentnet dsh patch` prints the rows."
        raise IntentnetError("unusual_layout", "its layout allows no safe edit", hint, file=str(file))
    target = file.resolve()
    try:
        old = target.read_bytes().decode() if target.exists() else ""
        bom, ending = _BOM if old.startswith(_BOM) else "", "\r\n" if "\r\n" in old else "\n"
        write_whole(target, (bom + text.replace("\n", ending)).encode(), private=not target.exists())
    except OSError as error:
        raise unwritable(file, error) from None
