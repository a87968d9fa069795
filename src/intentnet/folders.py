"""Where intentnet keeps what belongs to the user rather than to a workspace, and how it writes a file.

`INTENTNET_HOME` moves all that is the user's into one folder.
"""

import hashlib
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Literal


def user_folder(kind: Literal["config", "state", "cache"]) -> Path:
    if home := os.environ.get("INTENTNET_HOME"):
        return Path(home).absolute() / kind
    import platformdirs

    folder: Path = getattr(platformdirs, f"user_{kind}_path")("intentnet", appauthor=False)
    return folder


def workspace_state_folder(workspace: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(workspace)).hexdigest()[:12]
    return user_folder("state") / "workspaces" / f"{workspace.name[:40]}-{digest}"


def make_private(folder: Path) -> Path:
    """Create `folder`, if need be, for its owner alone."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_whole(
    path: Path,
    content: bytes,
    *,
    private: bool = False,
    sync: bool = True,
    publish: Callable[[Path, Path], object] = os.replace,
) -> None:
    """A reader, or a crash, meets the old file or the new one. Raises `OSError`.

    The file keeps its mode, unless it is to be `private`. A cache needs no `sync`. `publish` puts the
    finished draft in place: `os.link` does so only if there is no such file yet.
    """
    path.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    draft = path.with_name(f".intentnet-{os.urandom(8).hex()}.tmp")
    kept = None if private or not path.exists() else stat.S_IMODE(path.stat().st_mode)
    draft.touch(mode=0o666 if kept is None and not private else 0o600, exist_ok=False)
    try:
        with draft.open("wb") as file:
            if kept is not None:
                draft.chmod(kept)
            file.write(content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)
