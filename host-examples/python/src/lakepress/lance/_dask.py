"""The workers of a Dask scheduler."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

from distributed import Client, Future, wait

from ._cluster import Call
from ._rewrite import Rewritten, execute

Answer: TypeAlias = "Future[list[Rewritten]]"

CHECK_EVERY_S = 1
HANDSHAKE_RETRIES = 3


def connect(address: str) -> Client:
    # Dask asserts that its greeting comes alone, but the scheduler may batch other news with it.
    for _ in range(HANDSHAKE_RETRIES):
        with suppress(AssertionError):
            return Client(address, name="lakepress", set_as_default=False)
    return Client(address, name="lakepress", set_as_default=False)


class DaskCluster:
    def __init__(self, address: str) -> None:
        self._client = connect(address)
        self._workers: dict[str, bool] = {}

    def workers(self) -> dict[str, bool]:
        # Not `scheduler_info`, which gives its last answer again when the scheduler is lost.
        if self._client.scheduler is None:
            raise ConnectionError("the connection is closed")
        listed = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
        self._workers = {name: listed[name]["status"] == "running" for name in sorted(listed)}
        return self._workers

    def submit(self, worker: str, uri: str, tasks: Sequence[str]) -> Call:
        # Pinned, so that the scheduler's count of each node's work is true.
        future = self._client.submit(execute, uri, tasks, workers=[worker], pure=False)
        return _Call(self, worker, future)

    def is_stranded(self, worker: str, future: Answer) -> bool:
        """A worker that is paused or retiring ends what it has begun, but begins nothing."""
        paused = not self._workers.get(worker, True)
        return paused and not self._client.call_stack(keys=[future.key]) and not future.done()

    def close(self) -> None:
        self._client.close()


class _Call:
    def __init__(self, cluster: DaskCluster, worker: str, future: Answer) -> None:
        self._cluster, self._worker, self._future = cluster, worker, future

    def result(self) -> list[Rewritten]:
        while not self._future.done():
            if self._cluster.is_stranded(self._worker, self._future):
                raise ChildProcessError("the worker is paused")
            with suppress(TimeoutError), self._future.client.as_current():
                wait(self._future, CHECK_EVERY_S)
        return self._future.result()

    def cancel(self) -> None:
        self._future.cancel()
