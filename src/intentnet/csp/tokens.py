"""Handoff tokens: compact JWS, signed with Ed25519, whose `csp` claim is the masked state.

This is a stored format. Nothing in a token is believed before its signature is checked.
"""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import jwt
import msgspec
from msgspec import Struct

from intentnet import limits
from intentnet.credentials import Credentials
from intentnet.csp import keys
from intentnet.csp.arguments import check_state, list_of_names
from intentnet.csp.files import load_state, to_json
from intentnet.csp.state import Mode, State
from intentnet.masking import mask
from intentnet.problems import IntentnetError, listing, printable, shorten

TTL_SECONDS = 3600
_TYPE = "csp+jwt"


class _Carrier(msgspec.Struct):
    token: str


class Verdict(Struct):
    ok: bool
    skeleton: State | None = None
    """The whole state, with its beliefs marked `transferred`. `handoff.mode` says if it may be continued."""
    error: str | None = None
    code: str | None = None


def create_handoff(
    state: State,
    *,
    mode: Mode | None = None,
    continuation_prompt: str | None = None,
    required_capabilities: Iterable[str] | None = None,
    ttl_seconds: int = TTL_SECONDS,
    reason: str | None = None,
    credentials: Credentials | None = None,
) -> str:
    """What is not given comes from `state.handoff`, whose mode is `transferable` by default."""
    check_state(state, credentials)
    if type(ttl_seconds) is not int or ttl_seconds < 1:
        raise IntentnetError("bad_usage", "`ttl_seconds` must be a whole number above 0")
    needs = required_capabilities
    given = {
        "mode": mode,
        "continuation_prompt": continuation_prompt,
        "required_capabilities": None if needs is None else list_of_names("required_capabilities", needs),
        "reason": reason,
    }
    data = to_json(state)
    data["handoff"] |= {key: value for key, value in given.items() if value is not None}
    now, key = int(time.time()), keys.signing_key()
    claims = {"iat": now, "exp": now + ttl_seconds, "csp": to_json(load_state(mask(data, credentials)))}
    token = jwt.encode(claims, key, "EdDSA", {"typ": _TYPE, "kid": keys.public_jwk(key.public_key())["kid"]})
    _check_size(token)
    return token


def verify_handoff(token: str, *, capabilities: Iterable[str] | None = None) -> Verdict:
    """`capabilities` are the receiver's tool names and `cdp:NAME` ids."""
    offered = [] if capabilities is None else list_of_names("capabilities", capabilities)
    try:
        skeleton = open_handoff(token)
        check_capabilities(skeleton, offered)
    except IntentnetError as error:
        return refusal(error)
    return Verdict(True, skeleton)


def refusal(error: IntentnetError) -> Verdict:
    first = error.problems[0]
    message = ": ".join(filter(None, [first.file, first.path, first.message]))
    return Verdict(False, None, ". ".join(filter(None, [message, first.suggestion])), error.code)


def bare_token(text: str) -> str:
    """A token may come as a JSON string, as `handoff --json` prints it, or in lines that mail has wrapped."""
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        carried = msgspec.json.decode(text, type=str | _Carrier)
        text = carried if isinstance(carried, str) else carried.token
    return "".join(text.split())


def open_handoff(token: str) -> State:
    """Checks all but the capabilities."""
    if not isinstance(token, str):  # it comes from outside, so it is refused like any other bad token
        raise IntentnetError("malformed_token", f"a handoff token is text, not {type(token).__name__}")
    _check_size(token)
    skeleton = load_state(_claims(bare_token(token))["csp"])
    if skeleton.handoff.mode == "blocked":
        why = skeleton.handoff.reason or skeleton.handoff.continuation_prompt or "no reason was given"
        raise IntentnetError("blocked_handoff", f"the sender blocked this handoff: {shorten(why, 500)}")
    for belief in skeleton.belief_set:
        belief.transferred = True
    return skeleton


def _check_size(token: str) -> None:
    if len(token) > limits.FILE_BYTES:
        message = f"the token is over the limit of {limits.FILE_BYTES // limits.MB} MB"
        raise IntentnetError("token_too_large", message)


def _claims(token: str) -> dict[str, Any]:
    try:
        # The library would decode the whole payload to read the header.
        header = jwt.get_unverified_header(token.partition(".")[0] + "..")
        if token.count(".") != 2:
            raise jwt.DecodeError
    except (jwt.InvalidTokenError, ValueError, RecursionError):
        raise IntentnetError("malformed_token", "this is not a handoff token, or not all of one") from None
    if header.get("alg") != "EdDSA" or token.endswith("."):
        raise IntentnetError("unsigned_token", "the token has no Ed25519 signature")
    if not (key := keys.accepted_key(header.get("kid"))):
        message = f"the token's key {printable(shorten(str(header.get('kid')), 50))} is not trusted"
        hint = "The user can run `intentnet csp keys trust` with the sender's exported key."
        raise IntentnetError("untrusted_key", message, hint)
    try:
        # A sender's clock may be ahead of ours, so `iat` is not held against the token.
        claims = jwt.decode(token, key, ["EdDSA"], options={"require": ["exp"], "verify_iat": False})
    except jwt.ExpiredSignatureError:
        raise IntentnetError("expired_token", "the token has expired", "Ask for a new handoff.") from None
    except (jwt.DecodeError, ValueError):
        raise IntentnetError("altered_token", "the token was altered after it was signed") from None
    except jwt.InvalidTokenError as error:
        raise IntentnetError("malformed_token", f"this is not a handoff token: {error}") from None
    if header.get("typ") != _TYPE or not isinstance(claims.get("csp"), dict):
        raise IntentnetError("malformed_token", "the token is signed, but holds no handoff")
    return claims


def check_capabilities(state: State, capabilities: Iterable[str]) -> None:
    offered = {name for each in capabilities for name in _names(each)}
    if missing := [each for each in state.handoff.required_capabilities if _spelt(each) not in offered]:
        raise IntentnetError("missing_capabilities", f"the receiver lacks: {listing(missing)}")


def _spelt(name: str) -> str:
    return re.sub(r"^(?:dsh:)?mcp__(.+?)__", r"mcp::\1:", name)


def _names(capability: str) -> set[str]:
    """A requirement may leave out a version, or where a tool comes from."""
    full = _spelt(capability)
    names = {full, re.sub(r"@v\d+$", "", full)}
    return names if full.startswith("cdp:") else names | {full.rpartition(":")[2]}
