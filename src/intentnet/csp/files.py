"""States to and from JSON. Loading builds plain data only, and keeps the keys that it does not know."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from intentnet.csp.arguments import check_state, require
from intentnet.csp.state import VERSION, Belief, Decision, Doubt, Goal, Part, State, Step
from intentnet.documents import Document, conform, parse_document, plain_json, read_text
from intentnet.folders import write_whole
from intentnet.problems import IntentnetError, Problem, shorten, unwritable

GENERIC = "csp-generic"
LISTS = ("goal_stack", "belief_set", "plan_tree", "decision_trace", "uncertainty")
_INNER = (*LISTS, "source", "handoff", "evidence", "children", "call")


def load_state(source: str | os.PathLike[str] | Mapping[str, Any]) -> State:
    if isinstance(source, str | os.PathLike):
        return parse_state(read_text(Path(source)), os.fspath(source))
    require("source", source, Mapping, "a file's path or a mapping")
    return _state_in(Document(plain_json(source, None)))


def parse_state(text: str, name: str) -> State:
    return _state_in(parse_document(text, name, "json"))


def _state_in(document: Document) -> State:
    data = document.data
    if isinstance(data, dict) and data.get("format") == GENERIC and "plan_tree" not in data:
        # Read as a state, an export would be an empty one with unknown keys.
        from intentnet.csp.generic import generic_to_csp

        return generic_to_csp(data)
    if isinstance(data, dict) and str(data.get("csp_version", VERSION)).partition(".")[0] != VERSION:
        message = f"it has version {shorten(str(data['csp_version']), 20)}, and this release reads {VERSION}"
        raise IntentnetError("unknown_csp_version", message, file=document.file)
    state, problems = conform(Document(_without_our_key(data), document.file, document.text), State)
    if problems:
        raise IntentnetError.of(problems)
    _keep_unknown(state, data)
    return state


def _without_our_key(data: Any) -> Any:
    """In a file, `unknown` is a key like any other that we do not know."""
    if isinstance(data, list):
        return [_without_our_key(each) for each in data]
    if isinstance(data, dict):
        return {k: _without_our_key(v) if k in _INNER else v for k, v in data.items() if k != "unknown"}
    return data


def _keep_unknown(value: Any, data: Any) -> None:
    if isinstance(value, list):
        for pair in zip(value, data, strict=True):
            _keep_unknown(*pair)
    elif isinstance(value, Part):
        for key, item in data.items():
            if key == "unknown" or key not in value.__struct_fields__:
                value.unknown[key] = item
            elif key in _INNER:
                _keep_unknown(getattr(value, key), item)


def to_json(state: State) -> dict[str, Any]:
    check_state(state)
    data: dict[str, Any] = _plain(state)
    return data


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, Part):
        known = {key: _plain(getattr(value, key)) for key in value.__struct_fields__ if key != "unknown"}
        return known | {key: item for key, item in value.unknown.items() if key not in known}
    return value


def file_bytes(data: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(data)) + b"\n"


def walk_steps(steps: list[Step], above: tuple[Step, ...] = ()) -> Iterator[tuple[Step, tuple[Step, ...]]]:
    """Each step in reading order, with its ancestors."""
    for step in steps:
        yield step, above
        yield from walk_steps(step.children, (*above, step))


def entries(state: State) -> dict[str, list[Goal | Belief | Step | Decision | Doubt]]:
    """Each list by its key, with the plan flattened."""
    found = {key: getattr(state, key) for key in LISTS}
    return found | {"plan_tree": [step for step, _ in walk_steps(state.plan_tree)]}


def loose_ends(state: State, file: str | None = None) -> list[Problem]:
    """Warnings about ids that are used twice or lead nowhere."""
    goals = {each.id for each in state.goal_stack}
    calls = {each.call.id for each in state.decision_trace if each.call}
    found = []
    for key, items in entries(state).items():
        counts = Counter(each.id for each in items)
        found += [
            ("duplicate_id", key, f"the id '{id}' is used {n} times") for id, n in counts.items() if n > 1
        ]
        for each in items:
            if isinstance(each, Goal) and each.parent and each.parent not in goals:
                found.append(("unknown_goal", key, f"'{each.id}' has the unknown parent '{each.parent}'"))
            if not isinstance(each, Step) and not state.source.left_out:
                found += [
                    ("unknown_call", key, f"'{each.id}' cites the unknown call '{cited.ref}'")
                    for cited in each.evidence
                    if cited.kind == "call" and cited.ref not in calls
                ]
    return [Problem(code, shorten(text), key, severity="warning", file=file) for code, key, text in found]


def json_schema() -> dict[str, Any]:
    _, parts = msgspec.json.schema_components([State])
    for part in parts.values():
        del part["properties"]["unknown"]
    root: dict[str, Any] = parts.pop("State")
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return head | root | {"title": f"intentnet cognitive state, version {VERSION}", "$defs": parts}


def save_file(path: Path, content: bytes, *, replace: bool, private: bool = True) -> bool:
    """False if the file exists and is to stay."""
    try:
        write_whole(path, content, private=private, publish=os.replace if replace else os.link)
    except OSError as error:
        # The same error comes when a file stands where a folder is needed.
        if isinstance(error, FileExistsError) and path.exists():
            return False
        raise unwritable(path, error) from None
    return True
