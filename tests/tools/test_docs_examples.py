"""The examples of docs/tools.md, configuration.md and mcp-server.md, as they stand."""

import re
from pathlib import Path

from graphs import graph, node
from servers.scripted_openai import ScriptedOpenAi

from intentnet import Network, load_graph
from intentnet.config import load_config
from intentnet.documents import parse_document

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"))


def yaml_of(page, kind):
    values = (parse_document(text, page, "yaml").data for text in blocks(page, "yaml"))
    return [value for value in values if isinstance(value, kind)]


def test_every_config_loads():
    pages = ("tools.md", "configuration.md", "mcp-server.md")
    llm, local, cdp, servers, serve = (load_config(each) for page in pages for each in yaml_of(page, dict))
    assert (llm.llm.api_key_env, local.python) == ("DEEPSEEK_API_KEY", ["intentnet.local"])
    assert (cdp.cdp.bindings, serve.serve.graph_tools) == ({"causal@v1.0": "mcp::causal:infer"}, False)
    assert list(servers.mcp_servers) == ["git", "tickets"]


async def test_the_function_and_the_llm_node_run():
    [[mood]], names = yaml_of("tools.md", list), {}
    exec(blocks("tools.md", "python")[0], names)
    both = load_graph(
        graph(mood, node("price", "price", args={"symbol": "X"}), output="${[nodes.mood, nodes.price]}")
    )
    with ScriptedOpenAi('{"positive": true}') as endpoint:
        async with Network({"llm": endpoint.settings}, tools=[names["price"]]) as network:
            assert (await network.run(both, input={"review": "Good"})).output == [{"positive": True}, 187.5]
