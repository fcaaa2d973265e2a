"""Spark as one worker, which runs Iceberg's `rewrite_data_files`."""

import json
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from threading import Event, Semaphore

from pyspark.sql import SparkSession

from .._service.format import Outcome, Worker
from .._service.threads import on_thread
from ._spark import Java, iceberg_package, java_errors, java_message
from ._table import JOB_PROPERTY, PARTITION_PROPERTY, IcebergTable

CANCEL_AGAIN_S = 1


class SparkCluster:
    def __init__(self, spark: SparkSession, threads: int, table: Callable[[str], IcebergTable]):
        self._spark, self._table = spark, table
        self._worker, self._threads = Worker(threads), Semaphore(threads)

    def workers(self) -> dict[str, Worker]:
        context: Java = self._spark.sparkContext._jsc
        if context is None or context.sc().isStopped():
            raise ConnectionError("Spark has stopped")
        return {"spark": self._worker}

    def submit(self, worker: str, uri: str, task: str) -> "Rewrite":
        return Rewrite(self._spark, self._threads, self._table(uri), task)

    def close(self) -> None:
        """Whoever started Spark stops it."""


class Rewrite:
    def __init__(
        self, spark: SparkSession, threads: Semaphore, table: IcebergTable, task: str
    ) -> None:
        self._spark, self._threads, self._table = spark, threads, table
        self._task, self._job = json.loads(task), table.new_job()
        self._cancelled, self._ended = Event(), Event()

    def result(self) -> Outcome:
        try:
            with self._table.turn(), self._threads, java_errors():
                if self._cancelled.is_set():
                    raise CancelledError
                return self._run()
        finally:
            self._ended.set()

    def cancel(self) -> None:
        """A rewrite that is committing already goes on, which does no harm."""
        self._cancelled.set()
        on_thread(self._cancel_in_spark)

    def _cancel_in_spark(self) -> None:
        # Spark cancels only the jobs that it has, and the rewrite may still be planning.
        with suppress(Exception):
            while not self._ended.is_set():
                self._spark.sparkContext.cancelJobsWithTag(self._job)
                self._ended.wait(CANCEL_AGAIN_S)

    def _run(self) -> Outcome:
        began_s, table = time.monotonic(), self._table.refreshed()
        snapshot = table.currentSnapshot()
        after, action = snapshot and snapshot.snapshotId(), self._action(table)
        self._spark.sparkContext.addJobTag(self._job)
        try:
            execute(action)
        except Exception as error:
            # Iceberg may have committed all the same. `IcebergTable.commit` finds out.
            doubt = {"job": self._job, "after": after, "error": java_message(error)}
            result, written = json.dumps(doubt), 0
        else:
            result, written = "null", self._table.bytes_of_job(table, self._job, after) or 0
        finally:
            self._spark.sparkContext.removeJobTag(self._job)
        return {"result": result, "bytes_written": written, "seconds": time.monotonic() - began_s}

    def _action(self, table: Java) -> Java:
        jvm: Java = self._spark._jvm
        jvm.SparkSession.setActiveSession(self._spark._jsparkSession)
        actions = iceberg_package(self._spark).spark.actions.SparkActions
        action = actions.get(self._spark._jsparkSession).rewriteDataFiles(table)
        action.filter(self._table.selection(table, self._task["partition"]))
        action.options(self._task["options"])
        action.snapshotProperty(JOB_PROPERTY, self._job)
        action.snapshotProperty(PARTITION_PROPERTY, self._task["partition"])
        return action.sort() if table.sortOrder().isSorted() else action.binPack()


def execute(action: Java) -> None:
    """Plans, rewrites and commits."""
    action.execute()
