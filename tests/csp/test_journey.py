"""One job goes from DSH to a LangGraph graph to a CrewAI crew, and back to a new DSH session.

The same scripted clerk plays every model. It remembers nothing and knows no file's content: it reads a file
whenever its prompt lacks what that file says. So a finding that is lost on the way shows as a second read.
"""

import json
import re
from itertools import pairwise
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

import pytest
from frameworks.agents import THREAD, agent
from frameworks.crews import in_crew_env, needs_crewai, prompt_of, reading
from harness import Call, Harness
from servers.scripted_openai import ScriptedOpenAi
from terminal import write

from intentnet import SyncNetwork
from intentnet.csp import create_handoff, load_state, to_json, verify_handoff
from intentnet.csp.adapters.langgraph import from_langgraph, to_langgraph

pytestmark = needs_crewai

GOAL = "Replace order 17 for 王芳, as {policy} says"
REASON = "The replacement must match what was bought"
STEPS = ["Look up the order", "Check the stock", "Get the {carrier} price", "Write the letter"]
FILES = ["order.txt", "stock.txt", "price.txt"]
FINDING = r"{}=[0-9a-f]{{8}}"
MOST_MOVES = 6


def clerk(prompt, step, read):
    """Step N needs the first N files. No conclusion repeats a finding, so only tool results carry them."""
    if GOAL not in prompt or STEPS[step] not in prompt:
        return "I do not know what to do"
    for file in FILES[: step + 1]:
        if not re.search(FINDING.format(Path(file).stem), prompt):
            return read(file)
    return f"Step {step + 1} is settled"


def dsh_read(file):
    return Call("read", file_path=file)


def dsh_prompt(request):
    return json.dumps(request.body["messages"], ensure_ascii=False)


def dsh_reads(session):
    calls = [each["data"] for each in session.events if each["type"] == "tool/call"]
    return [json.loads(each["arguments"])["file_path"] for each in calls if each["name"] == "read"]


def plan(done):
    statuses = ["completed"] * done + ["pending"] * len(STEPS)
    return Call(
        "todo_write", todos=[{"content": a, "status": b} for a, b in zip(STEPS, statuses, strict=False)]
    )


def begin_in_dsh(session):
    def look_up(request):
        return [REASON, clerk(dsh_prompt(request), 0, dsh_read)]

    results = session.turn(plan(0), look_up, plan(1), Call("csp_handoff"), prompt=GOAL)
    assert not any(each.is_error for each in results), results
    with SyncNetwork({}) as network:
        return load_state(network.verify_handoff(results[-1].json["id"])["skeleton"]), dsh_reads(session)


def continue_in_langgraph(state):
    reads = []
    with ScriptedOpenAi(*[lambda request: clerk(prompt_of(request), 1, reading)] * MOST_MOVES) as model:
        graph = agent(model.url, reads)
        graph.invoke(to_langgraph(state), THREAD)
    assert_briefed(prompt_of(model.requests[0]), 1)
    return from_langgraph(graph.get_state(THREAD)), reads


def continue_in_crewai(state):
    with ScriptedOpenAi(*[lambda request: clerk(prompt_of(request), 2, reading)] * MOST_MOVES) as model:
        answer = in_crew_env("crew", state=to_json(state), url=model.url, inputs={"a": 1}, most_tasks=1)
    assert_briefed(prompt_of(model.requests[0]), 2)
    return load_state(answer["state"]), answer["reads"]


def finish_in_dsh(session, state):
    prompts = []

    def write_letter(request):
        prompts.append(prompt := dsh_prompt(request))
        if isinstance(move := clerk(prompt, 3, dsh_read), Call) or Path("letter.txt").exists():
            return move
        found = [re.search(FINDING.format(Path(file).stem), prompt)[0] for file in FILES]
        return Call("write", file_path="letter.txt", content=" ".join(found))

    with SyncNetwork({}) as network:
        handoff = network.verify_handoff(create_handoff(state))["id"]
        results = session.turn(
            Call("csp_accept", id=handoff), *[write_letter] * MOST_MOVES, prompt="Take over"
        )
        assert not any(each.is_error for each in results), results
        assert_briefed(prompts[0], 3)
        captured = session.call("csp_capture", done=[STEPS[3]]).json
        return load_state(network.show_state(captured["id"])), dsh_reads(session)


def assert_briefed(prompt, done):
    assert GOAL in prompt and REASON in prompt
    for number, step in enumerate(STEPS):
        status = "done" if number < done else "pending"
        assert re.search(rf"\[{status}\] \S+ {re.escape(step)}", prompt), prompt


class Journey(NamedTuple):
    findings: list
    reads: dict
    states: list


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    with Harness(tmp_path_factory.mktemp("journey")) as harness:
        yield harness


@pytest.fixture
def travel(dsh, workspace, monkeypatch):
    monkeypatch.setenv("INTENTNET_HOME", dsh.env["INTENTNET_HOME"])
    findings = [f"{Path(file).stem}={token_hex(4)}" for file in FILES]
    for file, finding in zip(FILES, findings, strict=True):
        write(file, finding)
    legs = {
        "langgraph": continue_in_langgraph,
        "crewai": continue_in_crewai,
        "dsh again": lambda state: finish_in_dsh(dsh.session(workspace), state),
    }

    def go(is_lossy=False):
        state, read = begin_in_dsh(dsh.session(workspace))
        journey = Journey(findings, {"dsh": read}, [state])
        for newest, (name, leg) in zip(findings, legs.items(), strict=True):
            if is_lossy:
                state = load_state(json.loads(json.dumps(to_json(state)).replace(newest, "")))
            state, journey.reads[name] = leg(verify_handoff(create_handoff(state)).skeleton)
            journey.states.append(state)
        return journey

    return go


ONCE_EACH = {"dsh": ["order.txt"], "langgraph": ["stock.txt"], "crewai": ["price.txt"], "dsh again": []}


def test_a_job_goes_round_with_its_goal_steps_and_findings_and_no_call_is_repeated(travel):
    findings, reads, states = travel()
    assert reads == ONCE_EACH
    assert Path("letter.txt").read_text("utf-8") == " ".join(findings)
    for legs, state in enumerate(states, 1):
        assert state.goal_stack[0].text.startswith(GOAL)
        assert [step.text for step in state.plan_tree] == STEPS
        assert [step.status for step in state.plan_tree] == ["done"] * legs + ["pending"] * (4 - legs)
        observed = " ".join(belief.text for belief in state.belief_set if belief.kind == "observation")
        assert all(finding in observed for finding in findings[:legs])
    for before, after in pairwise(states):
        assert {each.text for each in before.belief_set} <= {
            e.text for e in after.belief_set if e.transferred
        }
    assert {"Step 2 is settled", "Step 3 is settled"} <= {each.text for each in states[-1].belief_set}


def test_a_finding_that_is_taken_out_on_the_way_makes_the_next_agent_repeat_the_call(travel):
    assert travel(is_lossy=True).reads == ONCE_EACH | {
        "langgraph": ["order.txt", "stock.txt"],
        "crewai": ["stock.txt", "price.txt"],
        "dsh again": ["price.txt"],
    }
