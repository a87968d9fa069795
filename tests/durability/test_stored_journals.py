import json
import shutil
from pathlib import Path
from typing import get_args

import journals
import msgspec
import pytest

from intentnet.engine.events import Event
from intentnet.journal.database import FORMAT_VERSION


def holds(actual, expected):
    """A later version may show more."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            holds(actual.get(key), each) for key, each in expected.items()
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == expected


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
async def test_a_journal_of_each_format_opens_whole_and_its_runs_go_on(version, workspace):
    stored = Path(journals.__file__).with_name(f"format-{version}")
    shutil.copy(stored / "journal.db", workspace)
    expected = json.loads((stored / "expected.json").read_text("utf-8"))
    world, kinds = journals.World(workspace, healthy=True), set()
    async with world.network as network:
        assert [run.run_id for run in await network.list_runs()] == list(expected)
        for run_id, run in expected.items():
            kinds |= {json.loads(line)["type"] for line in await network.export_run(run_id)}
            shown = msgspec.to_builtins(await network.show_run(run_id))
            assert holds(shown, journals.essentials(run["shown"])), run_id
            assert await world.finish(run_id) == run["end"]
    if version == FORMAT_VERSION:
        assert kinds == {"run", *(event.__name__.lower() for event in get_args(Event))} - {
            "lost"
        }  # on Temporal only
