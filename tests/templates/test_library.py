import os
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from templates.scripts import template
from terminal import intentnet, write

from intentnet import IntentnetError, Network
from intentnet.folders import user_folder
from intentnet.serving import toolbox
from intentnet.templates import library
from intentnet.templates.template import read_source

ORIGINALS = {
    **dict.fromkeys(["dep-vuln-sweep", "dep-uplift-plan"], ("manifest",)),
    **dict.fromkeys(["legacy-assess", "test-coverage-plan"], ("repoPath",)),
    "pr-deep-review": ("prUrl",),
    "refactor-feasibility": ("repoPath", "target"),
    "api-contract-audit": ("specPath",),
    "data-clean-validate": ("source",),
    "doc-bilingual-review": ("docPath",),
    "weekly-report": ("period",),
    "feature-slicing": ("feature",),
    "release-checklist": ("version",),
}
COUNT = """{count: {type: 'integer', required: true, description: 'How many'},
    unit: {type: 'string', default: 'kg'}}"""


@pytest.fixture
async def built_in():
    async with Network({}) as network:
        yield network


@pytest.fixture
async def own():
    write("own/ops/weigh.js", template("return [args.count, args.unit]", "weigh", COUNT, "['Scale', '称重']"))
    async with Network({"templates": {"templatesDir": "own", "workflowToolName": "flow"}}) as network:
        yield network


def names(found):
    return [each["name"] for each in found]


async def test_twelve_of_the_24_have_the_names_and_required_arguments_of_the_originals(built_in):
    listed = await built_in.list_templates()
    required = {
        t["name"]: tuple(sorted(k for k, a in t["args"].items() if a.get("required"))) for t in listed
    }
    assert len(required) == 24
    assert {name: required[name] for name in ORIGINALS} == ORIGINALS


@pytest.mark.parametrize(
    ("query", "name", "reason"),
    [
        ("review a pull request", "pr-deep-review", "name: pr-deep-review"),
        ("依赖漏洞", "dep-vuln-sweep", "tag: 依赖, 漏洞"),
        ("漏", "dep-vuln-sweep", "tag: 漏洞"),
        ("vulnerabilities", "dep-vuln-sweep", "tag: vulnerability"),
        ("biling", "doc-bilingual-review", "name: doc-bilingual-review"),
        ("specPath", "api-contract-audit", "parameter: specPath, repoPath"),
    ],
)
async def test_a_search_says_why_each_template_matches(built_in, query, name, reason):
    found = {
        each["name"]: each["matched"] for each in (await built_in.wf_template_search(query))["matches"][:2]
    }
    assert reason in found[name]


async def test_the_list_is_markdown_and_can_be_narrowed(own):
    write("own/docs/loud.js", template("return 1", "loud", description="a\\n# <b>"))
    assert (await toolbox.call(own, "wf_template_list", {})).text == (
        "## docs\n- **loud**: a # \\<b\\>\n\n## ops\n- **weigh** (count, unit?): A test"
    )
    assert names(await own.list_templates(domain="Docs")) == ["loud"]
    assert names(await own.list_templates(tag="scale")) == ["weigh"]
    assert "Did you mean 'docs'?" in (await own.wf_template_list(domain="doc"))["markdown"]
    assert (await own.wf_template_search("zebra"))["matches"] == []


async def test_broken_files_are_named_and_hide_no_other(own):
    write("own/ops/syntax.js", template("return (", "syntax"))
    write("own/ops/empty.js", "")
    Path("own/ops/latin.js").write_bytes(b"\xff")
    Path("own/ops/gone.js").symlink_to("nowhere.js")
    os.mkfifo("own/ops/pipe.js")
    assert names(await own.list_templates()) == names(await own.search_templates("test")) == ["weigh"]
    assert "cannot be used (5)" in (await own.wf_template_list())["markdown"]
    with pytest.raises(IntentnetError, match="E-SYNTAX"):
        await own.run_template("syntax")


async def test_an_edit_shows_in_the_next_search(own):
    assert names(await own.search_templates("称重")) == ["weigh"]
    write("own/ops/weigh.js", template("return 1", "weigh", tags="['balance']"))
    assert await own.search_templates("称重") == []
    assert names(await own.search_templates("balance")) == ["weigh"]


async def test_a_later_process_parses_only_the_files_that_changed(own, monkeypatch):
    write("own/ops/other.js", template("return 1", "other"))
    folder, parsed = Path("own").absolute(), []
    first = library.TemplateLibrary(folder).look().templates
    monkeypatch.setattr(
        library, "read_as_written", lambda path: parsed.append(path.name) or read_source(path)
    )
    assert (library.TemplateLibrary(folder).look().templates, parsed) == (first, [])
    write("own/ops/other.js", template("return 1", "other", tags="['new']"))
    assert (library.TemplateLibrary(folder).look().templates[0].tags, parsed) == (["new"], ["other.js"])
    [cache] = user_folder("cache").glob("templates/*")
    cache.write_bytes(cache.read_bytes()[:50])
    assert library.TemplateLibrary(folder).look().templates[1] == first[1]


async def test_a_script_is_handed_over_with_the_helpers_that_it_needs_and_no_others(own):
    script = "const text = 'mine'\n'use helpers';\n[texts].pop()\nconst list = [text]\nreturn [texts, list]"
    write("own/ops/t.js", template(script))
    handed = (await own.wf_template_run("t"))["script"]
    assert re.findall(r"const (\S+)", handed) == ["text", "text$", "list$", "texts", "list"]
    schema = {"type": "array", "items": {"type": "string"}}
    assert (await own.preview_template("t"))["result"] == [schema, ["mine"]]


async def test_the_rules_of_a_script_replace_those_of_the_helpers(own):
    write(
        "own/ops/t.js", template("'use helpers'\nconst RULES = 'Be brief.'\nreturn ask('a', 'Go.', {}, {})")
    )
    [agent] = (await own.preview_template("t"))["agents"]
    assert agent["prompt"].startswith("Go.\n\nBe brief. If")


@pytest.mark.parametrize(
    ("script", "code", "place"),
    [
        ("'use helpers'\nreturn [ask, nope]", "E-UNKNOWN-NAME", (4, 14)),
        ("'use helpers'; return [ask, nope]", "E-UNKNOWN-NAME", (3, 29)),
        ("nope\n'use helpers'\nreturn ask", "E-UNKNOWN-NAME", (3, 1)),
        ("'use helpers'\nconst a = ask\nconst a = 2\nreturn a", "E-SYNTAX", (5,)),
        ("'use helpers'\nlog(typeof ask)\nreturn failures[0].step", "E-DRY-CRASH", (5,)),
        ("'use helpers'\n\nreturn limit", "E-DRY-CRASH", (3, 1)),
        ("return texts", "E-UNKNOWN-NAME", (3, 8)),
    ],
)
async def test_a_problem_beside_the_helpers_has_its_place_in_the_file(own, script, code, place):
    write("own/ops/t.js", template(script))
    [found] = [p for p in (await own.validate_templates("t", dry_run=True)).problems if p.severity == "error"]
    assert (found.code, (found.line, found.column)[: len(place)]) == (code, place)


async def test_only_the_dry_run_and_the_preview_execute_a_template(own):
    write("own/ops/boom.js", "throw new Error('executed')\n" + template("return 1", "boom"))
    assert names(await own.search_templates("boom")) == ["boom"]
    assert await own.wf_template_validate("boom") == {"ok": True, "problems": []}
    assert (await own.wf_template_run("boom"))["script"].startswith("throw")
    with pytest.raises(IntentnetError, match="executed"):
        await own.preview_template("boom")


async def test_run_applies_defaults_checks_types_and_says_what_is_missing(own):
    empty = await own.wf_template_run("weigh", args={"count": None})
    assert (empty["args"], empty["missing"]) == ({"unit": "kg"}, ["count"])
    assert "count (integer): How many" in empty["next"] and "`flow`" in empty["next"]
    assert "only when the user asks" in empty["usage"] and "notice" not in empty
    assert empty["meta"] == {"name": "weigh", "description": "A test", "phases": [{"title": "P"}]}
    assert empty["script"] == "return [args.count, args.unit]"
    assert (await own.wf_template_run("weigh", args={"count": 0}))["missing"] == []
    with pytest.raises(IntentnetError) as refusal:
        await own.wf_template_run("weigh", args={"count": True, "unti": "g"})
    assert [each.code for each in refusal.value.problems] == ["wrong_type", "unknown_argument"]
    assert refusal.value.problems[1].suggestion == "Did you mean 'unit'?"


async def test_a_name_that_two_templates_have_needs_its_domain(own):
    write("own/docs/weigh.js", template("return 2", "weigh"))
    with pytest.raises(IntentnetError, match=r"docs/weigh\.js, ops/weigh\.js"):
        await own.run_template("weigh")
    assert (await own.run_template("docs/weigh"))["script"] == "return 2"
    assert "W-DUPLICATE" in [each.code for each in (await own.validate_templates()).problems]


async def test_a_model_reads_nothing_outside_the_template_folder(own):
    outside = write("outside.js", template("return 1", "outside")).absolute()
    Path("own/ops/link.js").symlink_to(outside)
    for name in (str(outside), "outside.js", "../outside.js", "own/../outside.js", "link"):
        [problem] = (await own.wf_template_validate(name))["problems"]
        assert problem["code"] == ("outside_templates" if name == "link" else "unknown_template")
    assert names(await own.list_templates()) == ["weigh"]
    assert (await own.wf_template_validate("templates/ops/weigh.js"))["ok"]
    assert (await own.validate_templates(outside)).ok


async def test_a_missing_folder_is_an_error_rather_than_an_empty_list():
    async with Network({"templates": {"templatesDir": "nowhere"}}) as network:
        with pytest.raises(IntentnetError, match="no_templates_dir"):
            await network.list_templates()


async def test_the_four_tools_take_under_2_kb(built_in):
    tools = [each for each in toolbox.operation_tools(built_in) if each.name.startswith("wf_")]
    assert [each.name for each in tools] == [
        f"wf_template_{n}" for n in ("list", "search", "run", "validate")
    ]
    assert len(msgspec.json.encode(tools)) < 2000


def test_the_parser_and_the_engine_load_only_when_a_template_is_read():
    probe = "import sys, intentnet.serving.toolbox; assert not {'tree_sitter', 'quickjs'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", probe], check=True)


def test_the_commands_serve_the_example_of_the_docs():
    page = (Path(__file__).parents[2] / "docs/templates.md").read_text("utf-8")
    write("own/docs/link-check.js", page.split("```js\n")[1].split("```")[0])
    write("own/docs/bad.js", template("return nope()", "bad"))
    write("intentnet.yaml", {"templates": {"templatesDir": "own"}})
    assert intentnet("templates", "validate", "link-check", "--dry-run").out == "✓ valid\n"
    assert "bad.js:3:8: error" in intentnet("templates", "validate", code=2).out
    assert names(intentnet("templates", "list", "--tag", "links", "--json").json) == ["link-check"]
    assert "tag: 链接" in intentnet("templates", "search", "链接").out
    assert (
        intentnet("templates", "run", "link-check", "--args", {"folder": "d"}).json["args"]["folder"] == "d"
    )
    shown = intentnet("templates", "preview", "link-check", "--args", {"folder": "manual"}).out
    assert "pages in manual" in shown and "3 agents when every list has 2 items, 11 with 10" in shown


async def test_a_script_that_dsh_would_cut_is_not_handed_to_a_model():
    write("long/long.js", template(f"return '{'x' * 45_000}'", name="long"))
    async with Network({"templates": {"templatesDir": "long"}}) as network:
        assert len((await network.run_template("long"))["script"]) > 45_000
        with pytest.raises(IntentnetError, match="over 40 KB"):
            await network.wf_template_run("long")
