import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

from graphs import graph, node
from terminal import intentnet, started, wait_until, write

from intentnet import SyncNetwork
from intentnet.engine.runs import Host
from intentnet.operations.context import Caller


def log():
    return Path("log").read_text().split() if Path("log").exists() else []


def append(id, **keys):
    return node(id, "append", args={"line": id, **keys.pop("args", {})}, **keys)


def test_a_graph_runs_by_file_id_or_intent_and_input_overrides_the_wording(here):
    echo = graph(node("a", args={"who": "${input.who}"}), output="${nodes.a.who}", examples=["greet {who}"])
    file = write("intents/a.intent.json", echo | {"id": "greet@v2"})
    write("input.yaml", "who: 乙")
    assert here("run", file, "--input", {"who": "Ann"}).out == "Ann\n"
    assert here("run", "greet", "--input", "@input.yaml").out == "乙\n"
    assert here("run", "Greet Bo!").out == "Bo\n"
    assert here("run", "greet Bo", "--input", {"who": "Cy"}).out == "Cy\n"


def test_an_intent_that_fits_nothing_lists_the_nearest_and_runs_nothing(here):
    for intent in ("water the plants", "deploy the site", "count the sheep", "bake a cake"):
        write(f"intents/{intent}.intent.json", graph(node("a"), id=intent.split()[0], intent=intent))
    write("intents/broken.intent.yaml", "{")
    done = here("run", "deploy no site", code=2)
    assert done.err.splitlines()[2].strip() == "deploy: deploy the site"
    assert "broken.intent.yaml" in done.err
    assert here("runs", "list", "--json").json == []


def test_text_goes_to_stdout_as_it_is_and_cannot_steer_the_terminal_elsewhere():
    text = '\x1b[31m红\r\n\t"quoted"\n\n'
    write("g.json", graph(node("\x1b[2J", args={"text": text}), output="${nodes['\\x1b[2J'].text}"))
    with Path("out").open("wb") as out, started("run", "g.json", stdout=out) as process:
        assert "\x1b" not in process.communicate()[1]
    assert Path("out").read_bytes() == text.encode()


def test_json_is_one_document_whatever_a_tool_prints(python_tools):
    done = intentnet("--json", "run", write("g.json", graph(node("a", "noisy", args={}))))
    assert done.json.items() >= {"status": "ok", "output": {"a": 0}, "pending": []}.items()
    assert done.json["nodes"] == {"a": {"status": "ok", "result": 0, "reason": "it waits for nothing"}}
    assert "from the tool" in done.err and "from its child" in done.err


def test_a_dry_run_shows_the_writes_and_calls_nothing(python_tools):
    write("g.json", graph(node("a"), append("b", args={"line": "${input.x}"}, review=True)))
    lines = intentnet("run", "g.json", "--dry-run", "--input", {"x": "hi"}).out.splitlines()
    assert [" ".join(line.split()) for line in lines[1:]] == [
        'write b: append {"line": "hi"}',
        "after a review",
        "test: 1 of 2 may write. Nothing was called.",
    ]
    assert log() == []


def test_resume_calls_again_only_what_failed(python_tools):
    write("g.json", graph(append("a"), node("b", "read", args={"path": "later"}, after=["a"])))
    failed = intentnet("run", "g.json", code=1)
    assert failed.out == ""
    write("later", "here")
    suggested = failed.err.splitlines()[-1].split("intentnet ")[1]
    assert intentnet(*suggested.split()).json == {"b": "here"}
    assert log() == ["a"]


def test_reuse_takes_over_results_up_to_the_node_to_start_from(here):
    write("g.json", graph(node("a"), node("b", after=["a"])))
    first = here("run", "g.json", "--json").json["run_id"]
    progress = here("run", "g.json", "--reuse", first, "--from", "b").err
    assert "a reused" in progress and "b running" in progress
    assert "--reuse" in here("run", "g.json", "--from", "b", code=2).err


def test_the_suggested_review_command_finds_the_run_of_a_named_config():
    write("my sub/net.yaml", {})
    write("g.json", graph(node("a", review=True)))
    waiting = intentnet("run", "g.json", "--config", "my sub/net.yaml", code=3, stdin="approve\n")
    _, *words, answers = shlex.split(waiting.err.split("To answer: ")[1])
    assert answers == "<approve|reject>"
    assert intentnet(*words, "done", "--json", code=2).json["problems"][0]["code"] == "wrong_answer"
    assert intentnet(*words, "reject", "--json", code=1).json["status"] == "rejected"


def test_an_answer_that_only_another_host_can_act_on_is_not_asked_for_again(here):
    with SyncNetwork() as network:
        network.network.caller = Caller(host=Host(name="dsh"))
        run_id = network.run(graph(node("a", review=True))).run_id
    said = here("review", run_id, "approve", code=3).err
    assert f"{run_id}.1 is answered: approve" in said and "To answer" not in said


def test_a_write_cut_short_by_sigterm_is_in_doubt_until_a_person_answers(python_tools):
    write("g.json", graph(append("a", args={"wait_for": "never"})))
    with started("run", "g.json", "--json") as process:
        wait_until(log)
        process.send_signal(signal.SIGTERM)
        run = json.loads(process.communicate()[0])
    assert (process.returncode, run["status"]) == (130, "interrupted")
    [item] = intentnet("resume", run["run_id"], "--json", code=3).json["pending"]
    assert (item["node"], item["kind"]) == ("a", "in_doubt")
    assert intentnet("review", item["id"], "done", "--result", [1]).json == {"a": [1]}
    assert log() == ["a"]


def test_cancel_stops_a_run_in_another_process():
    write("g.json", graph(node("a", delay=1000)))
    with started("run", "g.json") as process:
        run_id = process.stderr.readline().split()[1]
        assert intentnet("runs", "cancel", run_id, "--json").json["status"] == "cancelled"
        assert process.wait() == 1


def test_a_run_finishes_although_nobody_reads_its_output():
    write("g.json", graph(node("a"), node("b", after=["a"], delay=0.01)))
    reading, writing = os.pipe()
    os.close(reading)
    with started("run", "g.json", stdout=writing, stderr=subprocess.STDOUT) as process:
        os.close(writing)
        assert process.wait() == 141
    assert [run["status"] for run in intentnet("runs", "list", "--json").json] == ["ok"]


def test_runs_are_listed_explained_exported_and_pruned(here):
    nodes = [node("a", check="false"), node("spare"), node("c", guard="false")]
    write("g.json", graph(*nodes, fallbacks={"a->spare": "it is cheaper"}))
    write("held.json", graph(node("a", review=True)))
    ended = here("run", "g.json", "--json").json["run_id"]
    waiting = here("run", "held.json", "--json", code=3).json["run_id"]
    assert [line.split()[0] for line in here("runs", "list").out.splitlines()] == ["RUN", waiting, ended]

    shown = here("runs", "show", ended).out
    for fact in ("a value (read): fell_back", "it is cheaper", 'args: {"node": "a"}', "skipped", "guard"):
        assert fact in shown
    exported = [json.loads(line) for line in here("runs", "export", ended).out.splitlines()]
    assert (exported[0]["run_id"], exported[-1]["type"]) == (ended, "stopped")
    assert here("runs", "export", ended, "--json").json == exported

    assert here("runs", "prune", "--older-than", 0).out == "Deleted 1 run.\n"
    assert [run["run_id"] for run in here("runs", "list", "--json").json] == [waiting]
