"""A workspace that has been in use: some of everything that commands read, at any multiple of the usual."""

import json
import random
import sys
from itertools import islice
from pathlib import Path

import yaml

from benchmarks import csp, graphgpt, planning, routines, templates
from benchmarks.measuring import ROOT

USUAL = {"graphs": 40, "tools": 80, "runs": 300, "templates": 24, "states": 10, "traces": 100, "log MB": 3}


def stored_graph(number, tool, chance):
    """Twelve nodes, with a fan-out, a branch and a fallback."""
    echo = {"tool": "mcp::s:echo"}
    nodes = [{"id": "n0", **echo, "args": {"rows": "${range(input.count)}", "text": tool.description}}]
    nodes += [
        {"id": f"n{n}", "tool": "value", "args": {"rows": f"${{nodes.n{n - 1}.rows}}"}} for n in range(1, 8)
    ]
    nodes += [{"id": "each", **echo, "for_each": "${nodes.n7.rows}", "args": {"row": "${item}"}}]
    nodes += [{"id": name, **echo, "args": {"side": name}} for name in ("many", "few", "spare")]
    return {
        "id": f"job{number}@v1",
        "intent": f"{tool.description} for {chance.choice(planning.WORDS)}",
        "input": {"type": "object", "properties": {"count": {"type": "integer", "default": 3}}},
        "nodes": nodes,
        "edges": [
            {"from": "each", "to": "many", "when": "len(data) > 2"},
            {"from": "each", "to": "few", "when": "else"},
        ],
        "fallbacks": {"many->spare": "it may be down"},
    }


async def furnish(times):
    """Gives the names that the timed commands need."""
    from intentnet import Network

    size, chance = {name: count * times for name, count in USUAL.items()}, random.Random(times)
    tools = planning.catalogue(size["tools"], chance)
    Path("tools.json").write_text(json.dumps(planning.described(tools)))
    Path("intents").mkdir()
    graphs = [stored_graph(n, tool, chance) for n, tool in enumerate(tools[: size["graphs"]])]
    for graph in graphs:
        Path(f"intents/{graph['id']}.intent.yaml").write_text(yaml.safe_dump(graph, sort_keys=False))
    held = {
        "id": "held",
        "intent": "held",
        "nodes": [{"id": "a", "tool": "value", "args": {}, "review": True}],
    }
    Path("intents/held.intent.json").write_text(json.dumps(held))
    templates.stock_folder(size["templates"])
    graphgpt.write_chain(5 * times)
    csp.write_log(Path("session.jsonl"), size["log MB"], 40)
    routines.write_traces(size["traces"])
    config = {
        "mcpServers": {"s": {"command": sys.executable, "args": [str(ROOT / "tests/servers/raw.py")]}},
        "catalogs": ["tools.json"],
        "planner": {"enabled": True},
        "learning": {"enabled": True},
        "templates": {"templatesDir": "shelf"},
        "graphgpt": {"root": "."},
    }
    Path("intentnet.json").write_text(json.dumps(config))
    async with Network("intentnet.json") as network:
        await network.trust()
        for number in range(size["runs"]):
            await network.run(f"job{number % size['graphs']}")
        for _ in range(5 * times):
            await network.run("held")
        run = await network.run("job0", input={"count": 30 * times})
        for number in range(size["states"]):
            state = await network.csp_capture(goal=f"goal {number}", run_id=run.run_id)
    (example,) = islice(planning.examples(tools, chance), 1)
    return {
        "run": run.run_id,
        "state": state["id"],
        "exact": graphs[-1]["intent"],
        "new": example.request,
        "word": tools[0].name,
    }
