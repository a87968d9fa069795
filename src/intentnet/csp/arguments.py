"""Checks of what callers of the public functions pass, so that a slip is named where it is made."""

from collections.abc import Iterable
from types import UnionType
from typing import Any

from intentnet.credentials import Credentials
from intentnet.csp.state import State
from intentnet.problems import IntentnetError


def require(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise IntentnetError("bad_usage", f"`{name}` must be {wanted}, not {type(value).__name__}")


def check_state(state: object, credentials: object = None) -> None:
    require("state", state, State, "a State, such as `load_state` gives")
    require("credentials", credentials, Credentials | None, "a config's `credentials`")


def list_of_names(name: str, given: Any) -> list[str]:
    """A lone string is one name."""
    require(name, given, Iterable, "a list of names")
    names = [given] if isinstance(given, str) else list(given)
    for at, each in enumerate(names):
        require(f"{name}[{at}]", each, str, "text")
    return names
