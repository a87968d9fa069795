from pathlib import Path
from typing import Literal

import pytest
from msgspec import Struct

from intentnet import limits
from intentnet.documents import conform, parse_document, plain_json, read_document, to_yaml
from intentnet.problems import IntentnetError

TOO_DEEP = "[" * (limits.NESTING + 1) + "]" * (limits.NESTING + 1)
ALIAS_BOMB = "a0: &a0 text\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def problem_in(text, syntax):
    with pytest.raises(IntentnetError) as caught:
        parse_document(text, "file", syntax)
    return caught.value.problems[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{on: no, y: off}", {"on": "no", "y": "off"}),
        ("[12:30, 2024-01-02, 1_000, .inf, 1e999]", ["12:30", "2024-01-02", "1_000", ".inf", "1e999"]),
        ("[010, 0o10, 0x10, 1e3, -.5, ~, True]", [10, 8, 16, 1000.0, -0.5, None, True]),
        ("['1', !!str 2]", ["1", "2"]),
        ("{1: a, null: b}", {"1": "a", "null": "b"}),
        ("- &base {a: 1, b: 2}\n- {b: 3, <<: *base}", [{"a": 1, "b": 2}, {"a": 1, "b": 3}]),
        ("path: ${item}", {"path": "${item}"}),
    ],
)
def test_yaml_is_version_1_2_and_gives_json_values(text, value):
    assert parse_document(text, "file", "yaml").data == value


@pytest.mark.parametrize(
    ("syntax", "text", "code", "line"),
    [
        ("json", '{\n"a": 1,\n}', "invalid_json", 3),
        ("json", '{"a": 1,\n"a": 2}', "duplicate_key", 2),
        ("json", "[NaN]", "invalid_json", None),
        ("json", "[1e999]", "invalid_json", None),
        ("json", '"\\ud800"', "not_json", None),
        ("json", " \n", "empty_file", None),
        ("json", TOO_DEEP, "too_deep", None),
        ("json", "[" * 100_000, "too_deep", None),
        ("yaml", "a: 1\nb: 2\na: 3", "duplicate_key", 3),
        ("yaml", "a: 1\n---\nb: 2", "invalid_yaml", 2),
        ("yaml", "a: !!python/name:os.getcwd", "invalid_yaml", 1),
        ("yaml", "a: &a [*a]", "invalid_yaml", 1),
        ("yaml", "a: \0", "invalid_yaml", None),
        ("yaml", TOO_DEEP, "too_deep", 1),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_a_broken_document_gives_its_cause_and_line(syntax, text, code, line):
    problem = problem_in(text, syntax)
    assert (problem.code, problem.line) == (code, line)


def test_aliases_cannot_blow_a_small_file_up():
    assert problem_in(ALIAS_BOMB, "yaml").code == "file_too_large"


@pytest.mark.parametrize(
    "text", ["args: {path: ${item}}", "for_each: [${input.a}]", "args: {\n  a: ${x},\n}", "a: ${{'k': 1}}"]
)
def test_an_unquoted_expression_is_told_how_to_quote(text):
    assert '{path: "${item}"}' in problem_in(text, "yaml").suggestion


@pytest.mark.parametrize("text", ["a:\xa01\nb: 2", "a:\n\xa0\xa0b: 1", "a:\n  -\xa0b"])
def test_a_no_break_space_does_not_pass_for_layout_but_may_be_text(text):
    with pytest.raises(IntentnetError, match="no-break space"):
        parse_document(text, "file", "yaml")
    value = {line: line for line in text.splitlines()}
    assert parse_document(to_yaml(value) + "c: 1\xa0kg", "file", "yaml").data == value | {"c": "1\xa0kg"}


def test_a_tab_is_named():
    assert "tabs" in problem_in("a:\n\tb: 1", "yaml").suggestion


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", '{"a":\n"一\\n二\\n"}'), ("a.yaml", "a: |\n  一\n  二\n")]
)
def test_a_bom_and_crlf_change_nothing(name, text):
    Path(name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_document(Path(name)).data == {"a": "一\n二\n"}


def test_python_values_that_json_lacks_are_refused():
    with pytest.raises(IntentnetError, match="not_json"):
        plain_json({"a": object()}, None)


class Step(Struct, forbid_unknown_fields=True):
    name: str
    mode: Literal["fast", "slow"] = "fast"
    times: int | None = None


class Recipe(Struct):
    steps: list[Step]


def test_a_whole_number_may_have_a_point_as_in_json_schema():
    step, problems = conform(parse_document('{"name": "a", "times": 2.0}', "file", "json"), Step)
    assert (repr(step.times), problems) == ("2", [])
    _, [problem] = conform(parse_document('{"name": "a", "times": 2.5}', "file", "json"), Step)
    assert problem.message == "expected whole number, got number"


def test_every_mismatch_is_reported_with_its_place_and_a_suggestion():
    text = "steps:\n  - name: 1\n  - name: b\n    mode: fsat\n  - nmae: c\n"
    _, problems = conform(parse_document(text, "file", "yaml"), Recipe)
    assert [(each.code, each.path, each.line, each.suggestion) for each in problems] == [
        ("wrong_type", "steps[0].name", 2, "Put quotes around it."),
        ("wrong_value", "steps[1].mode", 4, "Did you mean 'fast'?"),
        ("unknown_key", "steps[2].nmae", 5, "Did you mean 'name'?"),
        ("missing_key", "steps[2]", 5, "Add 'name'."),
    ]
