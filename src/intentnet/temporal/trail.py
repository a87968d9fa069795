"""Reads a run out of its workflow's history, as far as it has come and then as it goes on.

No worker is asked, so a run can be read while there is none.
"""

import re
from contextlib import suppress
from typing import Self

import msgspec
from msgspec.structs import replace
from temporalio.api.common.v1 import Memo, WorkflowExecution
from temporalio.api.enums.v1 import EventType, WorkflowExecutionStatus
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.api.workflowservice.v1 import GetWorkflowExecutionHistoryRequest

from intentnet.engine import events
from intentnet.engine.log import RunLog
from intentnet.engine.runs import ENDED
from intentnet.problems import IntentnetError, shorten
from intentnet.temporal import messages
from intentnet.temporal.connection import Connection
from intentnet.temporal.messages import Card, Journey, Request, Sealed, Step
from intentnet.temporal.parcels import Parcels

RUN_ID = re.compile(r"r-[0-9a-f]{12}")
_decode_result = msgspec.json.Decoder(Step | Sealed).decode
_STOPPED_FROM_OUTSIDE = (
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED,
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_TIMED_OUT,
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED,
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED,
)


def unknown_run(run_id: str) -> IntentnetError:
    hint = (
        "`intentnet runs list` shows the runs of this task queue. Runs of a local journal are not among them."
    )
    return IntentnetError("unknown_run", f"there is no run '{shorten(run_id)}'", hint)


def card_in(memo: Memo) -> Card:
    return msgspec.json.decode(memo.fields[messages.CARD_MEMO].data, type=Card)


def card_of(info: WorkflowExecutionInfo) -> Card:
    card = card_in(info.memo)
    if info.status == WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_RUNNING:
        return card
    return replace(card, status=card.status if card.status in ENDED else "cancelled", pending=0)


async def describe(connection: Connection, run_id: str) -> WorkflowExecutionInfo:
    if RUN_ID.fullmatch(run_id):
        with connection.explained(unknown_run(run_id)):
            info = (await (await connection.client()).get_workflow_handle(run_id).describe()).raw_info
        if info.type.name == messages.RUN_WORKFLOW and info.task_queue == connection.settings.task_queue:
            return info
    raise unknown_run(run_id)


class Trail:
    card: Card

    def __init__(self, connection: Connection, parcels: Parcels, run_id: str, history_id: str = ""):
        self.run_id = run_id
        self.program = b""
        self.batches: list[bytes] = []
        self.requests_seen: set[str] = set()
        self.is_closed = False
        self._connection = connection
        self._parcels = parcels
        self.history_id = history_id
        self._page = b""
        self._position = 0

    @classmethod
    async def read(cls, connection: Connection, parcels: Parcels, run_id: str) -> Self:
        info = await describe(connection, run_id)
        trail = cls(connection, parcels, run_id, info.execution.run_id)
        while trail._position < info.history_length and trail.history_id == info.execution.run_id:
            await trail.read_on()
        return trail

    def know_start(self, card: Card, program: bytes, batches: list[bytes]) -> None:
        self.card, self.program, self.batches = card, program, batches

    def log(self) -> RunLog:
        return RunLog(self.run_id, self.card.graph, self.card.status, self.program, self.batches)

    async def read_on(self) -> bool:
        """The next page. It waits some seconds for one, and is false if none came."""
        request = GetWorkflowExecutionHistoryRequest(
            namespace=self._connection.settings.namespace,
            execution=WorkflowExecution(workflow_id=self.run_id, run_id=self.history_id),
            next_page_token=self._page,
            wait_new_event=True,
        )
        service = (await self._connection.client()).workflow_service
        with self._connection.explained(unknown_run(self.run_id)):
            page = await service.get_workflow_execution_history(request, retry=True)
        self._page = page.next_page_token
        for event in page.history.events:
            self._position = event.event_id
            await self.take(event)
        return bool(page.history.events)

    async def take(self, event: HistoryEvent) -> None:
        match event.event_type:
            case EventType.EVENT_TYPE_MARKER_RECORDED:  # how the SDK records what a local activity gave
                details = event.marker_recorded_event_attributes.details
                for payload in details["result"].payloads if "result" in details else ():
                    if isinstance(step := _decode_result(payload.data), Step) and step.events:
                        self.batches.append(await self._parcels.unpack(self.run_id, step.events))
            case EventType.EVENT_TYPE_WORKFLOW_PROPERTIES_MODIFIED:
                self.card = card_in(event.workflow_properties_modified_event_attributes.upserted_memo)
            case EventType.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED:
                signal = event.workflow_execution_signaled_event_attributes
                if signal.signal_name == messages.REQUEST_SIGNAL and signal.input.payloads:
                    self._note_request(signal.input.payloads[0].data)
            case EventType.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED if not self.program:
                await self._begin(event.workflow_execution_started_event_attributes.input.payloads[0].data)
            case EventType.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW:
                following = event.workflow_execution_continued_as_new_event_attributes.new_execution_run_id
                self.history_id, self._page = following, b""
            case EventType.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED:
                self.is_closed = True
            case stopped if stopped in _STOPPED_FROM_OUTSIDE:
                self.is_closed = True
                if self.card.status not in ENDED:
                    self.card = replace(self.card, status="cancelled")
                    self.batches.append(msgspec.json.encode([events.Cancelled(event.event_time.seconds)]))

    def _note_request(self, encoded: bytes) -> None:
        with suppress(msgspec.DecodeError):  # the workflow drops such a signal too
            self.requests_seen.add(msgspec.json.decode(encoded, type=Request).id)
            # The workflow shows its status anew after each request, so until then it is at work.
            self.card = replace(self.card, status="running")

    async def _begin(self, input: bytes) -> None:
        journey = msgspec.json.decode(input, type=Journey)
        if journey.format > messages.FORMAT:
            raise IntentnetError(
                "newer_format", f"run {self.run_id} was started by a newer intentnet", "Upgrade."
            )
        program, *batches = [
            await self._parcels.unpack(self.run_id, each) for each in (journey.program, *journey.past)
        ]
        self.know_start(journey.card, program, batches)
