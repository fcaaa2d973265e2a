"""The workers of a Dask scheduler."""

from collections.abc import Sequence

from distributed import Client

from ._cluster import Call
from ._rewrite import execute


class DaskCluster:
    def __init__(self, address: str) -> None:
        self._client = Client(address, name="lakepress", set_as_default=False)

    def workers(self) -> list[str]:
        return sorted(self._client.nthreads())

    def submit(self, worker: str, uri: str, tasks: Sequence[str]) -> Call:
        # Pinned, so that the scheduler's count of each node's work is true.
        return self._client.submit(execute, uri, tasks, workers=[worker], pure=False)

    def close(self) -> None:
        self._client.close()
