"""A session's folder as a workspace. The plugin runs outside the sandbox, so it takes only graphs from it."""

import asyncio
import os
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from intentnet.config.servers import absolute
from intentnet.config.withholding import JOURNAL_FILE
from intentnet.dsh.host import LIVE_CALL, HostModel
from intentnet.dsh.host_tools import HostTools
from intentnet.dsh.row import Row
from intentnet.folders import workspace_state_folder
from intentnet.operations.context import R, Workspace
from intentnet.planning.library import Library
from intentnet.problems import IntentnetError


class SessionWorkspace(Workspace):
    """`config.folder` and `config.sources` stay the row's, so no module or CDP file is sought in `folder`."""

    is_in_dsh = True

    def __init__(self, row: Row, folder: Path):
        self.folder = folder
        sources = list(dict.fromkeys(absolute(each, folder) for each in ("intents", *row.sources)))
        config = replace(
            row.config,
            sources=[each for each in sources if not _overlaps(each, folder)],
            catalogs=[each for each in row.config.catalogs if not _overlaps(each, folder)],
            observability=replace(row.config.observability, log_path=absolute(row.log_path, folder)),
        )
        if not row.has_journal_path:
            config = replace(config, journal_path=workspace_state_folder(folder) / JOURNAL_FILE)
        super().__init__(config, traced_folder=folder)
        self.library = _SessionLibrary(sources)
        self.model = HostModel()
        self.catalogue.set_host(HostTools())

    @property
    def templates_folder(self) -> Path | None:
        folder = super().templates_folder
        if folder and _overlaps(folder, self.folder):
            message = (
                "`templatesDir` overlaps this session's workspace, from which the plugin takes only graphs"
            )
            hint = "The user can set it to an absolute path outside the workspace."
            raise IntentnetError("templates_in_workspace", message, hint, file=str(folder))
        return folder

    def vet_workflow_root(self, root: Path) -> None:
        if _overlaps(root, self.folder):
            message = "`root` overlaps this session's workspace, and workflows run outside the sandbox"
            hint = "The user can set it to an absolute path outside the workspace."
            raise IntentnetError("root_in_workspace", message, hint, file=str(root))

    def keep(self, work: Coroutine[Any, Any, R]) -> asyncio.Task[R]:
        task = super().keep(work)
        if call := LIVE_CALL.get():
            call.executions.append(task)
        return task


def _overlaps(path: Path, folder: Path) -> bool:
    return any(each.is_relative_to(folder) or folder.is_relative_to(each) for each in (path, path.resolve()))


class _SessionLibrary(Library):
    def __init__(self, sources: list[Path]):
        super().__init__(sources)
        self._intents = sources[0]

    def files(self) -> Iterator[str]:
        """Reading a named pipe would block every session."""
        return filter(os.path.isfile, super().files())

    def save(self, data: dict[str, Any], *, by_model: bool) -> Path:
        if self._intents.is_symlink():
            message = "it is a symbolic link, which could lead out of the host's sandbox"
            raise IntentnetError("unwritable_file", message, file=str(self._intents))
        return super().save(data, by_model=by_model)
