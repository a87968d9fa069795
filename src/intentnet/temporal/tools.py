"""What a graph's names mean where its calls will be made: on the workers."""

import asyncio
import os
from collections.abc import Collection
from datetime import timedelta

import msgspec
from temporalio.api.enums.v1 import PendingWorkflowTaskState
from temporalio.client import WorkflowFailureError

from intentnet.engine.program import Tools
from intentnet.graph.tool_info import ToolInfo, Unusable
from intentnet.problems import IntentnetError
from intentnet.temporal import messages
from intentnet.temporal.connection import Connection
from intentnet.temporal.messages import Parcel
from intentnet.temporal.parcels import Parcels
from intentnet.tools.catalogue import Catalogue

_SECONDS_TO_FIND_A_WORKER = 10


async def tools_for_workers(
    connection: Connection, parcels: Parcels, catalogue: Catalogue, names: Collection[str], *, live: bool
) -> Tools:
    """Without `live`, this machine's catalogue stands for theirs. Its aliases and denials hold either way."""
    hosted = {name: _refusal(name) for name in names if await catalogue.is_the_hosts(name)}
    targets = {name: catalogue.target_of(name) for name in names if name not in hosted}
    if not live:
        return await catalogue.resolve(targets, live=False) | hosted
    answer = await parcels.unpack("", await _ask_a_worker(connection, sorted({*targets.values()})))
    found = msgspec.json.decode(answer, type=dict[str, ToolInfo | Unusable])
    for target, tool in found.items():
        found[target] = (isinstance(tool, ToolInfo) and catalogue.denial(tool.name)) or tool
    return {name: found[target] for name, target in targets.items()} | hosted


def _refusal(name: str) -> Unusable:
    message = f"'{name}' is a tool of the DSH host, which a Temporal worker cannot call"
    return Unusable("unavailable_tool", message, "Use a tool of the workers, or remove `executor.temporal`.")


async def _ask_a_worker(connection: Connection, names: list[str]) -> Parcel:
    with connection.explained():
        asked = await (await connection.client()).start_workflow(
            messages.TOOLS_WORKFLOW,
            names,
            id=f"tools-{os.urandom(8).hex()}",
            task_queue=connection.settings.task_queue,
            result_type=Parcel,
            execution_timeout=timedelta(minutes=10),
            task_timeout=timedelta(seconds=connection.settings.worker_timeout),
        )
        while True:
            try:
                parcel: Parcel = await asyncio.wait_for(asked.result(), _SECONDS_TO_FIND_A_WORKER)
            except TimeoutError:
                # Also after the only worker took it and died.
                task = (await asked.describe()).raw_description.pending_workflow_task
                if task.state == PendingWorkflowTaskState.PENDING_WORKFLOW_TASK_STATE_SCHEDULED:
                    await asked.terminate()
                    raise connection.no_worker() from None
            except WorkflowFailureError as error:
                raise IntentnetError(
                    "worker_failed", f"no worker could list its tools: {error.cause}"
                ) from None
            else:
                return parcel
