"""How intentnet says that something is wrong: a stable code, a place, the cause and the next action."""

import re
import shlex
import sys
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Literal, Self

from msgspec import Struct

Location = tuple[str | int, ...]


class Problem(Struct, frozen=True):
    code: str
    message: str
    path: str = ""
    suggestion: str | None = None
    severity: Literal["error", "warning"] = "error"
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        parts = (place, self.severity, self.path, f"{self.message} [{self.code}]")
        text = ": ".join(part for part in parts if part)
        return f"{text}\n  {self.suggestion}" if self.suggestion else text


class IntentnetError(Exception):
    """Bad input, or a request that cannot be met. `problems` holds every cause that was found."""

    def __init__(self, code: str, message: str, suggestion: str | None = None, *, file: str | None = None):
        super().__init__(code, message)
        self.problems = [Problem(code, message, suggestion=suggestion, file=file)]

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> Self:
        found = list(problems)
        error = cls(found[0].code, found[0].message)
        error.problems = found
        return error

    @property
    def code(self) -> str:
        return next((p for p in self.problems if p.severity == "error"), self.problems[0]).code

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)


def path_text(location: Location) -> str:
    """`("nodes", 2, "args")` reads `nodes[2].args`."""
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".")


def listing(names: Collection[object], most: int = 12) -> str:
    shown = ", ".join(shorten(str(name), 60) for name in islice(names, most))
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def shorten(text: str, most: int = 200) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def closest(name: str, known: Iterable[str]) -> str | None:
    """The name that `name` may be a misspelling of."""
    from rapidfuzz import fuzz, process

    found = process.extractOne(
        name[:200], list(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=60
    )
    return found[0] if found else None


def suggest(name: str, known: Collection[str], what: str) -> str:
    """The closest known name, or else what there is. `what` is a plural, such as "nodes"."""
    if close := closest(name, known):
        return f"Did you mean '{close}'?"
    return f"The {what} are: {listing(known)}." if known else f"There are no {what}."


def missing_extra(feature: str, extra: str) -> IntentnetError:
    """The hint names the extra's own packages, so it works in any folder and without a clone."""
    from importlib.metadata import distributions

    entries = (
        line.partition(";") for each in distributions(name="intentnet") for line in each.requires or ()
    )
    packages = [f'"{name.strip()}"' for name, _, when in entries if re.search(f"extra == .{extra}\\W", when)]
    words = " ".join(dict.fromkeys(packages)) or f'".[{extra}]"'  # a clone that is newer than its install
    message = f"{feature} needs the '{extra}' extra, which is not installed"
    return IntentnetError("missing_extra", message, f"Run: pip install {words}")


def unwritable(file: object, error: OSError) -> IntentnetError:
    return IntentnetError("unwritable_file", f"cannot write it: {error.strerror}", file=str(file))


def shell_word(text: str) -> str:
    """A path or a name, as one word of a command that the user pastes. cmd.exe knows no single quotes."""
    if sys.platform == "win32":
        return text if re.fullmatch(r"[\w.:\\/-]+", text) else f'"{text}"'
    return shlex.quote(text)


def printable(text: str) -> str:
    """One line that cannot move the cursor or redraw a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
