"""Cognitive states, for persons. `intentnet.csp` loads its parts, and cryptography, when they are needed."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from intentnet import csp
from intentnet.csp.state import Mode, State
from intentnet.documents import read_document, read_text
from intentnet.operations.context import SERVED, Context, about, operation
from intentnet.operations.graphs import Validation
from intentnet.problems import IntentnetError, has_errors, shorten

if TYPE_CHECKING:
    from intentnet.config import Config
    from intentnet.csp.store import Store

StateSource = Annotated[
    str | Path | State | Mapping[str, Any], about("A .csp.json file, a DSH log, a stored id, or ID@VERSION.")
]
Names = str | list[str] | None


def store_of(config: "Config") -> "Store":
    from intentnet.csp.store import Store

    return Store(config)


def _is_file(name: str | Path) -> bool:
    return isinstance(name, Path) or name.lower().endswith(".json") or os.path.isfile(name)  # noqa: PTH113


def _is_log(name: str) -> bool:
    """A bare name stays a stored id, even beside the session's folder of that name."""
    is_folder = Path(name).name != name and os.path.isdir(name)  # noqa: PTH112
    return is_folder or name.lower().endswith((".jsonl", ".jsonl.zstd"))


def _state(context: Context, source: StateSource) -> State:
    if isinstance(source, State):
        return source
    if not isinstance(source, Mapping) and _is_log(os.fspath(source)):
        return csp.dsh_to_csp(source)
    if isinstance(source, Mapping) or _is_file(source):
        return csp.load_state(source)
    return store_of(context.workspace.config).get(str(source))


def _shown(context: Context, state: State) -> dict[str, Any]:
    return csp.to_json(csp.masked(state, context.workspace.config.credentials))


def _names(names: Names) -> list[str] | None:
    return [each.strip() for each in names.split(",") if each.strip()] if isinstance(names, str) else names


async def state_of_run(context: Context, run_id: str) -> State:
    runs = context.workspace.runs
    intent = (await runs.log(run_id)).program.root.part.findings.document.data["intent"]
    return csp.run_to_csp(await runs.show(run_id), intent)


async def own_capabilities(context: Context) -> list[str]:
    tools = await context.workspace.catalogue.list()
    return [
        *(each.name for each in tools),
        *(f"cdp:{each.semantics.id}" for each in tools if each.semantics),
        *(name for name, each in SERVED.items() if each.is_offered(context.workspace.config)),
    ]


async def judge(context: Context, token: str, capabilities: Iterable[str] | None) -> "csp.Verdict":
    """Without `capabilities` the catalogue's count, and it is asked only if the handoff requires any."""
    from intentnet.csp import tokens

    try:
        skeleton = await asyncio.to_thread(tokens.open_handoff, token)
        if skeleton.handoff.required_capabilities:
            offered = await own_capabilities(context) if capabilities is None else capabilities
            tokens.check_capabilities(skeleton, offered)
    except IntentnetError as error:
        return tokens.refusal(error)
    return csp.Verdict(True, csp.masked(skeleton, context.workspace.config.credentials))


@operation
async def import_state(
    context: Context,
    source: Annotated[str | Path, about("A DSH session log, a run's id, or a state's .json file.")],
) -> dict[str, Any]:
    """Turn a session or a run into a state, and store it."""
    if Path(source).suffix.lower() == ".json":
        state = csp.load_state(source)
    elif isinstance(source, Path) or os.path.exists(source) or not source.replace("-", "").isalnum():  # noqa: PTH110
        state = await asyncio.to_thread(csp.dsh_to_csp, Path(source))
    else:
        state = await state_of_run(context, source)
    store = store_of(context.workspace.config)
    return csp.to_json(store.get(f"{state.id}@{store.save(state)}"))


@operation
async def show_state(context: Context, state: StateSource) -> dict[str, Any]:
    """Show a state."""
    return _shown(context, _state(context, state))


@operation
async def list_states(
    context: Context, *, limit: Annotated[int, about("Show at most this many.")] = 20
) -> list[dict[str, Any]]:
    """List the stored states, the newest first."""
    return store_of(context.workspace.config).summaries(limit)


@operation
async def diff_states(context: Context, before: StateSource, after: StateSource) -> list[dict[str, Any]]:
    """Show what was added, removed and changed between two states or versions."""
    from intentnet.csp.changes import diff

    credentials = context.workspace.config.credentials
    return diff(*(csp.masked(_state(context, each), credentials) for each in (before, after)))


@operation
async def validate_states(context: Context, *states: StateSource) -> Validation:
    """Check states, and report every problem."""
    from intentnet.csp.files import loose_ends

    if not states:
        raise IntentnetError("bad_usage", "name a state to check")
    problems = []
    for each in states:
        try:
            problems += loose_ends(_state(context, each), str(each) if isinstance(each, str | Path) else None)
        except IntentnetError as error:
            problems += error.problems
    return Validation(not has_errors(problems), problems)


@operation
async def export_state(
    context: Context,
    state: StateSource,
    *,
    format: Annotated[Literal["generic", "markdown", "csp"], about("What to write.")] = "generic",
    size: Annotated[int, about("The most bytes of Markdown.")] = 8000,
) -> dict[str, Any] | str:
    """Write a state out for another program or agent, with its secrets masked."""
    found, credentials = _state(context, state), context.workspace.config.credentials
    if format == "markdown":
        return csp.briefing(found, size, credentials=credentials)
    return (
        csp.csp_to_generic(found, credentials=credentials) if format == "generic" else _shown(context, found)
    )


@operation
async def hand_off(
    context: Context,
    state: StateSource,
    *,
    mode: Annotated[Mode | None, about("By default the state's own, which starts as transferable.")] = None,
    continuation_prompt: Annotated[str | None, about("What the receiver should do next.")] = None,
    required_capabilities: Annotated[Names, about("Tools and cdp:NAME ids, between commas.")] = None,
    ttl_seconds: Annotated[int, about("How long the token is good for.")] = 3600,
    reason: Annotated[str | None, about("Why it is blocked.")] = None,
) -> dict[str, str]:
    """Sign a state. An agent here takes it over by the short id, and one elsewhere by the token."""
    token = csp.create_handoff(
        _state(context, state),
        mode=mode,
        continuation_prompt=continuation_prompt,
        required_capabilities=_names(required_capabilities),
        ttl_seconds=ttl_seconds,
        reason=reason,
        credentials=context.workspace.config.credentials,
    )
    return {"id": store_of(context.workspace.config).save_token(token), "token": token}


@operation
async def verify_handoff(
    context: Context,
    token: Annotated[str, about("A token, @FILE that holds one, or a handoff's id.")],
    *,
    capabilities: Annotated[Names, about("The receiver's, between commas. Default: the tools here.")] = None,
) -> dict[str, Any]:
    """Check a handoff. A genuine one is stored, so that an agent here can accept it by its id."""
    is_file = token.startswith("@") or os.path.isfile(token)  # noqa: PTH113
    return await verified(
        context, read_text(Path(token.removeprefix("@"))) if is_file else token, capabilities
    )


async def verified(context: Context, token_or_id: str, capabilities: Names) -> dict[str, Any]:
    from intentnet.csp.store import is_handoff_id
    from intentnet.csp.tokens import bare_token

    store = store_of(context.workspace.config)
    token = store.token(token_or_id) if is_handoff_id(token_or_id) else bare_token(token_or_id)
    verdict = await judge(context, token, _names(capabilities))
    # The agent that is to accept it may have the tools that this caller lacks.
    is_genuine = verdict.ok or verdict.code == "missing_capabilities"
    return {
        "ok": verdict.ok,
        "skeleton": verdict.skeleton and csp.to_json(verdict.skeleton),
        "error": verdict.error,
        "code": verdict.code,
        "id": store.save_token(token) if is_genuine else None,
    }


@operation
async def export_key(context: Context) -> dict[str, str]:
    """Print your public key, for a receiver to trust."""
    from intentnet.csp import keys

    return keys.export_key()


@operation
async def trust_key(
    context: Context,
    key: Annotated[str | Path | dict[str, Any], about("The file that the sender exported.")],
    *,
    name: Annotated[str, about("Whose it is.")] = "",
) -> dict[str, str]:
    """Accept handoffs that are signed with a sender's key."""
    from intentnet.csp import keys

    return keys.trust_key(key if isinstance(key, dict) else read_document(Path(key)).data, shorten(name))


@operation
async def list_keys(context: Context) -> list[dict[str, Any]]:
    """List the keys whose handoffs are accepted. To stop trusting one, delete its file."""
    from intentnet.csp import keys

    return keys.list_keys()
