"""What the validator reports, where it points, and when it keeps quiet."""

import json
from pathlib import Path

import jsonschema_rs
import pytest
from graphs import edge, graph, node

import intentnet
from intentnet import IntentnetError, Network, load_graph
from intentnet.graph.schema import json_schema

PUBLISHED_SCHEMA = json.loads((Path(__file__).parents[2] / "docs/graph.schema.json").read_text("utf-8"))
UNKNOWN = "${input.x}"


@intentnet.tool(read_only=True)
def search(query: str, limit: int = 10) -> list[str]:
    return []


async def problems_of(source):
    async with Network({}, tools=[search]) as network:
        validation = await network.validate(source)
    assert validation.ok == all(problem.severity == "warning" for problem in validation.problems)
    return validation.problems


async def found_in(source):
    return [(problem.code, problem.path) for problem in await problems_of(source)]


def pair(**keys):
    return graph(node("fetch"), node("store", **keys))


def looping(**keys):
    return graph(node("a"), node("b", after="a"), **keys)


def branches(**keys):
    edges = [edge("if", "yes", "data.node"), edge("if", "no", "else")]
    return graph(node("if"), node("yes"), node("no"), node("merge", **keys), edges=edges)


ERRORS = {
    "node in depends_on": (pair(after=["fetc"]), "unknown_node", "nodes[1].depends_on[0]", "'fetch'"),
    "node in args": (pair(args={"x": ["${nodes.fetc}"]}), "unknown_node", "nodes[1].args.x[0]", "'fetch'"),
    "node in a guard": (pair(guard="status.fetc == 'ok'"), "unknown_node", "nodes[1].guard", "'fetch'"),
    "node in an edge": (
        pair() | {"edges": [edge("fetch", "stor")]}, "unknown_node", "edges[0].to", "'store'",
    ),
    "node in a fallback": (
        pair() | {"fallbacks": {"fetch->stor": ""}}, "unknown_node", "fallbacks.fetch->stor", "'store'",
    ),
    "node in the output": (pair() | {"output": "${nodes.stor}"}, "unknown_node", "output", "'store'"),
    "node in a subgraph": (
        graph(node("a", "graph:inner"), graphs={"inner": pair(after=["fetc"])}),
        "unknown_node", "graphs.inner.nodes[1].depends_on[0]", "'fetch'",
    ),
    "id used twice": (graph(node("a"), node("a")), "duplicate_node", "nodes[1].id", "another id"),
    "tool": (pair(tool="serch"), "unknown_tool", "nodes[1].tool", "search'"),
    "subgraph": (
        graph(node("a", "graph:iner"), graphs={"inner": pair()}), "unknown_tool", "nodes[0].tool", "'inner'",
    ),
    "key of a graph": (pair() | {"fallback": {}}, "unknown_key", "fallback", "'fallbacks'"),
    "key of a node": (pair(dependson=["fetch"]), "unknown_key", "nodes[1].dependson", "'depends_on'"),
    "key of a retry": (pair(retry={"attempt": 2}), "unknown_key", "nodes[1].retry.attempt", "'attempts'"),
    "name": (pair(guard="inptu.x"), "unknown_name", "nodes[1].guard", "'input'"),
    "function": (pair(args={"x": "${lenn(input)}"}), "unknown_name", "nodes[1].args.x", "'len'"),
    "item outside for_each": (pair(args={"x": "${item}"}), "unknown_name", "nodes[1].args.x", "for_each"),
    "data in args": (pair(args={"x": "${data}"}), "unknown_name", "nodes[1].args.x", "nodes.ID"),
    "loop outside a loop": (pair(guard="loop < 1"), "unknown_name", "nodes[1].guard", "nodes of a loop"),
    "passes outside a loop": (pair(guard="passes.fetch"), "unknown_name", "nodes[1].guard", "nodes.fetch"),
    "else in a guard": (pair(guard="else"), "bad_condition", "nodes[1].guard", "Negate"),
    "cycle of depends_on": (graph(node("a", after="b"), node("b", after="a")), "cycle", "nodes[0]", "`when`"),
    "node that names itself": (graph(node("a", check="nodes.a")), "cycle", "nodes[0]", "`data`"),
    "edge back without a when": (looping(edges=[edge("b", "a")]), "cycle", "edges[0]", "`when`"),
    "fallback that waits for its node": (
        looping(fallbacks={"a->b": ""}), "fallback_cycle", "fallbacks.a->b", "node that it replaces",
    ),
    "node that waits for its standby": (
        looping(fallbacks={"b->a": ""}), "fallback_cycle", "fallbacks.b->a", "only after its node",
    ),
    "standbys of each other": (
        graph(node("a"), node("b"), fallbacks={"a->b": "", "b->a": ""}),
        "fallback_cycle", "fallbacks.a->b", "node that it replaces",
    ),
    "standby of two loops": (
        graph(
            node("a"), node("b"), node("spare"),
            edges=[edge("a", "a", "data"), edge("b", "b", "data")],
            fallbacks={"a->spare": "", "b->spare": ""},
        ),
        "bad_fallback", "nodes[2]", "its own standby",
    ),
    "argument of the wrong type": (
        pair(tool="search", args={"query": 5}), "bad_argument", "nodes[1].args.query", "query, limit",
    ),
    "argument left out": (
        pair(tool="search", args={"limit": UNKNOWN}), "bad_argument", "nodes[1].args", "query, limit",
    ),
    "argument misspelt": (
        pair(tool="search", args={"query": "", "limt": 1}),
        "unknown_argument", "nodes[1].args.limt", "'limit'",
    ),
}  # fmt: skip

WARNINGS = {
    "false guard": (pair(guard=False), "unreachable", "nodes[1]", "guard"),
    "false edge": (
        pair() | {"edges": [edge("fetch", "store", "false")]}, "unreachable", "nodes[1]", "`when`",
    ),
    "depends on both branches": (
        branches(after=["yes", "no"]), "unreachable", "nodes[3]", "an edge from each",
    ),
    "eager fallback": (
        graph(node("a"), node("b"), node("c", after="a"), fallbacks={"b->c": ""}),
        "eager_fallback", "nodes[2]", "remove its `depends_on`",
    ),
    "missing tool with a fallback": (
        graph(node("a", "serch"), node("b"), fallbacks={"a->b": ""}),
        "unknown_tool", "nodes[0].tool", "search'",
    ),
    "undeclared input": (
        pair(guard="input.nmae") | {"input": {"properties": {"name": {}}}},
        "unknown_input", "nodes[1].guard", "'name'",
    ),
    "max_parallel alone": (pair(max_parallel=2), "no_effect", "nodes[1]", "for_each"),
}  # fmt: skip


@pytest.mark.parametrize("mistake", [*ERRORS, *WARNINGS])
async def test_a_mistake_gives_one_problem_with_its_place_and_a_suggestion(mistake):
    written, code, path, suggested = (ERRORS | WARNINGS)[mistake]
    [problem] = await problems_of(written)
    assert (problem.code, problem.path) == (code, path)
    assert problem.severity == ("error" if mistake in ERRORS else "warning")
    assert suggested in problem.suggestion


async def test_what_follows_an_unreachable_node_is_unreachable_unless_a_fallback_stands_in():
    written = graph(node("a", guard=False), node("b", after="a"), node("spare"))
    assert await found_in(written) == [("unreachable", "nodes[0]"), ("unreachable", "nodes[1]")]
    assert await found_in(written | {"fallbacks": {"a->spare": ""}}) == [("unreachable", "nodes[0]")]


async def test_separate_cycles_are_each_reported():
    written = graph(node("a", after="b"), node("b", after="a"), node("c", after="d"), node("d", after="c"))
    assert await found_in(written) == [("cycle", "nodes[0]"), ("cycle", "nodes[2]")]


@pytest.mark.parametrize(("depth", "codes"), [(100, []), (101, ["too_deep"]), (1000, ["too_deep"])])
async def test_loops_nest_up_to_a_limit(depth, codes):
    nodes = [node(f"n{n}", after=[f"n{n - 1}"] if n else []) for n in range(depth)]
    written = graph(*nodes, edges=[edge(f"n{n}", "n0", "data") for n in range(depth)])
    assert [code for code, _ in await found_in(written)] == codes


async def test_a_hub_may_be_on_more_cycles_than_loops_may_nest():
    spokes = [node(f"n{n}", after=["hub"]) for n in range(300)]
    written = graph(node("hub"), *spokes, edges=[edge(spoke["id"], "hub", "data") for spoke in spokes])
    assert await found_in(written) == []


YAML = """\
id: report
intent: report
nodes:
  - id: fetch
    tool: serch
  - id: store
    tool: search
    dependson: [fetch]
    args:
      query: ${nodes.fetc}
      limit: many
"""
JSON = """\
{"id": "report",
 "intent": "report",
 "nodes": [
  {"id": "fetch",
   "tool": "serch"},
  {"id": "store",
   "tool": "search",
   "dependson": ["fetch"],
   "args": {
     "query": "${nodes.fetc}",
     "limit": "many"}}]}
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.intent.yaml", YAML), ("a.intent.json", JSON)], ids=["yaml", "json"]
)
async def test_all_problems_of_a_file_come_at_once_in_the_order_of_their_lines(name, text, newline):
    Path(name).write_text(text, newline=newline)
    problems = await problems_of(name)
    assert [(problem.line, problem.code, problem.path) for problem in problems] == [
        (5, "unknown_tool", "nodes[0].tool"),
        (8, "unknown_key", "nodes[1].dependson"),
        (10, "unknown_node", "nodes[1].args.query"),
        (11, "bad_argument", "nodes[1].args.limit"),
    ]
    assert all(Path(problem.file).name == name and problem.suggestion for problem in problems)


def test_load_graph_raises_with_every_problem_that_needs_no_tools():
    Path("a.intent.yaml").write_text(YAML)
    with pytest.raises(IntentnetError) as raised:
        load_graph("a.intent.yaml")
    assert [(each.line, each.code) for each in raised.value.problems] == [
        (8, "unknown_key"),
        (10, "unknown_node"),
    ]


async def test_an_unquoted_expression_in_yaml_braces_is_told_to_use_quotes():
    Path("a.intent.yaml").write_text(YAML.replace("query: ${nodes.fetc}", "query: {path: ${item}}"))
    [problem] = await problems_of("a.intent.yaml")
    assert (problem.code, problem.line) == ("invalid_yaml", 10)
    assert "quot" in problem.suggestion.lower()


def calling(schema, args):
    """`schema` is that of a subgraph's input, so that a test can write any."""
    return graph(node("a", "graph:inner", args=args), graphs={"inner": graph(node("b"), input=schema)})


def taking(**properties):
    return {"type": "object", "properties": properties}


INTEGER = {"type": "integer"}
INTEGERS = {"type": "array", "items": INTEGER}
NEEDS_Z_UNLESS_K_IS_1 = {"if": {"properties": {"k": {"const": 1}}}, "else": {"required": ["z"]}}

MAY_FIT = {
    "whole expression": (taking(n=INTEGER), {"n": UNKNOWN}),
    "expression for all arguments": (taking(n=INTEGER) | {"required": ["n"]}, UNKNOWN),
    "spliced text and a pattern": (taking(n={"type": "string", "pattern": "^v1$"}), {"n": f"v{UNKNOWN}"}),
    "item of a list": (taking(n=INTEGERS | {"uniqueItems": True}), {"n": [UNKNOWN, UNKNOWN]}),
    "item under anyOf": (taking(n={"anyOf": [INTEGERS, {"type": "null"}]}), {"n": [UNKNOWN]}),
    "rule that depends on a value": (taking(k={}) | NEEDS_Z_UNLESS_K_IS_1, {"k": UNKNOWN}),
    "nested rule that depends on a value": (taking(n=NEEDS_Z_UNLESS_K_IS_1), {"n": {"k": UNKNOWN}}),
    "null that is left out": (taking(n=INTEGER), {"n": None}),
    "null that would need another": (taking(n=INTEGER) | {"dependentRequired": {"n": ["m"]}}, {"n": None}),
    "default": (taking(n=INTEGER | {"default": 1}) | {"required": ["n"]}, {}),
}
CANNOT_FIT = {
    "spliced text for a number": (taking(n=INTEGER), {"n": f"1{UNKNOWN}"}, ".n"),
    "literal beside an expression": (taking(n=INTEGERS), {"n": [UNKNOWN, "two"]}, ".n[1]"),
    "list for a number": (taking(n=INTEGER), {"n": [UNKNOWN]}, ".n"),
    "too few items": (taking(n=INTEGERS | {"minItems": 2}), {"n": [UNKNOWN]}, ".n"),
    "required null": (taking(n=INTEGER) | {"required": ["n"]}, {"n": None}, ".n"),
    "rule that depends on a literal": (taking(n=NEEDS_Z_UNLESS_K_IS_1), {"n": {"k": 2}}, ".n"),
    "under allOf": (taking(m={}) | {"allOf": [taking(n=INTEGER)]}, {"n": "one", "m": UNKNOWN}, ".n"),
}


@pytest.mark.parametrize("case", MAY_FIT)
async def test_arguments_that_may_fit_raise_no_alarm(case):
    assert await found_in(calling(*MAY_FIT[case])) == []


@pytest.mark.parametrize("case", CANNOT_FIT)
async def test_arguments_that_no_value_can_mend_are_errors(case):
    schema, args, path = CANNOT_FIT[case]
    assert await found_in(calling(schema, args)) == [("bad_argument", f"nodes[0].args{path}")]


def test_the_published_schema_is_current():
    assert json_schema() == PUBLISHED_SCHEMA, "run `make schema`"


EVERY_KEY = graph(
    node("a", guard=True, check="data", cdp_tags=["x"], delay=0.5, timeout=9, repeatable=False, review=True),
    node("b", after="a", for_each=[1], max_parallel=2, max_failures=1, retry={"attempts": 2, "backoff": 0}),
    node("c", "graph:inner", args="${input}"),
    edges=[edge("b", "a", "data", max_loops=2), edge("b", "__human_review__")],
    fallbacks={"a->c": "why"},
    description="All of them.",
    examples=["do {x}"],
    input={"type": "object"},
    output=None,
    graphs={"inner": {"nodes": [node("d", args=None)]}},
) | {"$schema": "graph.schema.json"}

MALFORMED = {
    "no intent": {"id": "a", "nodes": [node("a")]},
    "no nodes": graph(),
    "empty id": graph(node("")),
    "no tool": graph({"id": "a"}),
    "unknown key": pair(retries=2),
    "unknown key in a subgraph": pair() | {"graphs": {"inner": {"nodes": [node("a")], "edge": []}}},
    "text for a list": pair(depends_on="fetch"),
    "list for args": pair(args=[1]),
    "true for a number": pair(delay=True),
    "negative delay": pair(delay=-1),
    "no timeout": pair(timeout=0),
    "no attempts": pair(retry={"attempts": 0}),
    "part of an attempt": pair(retry={"attempts": 1.5}),
    "edge to nowhere": pair() | {"edges": [{"from": "fetch"}]},
    "number for a reason": pair() | {"fallbacks": {"fetch->store": 1}},
}


@pytest.mark.parametrize("written", [pair(), branches(), EVERY_KEY], ids=["plain", "branches", "every key"])
def test_the_schema_and_the_loader_accept_the_same_graphs(written):
    jsonschema_rs.validate(PUBLISHED_SCHEMA, written)
    assert load_graph(written).problems == []


@pytest.mark.parametrize("case", MALFORMED)
def test_the_schema_and_the_loader_refuse_the_same_shapes(case):
    assert not jsonschema_rs.is_valid(PUBLISHED_SCHEMA, MALFORMED[case])
    with pytest.raises(IntentnetError):
        load_graph(MALFORMED[case])


@pytest.mark.parametrize(("excess", "codes"), [(0, []), (1, ["too_many_edges"])])
async def test_edges_that_are_costly_to_order_are_limited(excess, codes):
    names = [f"n{number}" for number in range(1000 + excess)]
    loops = [edge(name, name, "loop < 1") for name in names]
    elses = [edge("n0", "n1", "input.x"), *(edge("n0", name, "else") for name in names[2 : 102 + excess])]
    for edges in (loops, elses):
        assert [each.code for each in await problems_of(graph(*map(node, names), edges=edges))] == codes
