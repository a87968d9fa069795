import json
import os
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import jwt
import msgspec
import pytest
from harness import Harness
from harness.model import Call
from terminal import Terminal, intentnet, wait_until, write
from transcripts import logs

import intentnet as package
from intentnet import Network, csp
from intentnet.csp.editing import Draft
from intentnet.csp.store import Store
from intentnet.dsh import states
from intentnet.problems import IntentnetError
from intentnet.serving import toolbox

AAPL = Path(package.__file__).parent / "examples/aapl.csp.json"


def test_a_handoff_goes_to_another_user_once_they_trust_the_key(tmp_path):
    theirs = {"env": os.environ | {"INTENTNET_HOME": str(tmp_path / "theirs")}}
    write("token", intentnet("csp", "handoff", AAPL).out)
    write("key.json", intentnet("csp", "keys", "export").out)
    verify = ("csp", "verify", "@token", "--capabilities", "a, cdp:equity-research", "--json")
    assert "not trusted" in intentnet(*verify, code=1, **theirs).json["error"]
    intentnet("csp", "keys", "trust", "key.json", **theirs)
    assert intentnet(*verify, **theirs).json["skeleton"]["plan_tree"][2]["id"] == "step-3"


def test_the_editor_saves_nothing_invalid_and_keeps_the_edit(monkeypatch):
    file = Path(shutil.copy(AAPL, "mine.csp.json"))
    change = """import sys, pathlib
file = pathlib.Path(sys.argv[1]); data = file.read_bytes()
first = data.replace(b"Project", b"Forecast").replace(b"in_progress", b"busy")
file.write_bytes(data.replace(b"busy", b"failed") if b"busy" in data else first)"""
    monkeypatch.setenv("VISUAL", shlex.join([sys.executable, str(write("editor.py", change))]))
    with Terminal("csp", "edit", file) as terminal:
        terminal.answer("Edit it again?", "n")
        assert terminal.exit_code() == 2
    assert file.read_bytes() == AAPL.read_bytes()
    intentnet("csp", "edit", file)
    plan = csp.load_state(file).plan_tree
    assert (plan[1].text, plan[2].status) == ("Forecast revenue", "failed")


def test_an_edit_does_not_overwrite_a_change_made_meanwhile():
    file = write("a.csp.json", {"id": "first"})
    draft = Draft(Store(Network({}).workspace.config), str(file))
    write(draft.file, {"id": "mine"})
    write(file, {"id": "theirs"})
    with pytest.raises(IntentnetError, match="changed during"):
        draft.save()
    assert [csp.load_state(each).id for each in (file, draft.file)] == ["theirs", "mine"]


async def test_what_one_command_prints_is_read_by_the_next():
    log = logs.write(logs.turn("Refund order 17"))
    async with Network({}) as network:
        exported = write("export.json", await network.export_state(AAPL))
        assert await network.show_state(exported) == await network.show_state(AAPL)
        for source in (str(log), log.parent.absolute()):
            made = await network.hand_off(source)
            write("made.json", made)
            for token in ("@made.json", "made.json", json.dumps(made["token"])):
                verdict = await network.verify_handoff(token)
                assert verdict["skeleton"]["goal_stack"][0]["text"] == "Refund order 17"
                assert verdict["id"] == made["id"]


async def test_a_configured_credential_is_in_nothing_stored_exported_or_signed(tmp_path):
    secret = "Zq7-plain-looking-value-93"
    file = write("a.csp.json", {"id": "leaky", "goal_stack": [{"id": "g", "text": f"use {secret}"}]})
    async with Network(
        {"mcpServers": {"shop": {"command": "unused", "env": {"API_KEY": secret}}}}
    ) as network:
        token = (await network.hand_off(file, continuation_prompt=secret))["token"]
        seen = [
            await network.import_state(file),
            jwt.decode(token, options={"verify_signature": False}),
            *[await network.export_state(file, format=each) for each in ("generic", "markdown", "csp")],
            *[each.read_text() for each in (tmp_path / "home").rglob("*.csp.json")],
        ]
    assert len(seen) == 6 and all("use [secret:" in str(each) and secret not in str(each) for each in seen)


async def test_outside_dsh_a_model_hands_on_a_run_and_its_own_words():
    graph = {
        "id": "g",
        "intent": "Refund order 17",
        "nodes": [{"id": "a", "tool": "value", "args": {"n": 4250}}],
    }
    async with Network({}) as network:
        run = await network.intent_run(graph=graph)
        assert (await network.import_state(run["run_id"]))["goal_stack"][0]["text"] == graph["intent"]
        state = await network.csp_capture(
            run_id=run["run_id"], steps=["Pay", "Write"], doubts=["Which card?"]
        )
        sent = await network.csp_handoff(id=state["id"], required_capabilities=["pay"])
        with pytest.raises(IntentnetError, match="lacks: pay"):
            await network.csp_accept(id=sent["id"])
        got = await network.csp_accept(id=sent["id"], capabilities=["pay"])
        assert all(each in got["briefing"] for each in ("Refund order 17", "4250", "Pay", "Which card?"))
        later = await network.csp_capture(id=got["state_id"], done=["Pay", "Which card?"])
        assert [each.split(": ")[1] for each in later["open_steps"]] == ["Write"]
        assert later["counts"]["uncertainty"] == 0

        final = await network.csp_handoff(id=state["id"], mode="final")
        assert "state_id" not in await network.csp_accept(id=final["id"])
        page = await network.csp_accept(id=final["id"], offset=0)
        assert json.loads(page["data"])["handoff"]["mode"] == "final"


async def test_a_run_that_is_captured_again_no_longer_waits():
    nodes = [
        {"id": "a", "tool": "value", "args": {"n": 1}, "review": True},
        {"id": "b", "tool": "value", "args": {"n": "${nodes.a.n}"}},
    ]
    async with Network({}) as network:
        run_id = (await network.run({"id": "g", "intent": "Count", "nodes": nodes})).run_id
        first = await network.csp_capture(run_id=run_id, beliefs=["It is small"])
        assert (first["counts"]["uncertainty"], len(first["open_steps"])) == (1, 2)
        await network.review(run_id, "approve")
        second = await network.csp_capture(id=first["id"], run_id=run_id)
        assert (second["counts"]["uncertainty"], second["open_steps"]) == (0, [])
        assert second == await network.csp_capture(id=first["id"], run_id=run_id)


async def test_a_model_names_no_file_and_reaches_no_state_of_the_user():
    async with Network({}) as network:
        stored = await network.import_state(AAPL)
        for name in (str(AAPL), stored["id"]):
            for tool in (network.csp_capture, network.csp_handoff, network.csp_accept):
                with pytest.raises(IntentnetError, match=r"no (state|handoff)"):
                    await tool(id=name)
        ours = [each for each in toolbox.operation_tools(network) if each.name.startswith("csp_")]
    assert len(ours) == 3 and sum(len(msgspec.json.encode(each)) for each in ours) <= 1800


def test_in_dsh_turns_are_captured_and_sessions_share_only_handoffs(tmp_path, workspace):
    probe = {
        "id": "probe",
        "name": str(Path(__file__).parents[1] / "dsh/probe.mjs"),
        "config": {"capabilities": []},
    }
    row = {"capture": {"enabled": True}, "persistence": {"path": str(tmp_path / "states")}}
    store = Store(Network({"csp": row}).workspace.config)
    write("order.txt", "order 17 came broken")
    with Harness(tmp_path / "dsh", row, rows=[probe]) as dsh:
        sender = dsh.session(workspace)
        sender.turn(Call("read", file_path="order.txt"), "It needs a refund.", prompt="Look into order 17")
        wait_until(lambda: store.summaries(1))
        [id] = [each["id"] for each in store.summaries(9)]
        assert "came broken" in csp.briefing(store.get(id))
        captured, sent = sender.turn(
            Call("csp_capture", beliefs=["The customer is right"]),
            Call("csp_handoff", required_capabilities=["read"]),
            "Handed on.",
        )
        assert captured.json["id"] == id
        wait_until(lambda: "Handed on." in csp.briefing(store.get(id)))
        assert [each.call.tool for each in store.get(id).decision_trace if each.call].count("read") == 1

        write("stock.txt", "nine are in stock")
        dsh.model.on("[count]", Call("read", file_path="stock.txt"), "Counted.")
        sender.turn(Call("subagent", description="count", prompt="Count them [count]"), "Done.")

        def is_followed():
            sender.call("csp_capture")
            return "nine are in stock" in csp.briefing(store.get(id))

        wait_until(is_followed)

        def use(method, *args):
            return Call("use_store", method=method, args=args)

        receiver = dsh.session(workspace)
        refused, accepted, own, saved, got, listed, signed, verified = receiver.turn(
            Call("csp_handoff", id=id),
            Call("csp_accept", id=sent.json["id"]),
            use("capture", receiver.id),
            use("save", {"id": "theirs", "colour": "red"}),
            use("get", "theirs"),
            use("list"),
            use("handoff", "theirs", {"mode": "final"}),
            use("verify", sent.json["id"], ["read"]),
        )
    assert refused.is_error and "no state" in refused.text
    assert all(
        each in accepted.json["briefing"] for each in ("order 17 came broken", "The customer is right")
    )
    assert "The customer is right" in [each["text"] for each in own.json["belief_set"] if each["transferred"]]
    assert (saved.json["version"], got.json["colour"], listed.json[0]["id"]) == (1, "red", "theirs")
    assert store.token(signed.json["id"]) == signed.json["token"] and verified.json["ok"]


async def test_the_tools_and_the_ends_of_turns_read_each_event_once(monkeypatch):
    monkeypatch.setattr(states, "_followed", {})
    turns = [logs.turn(each, *logs.call("read", {"file_path": each})) for each in ("one", "two")]
    log = [event | {"seq": seq} for seq, event in enumerate(turns[0] + turns[1])]
    half, asked = len(turns[0]), []

    async def state_at(end):
        async def read_after(seq):
            asked.append(seq)
            return {"session": logs.header(), "events": log[seq + 1 : end]}

        return await states.live_state("s", read_after)

    await state_at(3)
    await states.capture_turn(Network({}).workspace.config, logs.header(), log[:half], None)
    await state_at(half + 3)
    state, whole = await state_at(None), csp.dsh_to_csp([logs.header(), *log])
    assert asked == [-1, half - 1, half + 2]
    assert (state.goal_stack, state.decision_trace) == (whole.goal_stack, whole.decision_trace)


def test_an_argument_of_the_wrong_type_is_named():
    state = csp.load_state({"id": "job"})
    token = csp.create_handoff(state, required_capabilities="pay")
    assert csp.verify_handoff(token, capabilities="pay").ok
    assert {csp.verify_handoff(each).code for each in (None, 5, token.encode())} == {"malformed_token"}
    with_state = (csp.briefing, csp.masked, csp.csp_to_generic, csp.create_handoff)
    slips = {
        "state": [partial(each, {"id": "job"}) for each in (*with_state, csp.to_json)],
        "credentials": [partial(each, state, credentials=["key"]) for each in with_state],
        "size": [partial(csp.briefing, state, "9000")],
        "capabilities": [partial(csp.verify_handoff, token, capabilities=each) for each in (5, [None])],
        "required_capabilities": [partial(csp.create_handoff, state, required_capabilities=5)],
        "source": [partial(each, None) for each in (csp.load_state, csp.dsh_to_csp)],
        "find_log": [partial(csp.SessionCapture, logs.header(), "sessions")],
        "events": [
            partial(csp.SessionCapture(logs.header()).feed, each) for each in (None, logs.prompt("x"))
        ],
        "run": [partial(csp.run_to_csp, "r1", "x")],
    }
    for name, calls in slips.items():
        for call in calls:
            with pytest.raises(IntentnetError, match=rf"`{name}(\[0\])?` must be"):
                call()


def test_the_python_example_of_the_docs_holds():
    page = (Path(__file__).parents[2] / "docs/csp.md").read_text("utf-8")
    source = page.partition("## Python\n\n```python\n")[2].partition("```")[0]
    assert "assert " in source
    exec(source, {})
