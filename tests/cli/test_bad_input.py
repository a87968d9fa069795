import re
import sys
from pathlib import Path

import pytest
from graphs import graph, node
from servers import raw_server
from terminal import intentnet, started, write

from intentnet.problems import missing_extra, shell_word


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ([], "bad_usage"),
        (["rnu"], "bad_usage"),
        (["runs"], "bad_usage"),
        (["review", "r1", "perhaps"], "bad_usage"),
        (["run", "\udcff"], "not_utf8"),
        (["runs", "list", "--graph", "\udcff"], "not_utf8"),
        (["run", "g.json", "--input", "[]"], "bad_usage"),
        (["run", "g.json", "--input", "{a: 1}"], "invalid_json"),
        (["run", "g.json", "--input", '{"a": "\\ud800"}'], "not_json"),
        (["run", "g.json", "--input", "@missing"], "unreadable_file"),
        (["run", "g.json", "--input", {"n": "one"}], "bad_input"),
        (["run", "g.json", "--config", "missing.yaml"], "unreadable_file"),
        (["run", "missing.yaml"], "unreadable_file"),
        (["run", "."], "unreadable_file"),
        (["resume", "r9"], "unknown_run"),
        (["tools", "call", "valeu"], "unknown_tool"),
    ],
    ids=ascii,
)
def test_a_refusal_is_one_json_document_and_exit_code_2(here, words, code):
    write("g.json", graph(node("a"), input={"properties": {"n": {"type": "integer"}}}))
    refusal = here("--json", *words, code=2).json
    assert (refusal["ok"], refusal["problems"][0]["code"]) == (False, code)
    assert refusal["problems"][0].keys() >= {"code", "severity", "path", "message"}


@pytest.mark.parametrize("words", [["runs", "list"], ["csp", "keys", "list"], ["learn", "dismiss", "x"]])
def test_the_common_options_stand_before_or_after_any_word(here, words):
    for place in range(len(words) + 1):
        placed = [*words[:place], "--config", "accept", "--json", *words[place:]]
        [problem] = here(*placed, code=2).json["problems"]
        assert (problem["code"], Path(problem["file"]).name) == ("unreadable_file", "accept")
        del placed[place : place + 2]
        printed = here(*placed, code=2 if "learn" in words else 0).json
        assert printed == [] or printed["problems"][0]["code"] == "unknown_suggestion"


def test_a_missing_extra_names_its_own_packages():
    assert re.fullmatch(
        'Run: pip install "nicegui[^"]*"', missing_extra("it", "studio").problems[0].suggestion
    )


@pytest.mark.parametrize(
    ("platform", "quoted"),
    [("linux", ["a.yaml", r"'C:\a'", "'a & b'"]), ("win32", ["a.yaml", r"C:\a", '"a & b"'])],
)
def test_a_suggested_command_is_quoted_for_the_systems_shell(monkeypatch, platform, quoted):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        assert [shell_word(each) for each in ("a.yaml", r"C:\a", "a & b")] == quoted


def test_without_json_a_refusal_leaves_stdout_empty():
    done = intentnet("rnu", code=2)
    assert done.out == "" and "Did you mean 'run'?" in done.err


def test_validate_names_the_cause_in_each_file_of_a_folder(here):
    sound = "id: g\r\nintent: 你好\r\nnodes:\r\n  - {id: a, tool: value}\r\n"
    files = {
        "windows.intent.yaml": sound.encode("utf-8-sig"),
        "wide.intent.yaml": sound.encode("utf-16"),
        "empty.intent.yaml": b"",
        "empty.intent.json": b"",
        "cut.intent.json": b'{"id":\n',
        "twice.intent.json": b'{"id": "a",\n"id": "b"}',
        "unquoted.intent.yaml": b"nodes:\n  - args: {path: ${item}}\n",
    }
    Path("folder").mkdir()
    for name, content in files.items():
        Path("folder", name).write_bytes(content)
    problems = here("validate", "folder", "--json", code=2).json["problems"]
    assert {Path(each["file"]).name: (each["code"], each["line"]) for each in problems} == {
        "wide.intent.yaml": ("not_utf8", None),
        "empty.intent.yaml": ("empty_file", None),
        "empty.intent.json": ("empty_file", None),
        "cut.intent.json": ("invalid_json", 2),
        "twice.intent.json": ("duplicate_key", 2),
        "unquoted.intent.yaml": ("invalid_yaml", 2),
    }
    assert here("validate", "folder/windows.intent.yaml").out == "✓ valid\n"


def test_a_server_that_will_not_start_is_named_with_its_last_words(trusted_config):
    trusted_config(mcpServers={"raw": raw_server("--crash", "no licence")})
    said = intentnet("run", write("g.json", graph(node("a", "mcp::raw:echo"))), code=2).err
    assert "'raw'" in said and "no licence" in said


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_stdout_is_named():
    with Path("/dev/full").open("w") as full, started("runs", "list", "--json", stdout=full) as process:
        [line] = process.communicate()[1].splitlines()
    assert process.returncode == 1 and "cannot write to stdout" in line


@pytest.mark.parametrize("words", ["run -- --json", "run x --input --json", "runs list --nope -- --json"])
def test_a_value_that_reads_like_the_json_option_is_only_a_value(here, words):
    assert here(*words.split(), code=2).out == ""


def test_an_empty_config_name_does_not_stand_for_the_config_that_is_found(here):
    assert here("runs", "list", "--config", "", "--json", code=2).json["problems"][0]["code"] == "bad_usage"
