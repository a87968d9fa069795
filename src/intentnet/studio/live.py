"""Keeps a page up to date with the journal, which other processes write too."""

import time
from collections.abc import Awaitable, Callable

from nicegui import ui

from intentnet.problems import IntentnetError
from intentnet.studio.frame import problems_view

_SHORTEST_PAUSE = 0.5
_PAUSE_AFTER_A_FAULT = 5


async def keep_fresh(refresh: Callable[[], Awaitable[bool]]) -> None:
    """Calls `refresh` now, and again until it gives False. A slow or failing one is called less often."""

    async def tick() -> None:
        began, pause = time.monotonic(), _SHORTEST_PAUSE
        try:
            timer.active = await refresh()
            if faults.default_slot.children:
                faults.clear()
        except IntentnetError as error:  # Temporal may come back
            pause = _PAUSE_AFTER_A_FAULT
            with faults.clear():
                problems_view(error.problems)
        timer.interval = max(pause, 5 * (time.monotonic() - began))

    faults = ui.element().classes("contents")
    timer = ui.timer(_SHORTEST_PAUSE, tick, immediate=False)
    await tick()
