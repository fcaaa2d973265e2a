"""The service's cycle, and when it is over."""

from collections.abc import Sequence
from pathlib import Path
from threading import Event

from ._catalog import Catalog, is_at_rest
from ._cluster import Cluster
from ._jobs import Jobs
from ._loop import Loop
from ._nodes import Nodes
from ._report import TableReport, log
from ._table import Planning

WAIT_S = 0.05
NODES_EVERY_MS = 1_000
PROGRESS_EVERY_MS = 10_000


class Service:
    def __init__(
        self,
        loop: Loop,
        cluster: Cluster,
        roots: Sequence[str | Path],
        planning: Planning,
    ) -> None:
        self._loop = loop
        self._catalog = Catalog(loop, roots, planning)
        self._nodes = Nodes(loop, cluster, lambda: self._catalog.place_on(self._nodes.alive))
        self._jobs = Jobs(loop, cluster, self._nodes, self._catalog)
        self._due_ms: dict[str, int] = {}

    def look(self, stop: Event) -> None:
        """Learns of the workers and reads every table, starting nothing."""
        self._nodes.refresh()
        self._catalog.scan()
        while (self._catalog.scanning or self._nodes.refreshing) and not stop.is_set():
            self._catalog.start_reads()
            self._loop.receive(WAIT_S)
            self._loop.apply()

    def run_once(self, stop: Event) -> None:
        self._jobs.single_run = True
        self.look(stop)
        self._loop.poll_soon()
        while not stop.is_set() and not self._is_done():
            self.step()

    def watch(self, interval_ms: int, stop: Event) -> None:
        while not stop.is_set():
            if self._every("scan", interval_ms):
                self.scan()
            self.step()

    def scan(self) -> None:
        self._catalog.scan()

    def step(self) -> None:
        """Waits briefly for news, and acts on it."""
        if self._every("nodes", NODES_EVERY_MS):
            self._nodes.refresh()
        self._loop.receive(WAIT_S)
        self._jobs.fail_lost_calls()
        if self._loop.needs_poll():
            self._jobs.carry_out(self._loop.poll(self._loop.now_ms()))
        self._catalog.start_reads()
        if self._every("progress", PROGRESS_EVERY_MS) and self._jobs.running:
            done = sum(table.report.jobs_succeeded for table in self._catalog.tables.values())
            log.info("jobs: %d running, %d done", len(self._jobs.running), done)

    def finish(self) -> None:
        """Drops the tasks that are running, and waits for the commits."""
        self._jobs.cancel_calls()
        while any(job.committing for job in self._jobs.running.values()):
            self._loop.receive(WAIT_S)
            self._loop.apply()

    def reports(self) -> list[TableReport]:
        self._loop.apply()
        for explanation in self._loop.scheduler.explain(self._loop.now_ms())["partitions"]:
            if table := self._catalog.tables.get(explanation["partition"]):
                table.report.explanation = explanation
        return sorted((it.report for it in self._catalog.tables.values()), key=lambda it: it.name)

    def _is_done(self) -> bool:
        if self._jobs.running or self._catalog.scanning or self._loop.needs_poll():
            return False
        return all(map(is_at_rest, self._loop.scheduler.explain(self._loop.now_ms())["partitions"]))

    def _every(self, chore: str, period_ms: int) -> bool:
        now_ms = self._loop.now_ms()
        due = now_ms >= self._due_ms.get(chore, 0)
        if due:
            self._due_ms[chore] = now_ms + period_ms
        return due
