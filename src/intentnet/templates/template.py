"""A template file as data. `META` is read from the syntax tree, so nothing in the file is executed."""

from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct
from tree_sitter import Node

from intentnet import limits
from intentnet.documents import read_text
from intentnet.problems import IntentnetError, Problem, suggest
from intentnet.templates.contract import TYPES, fits
from intentnet.templates.helpers import with_helpers
from intentnet.templates.syntax import UNKNOWN, Source, field, is_known, parts, text_of

_META_KEYS = ("name", "description", "whenToUse", "tags", "args", "phases")
_PHASE_KEYS = ("title", "detail", "provider", "model")


class Argument(Struct, frozen=True, omit_defaults=True):
    type: str | None = None
    description: str = ""
    required: bool = False
    default: Any = UNSET


class Template(Struct, frozen=True):
    name: str
    domain: str
    description: str
    tags: list[str]
    args: dict[str, Argument]
    phases: list[dict[str, str]]
    when_to_use: str
    reason: str
    file: str

    def host_meta(self) -> dict[str, Any]:
        """Only the keys that DSH accepts."""
        meta = {"name": self.name, "description": self.description, "whenToUse": self.when_to_use}
        return {key: value for key, value in (meta | {"phases": self.phases}).items() if value}


def read_source(path: Path) -> Source:
    return with_helpers(read_as_written(path))


def read_as_written(path: Path) -> Source:
    if path.exists() and not path.is_file():
        raise IntentnetError("unreadable_file", "it is not a regular file", file=str(path))
    if path.exists() and path.stat().st_size > limits.TEMPLATE_BYTES:
        message = f"it is over the limit of {limits.TEMPLATE_BYTES // 1024} KB for a template"
        raise IntentnetError("file_too_large", message, file=str(path))
    return Source(read_text(path), str(path))


def declarator(source: Source, name: str) -> Node | None:
    """Of a top-level constant."""
    statements = (field(each, "declaration") or each for each in parts(source.root))
    declarations = (
        each for each in statements if each.type in ("lexical_declaration", "variable_declaration")
    )
    return next((d for each in declarations for d in parts(each) if text_of(field(d, "name")) == name), None)


def read_template(source: Source) -> tuple[Template | None, list[Problem]]:
    """A faulty optional part is left out with a warning. Without a name and description there is none."""
    declared = declarator(source, "META")
    node = declared and field(declared, "value")
    if not node or not isinstance(meta := source.value(node), dict):
        hint = "Start the file with: const META = { name: '...', description: '...' }"
        return None, [source.problem(declared or (1, 1), "E-META", "it has no `META` object literal", hint)]
    reader = _MetaReader(source, node, meta)
    return reader.template(), reader.problems


class _MetaReader:
    def __init__(self, source: Source, node: Node, meta: dict[Any, Any]):
        self._source, self._node, self._meta = source, node, meta
        self.problems: list[Problem] = []

    def _report(self, code: str, message: str, *keys: str | int, hint: str | None = None) -> None:
        self.problems.append(
            self._source.problem(self._source.locate(self._node, *keys), code, message, hint)
        )

    def template(self) -> Template | None:
        for key in self._meta:
            if key is not UNKNOWN and key not in _META_KEYS:
                self._report("W-META", f"META.{key} is ignored", key, hint=suggest(key, _META_KEYS, "keys"))
        name, description, path = self._text("name"), self._text("description"), Path(self._source.file)
        if name and name != path.stem:
            self._report("W-META", f"META.name is '{name}', but the file is {path.name}", "name")
        when = self._meta.get("whenToUse")
        template = Template(
            name=name,
            domain=path.absolute().parent.name,
            description=description,
            tags=self._tags(),
            args={
                key: self._argument(key, each)
                for key, each in self._part("args", dict).items()
                if key is not UNKNOWN
            },
            phases=[
                phase
                for at, each in enumerate(self._part("phases", list))
                if (phase := self._phase(at, each))
            ],
            when_to_use=when if isinstance(when, str) else "",
            reason=self._reason(),
            file=self._source.file,
        )
        return template if name and description else None

    def _text(self, key: str) -> str:
        if isinstance(value := self._meta.get(key), str) and value.strip():
            return value
        self._report("E-META", f"META.{key} must be a non-empty string literal", key)
        return ""

    def _part(self, key: str, kind: type) -> Any:
        if key not in self._meta:
            self._report("W-META", f"META has no `{key}`")
        elif not isinstance(self._meta[key], kind):
            self._report(
                "W-META", f"META.{key} must be {'an array' if kind is list else 'an object'} literal", key
            )
        else:
            return self._meta[key]
        return kind()

    def _tags(self) -> list[str]:
        tags = self._part("tags", list)
        if not all(isinstance(each, str) for each in tags):
            self._report("W-META", "META.tags must hold string literals only", "tags")
        return [each for each in tags if isinstance(each, str)]

    def _argument(self, name: str, written: Any) -> Argument:
        def warn(key: str, fault: str) -> None:
            self._report("W-META", f"META.args.{name}{key and '.'}{key} {fault}", "args", name, key)

        if not isinstance(written, dict):
            warn("", "must be an object with `type` and `description`")
            return Argument(description=written if isinstance(written, str) else "")
        kind, default, description = (
            written.get("type"),
            written.get("default", UNSET),
            written.get("description"),
        )
        if not isinstance(kind, str) or kind not in TYPES:
            warn("type", f"must be one of {', '.join(TYPES)}, or the value is not checked")
            kind = None
        if not is_known(default):
            warn("default", "is computed, so it is not applied")
            default = UNSET
        elif kind and default not in (UNSET, None) and not fits(default, kind):
            warn("default", f"is not of type {kind}")
        if not isinstance(description, str):
            warn("description", "is missing")
            description = ""
        return Argument(kind, description, written.get("required") is True, default)

    def _phase(self, at: int, written: Any) -> dict[str, str] | None:
        written = written if isinstance(written, dict) else {"title": written}
        phase = {key: each for key, each in written.items() if key in _PHASE_KEYS and isinstance(each, str)}
        if phase != written or not phase.get("title"):
            message = (
                f"META.phases[{at}] needs a title, and may hold only the strings {', '.join(_PHASE_KEYS)}"
            )
            self._report("W-META", message, "phases", at)
        return phase if phase.get("title") else None

    def _reason(self) -> str:
        declared = declarator(self._source, "REQUIRED_REASON")
        if declared and isinstance(reason := self._source.value(field(declared, "value")), str):
            return reason
        message = "there is no `REQUIRED_REASON` string that says why this takes a workflow"
        self.problems.append(self._source.problem(declared or self._node, "W-REASON", message))
        return ""
