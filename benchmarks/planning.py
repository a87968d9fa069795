"""The rule planner's speed on made-up catalogues. It says nothing about the quality of plans."""

import asyncio
import json
import random
from itertools import cycle, islice, product

from benchmarks.measuring import INTENTNET, against, medians, scratch, table, timed, whole_process
from intentnet.graph.tool_info import ToolInfo
from intentnet.planning.plans import Example
from intentnet.planning.rule import RulePlanner

VERBS = ("get", "create", "update", "delete", "search", "analyze", "export", "validate")
WORDS = ["".join(parts) for parts in product("bdfgklmnprst", "aeiou", "lmnrt", ("ak", "op", "um", "ix"))]


def catalogue(size, chance):
    def about(length):
        return " ".join(chance.sample(WORDS, length))

    def schema(length):
        fields = {name: {"type": "string", "description": about(8)} for name in chance.sample(WORDS, length)}
        return {"type": "object", "properties": fields, "required": list(fields)[:1]}

    names = chance.sample([*product(VERBS, WORDS)], size)
    return [
        ToolInfo(f"{verb}_{noun}", "read", f"{verb} {noun} {about(6)}", schema(3), schema(2))
        for verb, noun in names
    ]


def described(tools):
    return [
        {
            "name": t.name,
            "description": t.description,
            "inputSchema": t.input_schema,
            "outputSchema": t.output_schema,
        }
        for t in tools
    ]


def examples(tools, chance):
    while True:
        used = chance.sample(tools, 3)
        asked = (
            f"{each.description} with {each.input_schema['required'][0]} '{chance.choice(WORDS)}'"
            for each in used
        )
        yield Example(
            ", then ".join(asked), {"nodes": [{"id": each.name, "tool": each.name} for each in used]}
        )


async def measure(size, history, folder):
    chance = random.Random(0)
    tools = catalogue(size, chance)
    made = examples(tools, chance)
    past = list(islice(made, history))
    lines = [{"request": e.request, "graph": {"id": "past", "intent": e.request, **e.graph}} for e in past]
    (folder / "tools.json").write_text(json.dumps(described(tools)))
    (folder / "history.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    config = {"catalogs": ["tools.json"], "planner": {"strategy": "rule"}}
    (folder / "intentnet.json").write_text(json.dumps(config))
    learning = whole_process([INTENTNET, "learn", "history.jsonl"], folder)
    whole = medians([whole_process([INTENTNET, "plan", next(made).request], folder) for _ in range(3)])

    planner, fresh = RulePlanner(folder / "planner"), cycle(list(islice(made, 100)))
    planner.learn(past, tools)

    async def plan():
        assert planner.plan(next(fresh).request, tools).graph

    async def remember():
        planner.remember(next(fresh))

    async def both():
        await remember()
        await plan()

    return [
        size,
        history,
        against((await timed(plan, 40))["wall"], at_most=20, unit=" ms"),
        against(whole["wall"] / 1e3, at_most=1.5, unit=" s"),
        (await timed(remember, 20))["wall"],
        (await timed(both, 3))["wall"],
        learning["wall"] / 1e3,
    ]


def report():
    rows = []
    for size, history in ((40, 50), (4076, 700)):
        with scratch() as folder:
            rows.append(asyncio.run(measure(size, history, folder)))
    header = [
        "Tools",
        "Examples",
        "Warm plan",
        "`plan` process",
        "Remember, ms",
        "Next plan, ms",
        "`learn`, s",
    ]
    table("Planning by rules", header, rows)
