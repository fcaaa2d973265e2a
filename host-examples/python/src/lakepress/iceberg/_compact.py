"""The service as a function."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from datetime import timedelta
from threading import Event

from pyspark.sql import SparkSession

from .._service.report import TableReport
from .._service.service import AnyPath, Options, require, serve
from ..types import Settings
from ._catalogs import IcebergFormat, SqliteFile, configured, is_file
from ._plan import Planning
from ._rewrite import SparkCluster
from ._spark import configuration, started

log = logging.getLogger("lakepress.iceberg")

# A rewrite spends much of its time planning and committing, on one core.
MOST_DEFAULT_WORKERS = 4
FORMAT_SETTINGS: Settings = {
    # Each job costs a Spark job and a snapshot, so three small files are not worth one.
    "lake_compaction_score_selector_min_score": 5,
    # The first look at a table reads all its manifests.
    "begin_timeout_ms": 600_000,
}


def compact(
    catalogs: AnyPath | Iterable[AnyPath] = (),
    *,
    spark: SparkSession | None = None,
    conf: Mapping[str, str] | None = None,
    catalog_properties: Mapping[str, str] | None = None,
    watch: bool = False,
    dry_run: bool = False,
    workers: int | None = None,
    settings: Settings | None = None,
    options: Mapping[str, object] | None = None,
    tiering: bool = True,
    config: AnyPath | None = None,
    interval: timedelta = timedelta(seconds=1),
    idle_interval: timedelta = timedelta(minutes=1),
    port: int | None = None,
    trace: AnyPath | None = None,
    stop: Event | None = None,
    reload: Event | None = None,
) -> list[TableReport]:
    """Compacts Iceberg tables until nothing is due, and reports on each.

    A table that fails raises nothing: see its report's `error`. Progress goes to the logger
    `lakepress.iceberg`. The other arguments are those of `lakepress.lance.compact`.

    Args:
        catalogs: PyIceberg SQLite files, or names of Spark's catalogs. By default, every Iceberg
            catalog in Spark's configuration.
        spark: A session to use. Without one, Spark is started and stopped again.
        conf: The configuration for that Spark. It is local unless this names a master.
        catalog_properties: Iceberg's properties for SQLite catalogs, such as `s3.endpoint`.
        workers: How many rewrites run at once. By default one a core, up to four.
        options: Iceberg's own options for `rewrite_data_files`.
    """
    require(spark is None or not conf, "conf", "give a session or a configuration, not both")
    require(workers is None or workers > 0, "workers", f"expected 1 or more, found {workers}")
    common = Options(
        watch=watch,
        dry_run=dry_run,
        settings=settings or {},
        config=config,
        interval=interval,
        idle_interval=idle_interval,
        port=port,
        trace=trace,
        stop=stop,
        reload=reload,
        format_settings=FORMAT_SETTINGS,
    )
    texts = {key: _text(value) for key, value in (options or {}).items()}
    planning = Planning(texts, tiering)
    known = configured(
        {it.key: it.value for it in spark.sql("SET").collect()} if spark else conf or {}
    )
    given = [catalogs] if isinstance(catalogs, str | os.PathLike) else list(catalogs) or known
    require(bool(given), "catalogs", "name a SQLite file, or configure a catalog in Spark")
    sources = [SqliteFile.read(os.fspath(it)) if is_file(it) else str(it) for it in given]
    for name in (it for it in sources if isinstance(it, str) and it not in known):
        message = f"{name!r} is neither a SQLite file nor an Iceberg catalog of Spark's {known}"
        require(False, "catalogs", message)
    packages = {jar for it in sources if isinstance(it, SqliteFile) for jar in it.packages}
    running = nullcontext(spark) if spark else started(configuration(conf or {}, packages))
    with running as session:
        format = IcebergFormat(session, sources, catalog_properties or {}, planning, log)
        threads = workers or min(os.cpu_count() or 1, MOST_DEFAULT_WORKERS)
        cluster = SparkCluster(session, threads, lambda uri: format.tables[uri])
        return serve(format, cluster, common, log)


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
