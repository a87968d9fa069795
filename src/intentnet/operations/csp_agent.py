"""Cognitive states, for models. A model reaches its session's states, and another's only by a handoff's id.

In DSH a session has one state: its notes (what it accepted or added) joined with what its log tells.
Elsewhere the host shows no log and no border between conversations, so each state has a random id.
"""

import secrets
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from intentnet import csp
from intentnet.config import Config
from intentnet.csp.state import Belief, Doubt, Evidence, Goal, Handoff, Mode, Source, State, Step, now
from intentnet.operations.agent import visible_run
from intentnet.operations.context import Context, about, served
from intentnet.operations.csp import judge, own_capabilities, state_of_run, store_of
from intentnet.operations.replies import within
from intentnet.problems import IntentnetError, shorten

LIVE_STATE: ContextVar[Callable[[str], Awaitable[State]]] = ContextVar("LIVE_STATE")
"""Reads a session by its id. The DSH plugin sets it."""
_PAGE_CHARS = 5000
Texts = list[str] | None


def _session_state_id(session: str) -> str:
    from intentnet.csp.store import short_id

    return short_id("s", f"dsh:{session}")


def save_session(config: Config, session: str, live: State, *, automatic: bool = False) -> tuple[State, int]:
    from intentnet.csp.changes import merged

    store = store_of(config)
    state = merged(store.notes(_session_state_id(session)), live, may_reopen=False)
    return state, store.save(state, owner=f"dsh:{session}", automatic=automatic)


def _owner(context: Context) -> str:
    return f"{context.caller.host.name}:{context.caller.host.session}"


def _own_id(context: Context, id: str) -> str:
    if context.workspace.is_in_dsh:
        own = _session_state_id(str(context.caller.host.session))
        if id in ("", own):
            return own
    elif not id:
        return f"s{secrets.token_hex(5)}"
    elif store_of(context.workspace.config).owner(id) == _owner(context):
        return id
    raise IntentnetError("unknown_state", f"you have no state '{shorten(id, 40)}'", "Use csp_capture's id.")


async def _extend(context: Context, id: str, *additions: State, done: Texts = None) -> State:
    """Nothing is awaited between reading and saving, so parallel calls lose nothing."""
    from intentnet.csp.changes import forget_run, merged

    config, session = context.workspace.config, str(context.caller.host.session)
    live = await LIVE_STATE.get()(session) if context.workspace.is_in_dsh else None
    store = store_of(config)
    notes = store.get(id) if not live and store.versions(id) else store.notes(id)
    for each in additions:
        if each.source.kind == "run":
            forget_run(notes, each)
        notes = merged(notes, each)
    _settle(notes, done or [])
    if live:
        store.save_notes(notes)
        return save_session(config, session, live)[0]
    notes.captured_at = now()
    store.save(notes, owner=_owner(context))
    return notes


def _settle(notes: State, done: list[str]) -> None:
    from intentnet.csp.files import walk_steps

    tasks: list[Goal | Step] = [*notes.goal_stack, *(step for step, _ in walk_steps(notes.plan_tree))]
    for name in done:
        finished = [each for each in tasks if name in (each.id, each.text)]
        doubts = [each for each in notes.uncertainty if name not in (each.id, each.text)]
        if not finished and len(doubts) == len(notes.uncertainty):
            message = f"'{shorten(name)}' is no goal, step or doubt that you added or accepted"
            raise IntentnetError("unknown_entry", message, "Give its id or its exact text.")
        notes.uncertainty = doubts
        for each in finished:
            each.status = "done"


def _said(goal: str, steps: Texts, beliefs: Texts, doubts: Texts, speaker: str) -> State:
    from intentnet.csp.store import short_id

    def each_of(texts: Texts) -> list[tuple[str, str]]:
        return [(short_id("a", text, 4), text) for text in dict.fromkeys(texts or []) if text.strip()]

    word = [Evidence("agent", speaker)]
    return State(
        "",
        goal_stack=[Goal(*each, evidence=word) for each in each_of([goal])],
        plan_tree=[Step(*each) for each in each_of(steps)],
        belief_set=[Belief(*each, evidence=word) for each in each_of(beliefs)],
        uncertainty=[Doubt(id, "doubt", text, word) for id, text in each_of(doubts)],
    )


@served()
async def csp_capture(
    context: Context,
    *,
    id: Annotated[str, about("A state to add to.")] = "",
    run_id: str = "",
    goal: str = "",
    steps: Annotated[Texts, about("Still to do.")] = None,
    beliefs: Texts = None,
    doubts: Texts = None,
    done: Annotated[Texts, about("Ids or texts of settled goals, steps, doubts.")] = None,
) -> dict[str, Any]:
    """Save your goals, findings and plan for a handoff. In DSH they are read from the session."""
    from intentnet.csp.files import entries, walk_steps
    from intentnet.masking import mask

    said = _said(goal, steps, beliefs, doubts, str(context.caller.host.session))
    if not (id or run_id or context.workspace.is_in_dsh or any(entries(said).values())):
        raise IntentnetError(
            "bad_usage", "there is nothing to capture", "Give a goal and steps, or a run_id."
        )
    id, additions = _own_id(context, id), [said]
    if run_id:
        await visible_run(context, run_id)
        additions.insert(0, await state_of_run(context, run_id))
    state = await _extend(context, id, *additions, done=done)
    left = [step for step, _ in walk_steps(state.plan_tree) if step.status not in ("done", "skipped")]
    texts = mask([f"{step.id}: {step.text}" for step in left[:20]], context.workspace.config.credentials)
    counts = {key: len(each) for key, each in entries(state).items()}
    return {"id": id, "counts": counts, "open_steps": within([shorten(each, 120) for each in texts])}


@served()
async def csp_handoff(
    context: Context,
    *,
    id: Annotated[str, about("From csp_capture. Optional in DSH.")] = "",
    mode: Mode = "transferable",
    continuation_prompt: Annotated[str, about("What to do next, or why blocked.")] = "",
    required_capabilities: Annotated[Texts, about("Tool names, cdp:NAME.")] = None,
    ttl_seconds: int = 3600,
) -> dict[str, Any]:
    """Sign your state for another agent. Gives the id for its csp_accept."""
    config = context.workspace.config
    if not id and not context.workspace.is_in_dsh:
        raise IntentnetError("bad_usage", "give the `id` that csp_capture gave")
    id, store = _own_id(context, id), store_of(config)
    token = csp.create_handoff(
        await _extend(context, id) if context.workspace.is_in_dsh else store.get(id),
        mode=mode,
        continuation_prompt=continuation_prompt,
        required_capabilities=required_capabilities,
        ttl_seconds=ttl_seconds,
        credentials=config.credentials,
    )
    return {"id": store.save_token(token), "mode": mode, "ttl_seconds": ttl_seconds}


@served()
async def csp_accept(
    context: Context,
    *,
    id: str,
    capabilities: Annotated[Texts, about("Outside DSH: your other tools.")] = None,
    offset: Annotated[int | None, about("Read the whole state in pages, from 0.")] = None,
) -> dict[str, Any]:
    """Take over a job by its handoff id: verifies it and briefs you."""
    token = store_of(context.workspace.config).token(id.strip())
    claimed = None if context.workspace.is_in_dsh else capabilities
    verdict = await judge(context, token, [*claimed, *await own_capabilities(context)] if claimed else None)
    if not (skeleton := verdict.skeleton):
        raise IntentnetError(str(verdict.code), str(verdict.error))
    reply: dict[str, Any] = {"ok": True, "mode": skeleton.handoff.mode}
    if offset is not None:
        whole, start = msgspec.json.encode(csp.to_json(skeleton)).decode(), max(offset, 0)
        end = start + _PAGE_CHARS
        return reply | {"data": whole[start:end], "next_offset": end if end < len(whole) else None}
    if skeleton.handoff.mode == "transferable":
        inherited = replace(skeleton, handoff=Handoff(), source=Source(left_out=skeleton.source.left_out))
        reply["state_id"] = (await _extend(context, _own_id(context, ""), inherited)).id
    return reply | {"briefing": csp.briefing(skeleton)}
