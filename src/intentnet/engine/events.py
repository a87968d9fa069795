"""What the journal holds. Feeding a run's events to a new scheduler, in order, restores the run.

This is a stored format: add fields with defaults, and never change what an existing one means.
"""

from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct


class Gathered(Struct, tag="gathered", omit_defaults=True):
    """A list of other values or, with `keys`, an object of them."""

    members: "list[Ref | None]"
    keys: list[str] | None = None


class Masked(Struct, tag="masked"):
    """A value in which labels stand for credentials."""

    value: "Ref"


Ref = tuple[Any] | int | Gathered | Masked
"""A value: a small one in a list of one, the number of a `Value` event, or one made of others."""

Answer = Literal["approve", "reject", "retry", "done", "fail"]
Cause = Literal["review", "edge", "draft", "repeat", "doubt"]


class _Event(Struct, tag=str.lower, omit_defaults=True, gc=False):
    at: float
    """Seconds since the epoch."""


class Started(_Event):
    input: Ref
    trusted: bool
    max_parallel: int
    max_loops: int
    config: str | None
    host: str


class Value(_Event):
    number: int
    digest: bytes
    json: Raw
    parts: dict[str, int] = {}
    """Large members, by key or index. They are values of their own, and null in `json`."""


class _NodeEvent(_Event):
    node: str
    frame: int = 0
    """0 is the run's own graph; each entry into a subgraph takes the next number."""
    item: int | None = None


class Admitted(_NodeEvent):
    """The node's guard holds and, with `for_each`, these are its items."""

    items: Ref | None = None
    count: int = 0


class Refused(_NodeEvent):
    """The node, or one item, makes no call."""

    reason: str = ""
    error: str | None = None
    """Set when an evaluation failed."""
    missing: str | None = None
    """Set when it read the result of this node, which has none. With neither set, its guard was false."""


class Judged(_Event):
    edge: int
    taken: bool
    frame: int = 0
    error: str | None = None
    missing: str | None = None


class Delayed(_NodeEvent):
    pass


class Held(_NodeEvent):
    args: Ref | None = None
    cause: Cause = "review"


class Sent(_NodeEvent):
    """A call is about to be made, or a subgraph entered."""

    args: Ref | None = None
    reason: str = ""
    reused: bool = False
    """No call is made: an earlier run's result follows."""


class Returned(_NodeEvent):
    result: Ref | None = None


class Failed(_NodeEvent):
    reason: str = ""
    error: str = ""
    unknown: bool = False
    """The call may have taken effect."""
    result: Ref | None = None
    """The result that the node's `check` turned down."""


class Lost(_NodeEvent):
    """The worker that had the call went away, so its outcome is unknown."""


class Produced(_Event):
    """The run's `output` was evaluated."""

    output: Ref | None = None
    error: str | None = None


class Answered(_Event):
    number: int
    answer: Answer
    result: Ref | None = None


class Recovered(_Event):
    """A new executor took over. Calls that were in flight have an unknown outcome."""


class Retried(_Event):
    """The run had failed and was resumed."""


class Cancelled(_Event):
    pass


class Offer(Struct, omit_defaults=True):
    place: str
    call: bytes
    """A digest of the tool and its arguments."""
    result: Ref | None = None
    wrote: bool = False


class Offered(_Event):
    """What an earlier run did, for `--reuse`."""

    run_id: str
    offers: list[Offer]
    edited: list[str]
    """Nodes after which nothing is taken over."""
    excluded: list[str]
    """Nodes that are not taken over themselves, either."""


class Decided(_NodeEvent):
    """A decision of the scheduler, written for readers. A replay makes it again."""

    status: str = ""
    reason: str = ""


class Stopped(_Event):
    status: str


Event = (
    Started | Value | Admitted | Refused | Judged | Delayed | Held | Sent | Returned | Failed | Lost
    | Produced | Answered | Recovered | Retried | Cancelled | Offered | Decided | Stopped
)  # fmt: skip
CallEvent = Refused | Delayed | Held | Sent | Returned | Failed | Lost

decode_events = msgspec.json.Decoder(list[Event]).decode
