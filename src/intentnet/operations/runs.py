"""Starting runs, continuing them, and looking at them."""

import asyncio
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from intentnet.documents import plain_json
from intentnet.engine.events import Answer
from intentnet.engine.inputs import fit_input
from intentnet.engine.preview import PlannedCall, preview
from intentnet.engine.program import Program
from intentnet.engine.report import Run, RunStatus, RunSummary
from intentnet.engine.runs import Host, Launch
from intentnet.operations import planning
from intentnet.operations.context import Context, about, operation
from intentnet.operations.graphs import Found, GraphSource, find_exactly
from intentnet.planning.library import is_trusted_file
from intentnet.problems import IntentnetError, Problem, has_errors, missing_extra

if TYPE_CHECKING:
    from intentnet.planning.hybrid import Planned

RunId = Annotated[str, about("A run's id.")]
Input = Annotated[
    dict[str, Any] | None, about("The graph's input. It overrides what an intent's wording gives.")
]


class DryRun(Struct):
    graph: str
    input: dict[str, Any]
    calls: list[PlannedCall]
    warnings: list[Problem]


class Pruned(Struct):
    pruned: int


def given_input(input: Input) -> dict[str, Any]:
    given = {} if input is None else plain_json(input, None)
    if type(given) is not dict:
        raise IntentnetError("bad_input", "the input must be a JSON object", 'Write {"name": value}.')
    return given


def require_limit(limit: int) -> None:
    if not 0 < limit < 2**63:
        raise IntentnetError("bad_usage", "the limit must be at least 1")


async def prepare(
    context: Context, found: Found, input: Input, *, live: bool
) -> tuple[Program, dict[str, Any], list[Problem]]:
    """The graph bound to its tools, its input with defaults applied, and warnings. Raises for any error."""
    (graph, from_wording), given = found, given_input(input)
    program, problems = await context.workspace.binder.bind(graph, live=live)
    given, about_input = fit_input(program.root, from_wording | given)
    if about_input:
        scrub = context.workspace.config.credentials.scrub
        problems = [*problems, *(replace(each, message=scrub(each.message)) for each in about_input)]
    if problems and has_errors(problems):
        raise IntentnetError.of(problems + context.workspace.catalogue.warnings)
    # That a fallback runs anyway is worth saying when a graph is checked, but not on each of its runs.
    warnings = [problem for problem in problems if problem.code != "eager_fallback"]
    return program, given, warnings + context.workspace.catalogue.warnings


async def start(
    context: Context,
    found: Found,
    input: Input,
    host: Host,
    reuse: str | None = None,
    from_node: str | None = None,
    *,
    trusted: bool | None = None,
) -> Run:
    program, input, warnings = await prepare(context, found, input, live=True)
    if trusted is None:
        # A model's run is trusted only if all its files are: else a new subgraph could ride along.
        trusted = context.caller.is_person or all(map(is_trusted_file, program.documents))
    finished = await context.workspace.runs.start(Launch(program, input, trusted, reuse, from_node), host)
    finished.warnings[:0] = warnings
    return finished


async def start_planned(
    context: Context,
    request: str,
    planned: "Planned",
    input: Input,
    host: Host,
    reuse: str | None = None,
    from_node: str | None = None,
    *,
    approved: bool = False,
) -> Run:
    found = planning.graph_of(planned, given_input(input))
    run = await start(context, found, input, host, reuse, from_node, trusted=approved)
    run.warnings[:0] = planning.as_warnings(context, planned)
    run.warnings += planning.remember(context, request, planned, given_input(input), run)
    return run


@operation
async def run(
    context: Context,
    graph: GraphSource,
    *,
    input: Input = None,
    reuse: Annotated[str | None, about("Take over this run's results where nothing has changed.")] = None,
    from_node: Annotated[str | None, about("With reuse: call this node again, and all after it.")] = None,
    yes: Annotated[bool, about("Confirm what an intent was matched or planned to, writes included.")] = False,
) -> Run:
    """Run a graph until it ends or waits for a person."""
    if from_node is not None and reuse is None:
        raise IntentnetError("bad_usage", "a node to start from needs a run to reuse", "Add --reuse RUN.")
    host = context.caller.host
    if found := find_exactly(context, graph):
        return await start(context, found, input, host, reuse, from_node)
    planned, given = await planning.plan_to_run(context, str(graph)), given_input(input)

    async def go_on(answers: dict[str, Any], approved: bool) -> Run:
        values, host = given | answers, context.caller.host
        return await start_planned(
            context, str(graph), planned, values, host, reuse, from_node, approved=approved
        )

    needs_confirming = planned.origin == "composed" and not yes
    plan = planning.shown(context, planned.plan, given)
    if needs_confirming or plan.missing:
        raise planning.NotStarted(plan, go_on, needs_confirming=needs_confirming)
    return await go_on({}, yes)


@operation
async def dry_run(context: Context, graph: GraphSource, *, input: Input = None) -> DryRun:
    """Show the calls that a run may make, and which of them write. No tool is called."""
    notes: list[Problem] = []
    if not (found := find_exactly(context, graph)):
        planned = await planning.plan_to_run(context, str(graph))
        found, notes = planning.graph_of(planned, given_input(input)), planning.as_warnings(context, planned)
    program, input, warnings = await prepare(context, found, input, live=False)
    mask = context.workspace.config.credentials.mask
    return DryRun(program.root.part.id, mask(input), preview(program, mask(input)), notes + warnings)


@operation
async def resume(context: Context, run_id: RunId) -> Run:
    """Continue an interrupted or waiting run, or call again what failed in a failed one."""
    return await context.workspace.runs.resume(run_id, context.caller.host)


@operation
async def review(
    context: Context,
    item_id: Annotated[str, about("A pending item's id, or the id of a run that has had only one.")],
    answer: Answer,
    *,
    result: Annotated[Any, about("With `done`: the result that the call had.")] = None,
) -> Run:
    """Answer a review (approve, reject) or a call in doubt (retry, done, fail), and continue the run."""
    return await context.workspace.runs.answer(item_id, answer, plain_json(result, None), context.caller.host)


@operation
async def show_run(context: Context, run_id: RunId) -> Run:
    """Explain each node of a run. It gives arguments, result and time, and why the node ran or did not."""
    return await context.workspace.runs.show(run_id)


@operation
async def list_runs(
    context: Context,
    *,
    status: Annotated[RunStatus | None, about("Only runs with this status.")] = None,
    graph: Annotated[str | None, about("Only runs of this graph.")] = None,
    pending: Annotated[bool, about("Only runs that are unfinished or have an open question.")] = False,
    limit: Annotated[int, about("The most runs to list.")] = 50,
) -> list[RunSummary]:
    """List runs, newest first."""
    require_limit(limit)
    return await context.workspace.runs.summaries(status, graph, limit, pending)


@operation
async def export_run(
    context: Context,
    run_id: RunId,
    *,
    format: Annotated[
        Literal["jsonl", "otlp"], about("otlp: OpenTelemetry spans, with no values.")
    ] = "jsonl",
    endpoint: Annotated[str | None, about("With otlp: send the spans to this OTLP/HTTP URL instead.")] = None,
) -> list[str]:
    """Give a run as JSON lines. First comes the run with its graph, then each event."""
    if format not in ("jsonl", "otlp"):
        raise IntentnetError("bad_usage", f"there is no format '{format}'", "Use jsonl or otlp.")
    if format == "jsonl":
        if endpoint is not None:
            raise IntentnetError("bad_usage", "only spans can be sent to an endpoint", "Add --format otlp.")
        return [line.decode() for line in (await context.workspace.runs.log(run_id)).lines()]
    from intentnet.engine.timeline import timeline_of

    try:
        from intentnet.operations.spans import as_json, send, spans_of
    except ImportError:
        raise missing_extra("exporting spans", "otel") from None
    spans = spans_of(timeline_of(await context.workspace.runs.log(run_id)))
    if endpoint is None:
        return [as_json(spans)]
    await asyncio.to_thread(send, spans, endpoint)
    return []


@operation
async def cancel_run(context: Context, run_id: RunId) -> Run:
    """Cancel a run, whichever process executes it."""
    return await context.workspace.runs.cancel(run_id)


@operation
async def prune_runs(
    context: Context, *, older_than: Annotated[float, about("Days since the run ended.")] = 30
) -> Pruned:
    """Delete ended runs from the journal. Runs that can go on or have an open question stay."""
    if not older_than >= 0:
        raise IntentnetError("bad_usage", "the age must be 0 days or more")
    return Pruned(await context.workspace.runs.prune(older_than * 24 * 3600))
