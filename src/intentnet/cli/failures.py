"""How a command ends when it has no result to give."""

import click

from intentnet.cli import BAD_INPUT, CLOSED_PIPE, INTERRUPTED
from intentnet.cli.output import OutputLost, print_problems, print_refusal
from intentnet.problems import IntentnetError, Problem, shorten


def report(error: Exception, *, as_json: bool) -> int:
    """Says why, and gives the exit code. An error that is no fault of the input is raised again."""
    code = BAD_INPUT
    match error:
        case OutputLost():
            return _report_lost(error)
        case IntentnetError():
            problems = error.problems
        case OSError():
            file = error.filename and str(error.filename)
            problems = [Problem("system_error", error.strerror or str(error), file=file)]
        case UnicodeEncodeError():  # Python makes lone surrogates of such bytes, and JSON cannot hold them
            message = f"an argument or a path is not UTF-8 text: {shorten(error.object)!a}"
            problems = [Problem("not_utf8", message)]
        case click.Abort():
            problems, code = [Problem("interrupted", "it was interrupted")], INTERRUPTED
        case click.exceptions.NoArgsIsHelpError() if not as_json:
            error.show()
            return code
        case click.UsageError():
            problems = [_bad_usage(error)]
        case _:
            raise error
    try:
        print_refusal(problems, as_json=as_json)
    except UnicodeEncodeError as unprintable:
        return report(unprintable, as_json=as_json)
    except OutputLost as lost:
        _report_lost(lost)
    return code


def _bad_usage(error: click.UsageError) -> Problem:
    is_bare = isinstance(error, click.exceptions.NoArgsIsHelpError)
    message = "Missing command." if is_bare else " ".join(error.format_message().split())
    hint = f"See `{error.ctx.command_path} --help`." if error.ctx else None
    return Problem("bad_usage", message, suggestion=hint)


def _report_lost(lost: OutputLost) -> int:
    if isinstance(lost.__cause__, BrokenPipeError):
        return CLOSED_PIPE
    print_problems([Problem("system_error", f"cannot write to stdout: {lost}")])
    return 1
