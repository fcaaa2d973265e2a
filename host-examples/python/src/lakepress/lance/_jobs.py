"""Carrying out decisions."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from ..types import Decisions, FullFinishedJob, Start, Task
from ._catalog import Catalog, Table, read
from ._cluster import Call, Cluster
from ._loop import Loop
from ._nodes import Nodes
from ._report import describe, log
from ._rewrite import Rewritten
from ._table import Survey

# A single run gives up on a table after this many failures in a row.
ATTEMPTS = 4


@dataclass
class Job:
    txn: int
    table: Table
    start: Start
    survey: Survey
    calls: dict[int, Call] = field(default_factory=dict)
    """By node, until it answers."""
    results: dict[int, str] = field(default_factory=dict)
    """By tablet."""
    committing: bool = False


class Jobs:
    def __init__(
        self,
        loop: Loop,
        cluster: Cluster,
        nodes: Nodes,
        catalog: Catalog,
    ) -> None:
        self._loop, self._cluster, self._nodes, self._catalog = loop, cluster, nodes, catalog
        self._txns = count(1)
        self.running: dict[int, Job] = {}
        self.single_run = False

    def carry_out(self, decisions: Decisions) -> None:
        # Pins need no action: old versions are removed only at the end of a table's own job.
        for cancel in decisions["cancels"]:
            for node in cancel["nodes"]:
                self._fail(self.running[cancel["txn"]], node, cancel["reason"])
        for decided in decisions["commits"]:
            self._commit(self.running[decided["txn"]])
        for record in decisions["finished"]:
            self._end(record)
        for start in decisions["starts"]:
            self._start(start)

    def fail_lost_calls(self) -> None:
        """The scheduler waits for every answer, and so would Dask for a worker that has left."""
        now_ms = self._loop.now_ms()
        for job in self.running.values():
            timeout_ms = job.start["task_timeout_ms"]
            for node in list(job.calls):
                if node not in self._nodes.workers:
                    self._fail(job, node, "the worker left")
                elif now_ms - job.start["started_ms"] >= timeout_ms:
                    self._fail(job, node, f"timed out after {timeout_ms} ms")

    def cancel_calls(self) -> None:
        for job in self.running.values():
            for node in list(job.calls):
                self._fail(job, node, "the service stopped")

    def _start(self, start: Start) -> None:
        table, began_ms = self._catalog.tables[start["partition"]], start["started_ms"]
        if not table.survey:
            # Its last job failed in this very poll.
            self._loop.report({"begin_refused": {"partition": table.id, "started_ms": began_ms}})
            return
        txn = next(self._txns)
        job = self.running[txn] = Job(txn, table, start, table.survey)
        table.busy, table.jobs = True, table.jobs + 1
        log.debug("%s: job %d starts (%s)", table.report.name, txn, start["reason"])
        self._loop.report({"began": {"partition": table.id, "started_ms": began_ms, "txn": txn}})
        for task in start["tasks"]:
            node, tasks = task["node"], [job.survey.tablets[at].task for at in task["tablets"]]
            try:
                call = self._cluster.submit(self._nodes.workers[node], table.report.uri, tasks)
            except Exception as error:
                self._loop.report(
                    {"send_failed": {"txn": txn, "node": node, "error": describe(error)}}
                )
                return
            job.calls[node] = call
            replied, failed = partial(self._replied, job, task), partial(self._fail, job, node)
            self._loop.spawn(call.result, replied, failed)

    def _replied(self, job: Job, task: Task, answers: list[Rewritten]) -> None:
        job.table.report.bytes_rewritten += sum(answer["bytes_written"] for answer in answers)
        node, failed, error = task["node"], [], None
        if job.calls.pop(node, None) is None:
            return
        for tablet, answer in zip(task["tablets"], answers, strict=True):
            if "result" in answer:
                job.results[tablet] = answer["result"]
            else:
                failed.append(tablet)
                error = answer["error"]
        self._loop.report(
            {
                "task_replied": {
                    "txn": job.txn,
                    "node": node,
                    "failed_tablets": failed,
                    "error": error,
                }
            }
        )

    def _fail(self, job: Job, node: int, error: str) -> None:
        if call := job.calls.pop(node, None):
            _cancel(call)
            self._loop.report({"task_failed": {"txn": job.txn, "node": node, "error": error}})

    def _commit(self, job: Job) -> None:
        table, done = job.table, _done(job)
        job.results.clear()

        def work() -> tuple[int, Survey | None]:
            try:
                table.lance.commit(done, job.start["allow_partial"])
            finally:
                table.report.bytes_rewritten += table.lance.index_bytes
                table.lance.index_bytes = 0
            # From here on the commit has happened, and must be reported whatever else fails.
            with suppress(Exception):
                found = read(table)
                return found.version, found
            return table.version + 1, None

        job.committing = True
        self._loop.spawn(work, partial(self._committed, job), partial(self._not_committed, job))

    def _committed(self, job: Job, outcome: tuple[int, Survey | None]) -> None:
        job.committing = False
        job.table.report.jobs_succeeded += 1
        job.table.version, found = outcome
        self._loop.report({"committed": {"txn": job.txn}})
        self._catalog.update(job.table, found, job.txn)
        outpaced = found and found.clutter >= job.survey.clutter
        if self.single_run and outpaced and self._catalog.is_due(job.table):
            self._catalog.set_aside(job.table, "writers outpace its compaction")

    def _not_committed(self, job: Job, error: str) -> None:
        job.committing = False
        self._loop.report({"commit_failed": {"txn": job.txn, "error": error}})

    def _end(self, record: FullFinishedJob) -> None:
        job = self.running.pop(record["txn"])
        table, report = job.table, job.table.report
        while job.calls:
            _cancel(job.calls.popitem()[1])
        table.busy, report.error = False, record["error"]
        if record["reason"] == "succeeded":
            table.failures_in_a_row = 0
            took_s = (record["finished_ms"] - record["started_ms"]) / 1000
            before, after = job.survey.fragments, report.fragments_after
            log.info("%s: %s -> %s fragments in %.1f s", report.name, before, after, took_s)
        else:
            if job.results:
                table.lance.discard(_done(job))
            report.jobs_failed += 1
            table.failures_in_a_row += 1
            self._catalog.update(table, None)
            log.warning("%s: %s: %s", report.name, record["reason"], record["error"])
            if self.single_run and table.failures_in_a_row == ATTEMPTS:
                self._catalog.set_aside(table, f"{ATTEMPTS} jobs in a row failed")
        if not table.survey:
            self._catalog.read_soon(table)


def _cancel(call: Call) -> None:
    # Dask refuses once its scheduler is gone, and then there is nothing left to cancel.
    with suppress(Exception):
        call.cancel()


def _done(job: Job) -> list[tuple[str, str]]:
    return [(job.survey.tablets[at].task, it) for at, it in sorted(job.results.items())]
