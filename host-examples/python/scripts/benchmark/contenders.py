"""The ways to compact that are compared. Each runs until it is stopped, with one worker."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass, field
from logging import getLogger
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from lakepress import CommitRefused
from lakepress._service.format import Cluster, Format, Partition, Table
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

    @abstractmethod
    def service(self, folder: Path, stop: Event, settings: Settings) -> Work: ...

    @abstractmethod
    def parts(self, folder: Path) -> AbstractContextManager[tuple[Format, Cluster]]:
        """The service's own planner and worker, for the loops that tier."""

    @abstractmethod
    def compact_by_default(self, format: Any, uri: str) -> None:
        """What a cron job calls."""


class LanceEngine(Engine):
    due_score = 3

    def service(self, folder: Path, stop: Event, settings: Settings) -> Work:
        from lakepress.lance import compact

        # Nobody builds an index here, and the default pause is longer than a run.
        settings = Settings(lake_min_compaction_interval_ms_on_success=0) | settings
        reports = compact(folder, watch=True, workers=1, stop=stop, settings=settings)
        return Work(sum(it.task_seconds for it in reports))

    @contextmanager
    def parts(self, folder: Path) -> Iterator[tuple[Format, Cluster]]:
        from lakepress.lance._compact import LanceFormat
        from lakepress.lance._local import LocalCluster
        from lakepress.lance._table import Planning

        with closing(LocalCluster(1)) as cluster:
            yield LanceFormat([folder], Planning({}, True)), cluster

    def compact_by_default(self, format: Any, uri: str) -> None:
        import lance

        lance.dataset(uri).optimize.compact_files()


class IcebergEngine(Engine):
    due_score = 5

    def __init__(self, spark: Any) -> None:
        self._spark = spark

    def service(self, folder: Path, stop: Event, settings: Settings) -> Work:
        from lakepress.iceberg import compact

        options: dict[str, Any] = {"spark": self._spark, "settings": settings, "stop": stop}
        reports = compact(folder / "catalog.db", watch=True, workers=1, **options)
        return Work(sum(it.task_seconds for it in reports))

    @contextmanager
    def parts(self, folder: Path) -> Iterator[tuple[Format, Cluster]]:
        from lakepress.iceberg._catalogs import IcebergFormat, SqliteFile
        from lakepress.iceberg._plan import Planning
        from lakepress.iceberg._rewrite import SparkCluster

        file, planning = SqliteFile.read(f"{folder}/catalog.db"), Planning({}, True)
        format = IcebergFormat(self._spark, [file], {}, planning, getLogger())
        yield format, SparkCluster(self._spark, 1, lambda uri: format.tables[uri])

    def compact_by_default(self, format: Any, uri: str) -> None:
        table = (format.tables.get(uri) or format.open(uri)).refreshed()
        actions = self._spark._jvm.org.apache.iceberg.spark.actions.SparkActions
        actions.get(self._spark._jsparkSession).rewriteDataFiles(table).execute()


def cron(engine: Engine, folder: Path, stop: Event, interval_s: float) -> Work:
    work = Work()
    with engine.parts(folder) as (format, _):
        for uri in _rounds(list(format.find()), interval_s, stop):
            began_s = time.monotonic()
            engine.compact_by_default(format, uri)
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
