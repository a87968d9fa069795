import json
import socket
import sys
from pathlib import Path

import pytest
from graphs import graph, node
from servers.scripted_openai import SILENCE, Response, ScriptedOpenAi, completion, failure

from intentnet import Network, ToolError, load_graph
from intentnet.config import load_config
from intentnet.problems import IntentnetError
from intentnet.tools.llm import Message, ModelError, ask_for_json
from intentnet.tools.llm_json import NoJson, json_in
from intentnet.tools.openai_model import OpenAiModel

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
KEY = "sk-0123456789abcdef"


@pytest.fixture
def endpoint():
    with ScriptedOpenAi() as server:
        yield server


async def ask(settings, **args):
    async with Network({"llm": settings}) as network:
        return await network.call_tool("llm", args={"prompt": "多少?", **args})


async def test_a_graph_gets_text_without_a_schema_and_a_value_with_one(endpoint):
    endpoint.script("三个\n", '{"n": 3}')
    nodes = (
        node("say", "llm", args={"prompt": "多少?"}),
        node("count", "llm", args={"prompt": "Count ${nodes.say}", "schema": COUNT}),
    )
    async with Network({"llm": endpoint.settings}) as network:
        run = await network.run(load_graph(graph(*nodes, output="${[nodes.say, nodes.count.n]}")))
        tool = await network.show_tool("llm")
    assert run.output == ["三个\n", 3]
    assert (tool.effect, tool.needs_approval) == ("read", False)
    first, second = endpoint.requests
    assert (first.path, first.body["model"], first.texts[1]) == ("/v1/chat/completions", "scripted", "多少?")
    assert json.loads(second.texts[0].splitlines()[-1]) == COUNT


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('\ufeff {"n": 1}\r\n', {"n": 1}),
        ("null", None),
        ('Here {it} is:\r\n```JSON\r\n{"n": "```"}\r\n```\r\nEnjoy.', {"n": "```"}),
        ('```python\nprint({"longer": 12345})\n```\n```\n"yes"\n```', "yes"),
        ('```json {"n": 1}```', {"n": 1}),
        ('As [1] says: {"n": "a } \\" 中"}. Done.', {"n": 'a } " 中'}),
        ('Not {"n": 1} but {"n": 2}', {"n": 2}),
    ],
)
def test_json_is_found_in_fences_and_prose(reply, value):
    assert json_in(reply) == value


@pytest.mark.parametrize(
    "reply",
    ["", "No.", '{"all": [{"n": 1}, {"n"', '[{"n": 1},]', '{"n": NaN}', "[1]: [1, 2, 3", "[" * 100_000],
    ids=lambda reply: reply[:20],
)
def test_no_part_of_broken_json_passes_for_the_answer(reply):
    with pytest.raises(NoJson):
        json_in(reply)


async def test_the_model_is_told_what_was_wrong(endpoint):
    endpoint.script(completion('{"n": 1', "length"), '{"n": "two"}', '{"n": 2}')
    assert await ask(endpoint.settings, schema=COUNT) == {"n": 2}
    _, _, cut, cut_fault, unfit, unfit_fault = endpoint.requests[-1].texts
    assert (cut, unfit) == ('{"n": 1', '{"n": "two"}')
    assert "cut off" in cut_fault
    assert 'n: "two" is not of type "integer"' in unfit_fault


async def test_an_aside_that_fits_does_not_pass_for_an_answer_that_does_not(endpoint):
    endpoint.script('Like {"n": 0}, it is {"n": "two"}', '{"n": 2}')
    assert await ask(endpoint.settings, schema=COUNT) == {"n": 2}


async def test_the_model_gets_three_attempts_and_a_bad_schema_gets_none(endpoint):
    endpoint.script("", "{}", "{}", '{"n": 1}')
    with pytest.raises(ToolError, match=r'3 attempts.*"n" is a required'):
        await ask(endpoint.settings, schema=COUNT)
    with pytest.raises(ToolError, match="not a usable JSON Schema"):
        await ask(endpoint.settings, schema={"type": "wordy"})
    assert len(endpoint.requests) == 3


async def test_the_tool_follows_the_workspaces_model_and_any_checker_can_judge():
    class Counting:
        async def complete(self, system, messages):
            return str(len(messages))

    async def over_two(value):
        return None if value > 2 else "too small"

    assert await ask_for_json(Counting(), "", "go", over_two) == 3
    async with Network({}) as network:
        assert network.workspace.model is None
        network.workspace.model = Counting()
        assert await network.call_tool("llm", args={"prompt": "go"}) == "1"
        network.workspace.model = None
        with pytest.raises(IntentnetError, match=r"llm\.baseUrl and llm\.model"):
            await network.call_tool("llm", args={"prompt": "go"})


@pytest.mark.parametrize(
    "reply",
    [
        completion("yes", reasoning_content="hmm"),
        completion("<think>hmm</think>\n\nyes"),
        completion([{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "yes"}]),
        Response(b"\n\n" + json.dumps(completion("yes").body).encode()),
    ],
)
async def test_reasoning_and_keep_alive_lines_stay_out_of_the_result(endpoint, reply):
    endpoint.script(reply)
    assert await ask(endpoint.settings) == "yes"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (completion("half", "length"), "cut off"),
        (completion(None, refusal="I cannot"), "refused: I cannot"),
        (completion("half", "content_filter"), "content_filter"),
        (completion("half", "insufficient_system_resource"), "insufficient_system_resource"),
        (completion(None, reasoning_content="hmm"), "empty"),
        (Response(b"<html>Welcome</html>"), "no chat completion.*Welcome"),
        (Response(b"\n\n\n"), "hung up"),
        (Response({"choices": []}), "no chat completion"),
        (Response(b"", 307, {"location": "/elsewhere"}), r"307.*llm\.baseUrl"),
        (failure(402, f"{KEY} has no balance"), "402.*no balance"),
        (failure(401, f"Incorrect key: {KEY[:7]}***"), r"401.*llm\.apiKeyEnv"),
    ],
)
async def test_an_unusable_reply_fails_at_once_with_its_cause_and_no_key(endpoint, monkeypatch, reply, said):
    monkeypatch.setenv("MODEL_KEY", f"{KEY}\n")
    endpoint.script(reply)
    with pytest.raises(ToolError, match=said) as caught:
        await ask(endpoint.settings | {"apiKeyEnv": "MODEL_KEY"})
    assert KEY[:7] not in str(caught.value)
    assert [request.headers["authorization"] for request in endpoint.requests] == [f"Bearer {KEY}"]


async def test_rate_limits_and_timeouts_are_retried_a_bounded_number_of_times(endpoint):
    endpoint.script(SILENCE, failure(429), failure(503), "at last", *[failure(429, "slow down")] * 9)
    model = OpenAiModel(load_config({"llm": endpoint.settings}), timeout=0.5)
    assert await model.complete("", [Message("user", "go")]) == "at last"
    with pytest.raises(ModelError, match="429: slow down"):
        await model.complete("", [Message("user", "go")])
    await model.close()
    assert len(endpoint.requests) == 8


async def test_an_endpoint_that_is_down_is_named_by_its_setting(monkeypatch):
    monkeypatch.setattr("intentnet.tools.openai_model._RETRIES", 0)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ToolError, match=r"llm\.baseUrl cannot be reached"):
            await ask({"baseUrl": f"http://127.0.0.1:{deaf.getsockname()[1]}", "model": "m"})


async def test_openai_variables_neither_choose_the_endpoint_nor_travel_to_it(endpoint, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient\nAuthorization: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/ambient")
    endpoint.script("yes")
    assert await ask(endpoint.settings) == "yes"
    with pytest.raises(IntentnetError, match="none is configured"):
        await ask({"model": "m"})
    [request] = endpoint.requests
    assert "ambient" not in repr(request)
    assert "authorization" not in request.headers


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"model": None}, r"llm\.model is not set"),
        ({"baseUrl": "127.0.0.1/v1"}, "http://"),
        ({"apiKeyEnv": "UNSET_KEY"}, "UNSET_KEY"),
        ({"apiKeyEnv": KEY}, "name of an environment variable"),
        ({}, "'llm' extra"),
    ],
)
async def test_a_model_that_cannot_work_stops_the_run_before_it_writes(endpoint, monkeypatch, change, said):
    def touch() -> None:
        Path("touched").touch()

    monkeypatch.setitem(sys.modules, "openai", None)
    nodes = node("touch", "touch", args={}), node("ask", "llm", args={"prompt": "go"}, after=["touch"])
    async with Network({"llm": endpoint.settings | change}, tools=[touch]) as network:
        with pytest.raises(IntentnetError, match=said) as caught:
            await network.run(load_graph(graph(*nodes)))
    assert KEY not in str(caught.value)
    assert not Path("touched").exists()
