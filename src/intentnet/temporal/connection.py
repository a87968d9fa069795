"""The way to the server, and its errors in this project's words."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, TLSConfig
from temporalio.converter import DataConverter
from temporalio.service import GrpcCompression, PayloadLimitsConfig, RPCError, RPCStatusCode

from intentnet.config.settings import Temporal, Tls
from intentnet.credentials import Credentials
from intentnet.problems import IntentnetError, shorten
from intentnet.temporal.messages import PAYLOAD_ROOM, Converter

DATA_CONVERTER = DataConverter(payload_converter_class=Converter)
# A worker's poll lasts a minute, and the server lists it for five.
_SECONDS_BETWEEN_POLLS = 90
_OUTAGES = (
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.UNKNOWN,
    RPCStatusCode.RESOURCE_EXHAUSTED,
)


class Connection:
    def __init__(self, settings: Temporal, credentials: Credentials):
        self.settings = settings
        self.place = (
            f"task queue {settings.task_queue} of namespace {settings.namespace} at {settings.address}"
        )
        self._scrub = credentials.scrub
        self._client: Client | None = None
        self._connecting = asyncio.Lock()

    async def client(self) -> Client:
        async with self._connecting:
            self._client = self._client or await self._connect()
        return self._client

    async def workers(self) -> int:
        """Those that asked for work lately. One that was killed counts for a little longer."""
        request = DescribeTaskQueueRequest(
            namespace=self.settings.namespace,
            task_queue=TaskQueue(name=self.settings.task_queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        with self.explained():
            queue = await (await self.client()).workflow_service.describe_task_queue(request, retry=True)
        since = time.time() - _SECONDS_BETWEEN_POLLS
        return sum(poller.last_access_time.seconds > since for poller in queue.pollers)

    def no_worker(self) -> IntentnetError:
        return IntentnetError("no_worker", f"no worker serves {self.place}", "Run `intentnet worker`.")

    @contextmanager
    def explained(self, missing: IntentnetError | None = None) -> Iterator[None]:
        """`missing` is the error for a workflow that is not there."""
        try:
            yield
        except RPCError as error:
            if error.status in _OUTAGES:
                raise self._unreachable(error.message) from None
            is_namespace = any("Namespace" in detail.type_url for detail in error.grpc_status.details)
            if missing and error.status == RPCStatusCode.NOT_FOUND and not is_namespace:
                raise missing from None
            message = self._scrub(
                f"Temporal at {self.settings.address} refused: {shorten(error.message, 500)}"
            )
            raise IntentnetError("temporal_refused", message, "Check `executor.temporal`.") from None

    @contextmanager
    def unless_gone(self) -> Iterator[None]:
        """As `explained`, but a workflow that has closed or was deleted is no error."""
        gone = IntentnetError("unknown_run", "the workflow is gone")
        try:
            with self.explained(gone):
                yield
        except IntentnetError as error:
            if error is not gone:
                raise

    async def _connect(self) -> Client:
        settings = self.settings
        api_key = os.environ.get(settings.api_key_env or "")
        if settings.api_key_env and not api_key:
            message = f"{settings.api_key_env} is not set, and `executor.temporal.apiKeyEnv` names it"
            raise IntentnetError("unset_variable", message)
        tls = _tls_config(settings.tls) if isinstance(settings.tls, Tls) else settings.tls
        try:
            return await Client.connect(
                settings.address,
                namespace=settings.namespace,
                api_key=api_key,
                tls=tls,
                data_converter=DATA_CONVERTER,
                connect_timeout=timedelta(seconds=10),
                grpc_compression=GrpcCompression.NONE,  # whatever is large is compressed already
                payload_limits=PayloadLimitsConfig(PAYLOAD_ROOM, PAYLOAD_ROOM),
            )
        except (RuntimeError, ValueError) as error:
            raise self._unreachable(str(error)) from None

    def _unreachable(self, cause: str) -> IntentnetError:
        message = f"Temporal at {self.settings.address} does not answer: {shorten(self._scrub(cause), 500)}"
        hint = "Check `executor.temporal`. To try it on this machine, run `temporal server start-dev`."
        return IntentnetError("temporal_unreachable", message, hint)


def _tls_config(tls: Tls) -> TLSConfig:
    try:
        ca, cert, key = (Path(each).read_bytes() if each else None for each in (tls.ca, tls.cert, tls.key))
    except OSError as error:
        raise IntentnetError("unreadable_file", f"`executor.temporal.tls` cannot be read: {error}") from None
    return TLSConfig(ca, tls.server_name, cert, key)
