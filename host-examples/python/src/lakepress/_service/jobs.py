"""The driver's host: jobs on the tables and workers of any format."""

import asyncio
import time
from dataclasses import dataclass, field
from itertools import count
from logging import Logger

from .._driver import STOPPED, CommitRefused, Host, Reply
from ..types import Abort, Commit, Decisions, FullFinishedJob, Start, Task
from . import format
from .format import Cluster, Done, Outcome
from .nodes import Nodes
from .report import describe
from .tables import Partition, Tables, Unpublished
from .threads import blocking


@dataclass
class Job:
    partition: Partition
    facts: format.Partition
    """As they were when it began."""
    allow_partial: bool
    results: dict[int, str] = field(default_factory=dict)
    """By tablet."""
    attempt: asyncio.Task[None] | None = None
    """Its commit, which goes on after a time-out."""

    @property
    def done(self) -> list[Done]:
        return [(self.facts.tablets[at].task, it) for at, it in sorted(self.results.items())]


class Jobs(Host):
    tables: Tables
    nodes: Nodes

    def __init__(self, cluster: Cluster, noun: str, log: Logger) -> None:
        self._cluster, self._noun, self._log = cluster, noun, log
        self._txns = count(1)
        self.running: dict[int, Job] = {}
        self._aborted: dict[int, Job] = {}
        self.beginning = 0

    async def begin(self, start: Start) -> int:
        """Plans again first, so that the job takes in what was written while it waited."""
        partition = self.tables.partitions[start["partition"]]
        partition.busy, self.beginning = True, self.beginning + 1
        try:
            await self.tables.look(partition.table)
        finally:
            self.beginning -= 1
        if partition.table.unreadable:
            partition.busy = False
            self.tables.look_soon(partition.table)
            raise OSError(partition.table.unreadable)
        txn = next(self._txns)
        self.running[txn] = Job(partition, partition.facts, start["allow_partial"])
        self._log.debug("%s: job %d starts (%s)", partition.label, txn, start["reason"])
        return txn

    async def send(self, txn: int, start: Start, task: Task) -> Reply | None:
        job, worker = self.running[txn], self.nodes.names.get(task["node"])
        if worker is None:
            raise ChildProcessError("the worker left")
        # The new plan may have more or fewer tablets than the start lists.
        listed = sum(len(it["tablets"]) for it in start["tasks"])
        tablets = [at for at in range(len(job.facts.tablets)) if at % listed in task["tablets"]]
        waiting, errors = iter(tablets), {}

        async def take_turns() -> None:
            for at in waiting:
                outcome = await self._run(job, worker, at)
                if "result" in outcome:
                    job.results[at] = outcome["result"]
                else:
                    errors[at % listed] = outcome["error"]

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(tablets), max(self.nodes.threads, 1))):
                    group.create_task(take_turns())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return {"failed_tablets": sorted(errors), "error": errors[min(errors)]} if errors else None

    async def commit(self, commit: Commit) -> None:
        job = self.running[commit["txn"]]
        partition, table = job.partition, job.partition.table
        if job.results:
            job.attempt = job.attempt or asyncio.create_task(self._commit(job))
            try:
                await asyncio.shield(job.attempt)
            except CommitRefused:
                raise
            except Exception as error:
                if not self.tables.is_known(table):
                    raise CommitRefused("the table was dropped meanwhile") from error
                job.attempt = None
                message = f"the commit's outcome is unknown: {describe(error)}"
                self._log.warning("%s: %s", partition.label, message)
                partition.error = message
                self.tables.look_soon(table)
                raise
            table.report.jobs_succeeded += 1
        partition.unpublished = Unpublished(commit["txn"], job.facts.clutter)
        self.tables.look_soon(table)

    async def abort(self, abort: Abort) -> None:
        job = self._aborted.pop(abort["txn"], None)
        # A commit that was tried has removed what it safely could.
        if job and job.results and not job.attempt:
            await blocking(lambda: job.partition.table.adapter.discard(job.done))

    def observe(self, decisions: Decisions) -> None:
        for abort in decisions["aborts"]:
            if job := self.running.pop(abort["txn"], None):
                self._aborted[abort["txn"]] = job
                self._failed(job, abort["error"])
        for record in decisions["finished"]:
            if job := self.running.pop(record["txn"], None):
                self._end(job, record)
        for alert in decisions["alerts"]:
            if partition := self.tables.partitions.get(alert["partition"]):
                self._log.warning("%s: alert: %s", partition.label, alert["reason"])

    def describe(self, error: BaseException) -> str:
        return describe(error)

    async def _run(self, job: Job, worker: str, tablet: int) -> Outcome:
        report = job.partition.table.report
        call = self._cluster.submit(worker, report.uri, job.facts.tablets[tablet].task)
        try:
            outcome = await blocking(call.result)
        except BaseException:
            call.cancel()
            raise
        report.bytes_rewritten += outcome["bytes_written"]
        report.task_seconds += outcome["seconds"]
        return outcome

    async def _commit(self, job: Job) -> None:
        table, done = job.partition.table, job.done
        async with table.turn:
            began_s = time.monotonic()
            try:
                await blocking(lambda: table.adapter.commit(done, job.allow_partial))
            finally:
                table.report.task_seconds += time.monotonic() - began_s
                table.report.bytes_rewritten += table.adapter.bytes_committing
                table.adapter.bytes_committing = 0

    def _end(self, job: Job, record: FullFinishedJob) -> None:
        if record["reason"] != "succeeded":
            self._failed(job, record["error"] or record["reason"])
            return
        change = f"{job.facts.files} -> {job.partition.facts.files} {self._noun}"
        took_s = (record["finished_ms"] - record["started_ms"]) / 1000
        self._log.info("%s: %s in %.1f s", job.partition.label, change, took_s)
        self._release(job.partition, record["error"])

    def _failed(self, job: Job, error: str) -> None:
        if error == STOPPED:
            return
        job.partition.table.report.jobs_failed += 1
        self._log.warning("%s: job failed: %s", job.partition.label, error)
        self._release(job.partition, error)

    def _release(self, partition: Partition, error: str | None) -> None:
        partition.busy, partition.error = False, error
        self.tables.look_soon(partition.table)
