"""Setting a workspace up: its first files, and trust in them."""

import json
import os
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct
from msgspec.structs import replace

from intentnet.config import FILE_NAMES, load_config
from intentnet.documents import parse_document, read_document, read_text
from intentnet.graph.loading import GRAPH_SUFFIXES
from intentnet.operations.context import Context, about, operation
from intentnet.operations.mcp_json import MCP_FILE, importable_servers
from intentnet.planning.library import Library
from intentnet.problems import IntentnetError, Problem, listing, missing_extra, suggest, unwritable
from intentnet.tools.cdp import cdp_files
from intentnet.trust import grant_trust, is_trusted

_EXAMPLES = Path(__file__).parent.parent / "examples"
_STARTER = "hello"
# Each example, the extra that it needs, and the modules by which that is known.
_NEEDS = {
    _STARTER: ("", ()),
    "analyze-and-report": ("examples", ("openpyxl", "docx")),
    "repo-digest": ("examples", ("mcp_server_git", "mcp_server_time")),
    "graphgpt": ("graphgpt", ("graphgpt",)),
}


class Initialised(Struct):
    files: list[str]
    """Those that were written."""
    try_intent: str
    """An intent that runs now."""
    servers: list[str]
    warnings: list[Problem]


class Trusted(Struct):
    files: list[str]
    """Those that were not trusted before."""
    granted: list[str]
    """What the config may do from now on, a line each."""
    warnings: list[Problem]


@operation
async def init(
    context: Context,
    *,
    example: Annotated[str | None, about("An example: analyze-and-report, repo-digest or graphgpt.")] = None,
    import_servers: Annotated[bool, about("Take over the servers of this folder's .mcp.json.")] = False,
    config_file: Annotated[str | os.PathLike[str] | None, about("Where to write the config.")] = None,
) -> Initialised:
    """Write a config and a first graph, and trust them. Nothing of yours is overwritten."""
    example = example or _STARTER
    if example not in _NEEDS:
        hint = suggest(example, _NEEDS, "examples")
        raise IntentnetError("unknown_example", f"there is no example '{example}'", hint)
    if import_servers and example != _STARTER:
        raise IntentnetError("bad_usage", "an example brings its own servers", "Leave out --import-servers.")
    config = Path(config_file or context.workspace.config.folder / FILE_NAMES[0]).absolute()
    folder = config.parent
    servers, warnings = importable_servers(folder) if import_servers else ({}, [])
    if example == _STARTER and not import_servers and (folder / MCP_FILE).exists():
        hint = "`intentnet init --import-servers` takes them over."
        message = f"the servers of {MCP_FILE} are not in the config"
        warnings.append(Problem("servers_not_imported", message, "", hint, "warning"))
    extra, modules = _NEEDS[example]
    if not all(map(find_spec, modules)):
        warnings.append(replace(missing_extra("this example", extra).problems[0], severity="warning"))

    files = {config: _config_text(example, servers, config), **_other_files(example, folder)}
    new = {path: text for path, text in files.items() if not _holds(path, text)}
    _require_room(new, config)
    for path, text in new.items():
        _write(path, text)
    for path, text in files.items():
        if path == config or path.name.endswith((*GRAPH_SUFFIXES, ".cdp.json")):
            grant_trust(path, text)
    graph = next(path for path in files if path.name.endswith(GRAPH_SUFFIXES))
    written = [path.relative_to(folder).as_posix() for path in new]
    return Initialised(written, read_document(graph).data["intent"], list(servers), warnings)


def _config_text(example: str, servers: dict[str, Any], file: Path) -> str:
    text = read_text(_EXAMPLES / example / FILE_NAMES[0])
    if servers:  # JSON is YAML too, and keeps each entry as `.mcp.json` has it
        entries = (json.dumps({name: entry}, ensure_ascii=False)[1:-1] for name, entry in servers.items())
        text = text.replace("mcpServers: {}", "\n  ".join(["mcpServers:", *entries]))
    if file.suffix.lower() == ".json":
        return json.dumps(parse_document(text, example, "yaml").data, ensure_ascii=False, indent=2) + "\n"
    return text


def _other_files(example: str, folder: Path) -> dict[Path, str]:
    source = _EXAMPLES / example
    files = {
        folder / path.relative_to(source): read_text(path)
        for path in sorted(source.rglob("*"))
        if path.is_file() and path.name != FILE_NAMES[0] and path.suffix != ".pyc"
    }
    readme = folder / "README.md"
    if readme in files and readme.exists() and not _holds(readme, files[readme]):  # somebody's project
        files[folder / f"README.{example}.md"] = files.pop(readme)
    return files


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == text.encode()


def _require_room(new: dict[Path, str], config: Path) -> None:
    """An untouched starter config may be replaced, so that servers or an example can follow `init`."""
    rivals = [config.with_name(name) for name in FILE_NAMES if name != config.name]
    in_the_way = [
        path for path in (*new, *(rivals if config.name in FILE_NAMES else ())) if os.path.lexists(path)
    ]
    if config in in_the_way and _holds(config, _config_text(_STARTER, {}, config)):
        in_the_way.remove(config)
    if in_the_way:
        message = f"these exist already: {listing([path.relative_to(config.parent) for path in in_the_way])}"
        hint = "Nothing was written. Use an empty folder, or move them away."
        raise IntentnetError("file_exists", message, hint)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise unwritable(path, error) from None


@operation
async def trust(
    context: Context,
    *files: Annotated[str | os.PathLike[str], about("By default, the config and every graph and CDP file.")],
) -> Trusted:
    """Trust files as they are now. An edit ends the trust."""
    config, texts = context.workspace.config, {}
    paths = [Path(file).absolute() for file in files]
    if not files:
        whole = load_config(config.file) if config.file else config
        library = Library(whole.sources)
        paths = [*map(Path, library.files()), *cdp_files(whole)]
        paths[:0] = [config.file] if config.file else []
    for path in paths:
        # The config's text is the one that `granted` describes, whatever the file holds by now.
        texts[path] = config.text or "" if path == config.file else read_text(path)
    new = {path: text for path, text in texts.items() if not is_trusted(path, text)}
    # Whoever was told to read the config has not read what a model saved meanwhile.
    drafts = _drafts(library) if not files and config.file in new else []
    for path in drafts:
        new.pop(path, None)
    for path, text in new.items():
        grant_trust(path, text)
    message, hint = "a model wrote it, so it stays untrusted", "Read it, then run `intentnet trust` again."
    warnings = [Problem("untrusted_graph", message, "", hint, "warning", str(path)) for path in drafts]
    return Trusted(list(map(str, new)), config.withheld if config.file in new else [], warnings)


def _drafts(library: Library) -> list[Path]:
    shelf = library.look()
    stored = chain(shelf.drafts.values(), *shelf.by_id.values())
    return [Path(each.document.file or "") for each in stored if each.is_draft]
