"""One execution of a script in QuickJS, with stand-ins for its agents."""

import json
import time
from functools import cache
from pathlib import Path
from typing import Any

import quickjs
from msgspec import Struct

from intentnet import limits
from intentnet.problems import shorten
from intentnet.templates.contract import MOST_AGENTS, option_breaches
from intentnet.templates.engine import new_context, place_in, wrapped
from intentnet.templates.stand_ins import Scenario

Place = tuple[int, int] | None


class AgentCall(Struct, frozen=True):
    label: str
    phase: str | None
    prompt: str
    schema: dict[str, Any] | None
    place: Place


class Thrown(Struct, frozen=True):
    message: str
    place: Place = None
    is_deliberate: bool = False
    is_limit: bool = False


class Rehearsal(Struct):
    scenario: Scenario
    agents: list[AgentCall] = []
    phases: list[str] = []
    swallowed: list[Thrown] = []
    """Thrown inside `parallel` or `pipeline`, which made the item null."""
    result: Any = None
    crash: Thrown | None = None


_TOO_LONG = Thrown(f"it computes for more than {limits.DRY_RUN_SECONDS} seconds", is_limit=True)
_TOO_LARGE = Thrown(f"it needs more than {limits.DRY_RUN_BYTES // limits.MB} MB of memory", is_limit=True)


@cache
def _hooks() -> str:
    return Path(__file__).with_name("hooks.js").read_text("utf-8")


def _place(stack: str) -> Place:
    return place_in(stack, _hooks().count("\n") + 1)


def rehearse(script: str, args: dict[str, Any], scenario: Scenario) -> Rehearsal:
    rehearsal = Rehearsal(scenario)
    try:
        _play(rehearsal, script, args)
    except TimeoutError:
        rehearsal.crash = _TOO_LONG
    except (quickjs.JSException, MemoryError, RecursionError) as error:
        rehearsal.crash = _thrown(str(error).split("\n")[0], str(error))
    return rehearsal


def _play(rehearsal: Rehearsal, script: str, args: dict[str, Any]) -> None:
    context, deadline = new_context(), time.thread_time() + limits.DRY_RUN_SECONDS

    def in_time() -> bool:
        """The engine's limit is for each call into it."""
        if (left := deadline - time.thread_time()) <= 0:
            raise TimeoutError
        context.set_time_limit(left)
        return True

    context.eval(_hooks())
    context.set("args", context.parse_json(json.dumps(args)))
    # Both texts have the same name in a stack trace, so the script's lines are put after those of the hooks.
    context.eval("\n" * _hooks().count("\n") + f"__dryRun.watch({wrapped(script)})")
    while True:
        while in_time() and context.execute_pending_job():
            pass
        news = json.loads(context.eval("__dryRun.take()"))
        rehearsal.phases += news["phases"]
        rehearsal.swallowed += [_thrown(**each) for each in news["slips"]]
        replies = [_reply(rehearsal, **each) for each in news["calls"]]
        if ending := news["ending"]:
            rehearsal.result = ending.get("result")
            rehearsal.crash = _thrown(**ending["crash"]) if "crash" in ending else None
            return
        if not replies:
            rehearsal.crash = Thrown("it waits for a promise that nothing settles")
            return
        context.eval(f"__dryRun.reply({json.dumps(replies)})")


def _reply(rehearsal: Rehearsal, prompt: str, options: Any, phase: str | None, stack: str) -> dict[str, Any]:
    if breach := next(option_breaches(options), None):
        return {"refusal": breach.message}
    if len(rehearsal.agents) >= MOST_AGENTS:
        return {"refusal": f"it starts more than {MOST_AGENTS} agents, which is DSH's cap"}
    label, schema = options.get("label") or shorten(prompt.split("\n")[0], 48), options.get("schema")
    rehearsal.agents.append(AgentCall(label, options.get("phase", phase), prompt, schema, _place(stack)))
    return {"answer": rehearsal.scenario.answer(len(rehearsal.agents), schema)}


def _thrown(message: str, stack: str, deliberate: bool = False) -> Thrown:
    if message == "InternalError: interrupted":
        return _TOO_LONG
    # With no memory left for an error object, the engine throws null.
    if message in ("InternalError: out of memory", "null", ""):
        return _TOO_LARGE
    return Thrown(shorten(message, 400), _place(stack), deliberate)
