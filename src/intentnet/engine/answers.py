"""Checks a person's answer against what a run is asking, and gives it to the run."""

from collections.abc import Collection
from typing import Any

from msgspec.json import decode, encode

from intentnet.credentials import Credentials
from intentnet.engine.events import Answer, Answered, Cancelled
from intentnet.engine.execution import Execution
from intentnet.engine.report import answers_to
from intentnet.engine.state import RunState
from intentnet.engine.values import Unstorable, Values
from intentnet.journal.store import CANCELLATION
from intentnet.problems import IntentnetError, listing


def item_number(item_id: str, answer: Answer, state: RunState, answered: Collection[int]) -> int:
    """A run's id stands for its item only if it never had another, so saying it twice answers once."""
    run_id, dot, written = item_id.partition(".")
    numbers = {str(number): number for number in (*state.pending, *answered)}
    number = numbers.get(written) if dot else 1 if state.asked == 1 and numbers else None
    if number is None:
        ids = listing([f"{run_id}.{each}" for each in state.pending])
        hint = f"These wait for an answer: {ids}." if ids else "Nothing waits in that run."
        raise IntentnetError("unknown_item", f"'{item_id}' names no pending item", hint)
    if item := state.pending.get(number):
        allowed = answers_to(item, state)
        if answer not in allowed:
            message = f"'{answer}' is no answer to {item_id}"
            raise IntentnetError("wrong_answer", message, f"Say {' or '.join(allowed)}.")
    return number


def storable_result(answer: Answer, result: Any, credentials: Credentials) -> bytes | None:
    if result is None:
        return None
    if answer != "done":
        raise IntentnetError("wrong_answer", "a result goes only with the answer 'done'")
    try:
        values = Values(credentials)
        return encode(values.get(values.put(result, 0), shown=True))
    except Unstorable as error:
        raise IntentnetError("bad_input", f"the result cannot be used: {error}") from None


def take_request(execution: Execution, number: int, answer: Any, result: bytes | None, now: float) -> bool:
    """Record an answer or a cancellation. False if the run has no use for it."""
    if number == CANCELLATION and execution.state.status == "open":
        execution.record(Cancelled(now))
    elif number in execution.state.pending:
        ref = None if result is None else execution.values.put_masked(decode(result), now)
        execution.record(Answered(now, number, answer, ref))
    else:
        return False
    return True


def require_same(item_id: str, given: tuple[str, bytes | None], standing: tuple[str, bytes | None]) -> None:
    """Each is an answer and its result. The first that an item gets stands."""
    if given != standing:
        raise IntentnetError("already_answered", f"{item_id} was already answered: {standing[0]}")
