"""Workers as the scheduler's nodes."""

from collections.abc import Callable
from itertools import count

from ._cluster import Cluster
from ._loop import Loop
from ._report import log


class Nodes:
    def __init__(self, loop: Loop, cluster: Cluster, changed: Callable[[], None]) -> None:
        self._loop, self._cluster, self._changed = loop, cluster, changed
        self._ids = count(1)
        self.workers: dict[int, str] = {}
        self.refreshing = False
        self._said_none = False

    def refresh(self) -> None:
        if not self.refreshing:
            self.refreshing = True
            self._loop.spawn(self._cluster.workers, self._listed, self._unreachable)

    def _listed(self, workers: list[str]) -> None:
        self.refreshing = False
        left = [node for node, worker in self.workers.items() if worker not in workers]
        joined = [worker for worker in workers if worker not in self.workers.values()]
        for node in left:
            log.info("worker %s left", self.workers.pop(node))
            self._loop.report({"node_dropped": {"node": node}})
        for worker in joined:
            node = next(self._ids)
            self.workers[node] = worker
            log.debug("worker %s is node %d", worker, node)
            self._loop.report({"node": {"node": node, "alive": True}})
        if not workers and not self._said_none:
            log.warning("there is no worker, so nothing starts until one joins")
        self._said_none = not workers
        if left or joined:
            self._changed()

    def _unreachable(self, error: str) -> None:
        raise ConnectionError(f"lost the Dask scheduler: {error}")
