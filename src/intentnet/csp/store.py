"""States and handoffs on disk. This is a stored format:

states/ID/N.csp.json   version N, from 1; written whole, and never changed
states/ID/N.auto       says that version N was captured unasked, and may be dropped
states/ID/owner        the host session that the state belongs to; a person's has none
states/ID/notes.json   what that session accepted or added, which its log does not tell
handoffs/ID.jws        a token
"""

import hashlib
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from intentnet import limits
from intentnet.config import Config
from intentnet.csp.files import file_bytes, load_state, save_file
from intentnet.csp.masking import masked_json
from intentnet.csp.state import Goal, Source, State
from intentnet.documents import read_document, read_text
from intentnet.folders import user_folder
from intentnet.problems import IntentnetError, shorten

AUTOMATIC_VERSIONS = 20
_HANDOFF_ID = re.compile(r"h[0-9a-f]{12}")


def short_id(prefix: str, text: str, digits: int = 10) -> str:
    return prefix + hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:digits]


def is_handoff_id(text: str) -> bool:
    return bool(_HANDOFF_ID.fullmatch(text))


class Store:
    def __init__(self, config: Config):
        self.folder = Path(config.csp.persistence.path or user_folder("state") / "csp")
        self._credentials = config.credentials

    def save(self, state: State, *, owner: str | None = None, automatic: bool = False) -> int:
        """Gives the version. A state that differs only in when it was captured makes no new one."""
        folder, data = self._place(state.id), masked_json(state, self._credentials)
        content = self._checked(data)
        if owner:
            save_file(folder / "owner", owner.encode(), replace=False)
        version = max(self.versions(state.id), default=0)
        if version and self._holds(folder / f"{version}.csp.json", data):
            if not automatic:
                (folder / f"{version}.auto").unlink(missing_ok=True)
            return version
        version += 1
        while not save_file(folder / f"{version}.csp.json", content, replace=False):
            version += 1  # another process took this number
        if automatic:
            (folder / f"{version}.auto").touch()
            for old in sorted(folder.glob("*.auto"), key=lambda each: int(each.stem))[:-AUTOMATIC_VERSIONS]:
                old.with_suffix(".csp.json").unlink(missing_ok=True)
                old.unlink(missing_ok=True)
        return version

    def versions(self, id: str) -> list[int]:
        return _versions_in(self._place(id))

    def get(self, name: str) -> State:
        """`ID` is the latest version, and `ID@N` is version N."""
        return load_state(self.file_of(name))

    def file_of(self, name: str) -> Path:
        id, wanted = name, None
        if not self.versions(id) and (numbered := re.fullmatch(r"(.+)@([0-9]{1,9})", name)):
            id, wanted = numbered[1], int(numbered[2])
        if not (versions := self.versions(id)):
            message = f"there is no state '{shorten(name)}'"
            raise IntentnetError("unknown_state", message, "`intentnet csp list` shows the stored ones.")
        if wanted is not None and wanted not in versions:
            message = f"'{shorten(id)}' has no version {wanted}; its latest is {versions[-1]}"
            raise IntentnetError("unknown_state", message)
        return self._place(id) / f"{wanted or versions[-1]}.csp.json"

    def owner(self, id: str) -> str | None:
        file = self._place(id) / "owner"
        return read_text(file) if file.exists() else None

    def summaries(self, limit: int) -> list[dict[str, Any]]:
        """The newest first."""
        folders = ((each, _versions_in(each)) for each in self.folder.glob("states/*"))
        latest = [folder / f"{versions[-1]}.csp.json" for folder, versions in folders if versions]
        latest.sort(key=lambda file: file.stat().st_mtime_ns, reverse=True)
        return [_summary(file) for file in latest[: max(limit, 0)]]

    def notes(self, id: str) -> State:
        file = self._place(id) / "notes.json"
        return load_state(file) if file.exists() else State(id)

    def save_notes(self, notes: State) -> None:
        content = self._checked(masked_json(notes, self._credentials))
        save_file(self._place(notes.id) / "notes.json", content, replace=True)

    def save_token(self, token: str) -> str:
        id = short_id("h", token, 12)
        save_file(self.folder / "handoffs" / f"{id}.jws", token.encode(), replace=True)
        return id

    def token(self, id: str) -> str:
        if is_handoff_id(id) and (file := self.folder / "handoffs" / f"{id}.jws").exists():
            return read_text(file)
        hint = (
            "The id is an h and 12 more characters. For a token, `intentnet csp verify` gives the user one."
        )
        raise IntentnetError("unknown_handoff", f"there is no handoff '{shorten(id, 40)}'", hint)

    def _place(self, id: str) -> Path:
        # Capitals are hashed too, because some file systems do not tell them apart, and Windows' devices.
        is_plain = re.fullmatch(r"(?!(?:com|lpt)\d$)[a-z0-9][a-z0-9_-]{3,63}", id)
        return self.folder / "states" / (id if is_plain else short_id("_", id, 24))

    @staticmethod
    def _checked(data: dict[str, Any]) -> bytes:
        """Nothing is stored that could not be opened again."""
        load_state(data)
        if len(content := file_bytes(data)) > limits.FILE_BYTES:
            message = f"the state is over the limit of {limits.FILE_BYTES // limits.MB} MB"
            raise IntentnetError("state_too_large", message)
        return content

    @staticmethod
    def _holds(file: Path, data: dict[str, Any]) -> bool:
        try:
            stored = read_document(file).data
        except IntentnetError:  # a damaged version must not stop the next from being saved
            return False
        return isinstance(stored, dict) and stored | {"captured_at": ""} == data | {"captured_at": ""}


def _versions_in(folder: Path) -> list[int]:
    numbers = (each.name.partition(".")[0] for each in folder.glob("*.csp.json"))
    return sorted(int(each) for each in numbers if each.isdecimal())


class _Head(Struct):
    """What a list shows of a state. The rest is far larger, and is not decoded."""

    id: str
    captured_at: str = ""
    source: Source = field(default_factory=Source)
    goal_stack: list[Goal] = []


def _summary(file: Path) -> dict[str, Any]:
    summary = {"id": file.parent.name, "version": int(file.name.partition(".")[0])}
    try:
        state = msgspec.json.decode(read_text(file), type=_Head)
    except (IntentnetError, msgspec.DecodeError) as error:
        return summary | {"captured_at": "", "source": "", "goal": "", "error": f"it is damaged: {error}"}
    goal = shorten(state.goal_stack[0].text, 100) if state.goal_stack else ""
    return summary | {
        "id": state.id,
        "captured_at": state.captured_at,
        "source": state.source.kind,
        "goal": goal,
    }
