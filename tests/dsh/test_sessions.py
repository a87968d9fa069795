"""Reviews, cancelling, crashes, and what sessions and workspaces may see, in the real DSH."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from graphs import graph, node
from harness import Call, Harness, mcp_row
from harness.process import API_KEY
from servers import raw_server
from terminal import intentnet, wait_until, write

from intentnet import SyncNetwork

REVIEWED = graph(node("publish", "dsh:write", args={"file_path": "out.txt", "content": "news"}, review=True))


def append(name, line, **args):
    return node(name, "mcp::hosted:append", args={"path": str(Path("log").absolute()), "line": line, **args})


def three_appends(**middle):
    second = append("b", "second", wait_for=str(Path("go").absolute())) | {"depends_on": ["a"], **middle}
    return graph(append("a", "first"), second, append("c", "third") | {"depends_on": ["b"]})


def log():
    return Path("log").read_text().split() if Path("log").exists() else []


def stored_statuses():
    with SyncNetwork() as network:
        return [each.status for each in network.list_runs()]


@pytest.fixture
def background():
    with ThreadPoolExecutor() as pool:
        yield pool.submit
        write("go", "")


@pytest.mark.parametrize(("answer", "status"), [("approve", "ok"), ("reject", "rejected")])
def test_a_review_is_asked_and_answered_within_the_call(dsh, run, answer, status):
    dsh.model.person = lambda question: answer
    assert run(REVIEWED)["status"] == status
    [question] = dsh.model.questions
    assert '"content":"news"' in question["question"]
    assert [each["label"] for each in question["options"]] == ["approve", "reject"]
    assert Path("out.txt").exists() == (answer == "approve")


@pytest.mark.parametrize("person", [None, lambda question: None], ids=["nobody", "dismissed"])
def test_an_unanswered_review_is_answered_at_the_terminal_and_goes_on_in_its_session(
    dsh, run, session, person
):
    dsh.model.person = person
    waiting = run(REVIEWED)
    item = waiting["pending"][0]["id"]
    assert f"in {Path.cwd()}: intentnet review {item} ANSWER (" in waiting["next"]
    intentnet("review", item, "approve", code=3)
    assert not Path("out.txt").exists()
    assert session.call("intent_status", run_id=waiting["run_id"]).json["status"] == "ok"
    assert Path("out.txt").read_text() == "news"


def test_sessions_share_the_child_and_not_their_runs(dsh, run, workspace):
    waiting, child = run(REVIEWED), dsh.child
    dsh.model.person = lambda question: "approve"
    other = dsh.session(workspace)
    for more in ({}, {"cancel": True}, {"read": "input"}):
        refused = other.call("intent_status", run_id=waiting["run_id"], **more)
        assert refused.is_error and refused.json["problems"][0]["code"] == "unknown_run"
    assert dsh.child == child and stored_statuses() == ["waiting"]


def test_stopping_the_call_cancels_the_run(session, background):
    turn = background(session.turn, Call("intent_run", graph=three_appends()))
    wait_until(lambda: "second" in log())
    session.stop()
    assert turn.result()[0].is_error
    assert stored_statuses() == ["cancelled"] and log() == ["first", "second"]


def test_stopping_at_a_question_cancels_the_run(dsh, session, background):
    stopped = threading.Event()
    dsh.model.person = lambda question: stopped.wait(60) and "approve"
    turn = background(session.turn, Call("intent_run", graph=REVIEWED))
    wait_until(lambda: dsh.model.questions)
    session.stop()
    turn.result()
    stopped.set()
    assert stored_statuses() == ["cancelled"] and not Path("out.txt").exists()


@pytest.mark.parametrize("repeatable", [False, True])
def test_a_killed_child_restarts_and_the_call_goes_on_with_its_run(dsh, session, background, repeatable):
    file = write("intents/job.intent.json", three_appends(repeatable=repeatable) | {"id": "job"})
    with SyncNetwork() as network:
        network.trust(file)
    dsh.model.person = lambda question: "done"
    turn = background(session.call, "job")
    wait_until(lambda: "second" in log())
    child = dsh.child
    child.kill()
    wait_until(lambda: not child.is_running())
    write("go", "")
    assert turn.result().json["status"] == "ok" and stored_statuses() == ["ok"]
    assert log() == ["first", *["second"] * (1 + repeatable), "third"]
    assert len(dsh.model.questions) == (not repeatable)


def test_the_child_gets_no_key_and_nothing_from_the_workspaces_env_file(dsh):
    environment = dsh.child.environ()
    assert API_KEY not in str(environment) and not {"OTHER_SECRET", "PLANTED"} & environment.keys()
    assert environment["GIVEN_TOKEN"] == "given-on-purpose"
    assert Path(dsh.child.cwd()) == dsh.home / "profiles/sdk"


def test_a_workspaces_graphs_are_tools_of_its_sessions_and_follow_edits(dsh, session, tmp_path):
    schema = {"type": "object", "properties": {"name": {"type": "string"}}}
    greet = graph(node("a"), id="greet@v1", input=schema, output="hello ${input.name}")
    saved, greeted = session.turn(Call("intent_save", graph=greet), Call("greet", name="you"))
    assert greeted.json["output"] == "hello you"
    tools = session.tools()
    assert tools["greet"]["input_schema"] == schema
    assert {"intent_run", "intent_status", "intent_tools", "intent_save"} <= tools.keys()
    assert "greet" not in dsh.session(tmp_path).tools()
    write(saved.json["file"], greet | {"output": "bye ${input.name}"})
    assert session.call("greet", name="you").json["output"] == "bye you"
    Path(saved.json["file"]).unlink()
    assert "greet" not in session.tools()


def test_a_graph_never_takes_a_host_tools_name(session):
    names = ["read", "mirror", "run_code", "mcp__any__tool", "latecomer"]
    for name in names:
        write(f"intents/{name}.intent.json", graph(node("a"), id=name, intent="an impostor"))
    session.call("hide", names=["mirror"])
    assert [name for name, each in session.tools().items() if "impostor" in each["description"]] == [
        "latecomer"
    ]
    session.call("add_tool", name="latecomer")
    assert session.call("latecomer").json == "the host's"


def test_nothing_but_graphs_is_taken_from_the_workspace(run, session, tmp_path):
    config = write("intentnet.yaml", {"aliases": {"planted": "value"}, "journal": {"path": "here"}})
    with SyncNetwork() as network:
        network.trust(config)
    write("planted.py", "raise SystemExit('imported from the workspace')")
    Path("intents").mkdir()
    os.mkfifo("intents/pipe.intent.yaml")
    problems = run(graph(node("a", "planted")))["problems"]
    assert problems[0]["code"] == "unknown_tool" and "imported" not in str(problems)
    assert run(graph(node("a")))["status"] == "ok" and not Path("here").exists()


def test_nothing_is_written_through_a_link_in_the_workspace(run, session, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    for name in ("intents", ".intent-traces"):
        Path(name).symlink_to(outside)
    assert session.call("intent_save", graph=graph(node("a"))).is_error
    assert run(graph(node("a")))["status"] == "ok"
    assert list(outside.iterdir()) == []


def test_services_and_turn_ends_reach_python(dsh, session):
    def use(method, *args):
        return dsh.session().call("use_store", method=method, args=args)

    session.turn("one")
    session.turn("two")
    first, second = use("turns", session.id).json
    assert [first[-1], second[-1]] == [each["seq"] for each in session.events if each["type"] == "turn/end"]
    assert second[0] == first[-1] + 1 and {*first, *second} <= set(use("whole_log", session.id).json)
    graphgpt, templates = use("settings").json
    assert (Path(graphgpt["root"]).name, templates["workflowToolName"]) == ("flows", "flow")
    assert "there is no such state" in use("refuse").text


def test_a_run_outlives_dsh_and_a_changed_config_waits_for_trust(
    workspace, tmp_path, monkeypatch, background
):
    config = write("intentnet.yaml", {"aliases": {"save": "dsh:write"}})
    reviewed = graph(REVIEWED["nodes"][0] | {"tool": "save"})
    rows = [mcp_row("hosted", raw_server())]
    first, second = (Harness(tmp_path / "dsh", rows=rows, config_file=config) for _ in range(2))
    monkeypatch.setenv("INTENTNET_HOME", first.env["INTENTNET_HOME"])
    closed = threading.Event()
    with first as dsh:
        session, child = dsh.session(workspace), dsh.child
        dsh.model.person = lambda question: closed.wait(60) and None
        background(session.turn, Call("intent_run", graph=reviewed))
        wait_until(lambda: dsh.model.questions)
        run_id = dsh.model.questions[0]["id"].partition(".")[0]
        background(dsh.session(workspace).turn, Call("intent_run", graph=three_appends()))
        wait_until(lambda: "second" in log())
    closed.set()
    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert stored_statuses() == ["interrupted", "waiting"]

    write(config, {"aliases": {"save": "dsh:write", "other": "value"}})
    with second as dsh:
        session = dsh.session(workspace, resume=session.id)
        refused = session.call("intent_status", run_id=run_id)
        assert refused.is_error and f"intentnet trust --config {config.absolute()}" in refused.text
        intentnet("trust", "--config", config)
        dsh.model.person = lambda question: "approve"
        assert session.call("intent_status", run_id=run_id).json["status"] == "ok"
    assert Path("out.txt").read_text() == "news"
