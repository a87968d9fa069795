"""Editing a state by hand. The text lives in a draft until it is valid and saved, so no edit is lost."""

import os
from pathlib import Path

from intentnet.csp.files import parse_state, save_file
from intentnet.csp.store import Store, short_id
from intentnet.documents import read_text
from intentnet.problems import IntentnetError


class Draft:
    """`name` is a file or a stored state. A draft that was left of the same text is taken up again."""

    def __init__(self, store: Store, name: str):
        self._store, self._name = store, name
        self._is_stored = not os.path.isfile(name)  # noqa: PTH113  (it takes a name of any length)
        self._origin = store.file_of(name) if self._is_stored else Path(name).resolve()
        self._before = read_text(self._origin)
        self.file = store.folder / "drafts" / f"{short_id('', f'{self._origin}{self._before}')}.csp.json"
        self.is_resumed = not save_file(self.file, self._before.encode(), replace=False)

    def save(self) -> str | None:
        """Gives the name of what was saved, or None if nothing changed. An error keeps the draft."""
        text = read_text(self.file)
        state = parse_state(text, str(self.file))
        saved = None
        if text != self._before and self._is_stored:
            # Versions that came meanwhile stay in the store.
            saved = f"{state.id}@{self._store.save(state)}"
        elif text != self._before:
            if read_text(self._origin) != self._before:
                raise IntentnetError("changed_meanwhile", "it was changed during the edit", file=self._name)
            save_file(self._origin, self.file.read_bytes(), replace=True, private=False)
            saved = self._name
        self.file.unlink()
        return saved
