"""Runs that Temporal keeps and workers execute. They go on whether or not anyone waits for them."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest

from intentnet.config import Config
from intentnet.config.settings import Temporal
from intentnet.engine.answers import item_number, require_same, storable_result
from intentnet.engine.events import Answer
from intentnet.engine.log import RunLog
from intentnet.engine.program import Tools, has_file
from intentnet.engine.report import Run, RunSummary, summary_of
from intentnet.engine.runs import (
    ENDED,
    FINAL,
    Host,
    Launch,
    Standing,
    has_ended,
    network_closed,
    was_cancelled,
)
from intentnet.engine.starting import begin, edits_since
from intentnet.graph.model import split_version
from intentnet.journal.store import CANCELLATION
from intentnet.problems import IntentnetError, Problem
from intentnet.temporal import listing, messages
from intentnet.temporal.connection import Connection
from intentnet.temporal.following import Follower
from intentnet.temporal.messages import Card, Journey, Request
from intentnet.temporal.parcels import Parcels
from intentnet.temporal.tools import tools_for_workers
from intentnet.temporal.trail import Trail, card_of, describe
from intentnet.tools.catalogue import Catalogue

_SECONDS_FOR_A_CANCELLATION = 10


class TemporalRuns:
    def __init__(self, config: Config, settings: Temporal, catalogue: Catalogue):
        window = min(config.executor.max_parallel, messages.WIDEST_WINDOW)
        self._config = replace(config, executor=replace(config.executor, max_parallel=window))
        self._settings = settings
        self._catalogue = catalogue
        self._connection = Connection(settings, config.credentials)
        self._parcels = Parcels(settings, config.credentials)
        self._following: set[asyncio.Task[None]] = set()
        self._touched: deque[str] = deque(maxlen=8)

    async def interrupt(self) -> None:
        following, self._following = self._following, set()
        for task in following:
            task.cancel()
        await asyncio.gather(*following, return_exceptions=True)

    def close(self) -> None:
        """The SDK's client needs no closing."""

    async def tools(self, names: Collection[str], *, live: bool) -> Tools:
        return await tools_for_workers(self._connection, self._parcels, self._catalogue, names, live=live)

    async def start(self, launch: Launch, host: Host) -> Run:
        reused = await self.log(launch.reuse) if launch.reuse else None
        if reused and reused.status == "interrupted":  # its calls may still be under way
            reused.status = "running"
        execution, program = begin(launch, host, self._config, None, reused), launch.program
        run_id, now, room = f"r-{os.urandom(6).hex()}", execution.started.at, messages.VALUE_ROOM
        card = Card(program.root.part.id, host.session, has_file(program.encoded), now, now)
        first_batch = encode(execution.outbox)
        journey = Journey(
            messages.FORMAT,
            card,
            await self._parcels.pack(run_id, program.encoded, room, "this graph"),
            [await self._parcels.pack(run_id, first_batch, room, "this input")],
            self._settings.worker_timeout,
        )
        trail = Trail(self._connection, self._parcels, run_id)
        trail.know_start(card, program.encoded, [first_batch])
        follower = Follower(self._connection, trail, self._config.credentials)
        client = await self._connection.client()
        # From here on it may have started, so whoever gives up waiting must know its id.
        host = replace(host, listener=follower.tell(host.listener, []))
        self._touched.append(run_id)
        try:
            with self._connection.explained():
                started = await client.start_workflow(
                    messages.RUN_WORKFLOW,
                    journey,
                    id=run_id,
                    task_queue=self._settings.task_queue,
                    task_timeout=timedelta(seconds=self._settings.worker_timeout),
                    memo={messages.CARD_MEMO: card},
                )
        except IntentnetError as error:
            if error.code == "temporal_unreachable":
                hint = f"It may have started. Before running it again, see `intentnet runs show {run_id}`."
                error.problems = [replace(error.problems[0], suggestion=hint)]
            raise
        trail.history_id = started.result_run_id or ""
        return await self._until_stopped(follower, host)

    async def resume(self, run_id: str, host: Host, *, retry_failed: bool = True) -> Run:
        """A run that is going on is followed."""
        follower = await self._read(run_id)
        status, request = follower.trail.card.status, None
        if status == "cancelled":
            raise was_cancelled(run_id)
        if status in FINAL:
            return follower.report([])
        if status == "interrupted" or (status == "failed" and retry_failed):
            request = await self._send(
                follower.trail, messages.RESUMPTION, "retry" if status == "failed" else ""
            )
        return await self._continued(follower, host, request)

    async def answer(self, item_id: str, answer: Answer, result: Any, host: Host) -> Run:
        follower = await self._read(item_id.partition(".")[0])
        number = item_number(item_id, answer, follower.execution.state, follower.answers)
        given, request = (answer, storable_result(answer, result, self._config.credentials)), None
        if number not in follower.answers:
            request = await self._send(follower.trail, number, *given)
            await self._follow(
                follower, host, lambda: number in follower.answers or _has_stopped(follower, request)
            )
        require_same(item_id, given, follower.answers.get(number, given))
        return await self._continued(follower, host, request)

    async def cancel(self, run_id: str) -> Run:
        follower = await self._read(run_id)
        if (status := follower.trail.card.status) == "cancelled":
            return follower.report([])
        if status in ENDED:
            raise has_ended(run_id, status)
        request = await self._send(follower.trail, CANCELLATION)
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_A_CANCELLATION):
                await self._follow(follower, Host(), lambda: _has_stopped(follower, request))
                return follower.report(_trouble(follower.trail))
        message = "the cancellation is recorded, and takes effect when a worker takes the run up"
        return follower.report([Problem("no_worker", message, "", "Run `intentnet worker`.", "warning")])

    async def standing(self, run_id: str) -> Standing:
        card = card_of(await describe(self._connection, run_id))
        return Standing(card.status, card.session, card.status == "interrupted")

    async def show(self, run_id: str) -> Run:
        follower = await self._read(run_id)
        warnings = _trouble(follower.trail)
        if follower.trail.card.status == "running" and not await self._connection.workers():
            warnings.append(replace(self._connection.no_worker().problems[0], severity="warning"))
        return follower.report(warnings, detailed=True)

    async def summaries(
        self, status: str | None, graph: str | None, limit: int, pending: bool = False
    ) -> list[RunSummary]:
        def wanted(card: Card) -> bool:
            is_open = bool(card.pending) or card.status in ("running", "interrupted")
            is_of_graph = graph in (None, card.graph, split_version(card.graph)[0])
            return status in (None, card.status) and is_of_graph and (is_open or not pending)

        open_only = pending or status in ("running", "interrupted", "waiting")
        found = await listing.newest(self._connection, wanted, limit, open_only, self._touched)
        return [
            summary_of(run_id, card.graph, card.status, card.started, card.stopped, card.pending)
            for run_id, card in found
        ]

    async def log(self, run_id: str) -> RunLog:
        return (await Trail.read(self._connection, self._parcels, run_id)).log()

    async def improvised(self, most: int) -> list[str]:
        found = await listing.newest(
            self._connection, lambda card: card.status == "ok", most, False, self._touched
        )
        return [run_id for run_id, card in found if not card.has_file]

    async def prune(self, older_than_seconds: float) -> int:
        latest = time.time() - older_than_seconds

        def is_old(card: Card | None) -> bool:
            return bool(card and card.status in ENDED and not card.pending and card.stopped <= latest)

        pruned = 0
        for run_id, _ in await listing.newest(self._connection, is_old, 2**31, False, self._touched):
            if is_old(await listing.card_now(self._connection, run_id)):  # it may have been resumed since
                await self._delete(run_id)
                pruned += 1
        return pruned

    async def check(self) -> str:
        if not await self._connection.workers():
            raise self._connection.no_worker()
        await self._parcels.check()
        return self._connection.place

    async def _delete(self, run_id: str) -> None:
        client = await self._connection.client()
        with self._connection.explained():
            earlier = listing.query(
                self._connection, f"WorkflowId = '{run_id}'", "ExecutionStatus = 'ContinuedAsNew'"
            )
            for history_id in ["", *[each.run_id async for each in client.list_workflows(earlier)]]:
                execution = WorkflowExecution(workflow_id=run_id, run_id=history_id)
                request = DeleteWorkflowExecutionRequest(
                    namespace=client.namespace, workflow_execution=execution
                )
                with self._connection.unless_gone():
                    await client.workflow_service.delete_workflow_execution(request, retry=True)
        await self._parcels.discard(run_id)

    async def _read(self, run_id: str) -> Follower:
        trail = await Trail.read(self._connection, self._parcels, run_id)
        return Follower(self._connection, trail, self._config.credentials)

    async def _send(self, trail: Trail, item: int, answer: str = "", result: bytes | None = None) -> str:
        """Gives the request's id. The server keeps it whether or not a worker is there."""
        run_id = trail.run_id
        if trail.is_closed:
            message = f"the workflow of run {run_id} was terminated, so the run cannot be answered or resumed"
            raise IntentnetError("run_ended", message, f"`intentnet runs show {run_id}` shows what it did.")
        parcel = (
            await self._parcels.pack(run_id, result, messages.VALUE_ROOM, "this result") if result else None
        )
        request, client = Request(os.urandom(8).hex(), item, answer, parcel), await self._connection.client()
        self._touched.append(run_id)
        with self._connection.unless_gone():  # its history then shows how it ended
            await client.get_workflow_handle(run_id).signal(messages.REQUEST_SIGNAL, request)
        return request.id

    async def _continued(self, follower: Follower, host: Host, request: str | None) -> Run:
        run = await self._until_stopped(follower, host, request)
        run.warnings += edits_since(follower.execution.program)
        return run

    async def _until_stopped(self, follower: Follower, host: Host, request: str | None = None) -> Run:
        await self._follow(follower, host, lambda: _has_stopped(follower, request))
        if trouble := _trouble(follower.trail):
            raise IntentnetError.of(replace(each, severity="error") for each in trouble)
        return follower.report([])

    async def _follow(self, follower: Follower, host: Host, until: Callable[[], bool]) -> None:
        task = asyncio.create_task(follower.follow(host.listener, until))
        self._following.add(task)
        try:
            await task
        except asyncio.CancelledError:
            if task not in self._following:
                raise network_closed() from None
            raise
        finally:
            self._following.discard(task)


def _has_stopped(follower: Follower, request: str | None) -> bool:
    trail = follower.trail
    return trail.card.status != "running" and (request is None or request in trail.requests_seen)


def _trouble(trail: Trail) -> list[Problem]:
    if trail.card.status != "interrupted":
        return []
    hint = f"Nothing is lost. Mend it on the workers, then resume run {trail.run_id}."
    return [Problem("run_interrupted", trail.card.trouble, "", hint, "warning")]
