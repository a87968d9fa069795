"""Every command, served tool and studio page, in a usual workspace and in one ten times its size."""

import json
import subprocess
from contextlib import ExitStack
from functools import partial
from itertools import count

import click

from benchmarks import studio
from benchmarks.measuring import (
    INTENTNET,
    environment,
    in_fresh_process,
    medians,
    scratch,
    table,
    timed,
    whole_process,
)
from benchmarks.served import chain, connect
from benchmarks.workspaces import USUAL, furnish

TEMPLATE = "dep-vuln-sweep"
# These wait for a person or for work. `serve` and `studio` are timed by their tools and pages.
UNTIMED = {"csp edit", "dsh child", "serve", "studio", "worker"}


def leaves(group, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from leaves(command, (*path, name))
        if not isinstance(command, click.Group) or command.invoke_without_command:
            yield " ".join((*path, name))


def commands(folder, names):
    def ask(*words):
        argv = [INTENTNET, *words, "--json"]
        return json.loads(
            subprocess.run(argv, cwd=folder, env=environment(folder), capture_output=True).stdout
        )

    def waiting():
        return ask("run", "held")["run_id"]

    def suggested():
        return ask("learn")["suggestions"][0]["id"]

    run, state, fresh = names["run"], names["state"], count()
    other = ask("csp", "import", "session.jsonl")["id"]
    (folder / "token").write_text(ask("csp", "handoff", other)["token"])
    (folder / "key.json").write_text(json.dumps(ask("csp", "keys", "export")))
    (folder / "state.csp.json").write_text(json.dumps(ask("csp", "show", other)))
    # A callable makes what its command uses up, and is not timed.
    return {
        "init": ["--config", lambda: f"new{next(fresh)}/intentnet.yaml"],
        "run, by id": ["job1"],
        "run, by phrasing": [names["exact"]],
        "run, reworded": [f"please {names['exact']} now", "--dry-run"],
        "resume": [run],
        "review": [waiting, "approve"],
        **{f"runs {verb}": [] for verb in ("list", "stats", "prune")},
        **{f"runs {verb}": [run] for verb in ("show", "export")},
        "runs cancel": [waiting],
        "plan": [names["new"]],
        "validate": [],
        "draw": ["job1"],
        "tools list": [],
        "tools show": ["mcp::s:echo"],
        "tools call": ["mcp::s:echo"],
        "templates list": [],
        "templates search": ["dependency"],
        "templates validate": [],
        **{f"templates {verb}": [TEMPLATE] for verb in ("run", "preview")},
        "csp import": ["session.jsonl"],
        "csp list": [],
        **{f"csp {verb}": [other] for verb in ("show", "export", "handoff")},
        "csp diff": [state, other],
        "csp validate": ["state.csp.json"],
        "csp verify": ["@token"],
        **{f"csp keys {verb}": [] for verb in ("export", "list")},
        "csp keys trust": ["key.json"],
        **{f"graphgpt {verb}": ["chain.yaml"] for verb in ("validate", "inspect", "run")},
        **{f"dsh {verb}": [] for verb in ("install", "uninstall", "patch", "bundle")},
        "trust": [],
        "doctor": [],
        # Last, since the accepted graph calls tools that are not there.
        "learn, a log": ["session.jsonl"],
        "learn, traces": ["traces.jsonl"],
        "learn accept": [suggested],
        "learn dismiss": [suggested],
    }


def time_commands(folder, names):
    from intentnet.cli import _intentnet

    timed_commands = commands(folder, names)
    missing = set(leaves(_intentnet)) - UNTIMED - {label.partition(",")[0] for label in timed_commands}
    assert not missing, f"these commands are not timed: {missing}"

    def once(label, words):
        argv = [
            INTENTNET,
            *label.partition(",")[0].split(),
            *(each() if callable(each) else each for each in words),
        ]
        return whole_process(argv, folder)

    def typical(label, words):
        return medians([once(label, words) for _ in range(1 if label.startswith("learn") else 3)])["wall"]

    return {label: typical(label, words) for label, words in timed_commands.items()}


async def time_tools(names):
    from intentnet.operations.context import SERVED

    with ExitStack() as stack:
        async with connect("stdio", stack) as client:

            async def call(name, arguments):
                result = await client.call_tool(name, arguments() if callable(arguments) else arguments)
                assert not result.is_error, result
                return result.structured_content

            def new_graph():
                name = f"saved{next(fresh)}"
                return {"graph": chain(12, id=name, intent=f"make {name}")}

            state = {"id": (await call("csp_capture", {"run_id": names["run"]}))["id"]}
            fresh, handoff = count(), await call("csp_handoff", state)
            tools = {
                "intent_run": {"graph": "job1"},
                "intent_plan": {"intent": names["new"]},
                "intent_status": {"run_id": names["run"]},
                "intent_tools": {"query": names["word"]},
                "intent_save": new_graph,
                "intent_suggest": {},
                "wf_template_list": {},
                "wf_template_search": {"query": "dependency"},
                "wf_template_run": {"name": TEMPLATE},
                "wf_template_validate": {},
                "graphgpt_workflow": {"action": "run", "workflow": "chain.yaml"},
                "csp_capture": {"run_id": names["run"]},
                "csp_handoff": state,
                "csp_accept": {"id": handoff["id"]},
            }
            import intentnet.network  # noqa: F401  (it loads every served tool)

            assert set(tools) == set(SERVED), f"these tools are not timed: {set(SERVED) - set(tools)}"
            figures = {}
            for name, arguments in tools.items():
                for label, repeats in (("first", 1), ("warm", 3)):
                    measured = await timed(partial(call, name, arguments), repeats)
                    figures[f"{name}, {label}"] = measured["wall"]
            return figures


def time_pages(folder, names):
    pages = {
        "Runs": ("/runs", ".listing a"),
        "A run": (f"/runs/{names['run']}", "g.node"),
        "Reviews": ("/reviews", ".question"),
        "Graphs": ("/graphs", "a[href*=edit]"),
        "The editor": ("/graphs/edit?file=intents/job1@v1.intent.yaml", "g.node"),
        "Suggestions": ("/suggestions", "g.node, .empty"),
        "Templates": ("/templates", "a[href*=preview]"),
        "A template": (f"/templates/preview?name={TEMPLATE}", f"text={TEMPLATE}"),
        "States": ("/states", "a[href*=show]"),
        "A state": (f"/states/show?id={names['state']}", "text=goal"),
    }
    return {name: each["seconds"] * 1e3 for name, each in studio.opening_times(folder, pages).items()}


def measure(times):
    with scratch() as folder:
        names = in_fresh_process(furnish, times, folder=folder)
        return {
            "Command": time_commands(folder, names),
            "Served tool": in_fresh_process(time_tools, names, folder=folder),
            "Studio page": time_pages(folder, names),
        }


def report():
    usual, large = measure(1), measure(10)
    print(f"\nThe usual workspace has {', '.join(f'{count} {name}' for name, count in USUAL.items())}.")
    for kind, figures in usual.items():
        rows = [(name, f"{ms:,.0f}", f"{large[kind][name]:,.0f}") for name, ms in figures.items()]
        table(f"{kind}s, wall ms", [kind, "Usual", "Ten times"], rows)
