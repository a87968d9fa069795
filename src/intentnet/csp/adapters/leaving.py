"""What every adapter does with a state on its way out."""

from collections.abc import Iterable, Iterator

from intentnet.csp.arguments import check_state
from intentnet.csp.state import State, Step
from intentnet.problems import IntentnetError

DEFAULT_SIZE = 32_000
OPEN = ("pending", "in_progress", "failed")


def check_continuable(state: State) -> None:
    check_state(state)
    if state.handoff.mode == "final":
        raise IntentnetError("final_state", f"state {state.id} is final: it may be read, but not continued")
    if state.handoff.mode == "blocked":
        reason = state.handoff.reason or "no reason was given"
        raise IntentnetError("blocked_state", f"state {state.id} is blocked: {reason}")


def open_steps(steps: Iterable[Step]) -> Iterator[Step]:
    """The work that is left, in order. An open step stands for itself only if nothing under it is open."""
    for step in steps:
        if step.status != "skipped":
            below = list(open_steps(step.children))
            yield from below or ([step] if step.status in OPEN else [])
