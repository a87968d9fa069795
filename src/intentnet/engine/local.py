"""Runs that this machine executes, kept in the workspace's journal."""

import asyncio
import os
import time
from collections.abc import Collection
from typing import Any

from intentnet.bulk import without_collecting
from intentnet.config import Config
from intentnet.engine import events
from intentnet.engine.answers import item_number, require_same, storable_result
from intentnet.engine.events import Answer
from intentnet.engine.execution import Execution
from intentnet.engine.history import History, Past
from intentnet.engine.log import RunLog
from intentnet.engine.program import Tools, has_file
from intentnet.engine.report import Reporter, Run, RunSummary, summary_of
from intentnet.engine.runner import POLL_SECONDS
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
from intentnet.engine.tenure import Tenure
from intentnet.engine.tracing import Tracer
from intentnet.graph.tool_info import Unusable
from intentnet.journal.store import CANCELLATION, Journal, RunRow
from intentnet.problems import IntentnetError, Problem
from intentnet.tools.catalogue import Catalogue


class LocalRuns:
    def __init__(self, config: Config, catalogue: Catalogue):
        self._config = config
        self._config_file = str(config.file.parent.resolve() / config.file.name) if config.file else None
        self._catalogue = catalogue
        self._journal = Journal(config.journal_path)
        self._history = History(self._journal, config.credentials)
        self._tracer = Tracer(config)
        self._live: set[Tenure] = set()

    async def interrupt(self) -> None:
        while self._live:
            await asyncio.gather(*(tenure.interrupt(network_closed()) for tenure in self._live))

    def close(self) -> None:
        self._journal.close()
        self._tracer.close()

    async def tools(self, names: Collection[str], *, live: bool) -> Tools:
        return await self._catalogue.resolve(names, live=live)

    async def start(self, launch: Launch, host: Host) -> Run:
        reused = await self.log(launch.reuse) if launch.reuse else None
        execution = begin(launch, host, self._config, self._config_file, reused)
        program, now, suffix = launch.program, execution.started.at, os.urandom(2).hex()
        row = RunRow(
            0, suffix, program.root.part.id, program.digest, host.session, "running", None, 0, 0, now, now
        )
        return await self._execute(Tenure(self._journal, row, execution, 0), host, [])

    async def resume(self, run_id: str, host: Host, *, retry_failed: bool = True) -> Run:
        row = self._journal.find(run_id)
        if row.status == "cancelled":
            raise was_cancelled(run_id)
        if row.status in FINAL:
            return self._report(self._history.restore(row).execution, row, [])
        tenure = None
        if row.status != "running":
            await self._require_continuable(row, host)
            tenure = self._claim(run_id)
        if tenure is None:
            hint = f"`intentnet runs show {run_id}` shows how far it is."
            raise IntentnetError("run_busy", f"run {run_id} is busy: another executor is working on it", hint)
        if retry_failed and tenure.execution.state.status == "failed":
            tenure.execution.record(events.Retried(time.time()))
        return await self._continue(tenure, host)

    async def answer(self, item_id: str, answer: Answer, result: Any, host: Host) -> Run:
        run_id = item_id.partition(".")[0]
        past = self._history.restore(self._journal.find(run_id))
        answered = [item for item, _, _ in self._journal.requests(past.row.number) if item != CANCELLATION]
        number = item_number(item_id, answer, past.execution.state, answered)
        encoded = storable_result(answer, result, self._config.credentials)
        require_same(
            item_id, (answer, encoded), self._journal.request(past.row.number, number, answer, encoded)
        )
        past = self._history.refresh(await self._when_idle(run_id), past)
        row, execution = past.row, past.execution
        if number not in execution.state.pending:  # a live executor took it, or it was given before
            return self._report(execution, row, [])
        if row.status == "cancelled":
            return await self._take_requests_only(run_id)
        try:
            await self._require_continuable(row, host)
        except IntentnetError as error:
            cause = error.problems[0]
            message = f"the answer is recorded and takes effect when the run is resumed, but {cause.message}"
            return self._report(
                execution, row, [Problem(cause.code, message, "", cause.suggestion, "warning")]
            )
        return await self._continue(await self._claim_when_idle(run_id, past), host)

    async def cancel(self, run_id: str) -> Run:
        row = self._journal.find(run_id)
        if row.status in ENDED and row.status != "cancelled":
            raise has_ended(run_id, row.status)
        self._journal.request(row.number, CANCELLATION, "cancel", None)
        return await self._take_requests_only(run_id)

    async def standing(self, run_id: str) -> Standing:
        row = self._journal.find(run_id)
        may_be_answered = row.status == "waiting" and bool(self._journal.requests(row.number))
        return Standing(row.status, row.session, row.status == "interrupted" or may_be_answered)

    async def show(self, run_id: str) -> Run:
        row = self._journal.find(run_id)
        execution = self._history.restore(row).execution
        if row.status == "running" and execution.state.status != "open":  # it ended while it was read
            row.status = execution.state.status
        with without_collecting():
            return self._report(execution, row, [], detailed=True)

    async def summaries(
        self, status: str | None, graph: str | None, limit: int, pending: bool = False
    ) -> list[RunSummary]:
        return [
            summary_of(row.id, row.graph, row.status, row.started, row.updated, row.pending)
            for row in self._journal.rows(status=status, graph=graph, limit=limit, pending=pending)
        ]

    async def log(self, run_id: str) -> RunLog:
        return self._history.log(self._journal.find(run_id))

    async def improvised(self, most: int) -> list[str]:
        rows = self._journal.rows(status="ok", graph=None, limit=most) if self._journal.path.exists() else []
        one_of_each = {row.program: row for row in rows}
        is_stored = {
            digest: has_file(self._history.encoded_program(row)) for digest, row in one_of_each.items()
        }
        return [row.id for row in rows if not is_stored[row.program]]

    async def prune(self, older_than_seconds: float) -> int:
        return self._journal.prune(older_than_seconds)

    async def check(self) -> str:
        self._journal.check()
        return str(self._journal.path)

    async def _require_continuable(self, row: RunRow, host: Host) -> None:
        """Checked before the run is claimed, so that a refusal changes nothing."""
        started, program = self._history.start_of(row), self._history.program(row)
        if started.host != host.name:
            raise IntentnetError("other_host", f"run {row.id} continues only in its host, {started.host}")
        if started.config != self._config_file:
            origin = f"the config {started.config}" if started.config else "no config file"
            hint = f"Add --config {started.config}." if started.config else "Resume it as it was started."
            raise IntentnetError("other_config", f"run {row.id} was started with {origin}", hint)
        tools = await self._catalogue.resolve(program.tool_names, live=True)
        for name in program.indispensable_tools:
            if isinstance(tool := tools[name], Unusable):
                advice = (
                    tool.suggestion if ":" in name else "Resume it from the program that provides that tool."
                )
                raise IntentnetError(tool.code, f"run {row.id} cannot continue here: {tool.message}", advice)

    def _claim(self, run_id: str, known: Past | None = None) -> Tenure | None:
        if (row := self._journal.claim(run_id)) is None:
            return None
        try:
            past = self._history.refresh(row, known)
        except BaseException:
            self._journal.release(row, 0, None)
            raise
        return Tenure(self._journal, row, past.execution, past.batches)

    async def _when_idle(self, run_id: str) -> RunRow:
        while (row := self._journal.find(run_id)).status == "running":
            await asyncio.sleep(POLL_SECONDS / 2)
        return row

    async def _claim_when_idle(self, run_id: str, known: Past | None = None) -> Tenure:
        while (tenure := self._claim(run_id, known)) is None:
            await self._when_idle(run_id)
        return tenure

    async def _take_requests_only(self, run_id: str) -> Run:
        """For a run that is to make no more calls."""
        tenure = await self._claim_when_idle(run_id)
        had_ended = _had_ended(tenure)
        try:
            tenure.take_requests()
            if tenure.execution.state.status == "failed":  # it came too late, and must not end a resume
                self._journal.withdraw(tenure.row.number, CANCELLATION)
        finally:
            tenure.release()
        return self._report(tenure.execution, tenure.row, [] if had_ended else self._trace(tenure))

    async def _continue(self, tenure: Tenure, host: Host) -> Run:
        return await self._execute(tenure, host, list(edits_since(tenure.execution.program)))

    async def _execute(self, tenure: Tenure, host: Host, warnings: list[Problem]) -> Run:
        tenure.listener = host.listener
        had_ended = _had_ended(tenure)
        self._live.add(tenure)
        try:
            await tenure.execute(self._catalogue.caller)
        finally:
            self._live.remove(tenure)
        return self._report(
            tenure.execution, tenure.row, warnings + ([] if had_ended else self._trace(tenure))
        )

    def _report(
        self, execution: Execution, row: RunRow, warnings: list[Problem], *, detailed: bool = False
    ) -> Run:
        run = Reporter(execution, row.id, detailed=detailed).run(row.status, warnings)
        if run.pending:  # an answer waits until the run's own host takes it
            answers = {
                f"{row.id}.{number}": answer for number, answer, _ in self._journal.requests(row.number)
            }
            for item in run.pending:
                if item["id"] in answers:
                    item["answer"] = answers[item["id"]]
        return run

    def _trace(self, tenure: Tenure) -> list[Problem]:
        row = tenure.row
        return self._tracer.write(tenure.execution, row.id, row.updated) if row.status in ENDED else []


def _had_ended(tenure: Tenure) -> bool:
    """Whether an earlier executor ended the run, and so wrote its trace."""
    return tenure.row.status in ENDED and tenure.execution.state.status != "open"
