"""What clients, workflows and workers send each other, and so what a history holds.

This is a stored format: add fields with defaults, and never change what an existing one means.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct
from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadConverter

from intentnet.engine.failures import Failure

FORMAT = 1
RUN_WORKFLOW = "intentnet.run"
TOOLS_WORKFLOW = "intentnet.tools"
STEP, SEAL, CALL, RESOLVE = "intentnet.step", "intentnet.seal", "intentnet.call", "intentnet.resolve"
REQUEST_SIGNAL = "request"
CARD_MEMO = "run"
RESUMPTION = -1

# A server takes 2 MiB in a payload, 4 MiB in a message and 50 MiB in a history.
PAYLOAD_ROOM = 1_800_000
VALUE_ROOM = 800_000
"""For one result, or the arguments of one call."""
WINDOW_ROOM = 16_000_000
"""For the results of all calls in flight. Each enters the history twice."""
WIDEST_WINDOW = 500

Place = tuple[int, int, int | None]
"""The frame, node and item of a call."""


class _Message(Struct, omit_defaults=True):
    pass


class Parcel(_Message):
    """JSON in one of three forms: as it is, compressed, or by its name in the shared storage."""

    json: Raw = Raw()
    zstd: bytes = b""
    stored: str = ""

    @property
    def size(self) -> int:
        return len(self.json) + len(self.zstd) * 4 // 3 + len(self.stored) + 20


class Card(_Message):
    """The workflow's memo, from which runs are listed without reading their histories."""

    graph: str
    session: str | None
    has_file: bool
    started: float
    stopped: float
    status: str = "running"
    pending: int = 0
    trouble: str = ""
    """Why it is `interrupted`."""


class Journey(_Message):
    """The workflow's input: the whole run so far, so that it outlives the histories before it."""

    format: int
    card: Card
    program: Parcel
    past: list[Parcel]
    worker_timeout: float


class Request(_Message):
    """An answer to an item, a cancellation or a resumption."""

    id: str
    item: int
    answer: str = ""
    result: Parcel | None = None


class Order(_Message):
    place: Place
    tool: str
    args: Parcel
    timeout: float
    room: int
    """For its result."""


class Outcome(_Message):
    """With no field set, the worker was lost."""

    result: Parcel | None = None
    failure: Failure | None = None
    unstorable: str | None = None


class Turn(_Message):
    """What has happened since the last step. It is not recorded."""

    outcomes: list[tuple[Place, Outcome]]
    requests: list[Request]
    may_call: bool
    token: str
    """Names the scheduler that the last step left on its worker. Without it, the next two are given."""
    program: Parcel | None = None
    past: list[Parcel] = []


class Step(_Message, tag="step"):
    """What the scheduler made of a turn."""

    events: Parcel | None = None
    orders: list[Order] = []
    status: str = "running"
    pending: int = 0
    wake: float | None = None
    """Seconds until a delay or backoff is over."""
    token: str = ""
    is_void: bool = False
    """The worker did not know the token."""
    is_paused: bool = False
    """The turn allowed no calls."""
    is_full: bool = False
    """It had no room for more calls, so another step is due at once."""


class Sealed(_Message, tag="sealed"):
    events: Parcel


def size_of(message: Any) -> int:
    return len(msgspec.json.encode(message))


def to_payload(value: Any) -> Payload:
    return Payload(metadata={"encoding": b"json/plain"}, data=msgspec.json.encode(value))


class Converter(PayloadConverter):
    def to_payloads(self, values: Sequence[Any]) -> list[Payload]:
        return list(map(to_payload, values))

    def from_payloads(self, payloads: Sequence[Payload], type_hints: list[type] | None = None) -> list[Any]:
        hints: list[Any] = type_hints or [Any] * len(payloads)
        return [msgspec.json.decode(each.data, type=hint) for each, hint in zip(payloads, hints, strict=True)]
