"""The state of a session: one that the real DSH ran, and small ones for the corners."""

import json
import shutil

import msgspec
import pytest
from harness import Call, Harness
from transcripts.logs import call, event, header, prompt, result, said, texts, todos, turn, write

from intentnet.csp.briefings import briefing
from intentnet.csp.from_dsh import SessionCapture, dsh_to_csp
from intentnet.csp.state import State


def state_of(*events):
    return dsh_to_csp([header(), *events])


def statuses(entries):
    return {each.text: each.status for each in entries}


def doubts(state):
    return [(each.kind, each.text) for each in state.uncertainty]


def timeless(state):
    return msgspec.structs.replace(state, captured_at="")


def test_a_real_session_gives_its_goal_findings_reasons_and_doubts_from_the_log_and_live(workspace, tmp_path):
    (workspace / "order.json").write_text('{"id": 17, "state": "damaged"}')
    plan = [{"content": "Look up", "status": "completed"}, {"content": "Refund", "status": "pending"}]
    with Harness(tmp_path / "dsh", None) as dsh:
        dsh.model.on("Read the policy", "Damaged goods are refunded.")
        session = dsh.session(workspace)
        session.turn(
            Call("read", file_path="order.yaml"),
            ["It may be JSON.", Call("read", file_path="order.json")],
            Call("subagent", description="Policy", prompt="Read the policy", run_in_background=False),
            Call("read", file_path="customer.txt"),
            Call("todo_write", todos=plan),
            "Order 17 is damaged. Refund it in full?",
            prompt="Settle order 17.",
        )
    [folder] = dsh.home.glob(f"sessions/*/{session.id}")
    state = dsh_to_csp(folder)

    [goal] = state.goal_stack
    assert (goal.text[:16], goal.status) == ("Settle order 17.", "active")
    assert statuses(state.plan_tree) == {"Look up": "done", "Refund": "pending"}
    found = state.decision_trace[1]
    assert (found.reason, found.call.args) == ("It may be JSON.", {"file_path": "order.json"})
    assert "damaged" in found.call.result
    assert state.belief_set[0].evidence[0].ref == found.call.id
    [delegated] = [each for each in state.belief_set if each.text == "Damaged goods are refunded."]
    assert not delegated.evidence[0].ref.startswith(session.id)
    failure, question = state.uncertainty
    assert "customer.txt" in failure.text
    assert question.text == "Refund it in full?"
    assert state.source.left_out == {}

    capture = SessionCapture(header(session.id), lambda id: folder.parent / id)
    for end in range(0, len(session.events) + 5, 5):
        capture.feed(session.events[max(0, end - 8) : end])
        live = capture.state()
    assert timeless(live) == timeless(state)


@pytest.mark.parametrize(
    ("tool", "failed", "error", "retried", "is_open"),
    [
        ("refund", {"order": 17}, "busy", {"order": 17}, False),
        ("refund", {"order": 17}, "busy", {"order": 18}, True),
        ("mail", {"to": "a@x.example"}, "busy", {"to": "b@x.example"}, True),
        ("add", {"a": "two"}, "1 validation error", {"a": 2}, False),
        ("read", {"file_path": "a.yaml"}, "not found", {"file_path": "conf/a.json"}, False),
        ("read", {"file_path": "a.txt"}, "not found", {"file_path": "b.txt"}, True),
        ("edit", {"file_path": "a", "old": "x"}, "no match", {"file_path": "a", "old": "y"}, False),
        ("bash", {"command": "pytest"}, "denied", {"command": "python -m pytest"}, False),
        ("bash", {"command": "pytest"}, "denied", {"command": "ls"}, True),
    ],
)
def test_only_a_retry_closes_a_failure(tool, failed, error, retried, is_open):
    state = state_of(*call(tool, failed, error, is_error=True), *call(tool, retried))
    assert [kind for kind, _ in doubts(state)] == ["failure"] * is_open
    assert [(each.call.id, each.call.status) for each in state.decision_trace] == [
        ("c", "failed"),
        ("c-2", "ok"),
    ]


@pytest.mark.parametrize(
    ("output", "is_failure"),
    [
        ("1 failed\n[exit code: 1]", True),
        ("[killed by signal: SIGKILL]", True),
        ("(no output)\n[exit code: 1]", False),
    ],
)
def test_a_command_that_ends_badly_is_open_until_it_passes(output, is_failure):
    before = [*call("bash", {"command": "check"}, output), *call("bash", {"command": "ls"})]
    assert len(state_of(*before).uncertainty) == is_failure
    assert not state_of(*before, *turn("again", *call("bash", {"command": "check"}))).uncertainty


def test_of_two_calls_issued_and_one_answered_the_other_is_open():
    state = state_of(said("both", ("a", "look", {}), ("b", "refund", {"order": 17})), result("a", "seen"))
    assert [each.call.status for each in state.decision_trace] == ["ok", "open"]
    assert doubts(state) == [("open_call", 'refund {"order":17} has no result, and may or may not have run')]


def test_a_goal_is_done_only_where_its_plan_is():
    state = state_of(
        *turn("fix", todos(patch="completed")),
        *turn("explain", said("So.")),
        *turn("ship", said("Ready.")),
        *turn("Please continue.", todos(tag="in_progress")),
        *turn("be brief", prompt("<goal_round>", "goal")),
    )
    active = dict.fromkeys(["ship", "be brief"], "active")
    assert statuses(state.goal_stack) == {"fix": "done", "explain": "paused", **active}


@pytest.mark.parametrize("words", ["Thanks.", "Great, thank you so much!", "好的，谢谢！", "👍", "ok"])
def test_a_courtesy_is_no_goal_and_changes_none(words):
    assert statuses(state_of(*turn("explain"), *turn(words)).goal_stack) == {"explain": "active"}
    assert statuses(state_of(*turn("fix", todos(a="completed")), *turn(words)).goal_stack) == {"fix": "done"}
    assert state_of(*turn(f"{words} Now ship.")).goal_stack[0].text == f"{words} Now ship."


def test_a_prompt_is_done_with_the_goal_that_was_set_for_it():
    complete = event("goal/change", goal={"id": "g", "objective": "Release", "phase": "complete"})
    assert statuses(state_of(*turn("go", complete)).goal_stack)["go"] == "done"
    assert statuses(state_of(*turn("go", complete, todos(a="pending"))).goal_stack)["go"] == "active"
    assert statuses(state_of(*turn("go"), complete, *turn("ok")).goal_stack)["go"] == "active"


@pytest.mark.parametrize("kind", ["agent-message", "subagent-report"])
def test_what_a_subagent_sends_along_the_way_is_a_finding_and_what_it_is_told_is_not(kind):
    write(turn("look", prompt("Hurry", "agent-message", senderSessionId="s"), said("Done.")), "child")
    events = [event("subagent/catalog", childId="child"), prompt("It is 7", kind, senderSessionId="child")]
    assert [each.text for each in dsh_to_csp(write(events)).belief_set] == ["Done.", "It is 7"]


def test_a_command_that_exited_with_an_error_is_not_handed_on_as_a_finished_call():
    state = state_of(*call("bash", {"command": "make"}, "no rule\n[exit code: 2]"))
    assert '[failed] bash {"command":"make"}' in briefing(state)


def test_an_answer_that_comes_after_the_question_timed_out_settles_it():
    asked = {"questions": [{"id": "a", "question": "Name?"}]}
    events = call("ask_user_question", asked, '{"pending": true, "callId": "c"}')
    assert doubts(state_of(*events)) == [("question", "Name?")]
    late = json.dumps(asked | {"answers": [{"id": "a", "selected": [], "custom": "plus"}]})
    state = state_of(*events, prompt(late, "user-question-reply"))
    assert (doubts(state), state.decision_trace[-1].text) == ([], "Asked: Name? The user answered: plus")


@pytest.mark.parametrize(("source", "is_open"), [("subagent-settled", True), ("user", False)])
def test_a_question_stays_open_when_a_notice_draws_another_reply(source, is_open):
    state = state_of(*turn("Settle it.", said("Refund it?"), prompt("Done.", source), said("Noted.")))
    assert doubts(state) == [("question", "Refund it?")] * is_open


def test_goal_events_are_followed_until_the_goal_is_cleared():
    goal = {"id": "g", "objective": "Release", "phase": "blocked", "blockedReason": {"message": "no key"}}
    events = turn("go", event("goal/change", goal=goal))
    state = state_of(*events)
    assert (state.goal_stack[1].status, state.goal_stack[1].parent) == ("blocked", state.goal_stack[0].id)
    assert "no key" in state.uncertainty[0].text
    state = state_of(*events, event("goal/change", cleared={"id": "g", "revision": 2}))
    assert (statuses(state.goal_stack)["Release"], state.uncertainty) == ("abandoned", [])


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_plan_counts_once_it_is_approved(is_refused):
    plan = "# Plan\n1. Read\n   - [x] a.py\n```\n- code\n```\n2、改名"
    steps = state_of(*call("exit_plan_mode", {"plan": plan}, is_error=is_refused)).plan_tree
    expected = [] if is_refused else [("Read", {"a.py": "done"}), ("改名", {})]
    assert [(each.text, statuses(each.children)) for each in steps] == expected


def test_answers_and_approvals_are_decisions_and_what_is_unanswered_stays_open():
    questions = {"questions": [{"id": "a", "question": "Name?"}, {"id": "b", "question": "When?"}]}
    state = state_of(
        *turn("go", said("Done. 要继续吗？")),
        prompt("要"),
        *call("ask_user_question", questions, json.dumps({"answers": [{"id": "a", "selected": ["plus"]}]})),
        event("approval/asked", id="1", toolName="edit", reason="rename"),
        event("approval/decided", id="1", outcome="rejected"),
        event("approval/asked", id="2", toolName="bash", reason="push"),
    )
    assert [each.text for each in state.decision_trace if not each.call] == [
        "Asked: 要继续吗？ The user replied: 要",
        "Asked: Name? The user answered: plus",
        "Approval for edit: rejected",
    ]
    assert doubts(state) == [("question", "When?"), ("question", "May bash run? push")]


def test_a_turn_that_broke_off_is_open_until_one_completes():
    broken = turn("go", outcome="error")
    assert doubts(state_of(*broken)) == [("failure", "The last turn ended early (error).")]
    assert not state_of(*broken, *turn("again")).uncertainty


def test_compaction_adds_its_summary_and_loses_nothing():
    summary = event("compaction/summary", summary=texts("In short"))
    state = state_of(
        *turn("go", *call("look", {}, "seen")), summary, prompt("In short", "compact-checkpoint")
    )
    assert [each.text for each in state.belief_set] == ["In short", "look gave: seen"]
    assert statuses(state.goal_stack) == {"go": "active"}


@pytest.mark.parametrize("version", [0, 4])
def test_a_forked_subagent_adds_only_its_own_work_and_is_open_until_it_ends(version):
    shared = call("look", {}, "shared")
    parent = write([*shared, event("subagent/catalog", childId="kid", label="Count")])
    mark = event("session/end-seed", inherited=bool(version))
    own = [*shared, mark, *turn("count", todos(rows="pending"), *call("count", {}, "3"))]
    keys = {"version": version} if version else {"version": 0, "seedLength": len(shared)}
    capture = SessionCapture(header(), lambda id: parent.parent.with_name(id))
    capture.feed([*shared, event("subagent/catalog", childId="kid", label="Count")])
    write(own[:-1], "kid", **keys)
    for state in (dsh_to_csp(parent), capture.state()):
        assert [each.text for each in state.belief_set] == ["look gave: shared", "count gave: 3"]
        assert doubts(state) == [("open_call", "The subagent 'Count' has not finished")]
        assert (state.goal_stack, statuses(state.plan_tree[0].children)) == ([], {"rows": "pending"})
    write(own, "kid", **keys)
    assert not capture.state().uncertainty
    shutil.rmtree("kid")
    assert dsh_to_csp(parent).source.left_out == {"subagents": 1}


def test_a_long_session_drops_old_observations_and_says_so():
    early = [todos(ship="pending"), *call("refund", {}, "declined", is_error=True), said("It is a fraud.")]
    flood = [each for n in range(1500) for each in call("look", {"n": n}, id=f"c{n}")]
    state = state_of(*turn("the job", *early, *flood))
    assert (statuses(state.goal_stack), statuses(state.plan_tree)) == (
        {"the job": "active"},
        {"ship": "pending"},
    )
    assert doubts(state) == [("failure", "refund failed: declined")]
    assert [state.belief_set[n].text for n in (0, -1)] == ["It is a fraud.", 'look {"n":1499} gave: fine']
    assert len(state.decision_trace) <= 500
    for name in ("belief_set", "decision_trace"):
        assert len(getattr(state, name)) + state.source.left_out[name] == 1501
    assert len(briefing(state).encode()) <= 8000


def test_of_very_many_goals_the_first_and_the_latest_stay():
    state = state_of(*(each for n in range(600) for each in turn(f"job {n}")))
    assert [state.goal_stack[n].text for n in (0, 1, -1)] == ["job 0", "job 101", "job 599"]
    assert state.source.left_out == {"goal_stack": 100}


def test_a_long_value_is_cut_between_words_so_that_no_half_secret_stays():
    text = "x " * 1990 + "sk-" + "a" * 40
    state = state_of(*call("write", {"file_path": "a", "content": text}, text))
    made = state.decision_trace[0].call
    assert (made.truncated, made.args["file_path"]) == (True, "a")
    assert made.result.endswith("x … [43 more characters]")
    assert msgspec.json.decode(msgspec.json.encode(state), type=State) == state


@pytest.mark.parametrize("depth", [51, 900, 1900])
def test_a_deeply_nested_value_is_kept_as_text(depth):
    text = "[" * depth + "]" * depth
    [decision] = state_of(
        event("tool/call", callId="c", name="x", arguments=text), result("c", text)
    ).decision_trace
    assert (decision.call.args, decision.call.result) == (text, text)
