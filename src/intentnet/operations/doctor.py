"""Checks each thing that a run depends on."""

import platform
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator

from msgspec import Struct

import intentnet
from intentnet.operations.context import Context, Workspace, operation
from intentnet.operations.graphs import validate
from intentnet.problems import IntentnetError, listing
from intentnet.tools.names import split
from intentnet.tools.openai_model import configured_model

_MOST_ERRORS = 3
_MOST_RUNS = 10_000


class Check(Struct):
    name: str
    ok: bool
    detail: str


class Health(Struct):
    ok: bool
    checks: list[Check]
    versions: str


@operation
async def doctor(context: Context) -> Health:
    """Check the config, the journal, each server, the model's settings and each stored graph."""
    workspace = context.workspace
    checks = [_config(workspace), await _runs(workspace)]
    checks += [check async for check in _tools(workspace)]
    checks.append(await _graphs(context))
    return Health(all(check.ok for check in checks), checks, _versions())


def _versions() -> str:
    found = f"intentnet {intentnet.__version__}, Python {platform.python_version()}"
    return f"{found}, SQLite {sqlite3.sqlite_version}"


def _config(workspace: Workspace) -> Check:
    config = workspace.config
    if config.withheld:
        return Check("config", False, f"{config.file} is not trusted. Read it, then run `intentnet trust`.")
    return Check("config", True, str(config.file or "none, so the defaults apply"))


async def _runs(workspace: Workspace) -> Check:
    name = "temporal" if workspace.config.executor.temporal else "journal"
    try:
        place = await workspace.runs.check()
        unfinished = Counter(
            run.status for run in await workspace.runs.summaries(None, None, _MOST_RUNS, True)
        )
    except IntentnetError as error:
        return Check(name, False, str(error))
    if unfinished:
        counts = listing([f"{count} {status}" for status, count in unfinished.items()])
        place += f"\n{counts}: see `intentnet runs list --pending`"
    return Check(name, True, place)


async def _tools(workspace: Workspace) -> AsyncIterator[Check]:
    tools = await workspace.catalogue.list(refresh=True)
    counts = Counter(parts[0] for tool in tools if (parts := split(tool.name)))
    warnings = workspace.catalogue.warnings
    down = [each.message for each in warnings if each.code == "unavailable_server"]
    for name in workspace.config.mcp_servers:
        fault = next((each for each in down if each.startswith(f"the MCP server '{name}' ")), None)
        yield Check(f"server {name}", not fault, fault or f"tools: {counts[name]}")
    for problem in warnings:
        if problem.code == "import_failed":
            yield Check("python", False, problem.message)
    if model := configured_model(workspace.config):
        try:
            model.require_ready()
            yield Check("model", True, f"{workspace.config.llm.model}; no request was sent")
        except IntentnetError as error:
            yield Check("model", False, str(error))


async def _graphs(context: Context) -> Check:
    """That DSH's tools are missing outside DSH is no fault: `learn` writes such graphs."""
    errors = [each for each in (await validate(context)).problems if each.severity == "error"]
    for_dsh = {
        each.file for each in errors if each.code == "unavailable_tool" and "inside DSH" in each.message
    }
    errors = [each for each in errors if each.code != "unavailable_tool" or each.file not in for_dsh]
    lines = [f"{len(context.workspace.library.look().by_id)} stored"]
    if for_dsh:
        lines[0] += f", {len(for_dsh)} of them only for DSH"
    lines += map(str, errors[:_MOST_ERRORS])
    if len(errors) > _MOST_ERRORS:
        lines.append(f"and {len(errors) - _MOST_ERRORS} more, which `intentnet validate` lists")
    return Check("graphs", not errors, "\n".join(lines))
