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
        self.alive: list[int] = []
        """The nodes whose workers take tasks."""
        self.refreshing = False
        self._said_none = False

    def refresh(self) -> None:
        if not self.refreshing:
            self.refreshing = True
            self._loop.spawn(self._cluster.workers, self._listed, self._unreachable)

    def _listed(self, workers: dict[str, bool]) -> None:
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
        alive = [node for node, worker in self.workers.items() if workers[worker]]
        for node, worker in self.workers.items():
            if worker in joined or workers[worker] != (node in self.alive):
                self._loop.report({"node": {"node": node, "alive": workers[worker]}})
                if not workers[worker]:
                    log.info("worker %s is paused or retiring", worker)
        if not alive and not self._said_none:
            log.warning("no worker takes tasks, so nothing starts until one does")
        self._said_none = not alive
        if alive != self.alive:
            self.alive = alive
            self._changed()

    def _unreachable(self, error: str) -> None:
        raise ConnectionError(f"lost the Dask scheduler: {error}")
