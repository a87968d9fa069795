"""What it means for a run when a call gives no result."""

from asyncio import CancelledError
from typing import NamedTuple

from intentnet.tools.errors import OutcomeUnknown, ToolError, error_text

TIMED_OUT = "its call timed out"


class Failure(NamedTuple):
    reason: str
    error: str
    unknown: bool
    """The call may have taken effect."""


def failure_from(error: BaseException) -> Failure:
    if isinstance(error, ToolError):
        return Failure("its tool failed", str(error), False)
    if isinstance(error, CancelledError):
        error = OutcomeUnknown("the tool cancelled itself")
    text = str(error) if isinstance(error, OutcomeUnknown) else error_text(error)
    return Failure("its call did not return", text, True)


def timed_out(seconds: float) -> Failure:
    return Failure(TIMED_OUT, f"no answer within {seconds:g} s", True)
