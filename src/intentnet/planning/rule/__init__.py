"""Composes a graph from the catalogue, with no language model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from intentnet.bulk import without_collecting
from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.plans import Example, Plan
from intentnet.planning.rule.store import ExampleStore
from intentnet.planning.search import Index

if TYPE_CHECKING:
    from intentnet.planning.rule.composing import Composer

_LOCK = Lock()
"""One for all planners, since the limit on threads holds for the whole process."""


class RulePlanner:
    """The examples in `folder` are what it knows. All else there can be deleted and learned again."""

    def __init__(self, folder: Path):
        self._folder = folder
        self._store = ExampleStore(folder)
        self._search: Index[Example] = Index(lambda example: ("", example.request))
        self._composer: Composer | None = None

    def learn(self, examples: Iterable[Example], tools: Sequence[ToolInfo]) -> int:
        """Keep the examples and train on all that are kept. Gives the number of new ones."""
        added = sum(map(self._store.add, examples))
        with self._ready(tools) as composer:
            composer.train()
        return added

    def remember(self, example: Example) -> None:
        """Later plans use it at once, without training."""
        self._store.add(example)

    def plan(self, request: str, tools: Sequence[ToolInfo]) -> Plan:
        with self._ready(tools) as composer, without_collecting():
            return composer.plan(request)

    def shortlist(self, request: str, tools: Sequence[ToolInfo], most: int = 30) -> list[ToolInfo]:
        with self._ready(tools) as composer:
            return composer.shortlist(request, most)

    def nearest(self, request: str, most: int) -> list[Example]:
        with _LOCK:
            return self._search(request, self._store.all(), most) if request.strip() else []

    @contextmanager
    def _ready(self, tools: Sequence[ToolInfo]) -> Iterator["Composer"]:
        # It loads NumPy, which `remember` does without.
        from intentnet.planning.rule.composing import Composer, on_one_thread

        with _LOCK, on_one_thread():
            with without_collecting():
                if self._composer is None or self._composer.toolset.tools != list(tools):
                    self._composer = Composer(tools, self._folder)
                self._composer.catch_up(self._store.all())
            yield self._composer
