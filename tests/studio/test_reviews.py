import json
import subprocess
import sys

from graphs import graph, node
from playwright.sync_api import expect

from intentnet.engine.runs import Host
from intentnet.operations.context import Caller


def card_of(page, run):
    return page.locator(".question", has_text=run.run_id)


def press(place, name):
    place.get_by_role("button", name=name).click()


def test_the_inbox_shows_each_call_exactly_and_answers_only_the_one_that_is_pressed(page, elsewhere):
    page.goto("/reviews")
    expect(page.get_by_text("Nothing waits for you.")).to_be_visible()
    names = ["<b>张三</b>", "pay\u202e001"]
    run = elsewhere.run(graph(node("send", for_each=names, args={"to": "${item}"}, review=True)))
    cards = card_of(page, run)
    expect(cards).to_have_count(2)
    assert "\u202e" not in cards.last.inner_text()
    shown = [json.loads(text) for text in cards.locator(".value").all_inner_texts()]
    assert shown == [{"to": name} for name in names]
    cards.first.get_by_role("button", name="Approve").dblclick()
    expect(cards.first).to_contain_text("Answered: approve")
    assert [item["item"] for item in elsewhere.show_run(run.run_id).pending] == [1]
    elsewhere.review(run.pending[1]["id"], "reject")
    expect(cards.last).to_contain_text("No longer open")
    expect(cards.last.get_by_role("button", name="Approve")).to_be_disabled()
    expect(cards.first.locator(".status").last).to_have_text("rejected")


def test_an_answer_to_a_run_of_another_host_closes_its_card(page, elsewhere):
    elsewhere.network.caller = Caller(host=Host(name="dsh"))
    run = elsewhere.run(graph(node("send", review=True)))
    page.goto("/reviews")
    press(card_of(page, run), "Approve")
    expect(page.get_by_role("dialog")).to_contain_text("only in its host")
    expect(card_of(page, run)).to_contain_text("Answered: approve")
    assert elsewhere.resume(run.run_id).status == "ok"


def test_the_inbox_has_the_questions_of_live_and_of_killed_runs(page, studio, elsewhere):
    (studio.folder / "stuck.py").write_text(
        "import time, intentnet\n"
        "@intentnet.tool\n"
        "def send() -> None: time.sleep(100)\n"
        "nodes = [{'id': 'mail', 'tool': 'send'}, {'id': 'held', 'tool': 'value', 'review': True}]\n"
        "intentnet.SyncNetwork(tools=[send]).run({'id': 'stuck', 'intent': '', 'nodes': nodes})\n"
    )
    page.goto("/reviews")
    cards = page.locator(".question", has_text="stuck")
    with subprocess.Popen([sys.executable, "stuck.py"], cwd=studio.folder) as executor:
        try:
            expect(cards).to_have_count(1)
        finally:
            executor.kill()
    expect(cards.get_by_role("button", name="It took effect")).to_be_visible()
    run = elsewhere.cancel_run(elsewhere.list_runs(graph="stuck")[0].run_id)
    elsewhere.review(run.pending[0]["id"], "fail")


def test_a_long_inbox_has_a_way_to_the_rest(page, elsewhere):
    run = elsewhere.run(graph(node("send", for_each=list(range(23)), review=True)))
    page.goto("/reviews")
    press(page, "Show more (3)")
    expect(card_of(page, run)).to_have_count(23)
    elsewhere.cancel_run(run.run_id)


def test_rejecting_on_the_runs_own_page_ends_it(page, elsewhere):
    run = elsewhere.run(graph(node("send", review=True)))
    page.goto(f"/runs/{run.run_id}")
    press(page, "Reject")
    expect(page.locator(".head .status")).to_have_text("rejected")
    expect(page.locator(".question")).to_have_count(0)


def test_the_example_writes_its_report_once_its_estimate_is_approved(page, studio, elsewhere):
    run = elsewhere.run("analyze_and_report", input={"csv": "data/synthetic-review.csv"})
    page.goto("/reviews")
    card = card_of(page, run)
    assert json.loads(card.locator(".value").first.inner_text()) == run.pending[0]["result"]
    expect(card).to_contain_text("report (mcp::office:docx_gen)")
    assert not list(studio.folder.glob("reports/*.docx"))
    press(card, "Approve")
    expect(card.locator(".status").last).to_have_text("ok")
    assert len(list(studio.folder.glob("reports/*.docx"))) == 1


def test_a_draft_still_asks_when_run_again_and_its_call_in_doubt_takes_a_result(page, elsewhere):
    fetch = node("fetch", "mcp::quant:get_history", args={})
    chart = node("chart", "mcp::office:chart", args={"fetch": "${nodes.fetch}"}, timeout=1e-6)
    first = elsewhere.intent_run(graph=graph(fetch, chart))
    page.goto(f"/runs/{first['run_id']}")
    press(page, "Run again")
    expect(page.get_by_role("heading")).not_to_contain_text(first["run_id"])
    card = page.locator(".question")
    expect(card).to_contain_text("Approving calls mcp::office:chart with")
    expect(card).to_contain_text("without asking again")
    expect(card).to_contain_text("${nodes.fetch}")
    press(card, "Approve")
    card.get_by_label("its result, as JSON").fill("{oops")
    press(card, "It took effect")
    expect(page.get_by_role("dialog")).to_contain_text("the result")
    press(page, "Close")
    card.get_by_label("its result, as JSON").fill('{"by": "hand"}')
    press(card, "It took effect")
    expect(page.locator(".head .status")).to_have_text("ok")
    assert elsewhere.show_run(page.url.rpartition("/")[2]).nodes["chart"]["result"] == {"by": "hand"}
