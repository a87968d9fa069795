"""Running a run's graph once more."""

from intentnet.engine.report import Run
from intentnet.graph.loading import read_graph
from intentnet.operations import runs
from intentnet.operations.context import Caller, Context


async def run_again(context: Context, run_id: str) -> Run:
    """With the same input and its finished results, from its file as that is now, if it has one."""
    workspace, host = context.workspace, context.caller.host
    part = (await workspace.runs.log(run_id)).program.root.part
    document = part.findings.document
    graph = read_graph(document.file or document.data)
    input = workspace.config.credentials.unmask((await workspace.runs.show(run_id)).input)
    # The button vouches for nothing: a model's draft, or a file edited since, still asks before it writes.
    unvouched = Context(workspace, Caller(is_person=False, host=host))
    return await runs.start(unvouched, (graph, {}), input, host, reuse=run_id)
