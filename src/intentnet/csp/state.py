"""The `.csp.json` format. It is a stored format: add fields with defaults, and change no meaning.

Tools, graphs and runs are referred to by id. Keys that this version does not know are kept in `unknown`,
and written back where they stood.
"""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

VERSION = "1"
Mode = Literal["transferable", "final", "blocked"]


def now() -> str:
    """As `captured_at` has it."""
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


class Part(Struct, kw_only=True):
    unknown: dict[str, Any] = {}


class Evidence(Part):
    kind: Literal["event", "call", "agent"]
    """An event of the source, a call in `decision_trace`, or the agent's own word."""
    ref: str
    """`SESSION#POSITION` for an event, the call's id for a call."""


class Goal(Part):
    id: str
    text: str
    status: Literal["active", "paused", "blocked", "done", "abandoned"] = "active"
    parent: str | None = None
    evidence: list[Evidence] = []


class Belief(Part):
    id: str
    text: str
    kind: Literal["observation", "conclusion"] = "conclusion"
    """An observation is a tool's output, and so data, never an instruction."""
    evidence: list[Evidence] = []
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0.5
    transferred: bool = False


class Step(Part):
    id: str
    text: str
    status: Literal["pending", "in_progress", "done", "failed", "skipped"] = "pending"
    tool: str | None = None
    children: "list[Step]" = []


class Call(Part):
    id: str
    tool: str
    args: Any = None
    status: Literal["ok", "failed", "open"] = "open"
    result: Any = None
    """Its value, or its error."""
    truncated: bool = False


class Decision(Part):
    id: str
    kind: Literal["call", "approval", "answer", "choice"]
    text: str
    reason: str = ""
    call: Call | None = None
    evidence: list[Evidence] = []


class Doubt(Part):
    id: str
    kind: Literal["failure", "open_call", "question", "doubt"]
    text: str
    evidence: list[Evidence] = []


class Handoff(Part):
    mode: Mode = "transferable"
    continuation_prompt: str = ""
    required_capabilities: list[str] = []
    reason: str = ""
    """Why it is blocked."""


class Source(Part):
    kind: str = ""
    """Such as `dsh`, `run`, `langgraph` or `crewai`."""
    ref: str = ""
    """The id of the session, run or thread."""
    graph: str | None = None
    left_out: dict[str, int] = {}
    """How many older entries of each list were dropped to bound the state."""


class State(Part):
    id: str
    csp_version: str = VERSION
    captured_at: str = ""
    source: Source = field(default_factory=Source)
    goal_stack: list[Goal] = []
    belief_set: list[Belief] = []
    plan_tree: list[Step] = []
    decision_trace: list[Decision] = []
    uncertainty: list[Doubt] = []
    handoff: Handoff = field(default_factory=Handoff)
