"""A worker: it steps runs and makes their calls, with this machine's tools."""

import asyncio
import logging
from contextlib import closing
from datetime import timedelta

from temporalio.worker import Worker

from intentnet.config import Config
from intentnet.config.settings import Temporal
from intentnet.engine.tracing import Tracer
from intentnet.temporal.calling import Callers
from intentnet.temporal.connection import Connection
from intentnet.temporal.parcels import Parcels
from intentnet.temporal.stepping import Stepper
from intentnet.temporal.workflow import RunWorkflow, ToolsWorkflow
from intentnet.tools.catalogue import Catalogue

_GRACE = timedelta(minutes=5)
_logger = logging.getLogger(__name__)


async def work(config: Config, settings: Temporal, catalogue: Catalogue, calls: int) -> None:
    """Until it is cancelled. It then takes no more work, and lets its calls finish."""
    connection, parcels = Connection(settings, config.credentials), Parcels(settings, config.credentials)
    await connection.workers()  # a wrong namespace or key is told better here than by the SDK's worker
    await parcels.check()
    # Loading servers and modules during a call would use up its time, and hold back its heartbeats.
    await catalogue.list(refresh=True)
    for warning in catalogue.warnings:
        _logger.warning("%s", warning)
    with closing(Tracer(config)) as tracer:
        stepper, callers = Stepper(config, parcels, tracer), Callers(catalogue, config.credentials, parcels)
        worker = Worker(
            await connection.client(),
            task_queue=settings.task_queue,
            workflows=[RunWorkflow, ToolsWorkflow],
            activities=[stepper.step, stepper.seal, callers.call, callers.resolve],
            max_concurrent_activities=calls,
            # An eager activity stays on the worker that has the workflow, whatever the others are doing.
            disable_eager_activity_execution=True,
            sticky_queue_schedule_to_start_timeout=timedelta(seconds=min(2, settings.worker_timeout)),
            max_heartbeat_throttle_interval=timedelta(seconds=min(2, settings.worker_timeout / 4)),
            graceful_shutdown_timeout=_GRACE,
        )
        async with worker:
            _logger.info("Working on %s.", connection.place)
            try:
                await asyncio.Event().wait()
            finally:
                _logger.info("Stopping, once the calls under way have finished.")
