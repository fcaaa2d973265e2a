"""The ways to compact that are compared. Each runs until it is stopped, with one worker."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from logging import getLogger
from pathlib import Path
from threading import Event, Lock
from types import SimpleNamespace
from typing import Any, NamedTuple

from lakepress import CommitRefused
from lakepress._service.format import Cluster, Format, Outcome, Partition, Table
from lakepress._service.service import Options, serve
from lakepress.types import Settings

LOOK_EVERY_S = 1


class Job(NamedTuple):
    files: float
    bytes: int
    seconds: float


@dataclass
class Work:
    seconds: float = 0
    """The time in tasks and commits."""
    jobs: list[Job] = field(default_factory=list)
    """Those of the tiered loops, whose inputs are known."""


class Engine(ABC):
    due_score: float
    settings: Settings
    """The service's for this format."""

    def __init__(self, delay_s: float) -> None:
        self.delay_s = delay_s

    @abstractmethod
    def parts(self, folder: Path) -> AbstractContextManager[tuple[Format, Cluster]]:
        """The service's own planner and worker, which the loops that tier use too."""

    @abstractmethod
    def compact_by_default(self, format: Any, uri: str) -> bool:
        """What a cron job calls. Gives whether it rewrote anything."""


class Delayed:
    """A cluster of one worker, which every task keeps for some more time."""

    def __init__(self, cluster: Cluster, delay_s: float) -> None:
        self._cluster, self._delay_s, self._worker = cluster, delay_s, Lock()
        self.workers, self.close = cluster.workers, cluster.close

    def submit(self, worker: str, uri: str, task: str) -> Any:
        call = self._cluster.submit(worker, uri, task)

        def result() -> Outcome:
            with self._worker:
                outcome = call.result()
                time.sleep(self._delay_s)
            outcome["seconds"] += self._delay_s
            return outcome

        return SimpleNamespace(result=result, cancel=call.cancel)


class LanceEngine(Engine):
    due_score = 3
    # Not the pause for index builds: there are none here, and it is longer than a run.
    settings = Settings()

    @contextmanager
    def parts(self, folder: Path) -> Iterator[tuple[Format, Cluster]]:
        from lakepress.lance._compact import LanceFormat
        from lakepress.lance._local import LocalCluster
        from lakepress.lance._table import Planning

        with closing(LocalCluster(1)) as cluster:
            yield LanceFormat([folder], Planning({}, True)), Delayed(cluster, self.delay_s)

    def compact_by_default(self, format: Any, uri: str) -> bool:
        import lance

        return lance.dataset(uri).optimize.compact_files().fragments_removed > 0


class IcebergEngine(Engine):
    due_score = 5

    def __init__(self, delay_s: float, spark: Any) -> None:
        from lakepress.iceberg._compact import FORMAT_SETTINGS

        super().__init__(delay_s)
        self._spark, self.settings = spark, FORMAT_SETTINGS

    @contextmanager
    def parts(self, folder: Path) -> Iterator[tuple[Format, Cluster]]:
        from lakepress.iceberg._catalogs import IcebergFormat, SqliteFile
        from lakepress.iceberg._plan import Planning
        from lakepress.iceberg._rewrite import SparkCluster

        file, planning = SqliteFile.read(f"{folder}/catalog.db"), Planning({}, True)
        format = IcebergFormat(self._spark, [file], {}, planning, getLogger())
        cluster = SparkCluster(self._spark, 1, lambda uri: format.tables[uri])
        yield format, Delayed(cluster, self.delay_s)

    def compact_by_default(self, format: Any, uri: str) -> bool:
        table = (format.tables.get(uri) or format.open(uri)).refreshed()
        actions = self._spark._jvm.org.apache.iceberg.spark.actions.SparkActions
        result = actions.get(self._spark._jsparkSession).rewriteDataFiles(table).execute()
        return bool(result.rewrittenDataFilesCount())


def service(engine: Engine, folder: Path, stop: Event, settings: Settings) -> Work:
    options = Options(
        watch=True,
        dry_run=False,
        settings=settings,
        config=None,
        interval=timedelta(seconds=LOOK_EVERY_S),
        idle_interval=timedelta(minutes=1),
        port=None,
        trace=None,
        stop=stop,
        reload=None,
        format_settings=engine.settings,
    )
    with engine.parts(folder) as (format, cluster):
        return Work(sum(it.task_seconds for it in serve(format, cluster, options, getLogger())))


def cron(engine: Engine, folder: Path, stop: Event, interval_s: float) -> Work:
    work = Work()
    with engine.parts(folder) as (format, _):
        for uri in _rounds(list(format.find()), interval_s, stop):
            began_s = time.monotonic()
            if engine.compact_by_default(format, uri):
                time.sleep(engine.delay_s)
            work.seconds += time.monotonic() - began_s
    return work


def tiered_loop(engine: Engine, folder: Path, stop: Event, interval_s: float) -> Work:
    """The cron loop with the service's choice of files, and its threshold."""
    work = Work()
    with engine.parts(folder) as (format, cluster):
        tables = {uri: format.open(uri) for uri in format.find()}
        for uri in _rounds(list(tables), interval_s, stop):
            if _score(partition := _look(tables[uri])) >= engine.due_score:
                _compact(cluster, uri, tables[uri], partition, work)
    return work


def most_files_first(engine: Engine, folder: Path, stop: Event) -> Work:
    """It tiers too, and looks at every table as often as the service does at a busy one."""
    work, looked_s, scores = Work(), 0.0, {}
    with engine.parts(folder) as (format, cluster):
        tables = {uri: format.open(uri) for uri in format.find()}
        while not stop.is_set():
            if time.monotonic() - looked_s >= LOOK_EVERY_S:
                looked_s = time.monotonic()
                scores = {uri: _score(_look(table)) for uri, table in tables.items()}
            uri = max(scores, key=scores.__getitem__)
            if scores[uri] >= engine.due_score:
                scores[uri] = 0
                _compact(cluster, uri, tables[uri], _look(tables[uri]), work)
            else:
                stop.wait(looked_s + LOOK_EVERY_S - time.monotonic())
    return work


def _rounds(uris: list[str], interval_s: float, stop: Event) -> Iterator[str]:
    """A round begins every `interval_s`, or at once if the one before took longer."""
    began_s = time.monotonic()
    while not stop.wait(began_s + interval_s - time.monotonic()):
        began_s = time.monotonic()
        yield from (uri for uri in uris if not stop.is_set())


def _look(table: Table) -> Partition:
    return next(iter(table.look().partitions.values()))


def _score(partition: Partition) -> float:
    return max((tablet.score for tablet in partition.tablets), default=0)


def _compact(cluster: Cluster, uri: str, table: Table, partition: Partition, work: Work) -> None:
    (worker,), tablets = cluster.workers(), partition.tablets
    outcomes = [cluster.submit(worker, uri, tablet.task).result() for tablet in tablets]
    began_s = time.monotonic()
    with suppress(CommitRefused):
        table.commit([(a.task, b["result"]) for a, b in zip(tablets, outcomes, strict=True)], True)
    took_s = time.monotonic() - began_s + sum(it["seconds"] for it in outcomes)
    work.seconds += took_s
    work.jobs.append(Job(sum(it.score for it in tablets), sum(it.bytes for it in tablets), took_s))
