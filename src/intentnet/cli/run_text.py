"""A run in words."""

from collections.abc import Iterator
from typing import Any

from intentnet.cli.output import brief, json_text, marked, program_words, safe_lines
from intentnet.engine.report import Run
from intentnet.problems import printable, shorten

_MOST_ITEMS = 10


def describe_pending(item: dict[str, Any], *, whole: bool) -> Iterator[str]:
    """With `whole`, nothing that the answer is about is cut."""
    status = "waiting" if item["kind"] == "review" else "in_doubt"
    yield f"{marked(status, item['path'])} ({item['id']}): {safe_lines(item['reason'], '    ')}"
    for key in ("input", "allows", "tool", "args", "result"):
        if key in item:
            shown = safe_lines(json_text(item[key]), "    ") if whole else brief(item[key], 2000)
            yield f"    {key}: {printable(item[key]) if key == 'tool' else shown}"


def headline(run: Run) -> str:
    return marked(run.status, f"{run.status}: run {run.run_id} of {run.graph}")


def next_steps(run: Run) -> Iterator[str]:
    program = program_words()
    if run.reason:
        yield f"  {safe_lines(shorten(run.reason, 2000), '  ')}"
    for item in run.pending[: 2 * _MOST_ITEMS]:
        if "answer" in item:
            yield f"  {item['id']} is answered: {item['answer']}"
            continue
        yield from describe_pending(item, whole=False)
        # Without the brackets, pasting the line into a shell would give the first answer.
        yield f"    To answer: {program} review {item['id']} <{'|'.join(item['answers'])}>"
    if (more := len(run.pending) - 2 * _MOST_ITEMS) > 0:
        yield f"  and {more} more; `{program} runs show {run.run_id} --json` lists all"
    if run.status == "failed":
        yield f"  To call again what failed: {program} resume {run.run_id}"
    elif run.status == "running":
        yield f"  It goes on. To stop it: {program} runs cancel {run.run_id}"
    elif run.status == "interrupted":
        yield f"  To continue: {program} resume {run.run_id}"


def explain(run: Run) -> Iterator[str]:
    yield headline(run)
    yield f"  input: {brief(run.input)}"
    if run.status == "ok":
        yield f"  output: {brief(run.output)}"
    yield from next_steps(run)
    yield ""
    yield from _explain_nodes(run.nodes, "")


def _explain_nodes(nodes: dict[str, dict[str, Any]], indent: str) -> Iterator[str]:
    for name, node in nodes.items():
        yield from _explain_one(name, f" {printable(node['tool'])} ({node['effect']})", node, indent)


def _explain_one(name: str, tool: str, node: dict[str, Any], indent: str) -> Iterator[str]:
    facts = [node["status"]]
    if node.get("seconds") is not None:
        facts.append(
            f"{node['seconds'] * 1000:.0f} ms" if node["seconds"] < 1 else f"{node['seconds']:.1f} s"
        )
    if node.get("attempts", 0) > 1:
        facts.append(f"{node['attempts']} attempts")
    if node.get("passes"):
        facts.append(f"pass {len(node['passes']) + 1}")
    yield f"{indent}{marked(node['status'], name)}{tool}: {', '.join(facts)}"
    indent += "    "
    if node["reason"]:
        yield f"{indent}why: {safe_lines(shorten(node['reason'], 2000), indent + '     ')}"
    for key in ("args", "turned_down", "result"):
        if node.get(key) is not None:
            yield f"{indent}{key.replace('_', ' ')}: {brief(node[key])}"
    yield from _explain_nodes(node.get("nodes", {}), indent)
    # Those that did not end well are the ones to see.
    items = sorted(node.get("items", ()), key=lambda item: item["status"] == "ok")
    for item in sorted(items[:_MOST_ITEMS], key=lambda item: item["index"]):
        yield from _explain_one(f"item {item['index']}", "", item, indent)
    if len(items) > _MOST_ITEMS:
        yield f"{indent}and {len(items) - _MOST_ITEMS} more items; --json shows everything whole"
