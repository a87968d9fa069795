"""What waits for a person, with all that an answer will do."""

from functools import partial
from typing import Any

from nicegui import ui

from intentnet.documents import parse_document
from intentnet.engine.events import Answer
from intentnet.engine.program import Program
from intentnet.engine.report import Run
from intentnet.operations import runs
from intentnet.operations.context import Context
from intentnet.problems import listing, printable, shorten
from intentnet.studio.frame import start_run, status_badge, value_view
from intentnet.studio.parts import local_time

_BUTTONS = {
    "approve": "Approve",
    "reject": "Reject",
    "retry": "Send it again",
    "done": "It took effect",
    "fail": "It failed",
}


def titled_value(title: str, value: Any) -> None:
    ui.label(title).classes("muted")
    value_view(value)


class Question:
    """An item's id stands for one call with fixed arguments, so what is shown is what is answered."""

    def __init__(self, run: Run, item: dict[str, Any], program: Program, started: str = ""):
        self._id = item["id"]
        self._result: ui.textarea | None = None
        with ui.column().classes("panel question") as self.card:
            with ui.row().classes("w-full items-center gap-3"):
                status_badge("in_doubt" if item["kind"] == "in_doubt" else "waiting")
                ui.label(item["path"]).classes("heading")
                ui.space()
                ui.label(started and f"started {local_time(started)}").classes("muted")
                ui.link(f"{run.graph} · {run.run_id}", f"/runs/{run.run_id}")
            ui.label(shorten(item["reason"], 2000))
            if item["kind"] == "in_doubt":
                self._doubt(item)
            elif "tool" in item:
                _call(item, program)
            else:
                _gate(item, program)
            with ui.row().classes("items-center gap-2"):
                self._buttons = [self._button(answer) for answer in item["answers"]]
                self._note = ui.label().classes("muted")
                self._outcome = ui.row().classes("items-center gap-2")
        if "answer" in item:
            self.close(f"Answered: {item['answer']}")

    def close(self, note: str) -> None:
        """The card keeps its size, so that no other card's button moves under the pointer."""
        for button in self._buttons:
            button.disable()
        self._note.set_text(self._note.text or note)

    def show_end(self, status: str) -> None:
        with self._outcome.clear():
            ui.label("The run:").classes("muted")
            status_badge(status)

    def _doubt(self, item: dict[str, Any]) -> None:
        titled_value(f"{printable(item['tool'])} was sent this, and may have acted on it", item["args"])
        self._result = ui.textarea("If it took effect: its result, as JSON", value="null")
        self._result.props("outlined dense autogrow").classes("w-full")

    def _button(self, answer: Answer) -> ui.button:
        button = ui.button(_BUTTONS[answer], on_click=partial(self._answer, answer))
        return button.props("no-caps " + ("unelevated" if answer == "approve" else "outline"))

    async def _answer(self, answer: Answer) -> None:
        is_recorded = False

        async def review(context: Context) -> Run:
            nonlocal is_recorded
            text = self._result.value if self._result and answer == "done" else None
            result = parse_document(text, "the result", "json").data if text else None
            run = await runs.review(context, self._id, answer, result=result)
            is_recorded = True
            return run

        self.close("")
        # An answer to a run of DSH's is recorded, although the run cannot go on here.
        if await start_run(review, follow=False) or is_recorded:
            self._note.set_text(f"Answered: {answer}")
        else:
            for button in self._buttons:
                button.enable()


def _call(item: dict[str, Any], program: Program) -> None:
    titled_value(f"Approving calls {printable(item['tool'])} with", item["args"])
    if "allows" in item:
        titled_value("It also lets this run call these without asking again", "\n".join(item["allows"]))
        titled_value("The run's input", item["input"])
        for document in program.documents:
            titled_value("The graph that it follows", document.data)


def _gate(item: dict[str, Any], program: Program) -> None:
    titled_value("The result to review", item["result"])
    unit = program.root
    *callers, name = (step.partition("[")[0] for step in item["path"].split("/"))
    for caller in callers:
        unit = program.units[unit.bindings[unit.plan.by_id[caller].index].subgraph or 0]
    source = unit.plan.by_id[name]
    steps = unit.plan.downstream([source.exit_step]) - {source.index}
    held = [
        f"{node.id} ({printable(unit.bindings[node.index].tool.name)})"
        for node in unit.plan.nodes
        if node.index in steps
    ]
    follows = listing(held, len(held)) if held else "the rest of the run"
    titled_value("Approving lets these go on", follows)
