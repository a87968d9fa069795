"""Small views that several pages share. All of them show their text as text."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import msgspec
from nicegui import ui

_DIFF_COLOURS = {"+": "bg-green-500/15", "-": "bg-red-500/15", "@": "opacity-60"}
_MOST_DIFF_LINES = 400


def card() -> ui.column:
    return ui.column().classes("panel")


def heading(text: str) -> ui.label:
    return ui.label(text).classes("heading").props("role=heading aria-level=2")


def note(text: str) -> ui.label:
    return ui.label(text).classes("muted")


def tag(text: str, colour: str = "gray") -> ui.label:
    return ui.label(text).classes(f"text-xs px-2 py-0.5 rounded whitespace-nowrap bg-{colour}-500/20")


def diff_view(diff: str) -> None:
    lines = diff.splitlines()
    with ui.column().classes("w-full gap-0 font-mono text-xs rounded py-2 bg-gray-500/10"):
        for line in lines[:_MOST_DIFF_LINES]:
            ui.label(line).classes(f"w-full px-3 whitespace-pre-wrap {_DIFF_COLOURS.get(line[:1], '')}")
        if rest := lines[_MOST_DIFF_LINES:]:
            ui.label("\n".join(rest)).classes("px-3 whitespace-pre-wrap")


def local_time(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M:%S}"


def editor_address(file: object, input: dict[str, Any] | None = None) -> str:
    query = {"file": str(file)} | ({"input": msgspec.json.encode(input).decode()} if input else {})
    return f"/graphs/edit?{urlencode(query)}"
