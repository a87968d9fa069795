"""The rule planner on a small catalogue of its own."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, permutations, product
from pathlib import Path

import msgspec
import numpy as np
import pytest
from scipy.sparse import csr_array

from intentnet import IntentnetError, Network
from intentnet.graph.loading import load_graph
from intentnet.graph.tool_info import Semantics, ToolInfo
from intentnet.planning.plans import Example
from intentnet.planning.retrieval import part
from intentnet.planning.rule import RulePlanner
from intentnet.planning.rule.judging import Correction, Learned, chance, judge, likeliest_set
from intentnet.planning.rule.matching import Matching
from intentnet.planning.rule.memory import Memory, read_lesson
from intentnet.planning.rule.roles import role_signs
from intentnet.planning.rule.sets import chances_in_sets
from intentnet.planning.rule.structure import shape
from intentnet.planning.rule.toolset import Toolset
from intentnet.planning.rule.wording import Wording

FORMAT_1 = Path(__file__).parent / "format-1"
TEXT = {"type": "string"}


def fields(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def tool(name, description, takes=None, gives=None, effect="read", semantics=None):
    return ToolInfo(name, effect, description, fields(**takes or {}), gives and fields(**gives), semantics)


def meaning(name, *, tags=(), cannot=(), hints=()):
    return Semantics(f"{name}@v1.0", "analyzer", list(tags), {"cannot": list(cannot)}, list(hints))


FILES = {"type": "array", "items": fields(path=TEXT, size={"type": "integer"})}
TOOLS = [
    tool("read_file", "Read the text of a file.", {"path": TEXT}, {"text": TEXT}),
    tool("list_files", "List the files in a folder.", {"folder": TEXT}, {"files": FILES}),
    tool("delete_file", "Delete a file.", {"path": TEXT}, effect="write"),
    tool("summarize", "Summarize a text.", {"text": TEXT}, {"summary": TEXT}),
    tool("get_weather", "Get the weather in a city.", {"city": TEXT}, {"degrees": {"type": "number"}}),
    tool("send_email", "Send an email.", {"to": TEXT | {"format": "email"}, "body": TEXT}, effect="write"),
    tool("find_customer", "Find a customer by name.", {"name": TEXT}, {"id": TEXT}),
    tool("customer_invoices", "List the invoices of a customer.", {"customer_id": TEXT}),
    tool("stop_server", "Stop the server.", effect="write"),
    tool("backup_database", "Back up the database.", effect="write"),
    tool("qx7", "Internal procedure."),
]


@pytest.fixture
def planner(tmp_path):
    return RulePlanner(tmp_path / "planner")


@pytest.fixture
def plan(planner):
    def valid_plan(request, tools=TOOLS):
        made = planner.plan(request, tools)
        if made.graph:
            load_graph(made.graph)
            assert made.reasons.keys() == nodes(made).keys()
        return made

    return valid_plan


def nodes(plan):
    return {node["id"]: node for node in plan.graph["nodes"]}


def example(request, *tools):
    return Example(request, {"nodes": [{"id": name, "tool": name} for name in tools]})


@pytest.mark.parametrize("request_", ["Read notes.txt and summarize it", "读取文件 notes.txt，然后总结一下"])
def test_a_result_feeds_the_parameter_that_it_fits(plan, request_):
    made = plan(request_)
    assert {name: node["args"] for name, node in nodes(made).items()} == {
        "read_file": {"path": "${input.path}"},
        "summarize": {"text": "${nodes.read_file.text}"},
    }
    assert (made.input, made.missing) == ({"path": "notes.txt"}, [])


def test_a_plain_request_is_planned_with_confidence(plan):
    made = plan("Get the weather in Paris")
    assert (list(nodes(made)), made.input) == (["get_weather"], {"city": "Paris"})
    assert made.confidence > 0.5


def test_a_value_that_is_not_given_is_missing(plan):
    made = plan("Send an email to ops@example.com")
    assert (made.input, made.missing) == ({"to": "ops@example.com"}, ["body"])


def test_a_list_that_feeds_one_value_fans_out(plan):
    reading = nodes(plan("List the files in the folder 'docs', then read each file"))["read_file"]
    assert (reading["for_each"], reading["args"]) == ("${nodes.list_files.files}", {"path": "${item.path}"})


def test_writes_keep_the_order_in_which_they_are_asked_for(plan):
    for request in (
        "Stop the server, then back up the database",
        "Back up the database after you stop the server",
        "Before you back up the database, stop the server",
        "Stop the server before you back up the database",
    ):
        assert nodes(plan(request))["backup_database"].get("depends_on") == ["stop_server"], request


def test_unrelated_reads_do_not_wait_for_each_other(plan):
    made = plan("Get the weather in Oslo, then read the file notes.txt")
    assert len(nodes(made)) == 2
    assert "nodes." not in json.dumps(made.graph)
    assert "depends_on" not in json.dumps(made.graph)


@pytest.mark.parametrize(
    ("request_", "values"),
    [
        ("Get the weather in Paris and London", ["Paris", "London"]),
        ("Read the file a.txt. Also read the file b.txt", ["a.txt", "b.txt"]),
        ("读取文件 a.txt、b.txt 和 c.txt", ["a.txt", "b.txt", "c.txt"]),
    ],
)
def test_a_tool_is_called_once_for_each_value(plan, request_, values):
    made = plan(request_)
    assert list(made.input.values()) == values
    assert len(nodes(made)) == len(values)


def test_an_identifier_is_looked_up_first(plan):
    made = plan("Show the invoices of the customer 'Acme'")
    assert nodes(made)["customer_invoices"]["args"] == {"customer_id": "${nodes.find_customer.id}"}
    assert made.input == {"name": "Acme"}
    assert list(nodes(plan("Show the invoices of customer C-1042"))) == ["customer_invoices"]


@pytest.mark.parametrize(
    "request_",
    [
        "Read the file a.txt but don't delete the file",
        "Read the file a.txt without deleting it",
        "Do not delete the file b.txt, read the file a.txt",
        "读取文件 a.txt，不要删除文件",
    ],
)
def test_a_negated_step_is_left_out(plan, request_):
    made = plan(request_)
    assert (list(nodes(made)), made.input) == (["read_file"], {"path": "a.txt"})


def test_dont_forget_is_no_negation(plan):
    assert list(nodes(plan("Don't forget to stop the server"))) == ["stop_server"]


@pytest.mark.parametrize("request_", ["", " ?! ", "Sing a lullaby", "Don't stop the server", "🙂"])
def test_nothing_fits(plan, request_):
    assert plan(request_).graph is None
    assert plan(request_, []).graph is None


@pytest.mark.parametrize(
    "request_",
    [
        "Get the weather in Paris, then order a pizza",
        "Stop the server only if nobody is logged in",
        "Delete my calendar appointment",
    ],
)
def test_a_plan_that_serves_only_part_of_the_request_is_not_confident(plan, request_):
    assert plan(request_).confidence < 0.5


def test_a_boundary_rules_a_tool_out(plan, planner):
    limits = meaning("prices", cannot=["predict future prices"])
    tools = [*TOOLS, tool("stock_prices", "Stock prices.", semantics=limits)]
    assert list(nodes(plan("Show stock prices", tools))) == ["stock_prices"]
    refused = plan("Predict future stock prices", tools)
    assert (refused.graph, refused.notes) == (
        None,
        ["stock_prices is left out: it cannot “predict future prices”."],
    )
    assert tools[-1] not in planner.shortlist("Predict future stock prices", tools)


def test_tags_find_a_tool_and_hints_link_it(plan):
    def linked(hints):
        first = tool("scan", "", semantics=meaning("scan", tags=["anomaly_detection"], hints=hints))
        tools = [*TOOLS, first, tool("explain_causes", "Explain causes.", semantics=meaning("causes"))]
        return nodes(plan("Detect anomalies and explain the causes", tools))["explain_causes"].get(
            "depends_on"
        )

    assert (linked([]), linked([("anomaly_detection", "causes@v1.0")])) == (None, ["scan"])


def test_odd_names_and_schemas_give_a_valid_graph(plan):
    takes = {
        "properties": {"class": {"$ref": "#/$defs/A"}, "收件人": True},
        "required": ["class", "收件人", "x"],
    }
    takes["$defs"] = {"A": fields(inner={"$ref": "#/$defs/A"})}
    odd = [ToolInfo("mcp::a-b:2.import", "write", "Import ledgers", takes), ToolInfo("导出", "read")]
    assert len(plan("Import ledgers ${input.x}", odd).missing) == 3


def test_too_long_a_request_is_refused(planner):
    with pytest.raises(IntentnetError, match="limited to 2000"):
        planner.plan("read " * 500, TOOLS)


def test_the_shortlist_puts_the_needed_tools_first(planner):
    listed = planner.shortlist("Read notes.txt and summarize it", TOOLS, 5)
    assert ({each.name for each in listed[:2]}, len(listed)) == ({"read_file", "summarize"}, 5)


def test_what_one_planner_remembers_another_uses(plan, planner, tmp_path):
    assert plan("Do the monthly closing").graph is None
    closings = [example(f"Do the monthly closing for {month}", "qx7") for month in ("May", "June")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: RulePlanner(tmp_path / "planner").remember(each), closings * 4))
    assert list(nodes(plan("Do the monthly closing"))) == ["qx7"]
    assert planner.nearest("closing for June", 5) == closings[::-1]


def test_a_field_that_no_schema_shows_is_learned(plan, planner):
    mail = {"id": "b", "tool": "send_email", "args": {"body": "${nodes.a['report'].text}"}}
    graph = {"nodes": [{"id": "a", "tool": "qx7"}, mail]}
    for month in ("May", "June"):
        planner.remember(Example(f"Do the closing for {month} and email it", graph))
    made = plan("Do the closing and email it to ops@example.com")
    assert nodes(made)["send_email"]["args"]["body"] == "${nodes.qx7.report.text}"


def test_training_counts_new_examples_and_leaves_unused_tools_within_reach(plan, planner, tmp_path):
    habits = {
        "Do the closing": ["qx7"],
        "Wrap up": ["stop_server", "backup_database"],
        "Digest": ["summarize"],
    }
    days = ["today", "tonight", "early", "quickly", "again", "tomorrow", "quietly", "weekly", "soon"]
    examples = [example(f"{words} {day}", *habits[words]) for words, day in product(habits, days)]
    assert planner.learn([*examples, examples[0]], TOOLS) == len(examples)
    assert planner.learn(examples, TOOLS) == 0
    assert list(nodes(plan("Get the weather in Paris"))) == ["get_weather"]
    trained = plan("Wrap up")
    assert nodes(trained).keys() == {"stop_server", "backup_database"}

    code = """if True:
        import sys, msgspec, pathlib
        from intentnet.planning.rule import RulePlanner, ToolInfo
        tools = msgspec.json.decode(sys.stdin.read(), type=list[ToolInfo])
        planner = RulePlanner(pathlib.Path(sys.argv[1]))
        print(planner.plan("Wrap up", tools).confidence, "sklearn" in sys.modules)"""
    argv = [sys.executable, "-c", code, tmp_path / "planner"]
    assert subprocess.check_output(argv, input=msgspec.json.encode(TOOLS)).split() == [
        b"%r" % trained.confidence,
        b"False",
    ]

    (tmp_path / "planner" / "weights-v1.json").write_text("{cut")
    (tmp_path / "planner" / "examples-v1" / "cut.json").write_text("{cut")
    untrained = plan("Wrap up")
    assert nodes(untrained).keys() == nodes(trained).keys()
    assert untrained.confidence != trained.confidence


def test_what_was_stored_in_the_first_format_still_opens(plan, planner, tmp_path):
    """Never write `format-1` anew: users have such files."""
    folder = Path(shutil.copytree(FORMAT_1, tmp_path / "planner"))
    request = "Do the closing and email it to bo@example.org"
    trained = plan(request)
    assert nodes(trained)["send_email"]["args"]["body"] == "${nodes.qx7.report.text}"
    stored = planner.nearest(request, 1)[0]
    assert stored.input == {"to": "ann@example.org"}
    planner.remember(stored)
    assert len(list((folder / "examples-v1").iterdir())) == 21

    learned = msgspec.json.decode((folder / "weights-v1.json").read_bytes(), type=Learned)
    table = np.ones((1, len(learned.company.signs) + 1))
    totals = [trees.total(table)[0] for trees in (learned.company.boosted, learned.company.forest)]
    assert totals == pytest.approx([0.041, 0.500], abs=1e-3)
    (folder / "weights-v1.json").unlink()
    assert plan(request).confidence != trained.confidence


def test_weights_without_those_of_sets_still_apply():
    stored = json.loads((FORMAT_1 / "weights-v1.json").read_bytes())
    del stored["tool_sets"], stored["link_sets"]
    assert msgspec.convert(stored, Learned).company.forest


def test_training_learns_the_size_of_plans(planner, tmp_path):
    names = ["paint_wall", "water_plants", "feed_cat", "lock_door", "wash_car", "mow_lawn"]
    tools = [tool(name, name.replace("_", " ")) for name in names]
    asked = [example(f"{a} and {b}".replace("_", " "), a, b) for a, b in permutations(names, 2)]
    planner.learn([*asked, *(example(f"chores {a[0]}{b[0]}", a, b) for a, b in pairwise(names))], tools)
    weights = json.loads((tmp_path / "planner" / "weights-v1.json").read_bytes())["tool_sets"]
    assert weights["two"] > 0 > weights["one"]


def test_examples_teach_which_words_of_a_clause_ask_for_a_tool_together():
    jobs = {"paint the fence": 0, "paint the car": 1, "wash the fence": 2, "wash the car": 3}
    toolset = Toolset([tool(f"job{n}", "Internal.") for n in jobs.values()])
    taught = [example(f"{a}, then {b}", f"job{jobs[a]}", f"job{jobs[b]}") for a, b in permutations(jobs, 2)]
    taught += [example(job, f"job{n}") for job, n in jobs.items()]
    clauses = Memory([read_lesson(each, toolset) for each in taught], toolset).clauses
    # Both have the same words, and neither was an example.
    for text, tools in (("wash a car and paint a fence", {0, 3}), ("wash a fence and paint a car", {1, 2})):
        asked = clauses.signs(Wording(text), [0, 1, 2, 3])["asked_in_a_clause"]
        assert set(np.argsort(asked)[2:]) == tools


@pytest.mark.parametrize(
    ("text", "wanted"), [("Make a picture from this text", 0), ("Extract the text in this picture", 1)]
)
def test_what_a_request_wants_is_told_from_what_it_has(text, wanted):
    tools = [
        tool("a", "", {"text": TEXT}, {"picture": TEXT}),
        tool("b", "", {"picture": TEXT}, {"text": TEXT}),
    ]
    matching = Matching(Wording(text), Toolset(tools))
    signs = role_signs(matching, [0, 1], matching.evidence([0, 1]), np.array([0.5, 0.5]))
    assert signs["makes_wanted"].tolist() == signs["turns_as_asked"].tolist() == [wanted == 0, wanted == 1]


def test_training_learns_which_wording_passes_a_result_on(planner):
    tools = [
        tool(name, f"{name} a text.", {"text": TEXT}, {"text": TEXT}) for name in ("tidy", "shorten", "rate")
    ]
    taught = []
    for (a, b), thing in product(permutations(["tidy", "shorten", "rate"], 2), ["memo", "essay", "poem"]):
        first, linked = {"id": "a", "tool": a}, {"id": "b", "tool": b, "args": {"text": "${nodes.a.text}"}}
        taught.append(Example(f"{a} my {thing} and {b} the result", {"nodes": [first, linked]}))
        taught.append(example(f"{a} my {thing} and {b} the original", a, b))
    planner.learn(taught, tools)
    texts = [
        nodes(planner.plan(f"tidy my speech and rate the {which}", tools))["rate"]["args"]["text"]
        for which in ("result", "original")
    ]
    assert [text.startswith("${nodes.tidy") for text in texts] == [True, False]


def test_a_set_that_is_out_of_shape_lowers_the_chances_of_its_doubtful_members():
    odds = np.array([9.0] * 11 + [0.4, 0.2])
    both = chances_in_sets(odds, lambda members: {"both": members[:, -1] * members[:, -2]}, {"both": -20})
    shares = np.exp([0, 0.4, 0.2])
    assert both == pytest.approx([*chance(odds[:11]), *shares[1:] / shares.sum()], abs=1e-3)


def test_the_shape_of_a_graph_is_read_from_its_links():
    a, b = np.array([(0, 1), (1, 2), (0, 2), (2, 0)]).T
    line, fork, triangle, circle, lone = np.array(
        [[1, 1, 0, 0], [1, 0, 1, 0], [1, 1, 1, 0], [1, 1, 0, 1], [1, 0, 0, 0]]
    )
    signs = shape(a, b, b, np.array([line, fork, triangle, circle, lone], float))
    assert signs["circle"].tolist() == [0, 0, 0, 1, 0]
    assert signs["in_one_line"].tolist() == [1, 0, 1, 0, 0]
    assert signs["contested"].tolist() == [0, 0, 1, 0, 0]
    assert signs["parts"] == pytest.approx([1, 1, 1, 1, 2])


@pytest.mark.parametrize(
    ("request_", "kinds"),
    [("Crop a.png", {"imag"}), ("Crop https://x.org/a.png", {"url"}), ("Say 'my image is here'", {"text"})],
)
def test_a_value_is_at_hand_as_what_it_is_and_not_as_what_it_mentions(request_, kinds):
    assert Wording(request_).at_hand & {"imag", "url", "text"} == kinds


def test_trees_as_plain_numbers_learn_what_no_weights_can():
    from intentnet.planning.rule.training import fit

    a, b = np.random.default_rng(0).normal(size=(2, 1200))
    signs, truth = {"a": a, "b": b}, a * b > 0
    correction = fit(1, [({key: each[:800] for key, each in signs.items()}, list(truth[:800]))], {})
    stored = msgspec.json.decode(msgspec.json.encode(correction), type=Correction)
    assert np.mean((judge(signs, {}, stored) > 0)[800:] == truth[800:]) > 0.9


async def test_a_plan_runs(planner):
    def list_orders() -> list[int]:
        return [1, 2]

    def cancel_order(order: int) -> str:
        return f"cancelled {order}"

    tools = [
        ToolInfo(
            "list_orders", "read", "List orders.", fields(), {"type": "array", "items": {"type": "integer"}}
        ),
        tool("cancel_order", "Cancel an order.", {"order": {"type": "integer"}}, effect="write"),
    ]
    made = planner.plan("List the orders, then cancel each of them", tools)
    async with Network({}, tools=[list_orders, cancel_order]) as network:
        run = await network.run(made.graph | {"output": "${nodes.cancel_order}"}, input=made.input)
    assert run.output == ["cancelled 1", "cancelled 2"]


def test_examples_of_other_tools_do_not_undo_the_stated_order_of_writes(plan, planner):
    names = ["paint_wall", "water_plants", "feed_cat", "lock_door", "wash_car", "mow_lawn", "ring_bell"]
    tools = [tool(name, name.replace("_", " "), gives={"done": TEXT}, effect="write") for name in names]
    unordered = [example(f"{a}, then {b}".replace("_", " "), a, b) for a, b in permutations(names[:5], 2)]
    planner.learn(unordered, tools)
    assert "depends_on" not in nodes(plan("paint wall, then feed cat", tools))["feed_cat"]
    assert nodes(plan("mow lawn, then ring bell", tools))["ring_bell"]["depends_on"] == ["mow_lawn"]


@pytest.mark.parametrize(
    ("chances", "chosen"),
    [([0.1, 0.95, 0.9], [1, 2]), ([0.3, 0.3, 0.02], [0, 1]), ([0.3, 0.99], [1]), ([0.12] * 20, [0])],
)
def test_a_doubtful_tool_is_chosen_only_for_want_of_a_sure_one(chances, chosen):
    assert likeliest_set(np.array(chances), 0.25) == chosen


@pytest.mark.parametrize(("rows", "columns"), [([3, 0, 3], [5, 1, 5, 0]), ([], [1]), ([2], [])])
def test_a_part_of_a_sparse_table_is_what_indexing_gives(rows, columns):
    dense = np.arange(24.0).reshape(4, 6) % 5
    assert np.array_equal(part(csr_array(dense), rows, np.array(columns, int)), dense[rows][:, columns])


@pytest.mark.parametrize(
    ("request_", "wanted"),
    [
        ("show the buses", "bus_times"),
        ("show the ratings", "film_rating"),
        ("show the rate", "exchange_rate"),
        ("sync the calendar", "synchronize_calendar"),
    ],
)
def test_a_word_finds_its_other_forms_and_not_a_word_that_looks_like_one(planner, request_, wanted):
    names = ("film_rating", "exchange_rate", "bus_times", "clear_calendar", "synchronize_calendar")
    plan = planner.plan(request_, [tool(name, "") for name in names])
    assert [node["tool"] for node in plan.graph["nodes"]] == [wanted]
