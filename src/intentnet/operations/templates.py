"""Workflow templates. `intentnet.templates` loads a parser and an engine, so it is imported when needed."""

import asyncio
import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from intentnet.graph.tool_info import Unusable
from intentnet.operations.context import Context, about, operation, served
from intentnet.operations.graphs import Validation
from intentnet.operations.replies import PAGE_BYTES, brief_problems, within
from intentnet.problems import IntentnetError, Problem, has_errors, printable, shorten, suggest

if TYPE_CHECKING:
    from intentnet.templates.library import Shelf, TemplateLibrary
    from intentnet.templates.syntax import Source
    from intentnet.templates.template import Template

BOUNDARY = (
    "Use a workflow only when the user asks for one, or for large multi-agent orchestration. "
    "For one or two delegations, use a subagent."
)
_MOST_SCRIPT_BYTES = 40_000  # DSH cuts the middle out of a reply of about 50,000 characters
Args = Annotated[dict[str, Any] | None, about("The template's arguments.")]
Name = Annotated[str, about("A template's name, or its file.")]


def _library(context: Context) -> "TemplateLibrary":
    from intentnet.templates.library import BUILT_IN, library_at

    return library_at(context.workspace.templates_folder or BUILT_IN)


async def _shelf(context: Context) -> "Shelf":
    return await asyncio.to_thread(_library(context).look)


async def _file(context: Context, name: str) -> Path:
    """A model's name is only ever compared with those in the folder."""
    if context.caller.is_person and (name.endswith(".js") or os.sep in name) and Path(name).exists():
        return Path(name)
    return _library(context).confined((await _shelf(context)).file_of(name))


async def _usable(context: Context, name: str) -> tuple["Source", "Template"]:
    from intentnet.templates.checking import check
    from intentnet.templates.template import read_source

    source = read_source(await _file(context, name))
    template, problems = await asyncio.to_thread(check, source)
    if not template or has_errors(problems):
        raise IntentnetError.of(each for each in problems if each.severity == "error")
    return source, template


def _summary(template: "Template") -> dict[str, Any]:
    keys = ("name", "domain", "description", "tags", "args", "file")
    return {key: msgspec.to_builtins(getattr(template, key)) for key in keys}


async def broken_templates(context: Context) -> list[Problem]:
    """Why each file in the template folder that cannot be listed is left out."""
    return (await _shelf(context)).broken


async def list_templates(
    context: Context,
    *,
    domain: Annotated[str | None, about("Only those of this domain.")] = None,
    tag: Annotated[str | None, about("Only those with this tag.")] = None,
) -> list[dict[str, Any]]:
    """List the workflow templates."""
    return [
        _summary(each)
        for each in (await _shelf(context)).templates
        if (not domain or domain.casefold() == each.domain.casefold())
        and (not tag or tag.casefold() in map(str.casefold, each.tags))
    ]


async def search_templates(
    context: Context,
    *words: Annotated[str, about("In English or Chinese.")],
    limit: Annotated[int, about("Show at most this many.")] = 10,
) -> list[dict[str, Any]]:
    """Find templates by name, tag, description, domain or parameter name, the best first."""
    if not (query := " ".join(words).strip()):
        raise IntentnetError("empty_query", "there are no words to search for")
    library = _library(context)
    found = await asyncio.to_thread(lambda: library.look().index.search(query, max(limit, 0)))
    return [_summary(template) | {"matched": reasons} for template, reasons in found]


async def run_template(context: Context, name: Name, *, args: Args = None) -> dict[str, Any]:
    """Give the meta, script and args for DSH's workflow tool. Nothing is executed."""
    from intentnet.templates.handover import checked_args, script_of

    source, template = await _usable(context, name)
    filled = checked_args(source, template, args or {})
    missing = [key for key, each in template.args.items() if each.required and key not in filled]
    tool = context.workspace.config.templates.workflow_tool_name
    step = f"Call the `{tool}` tool with meta, script and args; change neither meta nor script."
    if missing:
        wanted = "; ".join(
            f"{k} ({template.args[k].type or 'any'}): {template.args[k].description}" for k in missing
        )
        step = f"First add to args, asking the user if need be: {wanted.rstrip('.')}. {step}"
    reply = {"meta": template.host_meta(), "script": script_of(source), "args": filled, "missing": missing}
    reply |= {"parameters": msgspec.to_builtins(template.args), "next": step}
    reply["usage"] = f"{BOUNDARY} {template.reason}".strip()
    if await _is_invisible(context, tool):
        reply["notice"] = (
            f"The `{tool}` tool is not visible in this session, so this cannot be run here. "
            "The user can choose a preset that has it, or set `workflowToolName` if it has another name."
        )
    return reply


async def _is_invisible(context: Context, tool: str) -> bool:
    if not context.workspace.is_in_dsh:
        return False
    [found] = (await context.workspace.catalogue.resolve([f"dsh:{tool}"], live=False)).values()
    return isinstance(found, Unusable) and found.code == "unknown_tool"


@operation
async def preview_template(context: Context, name: Name, *, args: Args = None) -> dict[str, Any]:
    """Show a template's phases, prompts and agent count, with stand-in agents whose lists have two items."""
    from intentnet.templates.dry_run import problems_in, stand_in_args
    from intentnet.templates.handover import checked_args
    from intentnet.templates.rehearsal import rehearse
    from intentnet.templates.stand_ins import SUCCEED, Scenario

    source, template = await _usable(context, name)
    used = stand_in_args(template, checked_args(source, template, args or {}))
    played = await asyncio.to_thread(rehearse, source.text, used, SUCCEED)
    if played.crash:
        raise IntentnetError.of(problems_in(source, [played], used))
    larger = await asyncio.to_thread(rehearse, source.text, used, Scenario("lists are long", items=10))
    agents = [
        {key: getattr(each, key) for key in ("label", "phase", "prompt", "schema")} for each in played.agents
    ]
    return {
        "name": template.name,
        "args": used,
        "phases": list(
            dict.fromkeys([*played.phases, *filter(None, (each.phase for each in played.agents))])
        ),
        "agent_count": len(agents),
        "agent_count_with_ten_items": None if larger.crash else len(larger.agents),
        "agents": agents,
        "result": played.result,
    }


@operation
async def validate_templates(
    context: Context,
    *files: Annotated[str, about("Template files, folders or names. By default, the template folder.")],
    dry_run: Annotated[bool, about("Also execute each with stand-in agents.")] = False,
    args: Annotated[dict[str, Any] | None, about("Arguments for the dry run.")] = None,
) -> Validation:
    """Check templates, and report every problem with its line and column."""
    problems = await _validate(context, [os.fspath(each) for each in files], dry_run, args or {})
    return Validation(not has_errors(problems), problems)


async def _validate(context: Context, names: list[str], dry_run: bool, args: dict[str, Any]) -> list[Problem]:
    from intentnet.templates.library import library_at
    from intentnet.templates.validation import validate_file, validate_folder

    if not names:
        return await asyncio.to_thread(validate_folder, _library(context), dry_run, args)
    problems = []
    for name in names:
        if context.caller.is_person and Path(name).is_dir():
            problems += await asyncio.to_thread(
                validate_folder, library_at(Path(name).absolute()), dry_run, args
            )
            continue
        try:
            problems += await asyncio.to_thread(validate_file, await _file(context, name), dry_run, args)
        except IntentnetError as error:
            problems += error.problems
    return problems


def _plain(text: str, most: int = 300) -> str:
    """One line in which nothing is Markdown."""
    return re.sub(r"[\\`*\[\]<>]", r"\\\g<0>", printable(shorten(" ".join(text.split()), most)))


def _signature(args: dict[str, Any]) -> str:
    return ", ".join(name if each.get("required") else f"{name}?" for name, each in args.items())


def markdown_lines(templates: list[dict[str, Any]]) -> list[str]:
    """One entry for each template, under a heading for each domain."""
    lines, domain = [], None
    for each in templates:
        heading = "" if each["domain"] == domain else f"\n## {_plain(each['domain'])}\n"
        domain = each["domain"]
        signature = f" ({_plain(_signature(each['args']))})" if each["args"] else ""
        lines.append(f"{heading}- **{_plain(each['name'])}**{signature}: {_plain(each['description'])}")
    return lines


async def nothing_listed(context: Context, domain: str | None, tag: str | None) -> str:
    templates = (await _shelf(context)).templates
    domains = list(dict.fromkeys(each.domain for each in templates))
    tags = [name for name, _ in Counter(name for each in templates for name in each.tags).most_common()]
    hints = [suggest(domain, domains, "domains")] if domain and domain not in domains else []
    hints += [suggest(tag, tags, "tags")] if tag and tag not in tags else []
    return " ".join(["No template fits.", *hints])


@served(read_only=True)
async def wf_template_list(
    context: Context, domain: str | None = None, tag: str | None = None
) -> dict[str, Any]:
    """List ready-made scripts for the workflow tool, optionally of one domain or tag."""
    entries = markdown_lines(await list_templates(context, domain=domain, tag=tag))
    lines = within(entries, PAGE_BYTES) or [_plain(await nothing_listed(context, domain, tag), 1000)]
    if len(lines) < len(entries):
        lines.append(f"\n{len(entries) - len(lines)} more: give a domain or tag, or use wf_template_search.")
    if broken := await broken_templates(context):
        lines.append(f"\n## Files that cannot be used ({len(broken)})")
        lines += within(
            [f"- {_plain(Path(each.file or '').name)}: {_plain(each.message)}" for each in broken]
        )
    return {"markdown": "\n".join(lines).strip()}


@served(read_only=True)
async def wf_template_search(context: Context, query: str) -> dict[str, Any]:
    """Find workflow templates by English or Chinese keywords, with the reason for each match."""
    matches = [
        {key: shorten(each[key], 400) for key in ("name", "domain", "description")}
        | {"args": shorten(_signature(each["args"])), "matched": [shorten(why) for why in each["matched"]]}
        for each in await search_templates(context, query)
    ]
    return (
        {"matches": matches} if matches else {"matches": [], "next": "Try other words, or wf_template_list."}
    )


@served(read_only=True)
async def wf_template_run(context: Context, name: str, args: dict[str, Any] | None = None) -> dict[str, Any]:
    """Get a template's meta, script and args to pass to the workflow tool, and which args are missing.
    Executes nothing. Only for when the user asks for a workflow or large multi-agent orchestration."""
    reply = await run_template(context, name, args=args)
    if len(reply["script"].encode()) > _MOST_SCRIPT_BYTES:
        message = f"its script is over {_MOST_SCRIPT_BYTES // 1000} KB, which is too long for a model to copy"
        raise IntentnetError("template_too_large", message)
    return reply


@served(read_only=True)
async def wf_template_validate(
    context: Context,
    name: Annotated[str | None, about("A name, or a path in the template folder. Default: all.")] = None,
) -> dict[str, Any]:
    """Check workflow templates statically: errors (E) and warnings (W) with line and column."""
    problems = await _validate(context, [name] if name else [], False, {})
    shown = brief_problems(problems)
    reply = {"ok": not has_errors(problems), "problems": shown}
    return reply | ({"left_out": len(problems) - len(shown)} if len(shown) < len(problems) else {})
