"""The workers of a Dask scheduler."""

from concurrent.futures import CancelledError
from contextlib import suppress
from threading import Event
from typing import TypeAlias

import lance
from distributed import Client, Future, wait

from .._service.format import Outcome, Worker
from ._report import log
from ._rewrite import OtherLance, execute

Answer: TypeAlias = "Future[Outcome]"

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
        self.client = connect(address)
        self.incompatible: set[str] = set()
        self._workers: dict[str, Worker] = {}

    def workers(self) -> dict[str, Worker]:
        # Not `scheduler_info`, which gives its last answer again when the scheduler is lost.
        if self.client.scheduler is None:
            raise ConnectionError("the connection to the Dask scheduler is closed")
        listed = self.client.sync(self.client.scheduler.identity, n_workers=-1)["workers"]
        self._workers = {
            name: Worker(
                it["nthreads"], it["status"] == "running" and name not in self.incompatible
            )
            for name, it in sorted(listed.items())
        }
        return self._workers

    def submit(self, worker: str, uri: str, task: str) -> "_Call":
        return _Call(self, worker, uri, task)

    def check_not_stranded(self, worker: str, future: Answer) -> None:
        """Dask would wait for ever for a worker that has left, or that is paused.

        One that is paused or retiring ends what it has begun, but begins nothing.
        """
        if worker not in self._workers:
            raise ChildProcessError("the worker left")
        paused = not self._workers.get(worker, Worker()).alive
        if paused and not self.client.call_stack(keys=[future.key]) and not future.done():
            raise ChildProcessError("the worker is paused")

    def close(self) -> None:
        self.client.close()


class _Call:
    def __init__(self, cluster: DaskCluster, worker: str, uri: str, task: str) -> None:
        self._cluster, self._worker, self._arguments = cluster, worker, (uri, task)
        self._cancelled = Event()

    def result(self) -> Outcome:
        cluster, worker, arguments = self._cluster, self._worker, self._arguments
        # Pinned, so that the scheduler's count of each node's work is true.
        future: Answer = cluster.client.submit(
            execute, *arguments, lance.__version__, workers=[worker], pure=False
        )
        try:
            while not future.done():
                if self._cancelled.is_set():
                    raise CancelledError
                cluster.check_not_stranded(worker, future)
                with suppress(TimeoutError), cluster.client.as_current():
                    wait(future, CHECK_EVERY_S)
            return future.result()
        except OtherLance as error:
            log.warning("worker %s gets no more tasks: %s", worker, error)
            cluster.incompatible.add(worker)
            raise
        finally:
            future.release()

    def cancel(self) -> None:
        self._cancelled.set()
