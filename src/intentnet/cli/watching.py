"""Shows a run while it goes on: a live view on a terminal, and plain lines anywhere else."""

import asyncio
import os
import re
import time
from collections import Counter
from collections.abc import Coroutine
from typing import Any

from intentnet.cli.output import marked, padded, program_words, say, width_of
from intentnet.engine.progress import Progress
from intentnet.engine.report import Run
from intentnet.problems import printable, shorten

_MOST_LINES_A_NODE = 40
_FRAME_SECONDS = 0.1


class Lines:
    def __init__(self) -> None:
        self.run_id: str | None = None
        self._program = program_words()
        self._printed: Counter[str] = Counter()

    async def watch(self, work: Coroutine[Any, Any, Run]) -> Run:
        return await work

    def update(self, progress: Progress) -> None:
        lines = [] if self.run_id else [f"run {progress.run_id} of {printable(progress.graph)}"]
        self.run_id = progress.run_id
        for update in progress.updates:
            node = re.split(r"[\[/]", update.path, maxsplit=1)[0]
            self._printed[node] += 1
            if self._printed[node] <= _MOST_LINES_A_NODE:
                note = f": {printable(shorten(update.note))}" if update.note else ""
                lines.append(f"{printable(update.path)} {update.status}{note}")
            elif self._printed[node] == _MOST_LINES_A_NODE + 1:
                show = f"{self._program} runs show {self.run_id}"
                lines.append(f"{printable(node)} goes on; `{show}` has the rest")
        if lines:
            say("\n".join(lines))


class LiveView(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._progress: Progress | None = None

    def update(self, progress: Progress) -> None:
        self.run_id, self._progress = progress.run_id, progress

    async def watch(self, work: Coroutine[Any, Any, Run]) -> Run:
        painter = asyncio.create_task(self._paint())
        try:
            run = await work
        finally:
            painter.cancel()
            await asyncio.wait([painter])
        say("\n".join(_node_lines(run, 40)))
        return run

    async def _paint(self) -> None:
        await asyncio.sleep(_FRAME_SECONDS)  # a quick run is over before rich would have loaded
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        console, began = Console(stderr=True), time.monotonic()
        with Live(console=console, auto_refresh=False, transient=True) as live:
            while True:
                before, lines = time.monotonic(), ["starting"]
                if self._progress:
                    head = f"run {self.run_id} of {printable(self._progress.graph)}, {before - began:.1f} s"
                    lines = [head, *_node_lines(self._progress.snapshot(), console.height - 4)]
                live.update(Text.from_ansi("\n".join(lines), no_wrap=True, overflow="ellipsis"), refresh=True)
                await asyncio.sleep(max(_FRAME_SECONDS, 20 * (time.monotonic() - before)))


def _node_lines(run: Run, most: int) -> list[str]:
    """If not all fit, those that are under way or went wrong come first."""
    statuses = {
        name: "running" if node["reason"].startswith("it is running") else node["status"]
        for name, node in run.nodes.items()
    }
    shown = set(
        sorted(statuses, key=lambda name: statuses[name] in ("ok", "pending", "skipped"))[: max(most, 1)]
    )
    width = min(max(map(width_of, shown)), 30)
    lines = [
        f"{marked(status, padded(name, width))}  {printable(shorten(run.nodes[name]['reason'], 160))}"
        for name, status in statuses.items()
        if name in shown
    ]
    rest = Counter(status for name, status in statuses.items() if name not in shown)
    return (
        [*lines, "  and " + ", ".join(f"{count} {status}" for status, count in rest.items())]
        if rest
        else lines
    )


def watcher_for_stderr() -> Lines:
    return LiveView() if os.isatty(2) else Lines()
