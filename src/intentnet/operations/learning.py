"""Learning from what was done: collecting traces, and listing, accepting and dismissing suggestions."""

import asyncio
import hashlib
import os
from itertools import count, islice
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from intentnet.bulk import without_collecting
from intentnet.documents import plain_json, read_text
from intentnet.graph.loading import load_graph
from intentnet.graph.model import pick_version, split_version
from intentnet.graph.tool_info import Effect, ToolInfo
from intentnet.learning.model import Suggestion, Trace
from intentnet.operations.context import Caller, Context, about, operation, served
from intentnet.operations.planning import planner_of
from intentnet.planning.library import Shelf
from intentnet.planning.plans import Example
from intentnet.problems import IntentnetError, Problem, printable, shorten
from intentnet.tools.host_effects import HOST_EFFECTS
from intentnet.tools.provider import Warn
from intentnet.trust import grant_trust

if TYPE_CHECKING:
    from intentnet.learning.store import Listed, Store

_MOST_RUNS = 2000
_TRACES_IN_A_COMMIT = 200
_MOST_TRACES_FOR_A_MODEL = 500
_MOST_SHOWN_TO_A_MODEL = 5
SuggestionId = Annotated[str, about("A suggestion, as `learn` lists it.")]


class Learned(Struct):
    suggestions: list[Suggestion]
    """Best first."""
    examples: int
    """How many were new to the planner."""
    traces: int
    """How many were new."""
    problems: list[Problem]
    """What was passed over."""


class Accepted(Struct):
    id: str
    """The graph's."""
    file: str


class Dismissed(Struct):
    dismissed: str


@operation
async def learn(
    context: Context,
    *files: Annotated[
        str | os.PathLike[str], about("DSH logs, Claude Code transcripts, JSON lines, or folders of them.")
    ],
) -> Learned:
    """Add the files to the collected traces. From those and the journal, suggest graphs and improvements."""
    store = _store(context)
    with without_collecting():
        added, examples, problems = await asyncio.to_thread(_collect_files, store, files)
    taught = 0
    if examples:
        mask = context.workspace.config.credentials.mask
        masked = [Example(*mask(astuple(each))) for each in examples]
        taught = planner_of(context).rule.learn(masked, await context.workspace.catalogue.list())
    listed = await _find(context, warn=problems.append)
    store.note_listed(listed)
    return Learned([each.suggestion for each in listed], taught, added, problems)


@operation
async def collect_trace(context: Context, trace: Trace | dict[str, Any]) -> None:
    """Keep one more trace for `learn`: {request, success, calls: [{tool, args, ok, result}]}."""
    try:
        typed = msgspec.convert(plain_json(trace, None), Trace)
    except msgspec.ValidationError as error:
        raise IntentnetError("bad_trace", f"this is not a trace: {error}") from None
    await asyncio.to_thread(_store(context).add, [(os.urandom(16), typed)])


@operation
async def accept_suggestion(
    context: Context,
    id: SuggestionId,
    *,
    drop_reviews: Annotated[bool, about("Let a new graph's writes run without asking.")] = False,
) -> Accepted:
    """Write a suggested graph, or a graph's next version, into `sources`, and trust it."""
    from intentnet.learning.sifting import without_reviews

    listed, library, store = await _named(context, id), context.workspace.library, _store(context)
    if id in store.decided("accepted") and listed.suggestion.graph["id"] in library.look().by_id:
        raise IntentnetError("already_accepted", f"the suggestion '{id}' was accepted before")
    graph = listed.suggestion.graph
    if improved := listed.suggestion.improves:
        if drop_reviews:
            message = "only a new graph's reviews can be dropped"
            raise IntentnetError("bad_usage", message, "Accept it as it is, and then edit the file.")
        _check_improvable(improved, listed.basis, library.look())
    else:
        graph = without_reviews(graph) if drop_reviews else graph
        graph = graph | {"id": _free_id(graph["id"], library.look())}
    load_graph(graph)
    file = library.save(graph, by_model=False)
    grant_trust(file, read_text(file))
    listed.suggestion.graph = listed.suggestion.graph | {"id": graph["id"]}
    store.note_listed([listed])
    store.decide(id, "accepted")
    return Accepted(graph["id"], str(file))


@operation
async def dismiss_suggestion(context: Context, id: SuggestionId) -> Dismissed:
    """Stop listing a suggestion."""
    store = _store(context)
    store.note_listed([await _named(context, id)])
    store.decide(id, "dismissed")
    return Dismissed(id)


@served(read_only=True)
async def intent_suggest(context: Context) -> dict[str, Any]:
    """List recurring routines that could be graphs, and improvements of stored graphs."""
    found = [each.suggestion for each in await _find(context, _MOST_TRACES_FOR_A_MODEL)]
    shown = [
        {"id": each.id, "kind": each.kind, "support": each.support, "summary": shorten(each.summary, 300)}
        | {"intent": shorten(each.graph["intent"])}
        for each in found[:_MOST_SHOWN_TO_A_MODEL]
    ]
    note = "Only the user can accept one: `intentnet learn` shows each, `intentnet learn accept ID` saves it."
    return {"suggestions": shown, "total": len(found)} | ({"next": note} if found else {})


def _store(context: Context) -> "Store":
    from intentnet.learning.store import Store

    return Store(context.workspace.config)


def _collect_files(
    store: "Store", given: tuple[str | os.PathLike[str], ...]
) -> tuple[int, list[Example], list[Problem]]:
    from intentnet.learning.sources import traces_in

    added, examples, problems = 0, list[Example](), list[Problem]()
    traces = traces_in(given, examples, problems)
    while batch := list(islice(traces, _TRACES_IN_A_COMMIT)):
        added += store.add(batch)
    return added, examples, problems


async def _find(context: Context, most_traces: int | None = None, warn: Warn | None = None) -> "list[Listed]":
    """The suggestions that nobody has decided on. It stores nothing."""
    from intentnet.learning.store import Listed
    from intentnet.masking import mask

    shelf, credentials = context.workspace.library.look(), context.workspace.config.credentials
    found = [Listed(each) for each in await _routines(context, shelf, most_traces, warn)]
    if shelf.by_id:
        from intentnet.operations.improving import suggest_optimizations

        for each in await suggest_optimizations(Context(context.workspace, Caller())):
            each.summary, each.evidence = mask([each.summary, each.evidence], credentials)
            found.append(Listed(each, _basis(each.improves or "", shelf)))
    decided = _store(context).decided()
    return [each for each in found if each.suggestion.id not in decided]


async def _routines(context: Context, shelf: Shelf, most: int | None, warn: Warn | None) -> list[Suggestion]:
    from intentnet.learning.journal_traces import journal_traces
    from intentnet.learning.sifting import keep_to_work, worth_showing
    from intentnet.learning.store import encode_masked

    config = context.workspace.config
    improvised = await journal_traces(context.workspace.runs, most or _MOST_RUNS)

    def gather() -> list[Trace]:
        ran = (encode_masked(each, config.credentials) for each in improvised)
        collected = _store(context).traces(most or -1, with_failed=False, warn=warn)
        return collected + [msgspec.json.decode(each, type=Trace) for each in ran]

    with without_collecting():
        traces = await asyncio.to_thread(gather)
        tools = keep_to_work(traces, shelf)
    if not tools:
        return []
    from intentnet.learning.mining import mine

    known = await context.workspace.catalogue.resolve(tools, live=False)

    def effect_of(tool: str) -> Effect:
        if isinstance(info := known.get(tool), ToolInfo):
            return info.effect
        return HOST_EFFECTS.get(tool.removeprefix("dsh:"), "write") if tool.startswith("dsh:") else "write"

    return worth_showing(await asyncio.to_thread(mine, traces, effect_of), shelf)


async def _named(context: Context, id: str) -> "Listed":
    """As last listed, so that a person gets what they saw. A model may have told them of a newer one."""
    if listed := _store(context).listed(printable(id)):
        return listed
    for each in await _find(context, _MOST_TRACES_FOR_A_MODEL):
        if each.suggestion.id == id:
            return each
    message = f"there is no suggestion '{shorten(id, 60)}'"
    raise IntentnetError("unknown_suggestion", message, "`intentnet learn` lists them.")


def _basis(graph_id: str, shelf: Shelf) -> str | None:
    if graph_id not in shelf.by_id:
        return None
    return hashlib.sha256((shelf.by_id[graph_id][0].document.text or "").encode()).hexdigest()


def _check_improvable(graph_id: str, basis: str | None, shelf: Shelf) -> None:
    is_latest = pick_version(split_version(graph_id)[0], shelf.by_id) == graph_id
    if not is_latest or _basis(graph_id, shelf) != basis:
        message = f"'{graph_id}' was edited, removed or given a new version since this was suggested"
        raise IntentnetError("stale_suggestion", message, "Run `intentnet learn` again.")
    if shelf.get(graph_id).is_draft:
        message = f"a model wrote '{graph_id}', and accepting this would trust all of it"
        raise IntentnetError("untrusted_graph", message, "Read it, then run `intentnet trust`.")


def _free_id(wanted: str, shelf: Shelf) -> str:
    """A new routine must not pass for a version of a graph that only shares its name."""
    base, taken = split_version(wanted)[0], {split_version(each)[0] for each in (*shelf.by_id, *shelf.drafts)}
    if base not in taken:
        return wanted
    return next(f"{base}_{number}@v1" for number in count(2) if f"{base}_{number}" not in taken)
