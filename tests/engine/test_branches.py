"""Who runs and who is skipped."""

import pytest
from graphs import edge, graph, node, statuses
from rig import called, calls, failing, in_background, open_network, read, release, write

from intentnet import IntentnetError, tool

UNEVEN = [("a", "b"), ("b", "b2"), ("b2", "d"), ("a", "c"), ("c", "d")]


@pytest.mark.parametrize("written_as", ["edges", "reversed edges", "depends_on", "both"])
async def test_a_join_runs_once_after_all_its_branches(network, written_as):
    with_edges, with_depends_on = written_as != "depends_on", written_as in ("depends_on", "both")
    nodes = [
        write(name, after=[a for a, b in UNEVEN if b == name and with_depends_on])
        for name in ("d", "c", "b2", "b", "a")
    ]
    edges = [edge(a, b) for a, b in UNEVEN if with_edges]
    run = await network.run(graph(*nodes, edges=edges[::-1] if "reversed" in written_as else edges))
    assert run.status == "ok"
    assert sorted(calls()) == ["a", "b", "b2", "c", "d"]
    assert calls()[-1] == "d"
    assert list(run.output) == ["d"]


@pytest.mark.parametrize(("first", "second"), [(True, True), (True, False), (False, True), (False, False)])
async def test_an_untaken_branch_neither_blocks_nor_cancels_a_merge(network, first, second):
    edges = [edge("x", "m"), edge("y", "m")]
    for test, branch in (("if1", "x"), ("if2", "y")):
        edges += [edge(test, branch, "data.yes"), edge(test, "m", "else")]
    nodes = [read("if1", {"yes": first}), read("if2", {"yes": second}), write("x"), write("y"), write("m")]
    run = await network.run(graph(*nodes, edges=edges))
    assert run.status == "ok"
    assert sorted(calls()) == ["m", *["x"] * first, *["y"] * second]
    if not first:
        assert run.nodes["x"] == {
            "status": "skipped",
            "result": None,
            "reason": "no edge into it was taken: `data.yes` on if1 -> x is false",
        }


async def test_a_slow_branch_delays_only_its_dependants(network):
    nodes = [write("b", wait_for="go"), write("d", after="b"), write("a"), write("c", after="a")]
    async with in_background(network.run(graph(*nodes))) as running:
        await called("b", "c")
        assert "d" not in calls()
        release("go")
        assert (await running).status == "ok"


async def test_a_misspelt_node_fails_validation_before_anything_is_called(network):
    with pytest.raises(IntentnetError, match="Did you mean 'fetch'"):
        await network.run(graph(write("fetch"), write("use", "${nodes.fetc}")))
    assert calls() == []


@pytest.mark.parametrize("place", ["args", "guard", "when"])
async def test_a_missing_key_fails_the_node_and_lists_the_keys(network, place):
    reference = "${nodes.fetch.totl}"
    use = write("use", reference if place == "args" else None, guard=reference if place == "guard" else None)
    edges = [edge("fetch", "use", reference), edge("fetch", "other", "else")] if place == "when" else []
    others = [write("other")] if place == "when" else []
    run = await network.run(graph(read("fetch", {"total": 3, "unit": "kg"}), use, *others, edges=edges))
    assert (run.status, run.nodes["use"]["status"], run.output) == ("failed", "failed", None)
    assert "there is no key 'totl'; the keys are: total, unit" in run.nodes["use"]["reason"]
    assert calls() == []


async def test_values_reach_the_tool_as_data(network):
    text = "say \"hi\" and 'bye' \\n\n${input.n} $${x} 你好"
    args = {"whole": "${input.text}", "inside": "<${input.text}>", "n": "${input.n}", "list": "${input.list}"}
    args |= {"spliced": "${input.list} ${input.n} ${null}", "literal": "$${input.n}"}
    run = await network.run(graph(read("a", args)), input={"text": text, "n": 7, "list": [1]})
    assert run.output["a"] == {
        "whole": text,
        "inside": f"<{text}>",
        "n": 7,
        "list": [1],
        "spliced": "[1] 7 null",
        "literal": "${input.n}",
    }


async def test_a_failure_skips_its_dependants_and_lets_other_branches_finish(network):
    nodes = [failing("a"), write("b", after="a"), write("c", "${nodes.b.line}"), write("other")]
    run = await network.run(graph(*nodes))
    assert statuses(run) == {"a": "failed", "b": "skipped", "c": "skipped", "other": "ok"}
    assert run.nodes["b"]["reason"] == "it needs a, which failed"
    assert run.status == "failed"
    assert "it broke" in run.reason


async def test_naming_only_a_status_or_error_runs_after_a_failure(network):
    cleanup = write("cleanup", "${status.a}: ${error.a}", guard="status.a != 'ok'")
    either = read("either", {"v": "${nodes.a if status.a == 'ok' else nodes.b.node}"})
    run = await network.run(graph(failing("a"), read("b"), cleanup, either))
    assert run.status == "failed"
    assert calls()[0].startswith("failed: ")
    assert "it broke" in calls()[0]
    assert run.nodes["either"]["result"] == {"v": "b"}


async def test_a_false_check_fails_a_node_and_a_false_guard_skips_it(network):
    run = await network.run(graph(read("a", {"n": 1}, check="data.n > 1"), write("b", guard="1 > 2")))
    assert statuses(run) == {"a": "failed", "b": "skipped"}
    assert (await network.show_run(run.run_id)).nodes["a"]["turned_down"] == {"n": 1}


async def test_else_ignores_default_edges_and_edges_to_review(network):
    edges = [edge("a", "b", "默认"), edge("a", "c", "data 含x"), edge("a", "d", "否则")]
    edges.append(edge("a", "__human_review__", "data.node == 'a'"))
    run = await network.run(graph(read("a"), write("b"), write("c"), write("d"), edges=edges))
    await network.review(run.pending[0]["id"], "approve")
    assert sorted(calls()) == ["b", "d"]


async def test_output_reads_a_node_without_a_result_as_null(network):
    nodes = [read("a"), read("b", guard=False)]
    run = await network.run(graph(*nodes, output={"a": "${nodes.a.node}", "b": "${nodes.b}"}))
    assert run.output == {"a": "a", "b": None}
    broken = await network.run(graph(*nodes, output="${nodes.a.nope}"))
    assert (broken.status, broken.output) == ("failed", None)
    assert "no key 'nope'" in broken.reason


@tool(read_only=True)
async def look(city: str, unit: str = "C", fetch: dict | None = None) -> list:
    return [city, unit, fetch]


@tool
async def send(city: str = "nowhere", fetch: dict | None = None) -> list:
    return [city, fetch]


@pytest.mark.usefixtures("back_end")
async def test_a_node_without_args_takes_parameters_by_name():
    fetch = node("fetch", args={"city": "Oslo"})
    both = graph(
        fetch, node("r", "look", after=["fetch"], args=None), node("w", "send", after=["fetch"], args=None)
    )
    async with open_network(look, send) as network:
        run = await network.run(both, input={"unit": "F"})
        assert run.output == {"r": ["Oslo", "F", {"city": "Oslo"}], "w": ["nowhere", {"city": "Oslo"}]}
        clash = await network.run(both, input={"city": "Rome"})
    assert "'city' differs between the input and a field of fetch" in clash.nodes["r"]["reason"]
    assert clash.nodes["w"]["result"][0] == "Rome"


@pytest.mark.usefixtures("back_end")
async def test_arguments_are_checked_and_an_optional_null_is_left_out():
    nodes = [
        node("a", "look", args={"city": "Oslo", "unit": "${null}"}),
        node("b", "look", args={"city": "${input.city}"}),
    ]
    async with open_network(look) as network:
        run = await network.run(graph(*nodes), input={"city": 7})
    assert run.nodes["a"]["result"] == ["Oslo", "C", None]
    assert 'they do not fit look: city: 7 is not of type "string"' in run.nodes["b"]["reason"]


async def test_input_gets_its_defaults_and_is_checked_before_any_call(network):
    schema = {"type": "object", "properties": {"n": {"type": "integer", "default": 2}}}
    counted = graph(write("a", "n=${input.n}"), input=schema)
    with pytest.raises(IntentnetError, match='n: "x" is not of type "integer"'):
        await network.run(counted, input={"n": "x"})
    await network.run(counted)
    assert calls() == ["n=2"]


@pytest.mark.usefixtures("back_end")
async def test_a_misspelt_input_does_not_let_a_default_pass_for_it():
    looking = graph(node("a", "look", args=None))
    async with open_network(look) as network:
        with pytest.raises(IntentnetError, match="Did you mean 'unit'"):
            await network.run(looking, input={"city": "Oslo", "units": "F"})
        run = await network.run(looking, input={"city": "Oslo", "zzz": 1})
    assert (run.status, [warning.code for warning in run.warnings]) == ("ok", ["unknown_input"])
