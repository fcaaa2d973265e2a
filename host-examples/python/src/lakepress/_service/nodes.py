"""Workers as the scheduler's nodes."""

import asyncio
from collections.abc import Callable
from itertools import count
from logging import Logger

from ..types import Event
from .format import Cluster, Worker
from .report import describe
from .threads import blocking

REFRESH_S = 1


class Nodes:
    def __init__(
        self, cluster: Cluster, report: Callable[[list[Event]], object], log: Logger
    ) -> None:
        self._cluster, self._report, self._log = cluster, report, log
        self._ids = count(1)
        self._workers: dict[str, Worker] | None = None
        self.names: dict[int, str] = {}

    @property
    def threads(self) -> int:
        return sum(it.threads for it in (self._workers or {}).values() if it.alive)

    async def keep_refreshing(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_S)
            await self.refresh()

    async def refresh(self) -> None:
        try:
            workers = await blocking(self._cluster.workers)
        except Exception as error:
            raise ConnectionError(f"lost the cluster: {describe(error)}") from error
        if workers == self._workers:
            return
        before, self._workers = self._workers or {}, workers
        events: list[Event] = []
        for node in [node for node, name in self.names.items() if name not in workers]:
            self._log.info("worker %s left", self.names.pop(node))
            events.append({"node_dropped": {"node": node}})
        self.names |= {next(self._ids): name for name in workers if name not in before}
        for node, name in self.names.items():
            if (worker := workers[name]) != before.get(name):
                events.append({"node": {"node": node, "alive": worker.alive}})
                events.append({"node_threads": {"node": node, "threads": worker.threads}})
                if not worker.alive:
                    self._log.info("worker %s takes no tasks", name)
        if not self.threads:
            self._log.warning("no worker takes tasks, so nothing starts until one does")
        self._report(events)
