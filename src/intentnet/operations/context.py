"""What an operation works with, and who is asking."""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Iterable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from intentnet.config import Config
from intentnet.engine.binding import Binder
from intentnet.engine.local import LocalRuns
from intentnet.engine.runs import Host, Runs
from intentnet.graph.loading import Graph
from intentnet.graphgpt.provider import WorkflowProvider
from intentnet.planning.library import Library
from intentnet.planning.search import Search
from intentnet.problems import IntentnetError, Problem, missing_extra
from intentnet.tools.catalogue import Catalogue
from intentnet.tools.llm import LlmProvider, Model
from intentnet.tools.openai_model import configured_model

P = ParamSpec("P")
R = TypeVar("R")


class Workspace:
    """A config, wired up. Nothing is opened or started until an operation needs it."""

    is_in_dsh = False

    def __init__(
        self, config: Config, tools: Iterable[Callable[..., Any]] = (), traced_folder: Path | None = None
    ):
        """`traced_folder` is where runs leave their traces, if that is not the config's folder."""
        self.config = config
        self.catalogue = Catalogue(config, tools)
        self._llm = LlmProvider(configured_model(config))
        self.catalogue.add_provider(self._llm)
        self.graphgpt = WorkflowProvider(config, self.vet_workflow_root, self.catalogue.forget)
        self.catalogue.add_provider(self.graphgpt)
        self.library = Library(config.sources)
        self.runs = _runs_of(replace(config, folder=traced_folder or config.folder), self.catalogue)
        self.binder = Binder(self.catalogue, self.runs, config.credentials, self._stored_graphs)
        self._kept: set[asyncio.Task[Any]] = set()

    def _stored_graphs(self) -> dict[str, Callable[[], Graph]]:
        shelf = self.library.look()
        return {each: functools.partial(lambda found: shelf.get(found).graph, each) for each in shelf.by_id}

    @property
    def model(self) -> Model | None:
        """What `llm` nodes ask: the config's, until a host or a program sets its own."""
        return self._llm.model

    @model.setter
    def model(self, model: Model | None) -> None:
        self._llm.model = model
        self.catalogue.forget()

    @functools.cached_property
    def search(self) -> Search:
        return Search()

    @property
    def templates_folder(self) -> Path | None:
        """None for the built-in templates."""
        folder = self.config.templates.templates_dir
        return Path(folder) if folder else None

    def vet_workflow_root(self, root: Path) -> None:
        """Raises where the code under `graphgpt.root` must not be run."""

    @property
    def warnings(self) -> list[Problem]:
        """What is wrong with the config and its tools."""
        if not self.config.withheld:
            return self.catalogue.warnings
        message = "the config is not trusted, so its servers, modules and policy are off"
        hint = f"The user can read {self.config.file} and run `intentnet trust`."
        return [Problem("untrusted_config", message, "", hint, "warning"), *self.catalogue.warnings]

    def keep(self, work: Coroutine[Any, Any, R]) -> asyncio.Task[R]:
        """Work that may outlive the request for it. Closing the workspace interrupts it."""

        def forget(task: asyncio.Task[R]) -> None:
            self._kept.discard(task)
            if not task.cancelled():
                task.exception()  # whoever asks about the run next meets the same cause

        task = asyncio.create_task(work)
        self._kept.add(task)
        task.add_done_callback(forget)
        return task

    async def close(self) -> None:
        try:
            for task in self._kept:
                task.cancel()
            await asyncio.gather(*self._kept, return_exceptions=True)
            await self.catalogue.close()
        finally:
            self.runs.close()


def _runs_of(config: Config, catalogue: Catalogue) -> Runs:
    if config.executor.temporal is None:
        return LocalRuns(config, catalogue)
    try:
        from intentnet.temporal.runs import TemporalRuns
    except ImportError:
        raise missing_extra("`executor.temporal`", "temporal") from None
    return TemporalRuns(config, config.executor.temporal, catalogue)


class Caller(Struct, frozen=True):
    is_person: bool = True
    host: Host = Host()
    patience: float | None = None
    """The most seconds that the caller waits for a run, which then goes on without it."""


class Context:
    def __init__(self, workspace: Workspace, caller: Caller):
        self.workspace = workspace
        self.caller = caller

    def waiting_at_most(self, seconds: float | None) -> "Context":
        """A caller whose runs live within its calls stays until they stop."""
        if seconds is None or self.caller.patience is None:
            return self
        return Context(
            self.workspace, replace(self.caller, patience=max(0, min(seconds, self.caller.patience)))
        )


Operation = Callable[Concatenate[Context, P], Coroutine[Any, Any, R]]


def operation(function: Operation[P, R]) -> Operation[P, R]:
    """An operation for persons only."""

    @functools.wraps(function)
    async def for_persons(context: Context, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if not context.caller.is_person:
            raise IntentnetError("persons_only", f"only a person may do this: {function.__name__}")
        return await function(context, *args, **kwargs)

    return for_persons


class Served(Struct, frozen=True):
    function: Callable[..., Coroutine[Any, Any, dict[str, Any]]]
    read_only: bool
    is_offered: Callable[[Config], bool]


SERVED: dict[str, Served] = {}
"""The operations that models may call, by tool name."""


def served(
    *, read_only: bool = False, when: Callable[[Config], bool] = lambda config: True
) -> Callable[[Operation[P, dict[str, Any]]], Operation[P, dict[str, Any]]]:
    """An operation that is also a tool of the MCP server and the DSH plugin, where `when` holds."""

    def mark(function: Operation[P, dict[str, Any]]) -> Operation[P, dict[str, Any]]:
        SERVED[function.__name__] = Served(function, read_only, when)
        return function

    return mark


def about(text: str) -> Meta:
    """A parameter's description, for `Annotated`."""
    return Meta(description=text)
