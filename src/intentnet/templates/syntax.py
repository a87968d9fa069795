"""A template's syntax tree, and what can be known of its names and values without running it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Final

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from intentnet import limits
from intentnet.problems import Problem

UNKNOWN: Final = object()
"""A value that only running would tell. As a key, it says that the object may have more keys."""
FUNCTIONS = frozenset(
    [
        *("arrow_function", "function_expression", "generator_function", "method_definition"),
        *("function_declaration", "generator_function_declaration"),
    ]
)
_BLOCKS = FUNCTIONS | {"statement_block", "for_statement", "for_in_statement", "switch_body"}
_BLOCKS |= {"catch_clause", "class"}
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_MEMBERS = ("member_expression", "subscript_expression")
_PATTERNS = ("array_pattern", "object_pattern", "pair_pattern", "rest_pattern")
_WRITES = ("assignment_expression", "augmented_assignment_expression", "update_expression")
_MUTATORS = frozenset(["push", "pop", "shift", "unshift", "splice", "fill"])
_CONSTANTS = {"true": True, "false": False, "null": None}
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}
_JAVASCRIPT = Language(tree_sitter_javascript.language())


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def parts(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"] if node else []


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression" and parts(node):
        node = parts(node)[0]
    return node


def is_known(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    return all(map(is_known, value)) if isinstance(value, list) else value is not UNKNOWN


class Source:
    """`inserted` are the lines of `text` that the file does not have."""

    def __init__(self, text: str, file: str, inserted: range = range(0)):
        self.text, self.file, self.bytes, self._inserted = text, file, text.encode(), inserted
        self.root = Parser(_JAVASCRIPT).parse(self.bytes).root_node
        # Constants made of constants can double in size at each step.
        self._effort_left = 50 * len(self.bytes) + 100_000

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.bytes.split(b"\n")

    def problem(
        self, at: Node | tuple[int, int], code: str, message: str, hint: str | None = None
    ) -> Problem:
        """The parser and the engine count columns in bytes. A problem counts them in characters."""
        line, offset = (at.start_point[0] + 1, at.start_point[1] + 1) if isinstance(at, Node) else at
        line = min(line, len(self._lines))
        column = len(self._lines[line - 1][: max(offset - 1, 0)].decode(errors="ignore")) + 1
        if line in self._inserted:
            line, column = self._inserted.start, 1
        elif line >= self._inserted.stop:
            line -= len(self._inserted)
        severity: Any = "error" if code.startswith("E-") else "warning"
        return Problem(code, message, "", hint, severity, self.file, line, column)

    @cached_property
    def _parents(self) -> dict[Node, Node]:
        """In source order. `Node.parent` searches down from the root at each call."""
        parents, pending = {}, [(self.root, self.root)]
        while pending:
            node, parents[node] = pending.pop()
            pending += [(child, node) for child in reversed(node.named_children)]
        return parents

    @cached_property
    def _by_type(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self._parents:
            found[node.type].append(node)
        return found

    def nodes(self, *types: str) -> list[Node]:
        return [node for each in types for node in self._by_type.get(each, ())]

    def parent(self, node: Node) -> Node:
        return self._parents[node]

    @cached_property
    def _blocks(self) -> dict[Node, Node]:
        """The nearest ancestor that can declare names. A long chain of operators is one step."""
        blocks = {self.root: self.root}
        for node, above in self._parents.items():
            blocks[node] = above if above.type in _BLOCKS else blocks[above]
        return blocks

    def enclosing(self, node: Node, types: frozenset[str]) -> Node:
        """The nearest block or function of one of these types, or else the root."""
        while (node := self._blocks[node]).type not in types and node != self.root:
            pass
        return node

    @cached_property
    def _scopes(self) -> dict[str, dict[Node, Node]]:
        """By name and scope: the identifier that declares it."""
        scopes: dict[str, dict[Node, Node]] = defaultdict(dict)

        def declare(pattern: Node | None, scope: Node) -> None:
            for name in _bound_names(pattern):
                scopes[text_of(name)].setdefault(scope, name)

        for node in self.nodes("variable_declarator"):
            is_var = self.parent(node).type == "variable_declaration"
            declare(field(node, "name"), self.enclosing(node, FUNCTIONS if is_var else _BLOCKS))
        for node in self.nodes("for_in_statement"):
            if kind := text_of(field(node, "kind")):
                declare(field(node, "left"), self.enclosing(node, FUNCTIONS) if kind == "var" else node)
        for node in self.nodes(*FUNCTIONS, "catch_clause", "class", "class_declaration"):
            declare(field(node, "parameters") or field(node, "parameter"), node)
            is_declaration = node.type.endswith("declaration")
            declare(field(node, "name"), self.enclosing(node, FUNCTIONS) if is_declaration else node)
        return scopes

    def declares(self, name: str) -> bool:
        """At its top level."""
        return self.root in self._scopes.get(name, ())

    def declaration(self, name: Node) -> Node | None:
        """None for a global."""
        scopes, node = self._scopes.get(text_of(name)), name
        while scopes and node != self.root:
            if (node := self._blocks[node]) in scopes:
                return scopes[node]
        return None

    @cached_property
    def _uses(self) -> dict[Node | str, list[Node]]:
        uses = defaultdict(list)
        for name in self.nodes(*_NAMES):
            if (declared := self.declaration(name)) != name:
                uses[declared or text_of(name)].append(name)
        return uses

    def uses(self, declared: Node | str) -> list[Node]:
        """Of a declared name, or of a global by its text."""
        return self._uses.get(declared, [])

    def global_names(self) -> set[str]:
        return {each for each in self._uses if isinstance(each, str)}

    def members_read(self, name: str) -> Iterator[Node | None]:
        """Each member that is read from a global, also through an alias. None where it is used whole."""
        pending, seen = list(self.uses(name)), set()
        while pending:
            node = pending.pop()
            above = self.parent(node)
            target = field(above, "name") if above.type == "variable_declarator" else None
            if above.type in _MEMBERS and field(above, "object") == node:
                yield above
            elif above.type == "parenthesized_expression" or text_of(field(above, "operator")) in (
                "||",
                "??",
            ):
                pending.append(above)
            elif target and target.type == "object_pattern":
                yield from parts(target)
            elif target and target not in seen:
                seen.add(target)
                pending += self.uses(target)
            else:
                yield None

    @cached_property
    def changed(self) -> set[Node | str]:
        """The declared names and globals that are assigned to, or whose contents may be altered."""
        return {key for key, uses in self._uses.items() if any(map(self._alters, uses))}

    def _alters(self, node: Node) -> bool:
        while (above := self.parent(node)).type in _PATTERNS or (
            above.type in _MEMBERS and field(above, "object") == node
        ):
            node = above
        if above.type == "arguments":
            return text_of(field(self.parent(above), "function")).startswith(("Object.assign", "Reflect."))
        if above.type in _WRITES:
            return field(above, "right") != node
        return text_of(field(node, "property")) in _MUTATORS or text_of(field(above, "operator")) == "delete"

    def definition(self, node: Node) -> Node:
        """The expression that a name stands for, if it never changes, or else `node` itself."""
        for _ in range(limits.NESTING):
            node = unwrapped(node)
            declared = self.declaration(node) if node.type in _NAMES else None
            if not declared or declared in self.changed:
                break
            holder = self.parent(declared)
            if holder.type != "variable_declarator" or not (value := field(holder, "value")):
                break
            node = value
        return node

    def value(self, node: Node | None, depth: int = 0) -> Any:
        """The JSON value of an expression, with `UNKNOWN` for each part that is computed."""
        self._effort_left -= 1
        if not node or depth > limits.NESTING or self._effort_left < 0:
            return UNKNOWN
        match (node := self.definition(node)).type:
            case "string" | "template_string":
                self._effort_left -= node.end_byte - node.start_byte
                return _string(node)
            case "number" | "unary_expression":
                return _number(text_of(node))
            case "binary_expression" if text_of(field(node, "operator")) == "+":
                left, right = (self.value(field(node, side), depth + 1) for side in ("left", "right"))
                return left + right if isinstance(left, str) and isinstance(right, str) else UNKNOWN
            case "array" if all(each.type != "spread_element" for each in parts(node)):
                return [self.value(each, depth + 1) for each in parts(node)]
            case "object":
                return self._object(node, depth + 1)
        return _CONSTANTS.get(node.type, UNKNOWN)

    def _object(self, node: Node, depth: int) -> dict[Any, Any]:
        found: dict[Any, Any] = {}
        for member in parts(node):
            if member.type == "spread_element":
                more = self.value(parts(member)[0], depth)
                more = more if isinstance(more, dict) else {UNKNOWN: UNKNOWN}
            else:
                more = {key_of(member): self.value(field(member, "value") or member, depth)}
            if UNKNOWN in more:  # it may replace what came before
                found, more[UNKNOWN] = dict.fromkeys(found, UNKNOWN), UNKNOWN
            found |= more
        return found

    def locate(self, node: Node, *keys: str | int) -> Node:
        """Where the part of an object or array at `keys` is written, as nearly as can be told."""
        found = node
        for key in keys:
            members = parts(self.definition(node))
            fitting = (
                members[key : key + 1] if isinstance(key, int) else [m for m in members if key_of(m) == key]
            )
            if not fitting:
                break
            found = fitting[-1]
            node = field(found, "value") or found
        return found


def key_of(member: Node) -> Any:
    """The name of a member of an object, of a pattern or of a member expression."""
    if member.type in _NAMES:
        return text_of(member)
    key = next(filter(None, (field(member, each) for each in ("key", "left", "property", "index"))), None)
    if key and key.type == "string":
        return _string(key)
    return text_of(key) if key and "property_identifier" in key.type else UNKNOWN


def _bound_names(pattern: Node | None) -> Iterator[Node]:
    pending = [pattern] if pattern else []
    while pending:
        if (node := pending.pop()).type in _NAMES:
            yield node
        else:
            inner = field(node, "left") or field(node, "value")
            pending += [inner] if inner else node.named_children


def _string(node: Node) -> Any:
    if any(each.type == "template_substitution" for each in node.named_children):
        return UNKNOWN
    try:
        text = "".join(map(_unescaped, node.named_children))
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    except ValueError:
        return UNKNOWN


def _unescaped(piece: Node) -> str:
    text = text_of(piece)
    if piece.type != "escape_sequence":
        return text
    return chr(int(text[2:].strip("{}"), 16)) if text[1] in "xu" else _ESCAPES.get(text[1], text[1:])


def _number(text: str) -> Any:
    text = re.sub(r"^(-?)\.", r"\g<1>0.", text.replace("_", ""))
    try:
        if text.lower().startswith(("0x", "0o", "0b")):
            return int(text, 0)
        number = json.loads(text)
        return UNKNOWN if abs(number) > 1e308 else int(number) if number == int(number) else number
    except ValueError:
        return UNKNOWN
