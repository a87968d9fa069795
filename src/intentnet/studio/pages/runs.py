"""The list of runs, and one run."""

from functools import partial
from typing import Any, get_args

from nicegui import ui

from intentnet.engine.report import Run, RunStatus, RunSummary
from intentnet.engine.runs import FINAL
from intentnet.engine.timeline import Timeline, timeline_of
from intentnet.network import Network
from intentnet.operations import runs
from intentnet.problems import Problem, shorten
from intentnet.studio.again import run_again
from intentnet.studio.frame import attempt, empty, frame, problems_view, start_run, status_badge
from intentnet.studio.live import keep_fresh
from intentnet.studio.parts import local_time
from intentnet.studio.picture import picture
from intentnet.studio.questions import Question, titled_value
from intentnet.studio.run_parts import duration, node_view, timeline_view

_PAGE = 50
_MOST_QUESTIONS = 10


def register(network: Network) -> None:
    @ui.page("/runs", response_timeout=60)
    async def run_list() -> None:
        with frame("Runs"):
            await keep_fresh(_RunList(network).refresh)

    @ui.page("/runs/{run_id}", response_timeout=60)
    async def one_run(run_id: str) -> None:
        with frame(f"Run {shorten(run_id, 40)}"):
            await keep_fresh(_RunPage(network, run_id).refresh)


class _RunList:
    def __init__(self, network: Network):
        self._network = network
        self._limit = _PAGE
        self._shown: object = None
        with ui.row():
            choices = ["any", *get_args(RunStatus)]
            self._status = ui.select(choices, label="Status", value="any", on_change=self.refresh)
            self._status.props("outlined dense options-dense").classes("w-40")
            self._graph = ui.input("Graph id", on_change=self.refresh).props("outlined dense debounce=250")
        self._box = ui.column().classes("w-full")

    async def refresh(self) -> bool:
        status: Any = None if self._status.value == "any" else self._status.value
        graph = (self._graph.value or "").strip() or None
        found = await self._network.list_runs(status=status, graph=graph, limit=self._limit + 1)
        if (found, status, graph) != self._shown:
            self._shown = found, status, graph
            with self._box.clear():
                if found:
                    self._table(found)
                elif status or graph:
                    empty("No run fits these filters.")
                else:
                    empty("No runs yet. Start one under Graphs, or with “intentnet run”.")
        return True

    def _table(self, found: list[RunSummary]) -> None:
        with ui.column().classes("panel listing"):
            with ui.element().classes("muted"):
                for heading in ("Status", "Graph", "Run", "Started", "Took"):
                    ui.label(heading)
            for run in found[: self._limit]:
                with ui.link(target=f"/runs/{run.run_id}"):
                    status_badge(run.status)
                    ui.label(run.graph).classes("truncate")
                    ui.label(run.run_id).classes("muted")
                    ui.label(local_time(run.started)).classes("muted")
                    ui.label(duration(run.seconds)).classes("muted")
        if len(found) > self._limit:
            ui.button("Show older runs", on_click=self._show_more).props("outline no-caps")

    async def _show_more(self) -> None:
        self._limit += _PAGE
        await self.refresh()


class _RunPage:
    """Only what has changed is drawn again, so that a live run does not disturb reading or typing."""

    _timeline: Timeline
    _run: Run

    def __init__(self, network: Network, run_id: str):
        self._network = network
        self._id = run_id
        self._is_laid_out = False
        self._chosen: str | None = None
        self._drawn: dict[str, object] = {}
        self._questions: dict[str, Question] = {}
        self._box = ui.column().classes("w-full")

    async def refresh(self) -> bool:
        run = await self._network.show_run(self._id)
        if not self._is_laid_out or run != self._run:
            self._run, self._timeline = run, timeline_of(await self._network.workspace.runs.log(self._id))
            self._draw()
        return run.status not in FINAL or bool(run.pending)

    def _draw(self) -> None:
        run, statuses = self._run, self._statuses()
        if not self._is_laid_out:
            self._lay_out(statuses)
        self._picture.paint(statuses, self._taken())
        if self._has_changed("head", (run.status, run.reason, len(run.pending))):
            with self._head.clear():
                self._head_view()
        with self._lanes.clear():
            timeline_view(self._timeline, statuses)
        self._draw_questions()
        self._choose(self._chosen)

    def _has_changed(self, part: str, content: object) -> bool:
        before, self._drawn[part] = self._drawn.get(part), content
        return before != content

    def _lay_out(self, statuses: dict[str, str]) -> None:
        self._is_laid_out = True
        with self._box:
            self._head = ui.column().classes("w-full head")
            self._inbox = ui.element().classes("contents")
            with ui.element().classes("halves"):
                with ui.column().classes("min-w-0"):
                    with ui.column().classes("panel"):
                        plan = self._timeline.program.root.plan
                        self._picture = picture(plan, statuses, taken=self._taken(), on_click=self._choose)
                        legend = "Choose a node for its details. Taken edges are thick, untaken ones faint."
                        ui.label(legend).classes("muted text-xs")
                    self._lanes = ui.column().classes("panel")
                self._details = ui.column().classes("panel details")
        if failed := next((name for name, status in statuses.items() if status == "failed"), None):
            self._picture.choose(failed)

    def _statuses(self) -> dict[str, str]:
        statuses = {name: node["status"] for name, node in self._run.nodes.items()}
        if self._run.status == "running":
            for each in self._timeline.attempts:
                if each.outcome == "unfinished" and not each.parent and statuses[each.node] == "pending":
                    statuses[each.node] = "running"
        return statuses

    def _taken(self) -> dict[int, bool]:
        taken = {}
        for index, edge in self._timeline.program.root.plan.edges.items():
            status = self._run.nodes[edge.source.id]["status"]
            if status in ("skipped", "failed") or (status in ("ok", "fell_back") and edge.step < 0):
                taken[index] = status in ("ok", "fell_back")
        return taken | {verdict.edge: verdict.taken for verdict in self._timeline.verdicts}

    def _head_view(self) -> None:
        run = self._run
        with ui.row().classes("w-full items-center gap-3"):
            status_badge(run.status)
            ui.label(shorten(self._timeline.program.root.part.findings.document.data["intent"])).classes(
                "heading"
            )
            ui.label(run.graph).classes("muted")
            ui.space()
            if run.status in ("failed", "interrupted"):
                resume = partial(start_run, lambda context: runs.resume(context, self._id), follow=False)
                ui.button("Resume", on_click=resume).props("outline no-caps")
            if run.status != "running":
                again = partial(start_run, lambda context: run_again(context, self._id))
                button = ui.button("Run again", on_click=again).props("outline no-caps")
                button.tooltip("With the same input. Finished results are reused.")
            if run.status in ("running", "interrupted", "waiting"):
                cancel = ui.button("Cancel run", on_click=lambda: attempt(self._network.cancel_run(self._id)))
                cancel.props("outline no-caps color=negative")
        if run.reason:
            problems_view([Problem("", run.reason)])
        if len(run.pending) > _MOST_QUESTIONS:
            ui.link(f"{len(run.pending):,} questions wait. See them all under Reviews.", "/reviews")

    def _draw_questions(self) -> None:
        items = {item["id"]: item for item in self._run.pending[:_MOST_QUESTIONS]}
        for answered in self._questions.keys() - items.keys():
            self._questions.pop(answered).card.delete()
        with self._inbox:
            for name, item in items.items():
                if name not in self._questions:
                    self._questions[name] = Question(self._run, item, self._timeline.program)

    def _choose(self, name: str | None) -> None:
        self._chosen, run = name, self._run
        if not self._has_changed("details", (name, run.nodes[name] if name else run.status == "ok")):
            return
        with self._details.clear():
            if name:
                own = [each for each in self._timeline.attempts if each.node == name and not each.parent]
                node_view(name, run.nodes[name], own)
                ui.button("Show the run's input and output", on_click=lambda: self._choose(None)).props(
                    "flat dense no-caps"
                )
                return
            ui.label("The run").classes("heading")
            titled_value("Input", run.input)
            if run.status == "ok":
                titled_value("Output", run.output)
