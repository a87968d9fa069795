"""How often a reworded request finds its stored graph, and how often a new request gets one.

INTENTNET_BENCH_REWORDINGS names a folder of JSON lines. `history.jsonl` has the stored graphs and
`test.jsonl` new requests, both as `{id, request, nodes: [{tool, args}]}`. `paraphrases.jsonl` has
`{of, request}`, where `of` is the id of a history row.
"""

import json
import os
import re
import time
import zlib
from pathlib import Path

from benchmarks.measuring import against, table
from intentnet.documents import Document
from intentnet.planning.library import StoredGraph
from intentnet.planning.stored import Matcher

VARIABLE = "INTENTNET_BENCH_REWORDINGS"

LAST_STEP = re.compile(r",? and (?:then )?([a-z]+ (?:the|an?|any|it|them) [^.,'\"]+)(?=\.?\s*$)")


def rows(file):
    return [json.loads(line) for line in file.read_text("utf-8-sig").splitlines() if line.strip()]


def argument(value):
    """A row marks another node's output with `$from` or `$template`. The matcher reads only literals."""
    if isinstance(value, list):
        return [argument(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "$template" in value:
        return re.sub(r"\{\d[^}]*\}", "${nodes}", value["$template"])
    return "${nodes}" if "$from" in value else {key: argument(each) for key, each in value.items()}


def as_stored(row):
    nodes = [
        {"id": f"n{n}", "tool": node["tool"], "args": argument(node["args"] or {})}
        for n, node in enumerate(row["nodes"])
    ]
    return StoredGraph(Document({"id": f"case_{row['id']}", "intent": row["request"], "nodes": nodes}))


def tools(graph):
    return sorted(node["tool"] for node in graph["nodes"])


def near_misses(history):
    """Of requests that end in "and <verb> the ...": that step cut, added to others, and on another thing."""
    ending = [(row, step) for row in history if (step := LAST_STEP.search(row["request"]))]
    shorter = [{"request": row["request"][: step.start()], "of": row["id"]} for row, step in ending]
    swapped = [
        {"request": row["request"][: step.start(1)] + other, "of": row["id"]}
        for row, step in ending
        if (other := re.sub(r"\bthe \w+", "the ledger", step[1], count=1)) != step[1]
    ]
    longer = []
    for row, step in ending:
        if other := next((each for each in history if not set(tools(each)) & set(tools(row))), None):
            longer.append({"request": f"{other['request']} Then {step[1]}.", "of": other["id"]})
            history = [each for each in history if each is not other]
    return {"a step cut": shorter, "a step added": longer, "another thing in the last step": swapped}


def report():
    if not os.environ.get(VARIABLE):
        print(f"\nRewordings: skipped, because {VARIABLE} names no folder of requests.")
        return
    folder = Path(os.environ[VARIABLE])
    files = [folder / f"{name}.jsonl" for name in ("history", "paraphrases", "test")]
    if absent := [file.name for file in files if not file.is_file()]:
        raise SystemExit(f"{VARIABLE}: {folder} has no {', '.join(absent)}.")
    history, paraphrases, new = map(rows, files)
    graphs, matcher = {row["id"]: as_stored(row) for row in history}, Matcher()

    def found(row, without=None):
        near = matcher.closest(row["request"], [each for each in graphs.values() if each is not without])
        return near.stored if near and not near.objection else None

    def share(hits, **target):
        return f"{sum(hits)}: {against(100 * sum(hits) / (len(hits) or 1), unit='%', **target)}"

    def unwanted(asked, got):
        pairs = zip(asked, got, strict=True)
        alike = sum(tools(row) == tools(graph.document.data) for row, graph in pairs if graph)
        return share([bool(graph) for graph in got], at_most=1), alike

    def reworded(name, chosen):
        pairs = [(found(row), graphs[row["of"]]) for row in chosen]
        others = sum(got not in (None, own) for got, own in pairs)
        return [name, len(chosen), share([got is own for got, own in pairs], at_least=70), others, ""]

    # By graph, so that the paraphrases of one request stay together.
    held_out = [row for row in paraphrases if zlib.crc32(str(row["of"]).encode()) % 4 == 3]
    tuning = [row for row in paraphrases if row not in held_out]
    lines = [reworded("Paraphrases, tuned on", tuning), reworded("Paraphrases, held-out quarter", held_out)]
    began = time.process_time()
    got = [found(row) for row in new]
    each = (time.process_time() - began) * 1e3 / (len(new) or 1)
    lines.append(["New requests", len(new), "", *unwanted(new, got)])
    got = [found(row, graphs[row["id"]]) for row in history]
    lines.append(["Stored requests, each without its graph", len(history), "", *unwanted(history, got)])
    originals = {row["id"]: row for row in history}
    retold = [originals[row["of"]] | {"request": row["request"]} for row in tuning]
    for name, requests in (("Stored requests", history), ("Tuning paraphrases", retold)):
        for change, changed in near_misses(requests).items():
            wrong = sum(found(row) is graphs[row["of"]] for row in changed)
            lines.append([f"{name} with {change}", len(changed), f"{wrong}, wrongly", "", ""])
    title = f"Rewordings of {len(graphs)} stored graphs, at {each:.1f} ms of CPU a request"
    table(title, ["Requests", "Number", "Got their own graph", "Got another", "Of those, same tools"], lines)
