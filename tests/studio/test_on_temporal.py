import pytest
from playwright.sync_api import expect
from rig import killed_afterwards
from terminal import write


@pytest.fixture(scope="module")
def furnish(temporal_server):
    def on_temporal(studio):
        temporal = {"address": temporal_server.address, "taskQueue": "studio"}
        write(studio.folder / "intentnet.yaml", {"executor": {"temporal": temporal}})
        nodes = [{"id": "send", "tool": "value", "args": {"to": "Ada"}, "review": True}]
        write(studio.folder / "intents/mail.intent.json", {"id": "mail", "intent": "mail", "nodes": nodes})
        studio.cli("trust")

    return on_temporal


def test_a_run_on_temporal_is_listed_approved_and_shown(page, studio):
    with killed_afterwards(studio.start("worker")):
        run_id = studio.cli("run", "mail")["run_id"]
        page.goto("/reviews")
        card = page.locator(".question", has_text=run_id)
        card.get_by_role("button", name="Approve").click()
        expect(card).to_contain_text("Answered: approve")
        page.goto("/runs")
        page.get_by_text(run_id).click()
        expect(page.locator(".head .status")).to_have_text("ok")
