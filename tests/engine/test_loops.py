from graphs import edge, graph, node, statuses
from rig import calls, crash_at, failing, last_run, put, read, release, write


def drafts(again="loop < 2", check=None, **limit):
    nodes = [write("draft", "draft ${loop}"), check or put("check", "check ${loop}"), write("publish")]
    edges = [edge("draft", "check"), edge("check", "draft", again, **limit), edge("check", "publish", "else")]
    return graph(*nodes, edges=edges)


async def test_a_loop_runs_its_nodes_again_and_what_follows_sees_the_last_pass(network):
    looping = drafts()
    looping["nodes"].append(read("side", {"last": "${nodes.draft.line}", "all": "${len(passes.draft)}"}))
    run = await network.run(looping)
    assert calls() == ["draft 0", "check 0", "draft 1", "check 1", "draft 2", "check 2", "publish"]
    assert run.nodes["side"]["result"] == {"last": "draft 2", "all": 3}


async def test_a_loop_that_stops_in_its_second_pass_resumes_there(network):
    check = put("check", "check ${loop}", wait_for="${'go' if loop == 1 else null}")
    await crash_at(network, drafts(check=check), "check 1")
    release("go")
    assert (await network.resume(await last_run(network))).status == "ok"
    assert calls() == ["draft 0", "check 0", "draft 1", "check 1", "check 1", "draft 2", "check 2", "publish"]


async def test_reaching_the_cap_is_a_named_failure(network):
    run = await network.run(drafts("true", max_loops=2))
    assert (run.status, statuses(run)) == ("failed", {"draft": "ok", "check": "failed", "publish": "skipped"})
    assert "loop_limit" in run.nodes["check"]["reason"]
    assert len(calls()) == 4


async def test_the_default_cap_is_three_passes(network):
    assert (await network.run(drafts("loop < 2"))).status == "ok"
    assert (await network.run(drafts("loop < 3"))).status == "failed"


async def test_a_fallback_absorbs_the_cap(network):
    polling = graph(read("poll"), write("give_up"), edges=[edge("poll", "poll", "true")])
    run = await network.run(polling | {"fallbacks": {"poll->give_up": ""}})
    assert (run.status, run.nodes["poll"]["status"], calls()) == ("ok", "fell_back", ["give_up"])


async def test_inside_its_loop_a_node_reads_the_passes_that_are_over(network):
    total = read("sum", {"n": "${passes.sum[-1].n * 2 if loop else 1}"})
    run = await network.run(graph(total, edges=[edge("sum", "sum", "data.n < 16", max_loops=9)]))
    assert run.output == {"sum": {"n": 16}}


async def test_an_inner_loop_starts_afresh_in_each_outer_pass(network):
    nodes = [read("outer", {"n": "${loop}"}), write("inner", "${nodes.outer.n}.${loop}"), node("end")]
    edges = [
        edge("inner", "inner", "loop < 1"),
        edge("inner", "end", "else"),
        edge("end", "outer", "loop < 1"),
    ]
    assert (await network.run(graph(*nodes, edges=edges))).status == "ok"
    assert calls() == ["0.0", "0.1", "1.0", "1.1"]


async def test_a_standby_runs_once_in_each_pass_that_needs_it(network):
    nodes = [failing("a"), write("b", "b ${loop}")]
    run = await network.run(graph(*nodes, edges=[edge("a", "a", "loop < 1")], fallbacks={"a->b": ""}))
    assert (run.status, calls()) == ("ok", ["b 0", "b 1"])


async def test_the_pages_of_a_loop_that_failed_do_not_pass_for_all_of_them(network):
    nodes = [read("page", check="loop < 1"), write("store", "${to_json(passes.page)}")]
    run = await network.run(graph(*nodes, edges=[edge("page", "page", "true")]))
    assert (statuses(run), calls()) == ({"page": "failed", "store": "skipped"}, [])
