"""What a model can do with graphs and runs. A docstring here is what the model reads about its tool."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta
from msgspec.json import encode
from msgspec.structs import asdict

from intentnet.config import FILE_NAMES
from intentnet.documents import Document, parse_document
from intentnet.engine.report import Run
from intentnet.engine.runner import POLL_SECONDS
from intentnet.engine.runs import Host, Standing
from intentnet.graph.loading import Graph
from intentnet.graph.model import split_version
from intentnet.graph.tool_info import ToolInfo
from intentnet.operations import planning
from intentnet.operations.background import attend
from intentnet.operations.context import Context, about, served
from intentnet.operations.graphs import GraphSource, find_exactly, find_graph
from intentnet.operations.replies import PAGE_BYTES, brief_problems, read_part, reply_for, within
from intentnet.operations.runs import given_input, start, start_planned
from intentnet.planning.phrasings import SLOT, match_exactly
from intentnet.planning.plans import Plan
from intentnet.problems import IntentnetError, has_errors, shell_word, shorten
from intentnet.schemas import bounded

if TYPE_CHECKING:
    from intentnet.planning.hybrid import Planned

Reply = dict[str, Any]


@served()
async def intent_run(
    context: Context,
    *,
    graph: Annotated[dict[str, Any] | str | None, about("An inline graph, or a stored graph's id.")] = None,
    intent: Annotated[str | None, about("Instead of graph: the request, in words.")] = None,
    input: dict[str, Any] | None = None,
) -> Reply:
    """Run a multi-step tool job in one call: in parallel where possible, durably, and with only the output coming back to you. Find stored graphs and tool schemas with intent_tools.

    Example graph:
    {"nodes":[{"id":"list","tool":"mcp::fs:search","args":{"q":"${input.q}"}},{"id":"texts","tool":"mcp::fs:read","for_each":"${nodes.list.paths}","args":{"path":"${item}"}},{"id":"alert","tool":"mcp::chat:send","guard":"len(nodes.texts) > 3","args":{"text":"Found ${len(nodes.texts)}"}}],"output":{"sizes":"${[len(t) for t in nodes.texts]}"}}
    Node: id, tool, args; optional depends_on:[ids], guard (skips it if false), check (fails it if false; its result is data), for_each (a list: item, index; max_failures), retry:{attempts,backoff}, timeout, review:true (a person approves first). Naming a node waits for it. The tool "value" returns its args; "graph:ID" runs a stored graph.
    Optional edges:[{from,to,when}] branch: when is a condition on data (from's result) or "else"; a node with edges runs if any is taken. An edge with when back to the same or an earlier node loops (max_loops, default 3; loop counts from 0; passes.ID lists the finished passes' results, so all of them after the loop). Optional fallbacks:{"a->b":"why"}: b stands in if a fails.
    ${...} is a Python expression over JSON: alone in a string it keeps its type, inside text it is spliced; $${ is a literal. Names: input, nodes.ID (its result), status.ID, error.ID. a.b is a key; a missing key is an error, so use get(a,"b",default). Comprehensions work; methods, lambdas and f-strings do not. Functions: len sum min max sorted(list,key="field",reverse=true) any all str int float round range zip keys get unique flatten lines split(text,sep) join(list,sep) trim replace lower startswith findall(text,regex) from_json to_json shell_quote.
    A graph that you write may wait for the user's approval before it changes anything.
    """  # noqa: E501
    if bool(graph) == bool(intent):  # some models fill what they do not use with an empty value
        raise IntentnetError("bad_usage", "give one of `graph` and `intent`")
    source = _inline(graph, {"id": "inline", "intent": ""}) if graph else intent or ""
    if found := find_graph(context, source) if graph else find_exactly(context, source):
        return reply(context, await attend(context, lambda host: start(context, found, input, host)))
    request, may_compose = str(source), context.workspace.config.planner.enabled
    planned = await _in_time(context, planning.plan_to_run(context, request, may_compose=may_compose))
    plan = planning.shown(context, planned.plan, given_input(input))
    if planned.origin == "composed" and (plan.missing or not plan.is_sure):
        return {"status": "planned"} | _plan_reply(plan)
    ran = await attend(context, lambda host: start_planned(context, request, planned, input, host))
    return reply(context, ran) | (
        {"plan": _plan_reply(plan, has_run=True)} if planned.origin == "composed" else {}
    )


@served(read_only=True)
async def intent_plan(context: Context, *, intent: Annotated[str, about("The request, in words.")]) -> Reply:
    """Turn a request into a graph and its input, without running it. Check both, supply what is missing, and pass them to intent_run."""  # noqa: E501
    planned = await _in_time(context, planning.plan_for(context, intent))
    found = _plan_reply(planning.shown(context, planned.plan))
    if planned.stored and planned.origin != "remembered":
        found["graph"] = planned.stored.id  # by its id it keeps the trust of its file
    return found


async def _in_time(context: Context, work: Awaitable["Planned"]) -> "Planned":
    try:
        return await asyncio.wait_for(work, context.caller.patience or None)
    except TimeoutError:
        message = "planning took too long; nothing was called"
        raise IntentnetError("still_planning", message, "Try again, or write the graph yourself.") from None


def _plan_reply(plan: Plan, *, has_run: bool = False) -> Reply:
    shown = asdict(plan) | {"reasons": dict(within(list(plan.reasons.items())))}
    if len(encode(plan.graph)) > PAGE_BYTES:
        shown |= {"graph": None, "notes": [*plan.notes, "The graph is too large to show."]}
    if plan.graph and not has_run:
        shown["next"] = "Nothing was called. If the plan is right, pass graph and input to intent_run."
    return shown


def _inline(graph: dict[str, Any] | str, defaults: dict[str, str]) -> GraphSource:
    if isinstance(graph, dict):
        return Graph(Document(defaults | graph))
    if "\n" not in graph and not graph.lstrip().startswith("{"):
        return graph
    document = parse_document(graph, "graph", "json" if graph.lstrip().startswith("{") else "yaml")
    return _inline(document.data, defaults) if isinstance(document.data, dict) else Graph(document)


def reply(context: Context, run: Run) -> Reply:
    config = context.workspace.config
    # Naming a config trusts it, so one that the command finds by itself is not named.
    is_found = not config.file or (
        config.file.name in FILE_NAMES and config.file.parent.resolve() == config.folder
    )
    option = "" if is_found else f" --config {shell_word(str(config.file))}"
    item = run.pending[0] if run.pending else {"id": "", "answers": [""]}
    how_to_answer = (
        f"Only the user can answer. Ask them to run, in {config.folder}: "
        f"intentnet review {item['id']} ANSWER{option} (ANSWER is {' or '.join(item['answers'])}). "
        "Then call intent_status."
    )
    return reply_for(run, how_to_answer)


@served()
async def intent_status(
    context: Context,
    *,
    run_id: Annotated[str, about("Leave it out to list your latest runs.")] = "",
    read: Annotated[
        str | None, about('An expression to read, such as "output" or "nodes.ID.rows[:5]".')
    ] = None,
    offset: Annotated[int, Meta(ge=0), about("With read: the next_offset of the last reply.")] = 0,
    wait: Annotated[float | None, about("The most seconds to wait.")] = None,
    cancel: bool = False,
) -> Reply:
    """Wait a while for a run and report on it, read any part of its results, or cancel it."""
    if not run_id and (cancel or read):
        raise IntentnetError("bad_usage", "give the `run_id`")
    if not run_id:
        return {"runs": await _own_runs(context)}
    runs, standing = context.workspace.runs, await visible_run(context, run_id)
    is_own = standing.session == context.caller.host.session
    if cancel and not is_own:
        raise IntentnetError("not_yours", f"run {run_id} is the user's own, so only they can cancel it")
    if cancel:
        return reply(context, await runs.cancel(run_id))
    if read:
        return read_part(await runs.show(run_id), read, offset)
    context = context.waiting_at_most(wait)
    if is_own and standing.can_go_on:
        return reply(
            context, await attend(context, lambda host: _resume_or_follow(context, run_id, host), run_id)
        )
    with suppress(TimeoutError):
        async with asyncio.timeout(context.caller.patience):
            await _until_stopped(context, run_id)
    return reply(context, await runs.show(run_id))


async def _own_runs(context: Context) -> list[Any]:
    """For a caller whose host gave up on the call that would have told it the id."""
    runs, session = context.workspace.runs, context.caller.host.session
    latest = await runs.summaries(None, None, 100)
    own = [each for each in latest if (await runs.standing(each.run_id)).session == session]
    return within(list(map(asdict, own[:10])))


async def visible_run(context: Context, run_id: str) -> Standing:
    """A session sees its own runs and the person's, and no other session's."""
    with suppress(IntentnetError):
        standing = await context.workspace.runs.standing(run_id)
        if standing.session in (None, context.caller.host.session):
            return standing
    await context.workspace.runs.summaries(None, None, 1)  # raises if the journal itself is the trouble
    raise IntentnetError("unknown_run", f"there is no run '{shorten(run_id)}'", "Copy the run_id of a reply.")


async def _until_stopped(context: Context, run_id: str) -> None:
    while (await context.workspace.runs.standing(run_id)).status == "running":
        await asyncio.sleep(POLL_SECONDS / 2)


async def _resume_or_follow(context: Context, run_id: str, host: Host) -> Run:
    try:
        return await context.workspace.runs.resume(run_id, host, retry_failed=False)
    except IntentnetError as error:
        if error.code != "run_busy":
            raise
    await _until_stopped(context, run_id)
    return await context.workspace.runs.show(run_id)


@served(read_only=True)
async def intent_tools(
    context: Context,
    *,
    query: Annotated[str, about("Words, or a tool's exact name. Leave it out to list all names.")] = "",
) -> Reply:
    """Search the stored graphs, and the tools that graphs can call, with their schemas."""
    workspace = context.workspace
    tools, graphs = await workspace.catalogue.list(), workspace.library.look().latest()
    found: Reply = {}
    if query.strip():
        found["graphs"] = within([each.summary() for each in workspace.search.graphs(query, graphs, 5)])
        found["tools"] = within(
            [_described(context, each) for each in workspace.search.tools(query, tools, 8)], PAGE_BYTES
        )
    if not any(found.values()):
        found["graphs"] = within(
            [{"id": shorten(each.id), "intent": shorten(each.intent)} for each in graphs]
        )
        found["tools"] = within([shorten(each.name) for each in tools], PAGE_BYTES // 2)
        found["note"] = f"There are {len(graphs)} graphs and {len(tools)} tools. Search to get their schemas."
    if warnings := workspace.warnings:
        found["warnings"] = brief_problems(warnings)
    masked: Reply = workspace.config.credentials.mask(found)
    return masked


def _described(context: Context, tool: ToolInfo) -> Reply:
    description = context.workspace.config.credentials.scrub(tool.description)  # before a cut can split one
    shown = {"name": shorten(tool.name), "effect": tool.effect, "description": shorten(description, 800)}
    schemas = {"args": tool.input_schema, "result": tool.output_schema}
    return shown | {key: bounded(schema) for key, schema in schemas.items() if schema}


@served()
async def intent_save(
    context: Context,
    *,
    graph: Annotated[dict[str, Any], about("A graph as for intent_run.")],
) -> Reply:
    """Store a graph as a new file, to run later by its id. It needs id (name@v1) and intent (the request, in words); add input (a JSON Schema) and examples (phrasings with {input_name} slots). Nothing is overwritten."""  # noqa: E501
    draft, workspace = Graph(Document(graph)), context.workspace
    _, problems = await workspace.binder.bind(draft, live=False)
    if has_errors(problems):
        raise IntentnetError.of(problems)
    shelf = workspace.library.look()
    name = split_version(draft.id)[0]
    for phrasing in (name, draft.id, draft.spec.intent, *draft.spec.examples):
        # Otherwise the user's usual words would run the model's graph in place of their own.
        match = match_exactly(SLOT.sub("1", phrasing), shelf)
        if match and split_version(match.stored.id)[0] != name:
            raise IntentnetError(
                "phrasing_taken", f"'{phrasing}' already runs {match.stored.id}", "Reword it."
            )
    file = workspace.library.save(graph, by_model=True)
    note = "Until the user runs `intentnet trust`, it may wait for their approval before it changes anything."
    return {
        "id": draft.id,
        "file": str(file),
        "trusted": False,
        "note": note,
        "warnings": workspace.config.credentials.mask(brief_problems(problems)),
    }
