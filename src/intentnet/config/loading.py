"""From a file, a mapping or nothing to a `Config`, or to every problem in it at once."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import msgspec
from msgspec.structs import replace

from intentnet.config.model import Config, Observability
from intentnet.config.sensitive import find_credentials
from intentnet.config.servers import absolute, check_server, expand_server
from intentnet.config.settings import Section, Settings, Storage
from intentnet.config.temporal import check_temporal, locate_temporal
from intentnet.config.withholding import JOURNAL_FILE, source_list, withhold
from intentnet.documents import Document, conform, parse_document, plain_json, read_text
from intentnet.folders import workspace_state_folder
from intentnet.problems import IntentnetError, Location, Problem
from intentnet.trust import is_trusted

FILE_NAMES = ("intentnet.yaml", "intentnet.yml", "intentnet.json")


def load_config(source: str | os.PathLike[str] | Mapping[str, Any] | None = None) -> Config:
    """A file that is named, or a mapping, is trusted. One that is merely found must have been trusted."""
    if isinstance(source, Mapping):
        return _build(_document_of(source), None, trusted=True)
    file = _find_file() if source is None else Path(source).absolute()
    if file is None:
        return _build(Document({}), None, trusted=True)
    text = read_text(file)
    return _build(parse_config(text, file), file, trusted=source is not None or is_trusted(file, text))


def parse_config(text: str, file: Path) -> Document:
    syntax: Any = "json" if file.suffix.lower() == ".json" and text.strip() else "yaml"
    return parse_document(text, str(file), syntax)


def config_from(document: Document, file: Path | None) -> Config:
    """For a document that the caller vouches for. Relative paths start at `file`'s folder."""
    return _build(document, file, trusted=True)


def _find_file() -> Path | None:
    found = [name for name in FILE_NAMES if Path(name).is_file()]
    if len(found) > 1:
        message = f"this folder has more than one config: {', '.join(found)}"
        raise IntentnetError("ambiguous_config", message, "Remove one, or choose one with --config.")
    return Path(found[0]).absolute() if found else None


def _document_of(source: Mapping[str, Any]) -> Document:
    def simplify(value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        raise TypeError(f"it holds a value of type {type(value).__name__}")

    try:
        return Document(plain_json(msgspec.to_builtins(source, enc_hook=simplify), None))
    except (TypeError, RecursionError) as error:
        raise IntentnetError("not_json", f"the config is not JSON data: {error}") from None


def _build(document: Document, file: Path | None, *, trusted: bool) -> Config:
    settings = _read_settings(document)
    folder = (file.parent if file else Path.cwd()).resolve()
    withheld: list[str] = []
    if not trusted:
        settings, withheld = withhold(settings, folder)

    def located(path: str | None) -> str | None:
        return path and str(absolute(path, folder))

    servers = {
        name: expand_server(name, server, folder, os.environ) for name, server in settings.mcp_servers.items()
    }
    observability, temporal = settings.observability, settings.executor.temporal
    return Config(
        file=file,
        text=document.text,
        folder=folder,
        trusted=trusted,
        withheld=withheld,
        credentials=find_credentials(servers.values(), settings, os.environ),
        sources=[absolute(path, folder) for path in source_list(settings)],
        planner=settings.planner,
        executor=replace(settings.executor, temporal=temporal and locate_temporal(temporal, located)),
        observability=Observability(observability.enabled, absolute(observability.log_path, folder)),
        journal_path=Path(located(settings.journal.path) or workspace_state_folder(folder), JOURNAL_FILE),
        learning=settings.learning,
        serve=settings.serve,
        mcp_servers=servers,
        python=settings.python,
        catalogs=[absolute(path, folder) for path in settings.catalogs],
        aliases={alias: _follow(alias, settings.aliases) for alias in settings.aliases},
        cdp=settings.cdp,
        policy=settings.policy,
        llm=settings.llm,
        templates=replace(settings.templates, templates_dir=located(settings.templates.templates_dir)),
        csp=replace(settings.csp, persistence=Storage(located(settings.csp.persistence.path))),
        graphgpt=replace(settings.graphgpt, root=located(settings.graphgpt.root)),
    )


def _read_settings(document: Document) -> Settings:
    if document.data is None or document.data == {}:
        return Settings()
    _drop_nulls(document.data, Settings)
    settings, problems = conform(document, Settings)
    problems += _find_nul_characters(document, document.data, ())
    for name, server in settings.mcp_servers.items():
        problems += check_server(name, server, document)
    if settings.executor.temporal:
        problems += check_temporal(settings.executor.temporal, document)
    for alias in settings.aliases:
        if _follow(alias, settings.aliases) in settings.aliases:
            hint = "Point it at a tool, such as mcp::SERVER:TOOL."
            problems.append(document.problem(("aliases", alias), "alias_cycle", "it leads in a circle", hint))
    if problems:
        raise IntentnetError.of(sorted(problems, key=lambda problem: problem.line or 0))
    return settings


def _drop_nulls(data: Any, kind: Any) -> None:
    """A known key with nothing after it keeps its default."""
    if not isinstance(data, dict):
        return
    if get_origin(kind) is UnionType:
        for member in get_args(kind):
            _drop_nulls(data, member)
    elif get_origin(kind) is dict:
        for item in data.values():
            _drop_nulls(item, get_args(kind)[1])
    elif kind in Section.__subclasses__():
        for field in msgspec.structs.fields(kind):
            if data.get(field.encode_name) is None:
                data.pop(field.encode_name, None)
            else:
                _drop_nulls(data[field.encode_name], field.type)


def _find_nul_characters(document: Document, data: Any, location: Location) -> Iterator[Problem]:
    """No path, argument or variable can hold one."""
    if isinstance(data, str) and "\0" in data:
        yield document.problem(location, "wrong_value", "it holds a NUL character", "Remove it.")
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _find_nul_characters(document, item, (*location, key))


def _follow(name: str, aliases: dict[str, str]) -> str:
    """Where a chain of aliases ends. That is at an alias only if the chain is a circle."""
    seen = set()
    while name in aliases and name not in seen:
        seen.add(name)
        name = aliases[name]
    return name
