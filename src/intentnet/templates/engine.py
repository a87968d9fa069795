"""QuickJS, with no access to files, the network or Python, and bounded in time and memory."""

import re

import quickjs

from intentnet import limits
from intentnet.problems import Problem
from intentnet.templates.syntax import Source

_FRAME = re.compile(r"<input>:(\d+):(\d+)")


def new_context() -> quickjs.Context:
    context = quickjs.Context()
    context.set_memory_limit(limits.DRY_RUN_BYTES)
    context.set_time_limit(limits.DRY_RUN_SECONDS)
    return context


def wrapped(script: str) -> str:
    """As DSH wraps it. The script starts on the second line."""
    # Unlike DSH's engine, QuickJS takes no NUL, and no no-break space before an arrow. Byte columns are kept.
    script = re.sub(r"\xa0(?=\s?=>)", "  ", script.replace("\0", " "))
    return f"(async () => {{\n{script}\n}})()"


def place_in(stack: str, lines_before: int) -> tuple[int, int] | None:
    """The innermost frame of an engine's stack trace that lies in the script."""
    places = ((int(line) - lines_before, int(column)) for line, column in _FRAME.findall(stack))
    return next((place for place in places if place[0] > 0), None)


def syntax_error(source: Source) -> Problem | None:
    try:
        # The whole text is compiled before its first statement runs, and that statement ends it.
        new_context().eval(f"throw 'compiled'; {wrapped(source.text)}")
    except quickjs.JSException as error:
        message = str(error).split("\n")[0]
        if message != "compiled":
            line, column = place_in(str(error), 1) or (1, 1)
            last = source.text.rstrip().count("\n") + 1
            at = (line, column) if line <= last else (last, 1)
            return source.problem(at, "E-SYNTAX", message.removeprefix("SyntaxError: "))
    return None
