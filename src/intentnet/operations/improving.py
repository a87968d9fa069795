"""Suggesting the next version of a stored graph, from its runs."""

from typing import Annotated

from intentnet.bulk import without_collecting
from intentnet.engine.program import Program
from intentnet.graph.loading import Graph, read_graph
from intentnet.graph.model import pick_version, split_version
from intentnet.learning.model import Suggestion
from intentnet.operations.context import Context, about, operation
from intentnet.problems import IntentnetError, has_errors, suggest

_MOST_RUNS = 500
_RUNS_THAT_SHOW_USE = 20_000


@operation
async def suggest_optimizations(
    context: Context, *, graph: Annotated[str | None, about("Only for this stored graph.")] = None
) -> list[Suggestion]:
    """Suggest improvements to the stored graphs, each with its evidence and a diff. Nothing is changed."""
    from intentnet.engine.timeline import recent_timelines
    from intentnet.learning.improving.evidence import Evidence
    from intentnet.learning.improving.suggesting import improvements

    shelf, runs = context.workspace.library.look(), context.workspace.runs
    if graph is None:
        used = {each.graph for each in await runs.summaries(None, None, _RUNS_THAT_SHOW_USE)}
        wanted = [each for each in shelf.latest() if each.id in used and len(shelf.by_id[each.id]) == 1]
    elif found := pick_version(graph, shelf.by_id):
        wanted = [shelf.get(found)]
    else:
        hint = suggest(graph, list(shelf.by_id), "graphs")
        raise IntentnetError("unknown_graph", f"there is no stored graph '{graph}'", hint)
    suggestions, highest = [], dict(sorted(map(split_version, (*shelf.by_id, *shelf.drafts))))
    for stored in wanted:
        try:
            program = await _valid(context, stored.graph)
        except IntentnetError:
            if graph is not None:
                raise
            continue  # one broken file must not hide what the others could gain
        if not program:
            continue
        with without_collecting():
            seen = Evidence(program, await recent_timelines(runs, stored.id, _MOST_RUNS))
        name = split_version(stored.id)[0]
        for each in improvements(seen, f"{name}@v{max(1, highest[name]) + 1}"):
            if await _valid(context, read_graph(each.graph)):
                suggestions.append(each)
    return sorted(suggestions, key=lambda each: (-each.support, each.id))


async def _valid(context: Context, graph: Graph) -> Program | None:
    program, problems = await context.workspace.binder.bind(graph, live=False)
    return None if has_errors(problems) else program
