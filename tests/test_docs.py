"""The examples in the docs are run as they stand."""

import inspect
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from servers import FOLDER
from terminal import intentnet, started

from intentnet import Network, cli, csp, load_graph
from intentnet.config import load_config
from intentnet.documents import parse_document
from intentnet.graph.expressions import Template
from intentnet.graph.expressions.functions import FUNCTIONS

ROOT = Path(__file__).parent.parent
PAGES = sorted(
    str(page.relative_to(ROOT)) for pattern in ("*.md", "docs/*.md") for page in ROOT.glob(pattern)
)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))


def store_graphs(page):
    Path("intents").mkdir()
    for number, text in enumerate(blocks(page, "yaml")):
        Path(f"intents/{number}.intent.yaml").write_text(text, encoding="utf-8")


def parse_command(words):
    """As the command line does, without running it."""
    context = cli._intentnet.make_context("intentnet", list(words))
    while isinstance(context.command, click.Group):
        name, command, rest = context.command.resolve_command(context, words[1:] if context.parent else words)
        context, words = command.make_context(name, list(rest), context), [name, *rest]


def command_named(words):
    command, context = cli._intentnet, click.Context(cli._intentnet)
    for word in words:
        if isinstance(command, click.Group) and (word in command.list_commands(context) or word.islower()):
            command = command.get_command(context, word)
            assert command, words
    return command


def load_example(data):
    match data:
        case {"nodes": _}:
            load_graph(data)
        case {"goal_stack": _}:
            csp.load_state(data)
        case {"mcpServers": {"intentnet": server}} | [{"insert": [{"config": server}]}]:
            parse_command(server["args"])
        case [{"tool": _}]:
            load_graph({"id": "example", "intent": "an example", "nodes": data})
        case {"paused": _}:
            pass  # a result
        case _:
            load_config(data)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page_load_and_its_commands_parse(page):
    for language in ("yaml", "json"):
        for text in blocks(page, language):
            load_example(parse_document(text, page, language).data)
    for source in blocks(page, "python"):
        compile(source, page, "exec")
    for line in "".join(blocks(page, "(?:sh|console)")).splitlines():
        if typed := re.search(r"(?:^|\$ |-- )intentnet ([^>]*)", line):
            parse_command(shlex.split(typed[1], comments=True))
    for mention in re.findall(r"`intentnet ([a-z][^`]*)`", (ROOT / page).read_text("utf-8")):
        command = command_named(re.split(r" [^a-z]", mention)[0].split())
        assert set(re.findall(r"--[\w-]+", mention)) <= {o for each in command.params for o in each.opts}


def test_the_methods_that_the_python_page_lists_take_those_arguments():
    table = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/python.md").read_text("utf-8"))
    listed = re.findall(r"`(\w+)\(?(.*?)\)?`", " ".join(table))
    assert len(listed) > 50
    for name, arguments in listed:
        taken = inspect.signature(getattr(Network, name)).parameters
        assert set(re.findall(r"\w+", arguments)) <= set(taken), name


async def test_the_recipes_do_what_the_page_says():
    store_graphs("docs/recipes.md")
    shop = {"command": sys.executable, "args": [str(FOLDER / "shop.py")]}
    async with Network({"mcpServers": {"shop": shop}}) as network:
        assert (await network.validate()).problems == []
        assert (await network.run("list all orders")).output == list(range(7))
        assert (await network.run("export the orders")).output == "/job-1/4"

        invoiced = (await network.run("invoice_orders", input={"ids": [1, 2, 99, 3]})).output
        assert (invoiced["invoices"], invoiced["bad"]) == (["1:20", "3:5000"], [2, 99])
        assert invoiced["why"].startswith("item 1: `data.total > 0` is false\nitem 2: ")

        for version, answer, status, live in [
            ("2.0", "reject", "rejected", "1.0"),
            ("2.0", "approve", "ok", "2.0"),
            ("3.0-bad", "approve", "failed", "2.0"),
        ]:
            waiting = await network.run(f"release version {version}")
            assert waiting.pending[0]["args"] == {"version": version}
            assert (await network.review(waiting.run_id, answer)).status == status
            assert await network.call_tool("live_version") == live

        assert (await network.run("route_order", input={"id": 1})).output == "1 in express"
        assert (await network.run("route_order", input={"id": 3})).output == "3 in manual"


def test_the_first_graph_prints_what_the_page_shows():
    store_graphs("docs/graphs.md")
    typed, printed = blocks("docs/graphs.md", "console")[0].split("\n", 1)
    argv = [sys.executable, "-m", *shlex.split(typed.removeprefix("$ "))]
    assert subprocess.run(argv, capture_output=True, text=True, check=True).stdout == printed


@pytest.mark.parametrize("source", blocks("docs/python.md", "python"), ids=["async", "sync"])
def test_the_python_examples_hold(source):
    assert "assert " in source
    subprocess.run([sys.executable, "-c", source], check=True)


def test_the_table_of_functions_is_whole_and_right():
    rows = re.findall(
        r"(?m)^\| `(\w+\(.*?\))` \| `(.*?)` \| `(.*?)` \|$", (ROOT / "docs/expressions.md").read_text("utf-8")
    )
    assert {usage for usage, _, _ in rows} == {function.usage for function in FUNCTIONS.values()}
    for _, example, expected in rows:
        assert Template(f"${{{example}}}").render(None) == json.loads(expected)


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in (ROOT / each for each in PAGES):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            file = page.parent / target if target else page
            text = file.read_text("utf-8") if anchor and file.exists() else ""
            anchors = [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-")
                for each in re.findall(r"(?m)^#+ (.*)", text)
            ]
            if not file.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
async def test_the_graph_of_the_readme_asks_about_each_invoice(page):
    store_graphs(page)
    shop = {"command": sys.executable, "args": [str(FOLDER / "shop.py")]}
    async with Network({"mcpServers": {"shop": shop}}) as network:
        run = await network.run("invoice_orders")
    assert [item["args"] for item in run.pending] == [{"order": 1, "amount": 20}]


def test_both_readmes_give_the_same_commands_figures_and_pages():
    def facts(page):
        text = (ROOT / page).read_text("utf-8")
        commands = [line.partition("#")[0] for block in blocks(page, "sh") for line in block.splitlines()]
        figures = set(re.findall(r"\d[\d,.]*\d", text))
        return commands, figures, set(re.findall(r"\((docs/[\w-]+\.md)", text))

    assert facts("README.md") == facts("README.zh.md")
    assert facts("README.md")[2] == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


def test_the_commands_for_temporal_run_a_graph(temporal_server):
    intentnet("init")
    (config,), (commands,) = (blocks("docs/temporal.md", language) for language in ("yaml", "sh"))
    Path("intentnet.yaml").write_text(config.replace("127.0.0.1:7233", temporal_server.address))
    intentnet("trust")
    _, worker, run = (shlex.split(line)[1:] for line in commands.splitlines())
    with started(*worker):
        done = intentnet(*run, "--json").json
    assert (done["run_id"][:2], "Ada" in done["output"]) == ("r-", True)
