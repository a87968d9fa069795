"""The templates in a folder. None outside is read.

A file is parsed again only when it has changed, also by a later process: the user's cache has what was read.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from intentnet import __version__
from intentnet.folders import user_folder, write_whole
from intentnet.problems import IntentnetError, Problem, has_errors, shorten, suggest
from intentnet.templates.checking import check
from intentnet.templates.search import TemplateIndex
from intentnet.templates.template import Template, read_as_written, read_template

BUILT_IN = Path(__file__).with_name("builtin")


class _Entry(Struct, frozen=True):
    stamp: tuple[int, ...]
    template: Template | None = None
    problem: Problem | None = None


class Shelf:
    """The templates at one moment."""

    def __init__(self, entries: dict[str, _Entry]):
        self.entries = entries
        self.stamps = {file: each.stamp for file, each in entries.items()}
        self.templates = [each.template for each in entries.values() if each.template]
        self.broken = [each.problem for each in entries.values() if each.problem]
        self.files = list(entries)

    @cached_property
    def index(self) -> TemplateIndex:
        return TemplateIndex(self.templates)

    def file_of(self, name: str) -> Path:
        """By name, or by the end of its path, with or without `.js`. A broken one is found too."""
        ending = "/" + name.replace("\\", "/").removeprefix("./").removesuffix(".js").lstrip("/") + ".js"
        found = [each.file for each in self.templates if name in (each.name, f"{each.domain}/{each.name}")]
        for tail in (ending, ending.removeprefix("/templates")):
            found = found or [each for each in self.files if f"/{each}".replace("\\", "/").endswith(tail)]
        if len(found) > 1:
            names = ", ".join("/".join(Path(each).parts[-2:]) for each in found[:10])
            raise IntentnetError(
                "ambiguous_template", f"several templates are named '{name}'", f"Use one of: {names}."
            )
        if not found:
            hint = suggest(name, [each.name for each in self.templates], "templates")
            raise IntentnetError("unknown_template", f"there is no template '{shorten(name)}'", hint)
        return Path(found[0])


class TemplateLibrary:
    def __init__(self, folder: Path):
        self.folder = folder
        digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]
        self._cache = user_folder("cache") / "templates" / f"{digest}-{__version__}.msgpack"
        try:
            self._shelf = Shelf(msgspec.msgpack.decode(self._cache.read_bytes(), type=dict[str, _Entry]))
        except (OSError, ValueError):
            self._shelf = Shelf({})

    def look(self) -> Shelf:
        if not self.folder.is_dir():
            hint = "Correct `templatesDir`, or remove it to get the built-in templates."
            raise IntentnetError("no_templates_dir", "it is not a folder", hint, file=str(self.folder))
        stamps, shelf = dict(sorted(_stamps(str(self.folder)))), self._shelf
        if stamps != shelf.stamps:
            entries = {
                file: shelf.entries[file] if shelf.stamps.get(file) == stamp else self._read(file, stamp)
                for file, stamp in stamps.items()
            }
            self._shelf = shelf = Shelf(entries)
            # A file that could not be read may be readable next time. Without a cache, it is only slower.
            usable = {file: each for file, each in entries.items() if each.template}
            with suppress(OSError, UnicodeError, OverflowError):
                write_whole(self._cache, msgspec.msgpack.encode(usable), private=True, sync=False)
        return shelf

    def confined(self, path: Path) -> Path:
        if not Path(os.path.realpath(path)).is_relative_to(self.folder.resolve()):
            raise IntentnetError("outside_templates", "it links out of the template folder", file=str(path))
        return path

    def _read(self, file: str, stamp: tuple[int, ...]) -> _Entry:
        try:
            source = read_as_written(self.confined(Path(file)))
        except IntentnetError as error:
            return _Entry(stamp, problem=error.problems[0])
        template, problems = (check if source.root.has_error else read_template)(source)
        if template and not has_errors(problems):
            return _Entry(stamp, template)
        return _Entry(stamp, problem=next(each for each in problems if each.severity == "error"))


@lru_cache(maxsize=8)
def library_at(folder: Path) -> TemplateLibrary:
    return TemplateLibrary(folder)


def _stamps(folder: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    """An empty stamp stands for what cannot be looked at, so that reading it gives the reason."""
    try:
        entries = [each for each in os.scandir(folder) if each.name[0] != "." and each.name != "node_modules"]
    except OSError:
        yield folder, ()
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _stamps(entry.path)
        elif entry.name.endswith(".js"):
            try:
                status = entry.stat()
                yield entry.path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            except OSError:
                yield entry.path, ()
