"""The Python API: every operation as a method, for a person's program."""

import asyncio
import functools
import inspect
import os
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, ParamSpec, Self, TypeVar

from intentnet.config import Config, load_config
from intentnet.engine.loop_thread import LoopClaim, LoopThread
from intentnet.engine.runs import Host
from intentnet.operations import (
    agent,
    csp,
    csp_agent,
    doctor,
    dsh,
    editing,
    graphgpt,
    graphs,
    improving,
    learning,
    observing,
    planning,
    runs,
    setup,
    templates,
    tools,
    worker,
)
from intentnet.operations.context import Caller, Context, Operation, Workspace

P = ParamSpec("P")
R = TypeVar("R")
ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config | None


def _as_model(served: Operation[P, R]) -> Operation[P, R]:
    """A program hands these to its own model, so they get a model's trust and not the program's."""

    @functools.wraps(served)
    async def method(context: Context, /, *args: P.args, **kwargs: P.kwargs) -> R:
        caller = Caller(is_person=False, host=Host(session="python"))
        return await served(Context(context.workspace, caller), *args, **kwargs)

    return method


class Network(Context):
    """`config` is a file, a dict, or None for the `intentnet.yaml` of the working folder, if there is one."""

    def __init__(self, config: ConfigSource = None, tools: Iterable[Callable[..., Any]] = ()):
        self._claim = LoopClaim()
        super().__init__(
            Workspace(config if isinstance(config, Config) else load_config(config), tools), Caller()
        )

    @property
    def workspace(self) -> Workspace:
        self._claim.make()  # its journal and its connections serve one event loop at a time
        return self._workspace

    @workspace.setter
    def workspace(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Interrupt the runs under way, stop the servers that were started, and close the journal."""
        try:
            await self.workspace.runs.interrupt()
        finally:
            await self.workspace.close()

    run = runs.run
    dry_run = runs.dry_run
    resume = runs.resume
    review = runs.review
    show_run = runs.show_run
    list_runs = runs.list_runs
    run_stats = observing.run_stats
    export_run = runs.export_run
    cancel_run = runs.cancel_run
    prune_runs = runs.prune_runs
    worker = worker.worker
    plan = planning.plan
    save_plan = planning.save_plan
    plan_batch = planning.plan_batch
    learn = learning.learn
    collect_trace = learning.collect_trace
    accept_suggestion = learning.accept_suggestion
    dismiss_suggestion = learning.dismiss_suggestion
    suggest_optimizations = improving.suggest_optimizations
    validate = graphs.validate
    draw = graphs.draw
    list_graphs = editing.list_graphs
    open_graph = editing.open_graph
    check_graph = editing.check_graph
    add_node = editing.add_node
    save_graph = editing.save_graph
    list_tools = tools.list_tools
    show_tool = tools.show_tool
    call_tool = tools.call_tool
    list_templates = templates.list_templates
    search_templates = templates.search_templates
    run_template = templates.run_template
    validate_templates = templates.validate_templates
    preview_template = templates.preview_template
    import_state = csp.import_state
    show_state = csp.show_state
    list_states = csp.list_states
    diff_states = csp.diff_states
    validate_states = csp.validate_states
    export_state = csp.export_state
    hand_off = csp.hand_off
    verify_handoff = csp.verify_handoff
    export_key = csp.export_key
    trust_key = csp.trust_key
    list_keys = csp.list_keys
    validate_workflow = graphgpt.validate_workflow
    inspect_workflow = graphgpt.inspect_workflow
    run_workflow = graphgpt.run_workflow
    init = setup.init
    trust = setup.trust
    doctor = doctor.doctor
    dsh_install = dsh.dsh_install
    dsh_uninstall = dsh.dsh_uninstall
    dsh_patch = dsh.dsh_patch
    dsh_bundle = dsh.dsh_bundle
    intent_run = _as_model(agent.intent_run)
    intent_plan = _as_model(agent.intent_plan)
    intent_status = _as_model(agent.intent_status)
    intent_tools = _as_model(agent.intent_tools)
    intent_save = _as_model(agent.intent_save)
    intent_suggest = _as_model(learning.intent_suggest)
    wf_template_list = _as_model(templates.wf_template_list)
    wf_template_search = _as_model(templates.wf_template_search)
    wf_template_run = _as_model(templates.wf_template_run)
    wf_template_validate = _as_model(templates.wf_template_validate)
    graphgpt_workflow = _as_model(graphgpt.graphgpt_workflow)
    csp_capture = _as_model(csp_agent.csp_capture)
    csp_handoff = _as_model(csp_agent.csp_handoff)
    csp_accept = _as_model(csp_agent.csp_accept)


class SyncNetwork:
    """A `Network` for synchronous code. It has the same methods, and each blocks until it is done."""

    loop_type: type[LoopThread | asyncio.Runner] = LoopThread

    def __init__(self, config: ConfigSource = None, tools: Iterable[Callable[..., Any]] = ()):
        self.network = Network(config, tools)
        self._loop = self.loop_type()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._loop:
            self.wait_for(self.network.close())

    def wait_for(self, work: Coroutine[Any, Any, R]) -> R:
        return self._loop.run(work)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not inspect.iscoroutinefunction(getattr(Network, name, None)):
            raise AttributeError(f"'SyncNetwork' has no operation {name!r}")
        return lambda *args, **kwargs: self.wait_for(getattr(self.network, name)(*args, **kwargs))
