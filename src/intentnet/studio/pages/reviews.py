"""One inbox for reviews, calls in doubt and models' drafts."""

from nicegui import ui

from intentnet.engine.report import RunSummary
from intentnet.network import Network
from intentnet.studio.frame import empty, frame
from intentnet.studio.live import keep_fresh
from intentnet.studio.questions import Question

_PAGE = 20
_EVERY_RUN = 2**62


def register(network: Network) -> None:
    @ui.page("/reviews", response_timeout=60)
    async def reviews() -> None:
        with frame("Reviews"):
            await keep_fresh(_Inbox(network).refresh)


class _Inbox:
    """Cards are only ever added, and at the end: a button never moves as it is about to be pressed."""

    def __init__(self, network: Network):
        self._network = network
        self._limit = _PAGE
        self._open: dict[str, Question] = {}
        self._items: dict[str, tuple[RunSummary, list[str]]] = {}
        """By run: how it stood when it was last read, and the ids of its items."""
        self._shown: dict[str, list[Question]] = {}
        """By run, until it ends: its cards, answered or not."""
        self._cards = ui.element().classes("contents")
        with ui.element().classes("w-full") as self._nothing:
            empty("Nothing waits for you.")
        self._more = ui.button(on_click=self._show_more).props("outline no-caps")

    async def refresh(self) -> bool:
        # A run that is live or was interrupted may have questions that its summary does not count yet.
        asking = {run.run_id: run for run in await self._network.list_runs(pending=True, limit=_EVERY_RUN)}
        for name in [name for name in self._open if name.partition(".")[0] not in asking]:
            self._open.pop(name).close("No longer open")
        for run_id in self._shown.keys() - asking.keys():
            cards, run = self._shown.pop(run_id), await self._network.show_run(run_id)
            for card in cards:
                card.show_end(run.status)
        for summary in sorted(asking.values(), key=lambda run: run.started, reverse=True):
            await self._read(summary)
        counts = (
            len(self._items[id][1]) if id in self._items else run.pending or 1 for id, run in asking.items()
        )
        hidden = sum(counts) - len(self._open)
        self._nothing.set_visibility(not self._open)
        self._more.set_text(f"Show more ({hidden:,})")
        self._more.set_visibility(hidden > 0)
        return True

    async def _read(self, summary: RunSummary) -> None:
        before, names = self._items.get(summary.run_id, (None, []))
        is_same = before == summary and summary.status != "running"
        is_full = len(self._open) >= self._limit
        if (is_full and (is_same or not before)) or (is_same and all(name in self._open for name in names)):
            return
        run = await self._network.show_run(summary.run_id)
        items = {item["id"]: item for item in run.pending}
        self._items[run.run_id] = summary, list(items)
        for name in (set(names) - items.keys()) & self._open.keys():
            self._open.pop(name).close("No longer open")
        if items.keys() <= self._open.keys():
            return
        program = (await self._network.workspace.runs.log(run.run_id)).program
        with self._cards:
            for name, item in items.items():
                if name not in self._open and len(self._open) < self._limit:
                    self._open[name] = Question(run, item, program, summary.started)
                    self._shown.setdefault(run.run_id, []).append(self._open[name])

    async def _show_more(self) -> None:
        self._limit += _PAGE
        await self.refresh()
