"""Mining, on traces whose routines are known."""

import shlex
from collections import Counter

import pytest
from planting import effect_of, judge, plant
from tangled.judging import score
from tangled.planted import effect_of as tangled_effect_of
from tangled.planted import generate

from intentnet.graph.expressions import Template
from intentnet.learning.mining import mine
from intentnet.learning.model import Trace, TraceCall

IDS = ["A10923", "B55810", "C77342", "D30476"]


async def test_planted_routines_are_recovered_and_run_on_new_values():
    totals = Counter()
    for seed in range(3):
        planted, traces = plant(seed, routines=12, traces=150)
        suggestions = mine(traces, effect_of)
        recovered, true = await judge(planted, suggestions)
        totals.update(planted=len(planted), recovered=recovered, suggested=len(suggestions), true=true)
    assert totals["recovered"] >= 0.95 * totals["planted"]
    assert totals["true"] >= 0.95 * totals["suggested"]


@pytest.mark.parametrize("seed", range(2))
def test_traces_without_a_routine_give_no_suggestion(seed):
    assert mine(plant(seed, routines=0, traces=400)[1], effect_of) == []


def lookup(id, *then, success=True):
    found = TraceCall("get_user", {"id": id}, True, {"account": f"acc-{id[::-1]}"})
    return Trace(f"check user {id}", [found, *(make(found.result["account"]) for make in then)], success)


def call(tool, ok=True):
    return lambda account: TraceCall(tool, {"account": account}, ok, {"n": 1} if ok else "it broke")


def nodes_of(traces):
    [suggestion] = mine(traces, effect_of)
    return suggestion, {node["tool"]: node for node in suggestion.graph["nodes"]}


def test_a_routine_needs_three_successful_traces():
    traces = [lookup(id, call("get_bill")) for id in IDS[:2]]
    assert mine([*traces, lookup(IDS[2], call("get_bill"), success=False)], effect_of) == []
    suggestion, nodes = nodes_of([*traces, lookup(IDS[2], call("get_bill"))])
    assert (suggestion.support, suggestion.reproduced, suggestion.turns_saved) == (3, 1, 3)
    assert suggestion.graph["intent"] == "check user {id}"
    assert nodes["get_bill"]["args"] == {"account": "${nodes.get_user.account}"}


def test_reads_run_side_by_side_and_writes_keep_their_order_under_review():
    _, nodes = nodes_of([lookup(id, *map(call, ["get_a", "get_b", "put_c", "put_d"])) for id in IDS])
    assert [name for name, node in nodes.items() if node.get("review")] == ["put_c", "put_d"]
    assert "depends_on" not in nodes["get_b"]
    assert "put_c" in nodes["put_d"]["depends_on"]


def test_a_tool_that_follows_a_failure_becomes_its_fallback():
    traces = [lookup(id, call("get_live", ok=False), call("get_cached")) for id in IDS]
    traces += [lookup(f"{id}7", call("get_live")) for id in IDS]
    assert list(nodes_of(traces)[0].graph["fallbacks"]) == ["get_live->get_cached"]


@pytest.mark.parametrize("written", ["grep -r {} logs", "grep -r '{}' logs", 'grep -r "{}" logs'])
def test_a_value_in_a_shell_command_stays_one_word(written):
    class Scope:
        def about_node(self, aspect, node):
            return {"account": "it's; rm -rf $HOME"}

    def shell(account):
        return TraceCall("dsh:bash", {"command": written.format(account)}, True, {})

    _, nodes = nodes_of([lookup(id, shell) for id in IDS])
    command = Template(nodes["dsh:bash"]["args"]["command"]).render(Scope())
    assert shlex.split(command) == ["grep", "-r", "it's; rm -rf $HOME", "logs"]


def test_a_command_that_is_kept_whole_is_described_by_its_program():
    script = TraceCall("dsh:bash", {"command": "python3 -c 'print(1)'", "description": "Count"}, True, {})
    _, nodes = nodes_of([lookup(id, call("get_bill"), lambda _: script) for id in IDS])
    assert nodes["dsh:bash"]["args"] == {"command": "python3 -c 'print(1)'", "description": "Run python3"}


def test_small_ids_are_followed_where_routines_share_their_tools():
    routines, traces = generate(150, 150, 8)
    suggestions = mine(traces, tangled_effect_of)
    assert (len(suggestions), score(routines, suggestions)) == (8, (8, 8))


def learned_from_one_case(request, *calls):
    calls = [TraceCall(tool, args, True, result) for tool, args, result in calls]
    [suggestion] = mine([Trace(request, calls)] * 3, effect_of)
    return suggestion, [node["args"] for node in suggestion.graph["nodes"]]


def test_one_customer_in_every_trace_is_an_input_and_what_was_found_for_them_is_looked_up_again():
    found = {"address": "ab@example.com", "team": "sales", "title": "Dr Berg"}
    suggestion, args = learned_from_one_case(
        "remind annika of the bill",
        ("get_mail", {"query": "from:annika", "limit": 20}, {}),
        ("get_user", {"name": "annika", "action": "remind"}, found),
        ("put_mail", {"to": "ab@example.com", "team": "sales", "text": "Dear Dr Berg, pay."}, {}),
    )
    assert suggestion.graph["intent"] == "remind {name} of the bill"
    assert args == [
        {"query": "from:${input.name}", "limit": 20},
        {"name": "${input.name}", "action": "remind"},
        {
            "to": "${nodes.get_user.address}",
            "team": "${nodes.get_user.team}",
            "text": "Dear ${nodes.get_user.title}, pay.",
        },
    ]
    assert "annika" not in str(suggestion.graph) and "always 'annika'" in suggestion.evidence[-1]


@pytest.mark.parametrize(
    ("asked", "name", "value", "written"),
    [
        ("do my bills", "customerId", 7, "${input.customerId}"),
        ("do my bills", "who", "C-10293", "${input.who}"),
        ("do my bills", "to", ["ab@example.com"], ["${input.to}"]),
        ("do my bills", "url", "https://x.test/users/5521/bills", "https://x.test/users/${input.id}/bills"),
        ("do my bills", "path", "bills/cus_9fK2mQ7xLp.pdf", "bills/${input.id}.pdf"),
        ("处理订单88123的账单", "sql", "select 1 where o = 88123", "select 1 where o = ${input.value}"),
        ("bills of C-10293", "command", "grep -c C-10293 bills", "grep -c ${shell_quote(input.value)} bills"),
        ("do my bills", "command", "bills --user annika", "bills --user ${shell_quote(input.user)}"),
        ("now build with npm", "command", "npm run build", None),
        ("do my bills", "command", "git clone git@example.com:a/b", None),
        ("do my bills", "user_id", "me", None),
        ("do my bills", "page_number", 1, None),
        ("do my bills", "timeout", 120000, None),
        ("do my bills", "format", "ISO-8601 in reports/2024/q1-2024.csv", None),
    ],
)
def test_a_value_that_never_varied_stays_only_if_it_is_a_setting(asked, name, value, written):
    _, args = learned_from_one_case(asked, ("bash", {name: value}, {}), ("put_note", {}, {}))
    assert args[0] == {name: written or value}


def test_small_values_that_are_equal_by_chance_stay_apart():
    _, args = learned_from_one_case("refund order 1", ("get", {"order": 1}, {}), ("put", {"count": 1}, {}))
    assert args == [{"order": "${input.order}"}, {"count": "${input.count}"}]


def test_a_script_that_holds_the_requested_id_is_not_suggested():
    calls = [TraceCall("bash", {"command": "python -c 'pay(\"C-10293\")'"}), TraceCall("put_note")]
    assert mine([Trace("pay C-10293", calls)] * 3, effect_of) == []


def test_long_traces_give_the_routines_that_a_full_scan_finds(monkeypatch):
    traces = generate(150, 60, 3)[1]
    scanned = mine(traces, tangled_effect_of)
    monkeypatch.setattr("intentnet.learning.mining.steps._WORTH_AN_INDEX", 0)
    assert scanned and mine(traces, tangled_effect_of) == scanned


def test_an_id_that_traces_share_by_chance_is_never_a_constant():
    def trace(name, at):
        found = TraceCall("get_user", {"name": name}, True, {"id": 4})
        saved = TraceCall("put_note", {"id": 4}, True, {"key": f"K-9913{at}"})
        return Trace(f"note {name}", [found, saved, TraceCall("get_note", {"key": f"K-9913{at}"}, True, {})])

    suggestions = mine([trace(name, at) for at, name in enumerate(IDS)], effect_of)
    assert [node for each in suggestions for node in each.graph["nodes"] if node["args"] == {"id": 4}] == []
