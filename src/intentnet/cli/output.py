"""Results go to stdout and all else to stderr.

Only a result that is text is printed as it is. No other text from tools and files can steer the terminal.
"""

import os
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from intentnet.problems import Problem, printable, shell_word, shorten

_MARKS = {
    "ok": ("✓", "green"),
    "failed": ("✗", "red"),
    "error": ("✗", "red"),
    "rejected": ("✗", "red"),
    "fell_back": ("↪", "yellow"),
    "waiting": ("?", "yellow"),
    "in_doubt": ("?", "magenta"),
    "running": ("▸", "cyan"),
}


class OutputLost(Exception):
    """A result could not be written."""


@cache
def reserve_stdout() -> int:
    """Gives the descriptor for results. What a Python tool or its child prints goes to stderr from now on."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return descriptor


def json_text(value: Any, indent: int = 2) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()


def print_json(value: Any) -> None:
    print_text(json_text(value))


def print_text(text: str) -> None:
    """As it is, with a line ending if it has none."""
    try:
        with open(reserve_stdout(), "wb", closefd=False) as results:
            results.write((text.removesuffix("\n") + "\n").encode(errors="backslashreplace"))
    except OSError as error:
        raise OutputLost(error.strerror) from error


def print_lines(lines: Iterable[str]) -> None:
    print_text(_coloured_for(reserve_stdout(), "\n".join(lines)))


def print_value(value: Any) -> None:
    print_text(value if isinstance(value, str) else json_text(value))


def say(text: str = "") -> None:
    try:
        click.echo(_coloured_for(2, text), err=True)
    except OSError:  # A run must not stop between two writes because nobody reads its progress any more.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _coloured_for(descriptor: int, text: str) -> str:
    return text if os.isatty(descriptor) and not os.environ.get("NO_COLOR") else click.unstyle(text)


def program_words() -> str:
    """How a suggested command starts, so that it meets the same workspace."""
    config_file = click.get_current_context().ensure_object(dict).get("--config")
    return printable(f"intentnet --config {shell_word(config_file)}") if config_file else "intentnet"


def short_path(path: str | Path) -> str:
    with suppress(FileNotFoundError):  # the working folder may have been deleted
        return str(path).removeprefix(f"{Path.cwd()}{os.sep}")
    return str(path)


def safe_lines(text: str, indent: str = "") -> str:
    return f"\n{indent}".join(map(printable, text.split("\n")))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def brief(value: Any, most: int = 300) -> str:
    return printable(shorten(json_text(value, 0), most))


def marked(status: str, text: str | None = None) -> str:
    mark, colour = _MARKS.get(status, ("·", "bright_black"))
    return click.style(f"{mark} {printable(text or status)}", fg=colour)


def problem_text(problem: Problem) -> str:
    text = str(replace(problem, file=problem.file and short_path(problem.file)))
    return click.style(safe_lines(text), fg="red" if problem.severity == "error" else "yellow")


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(problem_text(problem))


def print_refusal(problems: list[Problem], *, as_json: bool) -> None:
    if as_json:
        print_json({"ok": False, "problems": problems})
    else:
        print_problems(problems)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    print_lines("  ".join(map(padded, row, widths)).rstrip() for row in rows)


def print_listing(what: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """`what` is a plural, such as "runs"."""
    table = [head, *rows]
    print_table(table) if len(table) > 1 else say(f"No {what} were found.")


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def width_of(text: str) -> int:
    """In terminal cells."""
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in click.unstyle(text))
