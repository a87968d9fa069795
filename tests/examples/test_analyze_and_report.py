from pathlib import Path

import docx
import pytest
from msgspec.structs import asdict

from intentnet import Network, SyncNetwork

INTENT = "分析标的下跌原因并生成中文报告"


@pytest.fixture(autouse=True)
def example(workspace):
    with SyncNetwork() as network:
        network.init(example="analyze-and-report")


def statuses(run):
    return {name: node["status"] for name, node in run["nodes"].items()}


def report_text(run):
    document = docx.Document(run["output"]["report"]["report"])
    return "\n".join(paragraph.text for paragraph in document.paragraphs)


def test_without_input_the_intent_takes_the_causal_path(command):
    run = command("run", INTENT, "--json")
    assert statuses(run) == dict.fromkeys(["fetch", "attribute", "visualize", "report"], "ok")
    effect = run["nodes"]["attribute"]["result"]["effect"]
    planted = -0.12
    assert effect["low"] < planted < effect["high"] < 0
    output = run["output"]["report"]
    assert f"{effect['value']:+.1%}" in output["finding"]
    assert output["finding"] in report_text(run)
    assert "合成数据" in report_text(run)
    assert Path(output["workbook"]).is_file()


async def test_correlation_stands_in_without_an_intervention_and_limitations_wait_for_a_person():
    async with Network() as network:
        [review] = (await network.run(INTENT, input={"csv": "data/synthetic-review.csv"})).pending
        assert (review["node"], review["kind"]) == ("attribute", "review")
        assert [path.suffix for path in Path("reports").iterdir()] == [".xlsx"]
        assert "没有可用的基准" in report_text(asdict(await network.review(review["id"], "approve")))
        assert sorted(path.suffix for path in Path("reports").iterdir()) == [".docx", ".xlsx"]

        run = asdict(await network.run(INTENT, input={"csv": "data/synthetic-correlation.csv"}))
    assert statuses(run) == {"fetch": "ok", "attribute": "fell_back", "visualize": "ok", "report": "ok"}
    assert "数据中没有干预变量，改用相关性分析替代因果推断" in report_text(run)
