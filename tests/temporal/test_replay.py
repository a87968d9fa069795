"""Histories that an earlier version recorded. Every later version must replay and read them.

They are never written again. `RECORD=name pytest tests/temporal/test_replay.py` adds one.
"""

import json
import os
import re
from pathlib import Path

import pytest
from graphs import graph, node
from rig import open_network
from temporalio.client import Client, WorkflowHistory
from temporalio.worker import Replayer
from temporalio.workflow import NondeterminismError

from intentnet import ToolError, tool
from intentnet.config.settings import Temporal
from intentnet.credentials import Credentials
from intentnet.engine.report import Reporter
from intentnet.temporal.connection import DATA_CONVERTER, Connection
from intentnet.temporal.parcels import Parcels
from intentnet.temporal.trail import Trail
from intentnet.temporal.workflow import RunWorkflow

FOLDER = Path(__file__).with_name("histories")
RECORDED = sorted(FOLDER.glob("*.json"))
OUTPUT = {"sizes": [3000] * 2, "sent": "sent", "slow": "by hand"}


async def record():
    """A run with a fan-out, a compressed value, a timer, a review, a doubt, a failure and a resume."""
    attempts = []

    @tool
    async def send() -> str:
        attempts.append(1)
        if len(attempts) == 1:
            raise ToolError("not now")
        return "sent"

    @tool
    async def slow() -> None:
        raise TimeoutError

    nodes = [
        node("pages", args={"text": "${input.text}"}, for_each=[1, 2], delay=0.05),
        node("send", "send", args={}, after=["pages"], review=True),
        node("slow", "slow", args={}),
    ]
    output = {
        "sizes": "${[len(page.text) for page in nodes.pages]}",
        "sent": "${nodes.send}",
        "slow": "${nodes.slow}",
    }
    async with open_network(send, slow) as network:
        run = await network.run(graph(*nodes, output=output), input={"text": "字" * 3000})
        ids = {item["kind"]: item["id"] for item in run.pending}
        await network.review(ids["in_doubt"], "done", result="by hand")
        assert (await network.review(ids["review"], "approve")).status == "failed"
        assert (await network.resume(run.run_id)).output == OUTPUT
    return run.run_id


async def replay(history):
    await Replayer(workflows=[RunWorkflow], data_converter=DATA_CONVERTER).replay_workflow(history)


async def test_a_history_that_is_recorded_now_replays(temporal):
    run_id = await record()
    history = await (await Client.connect(temporal["address"])).get_workflow_handle(run_id).fetch_history()
    await replay(history)
    if name := os.environ.get("RECORD"):
        without_hosts = re.sub(r'"\d+@[^"]+"', '"worker"', json.dumps(history.to_json_dict()))
        with (FOLDER / f"{name}.json").open("x", encoding="utf-8") as file:
            file.write(without_hosts + "\n")


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.stem)
async def test_a_stored_history_replays_and_reads_as_the_same_run(file):
    history = WorkflowHistory.from_json("r-0", file.read_text(encoding="utf-8"))
    await replay(history)
    trail = Trail(Connection(Temporal(), Credentials()), Parcels(Temporal(), Credentials()), "r-0")
    for event in history.events:
        await trail.take(event)
    run = Reporter(trail.log().replay(None), "r-0", detailed=True).run(trail.card.status, [])
    assert (run.status, run.output, run.nodes["send"]["attempts"]) == ("ok", OUTPUT, 2)


async def test_a_replay_notices_a_history_that_the_workflow_would_not_have_made():
    text = RECORDED[0].read_text(encoding="utf-8").replace("intentnet.call", "other.call")
    with pytest.raises(NondeterminismError):
        await replay(WorkflowHistory.from_json("r-0", text))
