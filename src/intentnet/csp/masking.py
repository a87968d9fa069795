"""Takes secrets out of a state for good."""

from typing import Any

from intentnet.credentials import Credentials
from intentnet.csp.arguments import check_state
from intentnet.csp.files import load_state, to_json
from intentnet.csp.state import State
from intentnet.masking import mask


def masked(state: State, credentials: Credentials | None = None) -> State:
    return load_state(masked_json(state, credentials))


def masked_json(state: State, credentials: Credentials | None = None) -> dict[str, Any]:
    check_state(state, credentials)
    data: dict[str, Any] = mask(to_json(state), credentials)
    return data
