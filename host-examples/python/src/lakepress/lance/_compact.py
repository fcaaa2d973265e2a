"""The service as a function."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from threading import Event

import lance
import pyarrow as pa
from lance.optimize import Compaction, CompactionOptions

from .._error import LakepressError
from .._service.format import Cluster
from .._service.report import describe
from .._service.service import AnyPath, Options, require, require_time, serve
from ..types import Settings
from ._discovery import find, root
from ._local import LocalCluster
from ._report import TableReport, log
from ._table import LanceTable, Planning

# Lance spreads one task over the cores itself, so more workers mostly cost memory.
MOST_DEFAULT_WORKERS = 4
# A commit makes any index build fail that began before it, and a build shows no sign until its end.
WATCH_SETTINGS: Settings = {"lake_min_compaction_interval_ms_on_success": 60_000}


@dataclass
class LanceFormat:
    roots: Sequence[str | Path]
    planning: Planning
    noun = "fragments"

    def find(self) -> dict[str, str]:
        return find(self.roots)

    def open(self, uri: str) -> LanceTable:
        return LanceTable(uri, self.planning)


def compact(
    tables: AnyPath | Iterable[AnyPath],
    *,
    watch: bool = False,
    dry_run: bool = False,
    workers: int | None = None,
    dask: str | None = None,
    settings: Settings | None = None,
    options: CompactionOptions | None = None,
    tiering: bool = True,
    interval: timedelta = timedelta(seconds=1),
    idle_interval: timedelta = timedelta(minutes=1),
    cleanup_older_than: timedelta | None = None,
    index_new_rows: bool = False,
    config: AnyPath | None = None,
    port: int | None = None,
    trace: AnyPath | None = None,
    stop: Event | None = None,
    reload: Event | None = None,
) -> list[TableReport]:
    """Compacts Lance tables until nothing is due, and reports on each.

    A table that fails raises nothing: see its report's `error`. Progress goes to the logger
    `lakepress.lance`.

    Args:
        tables: Tables, or folders and prefixes to search for them.
        watch: Go on until `stop` is set.
        dry_run: Change nothing. Each report's `explanation` says what would be done, and why.
        workers: The number of local worker processes. By default one a core, up to four.
        dask: The address of a Dask scheduler, whose workers are used instead.
        settings: Changes to the service's settings or, with a `preset`, to that preset.
        options: Lance's own options, as for `compact_files`.
        tiering: Spare a fragment that has more rows than all that it would be merged with.
        interval: While watching, the time between looks at a table that is being written.
        idle_interval: The longest time between looks at one that is not.
        cleanup_older_than: Remove the versions that were replaced at least this long ago.
        index_new_rows: Have jobs add new rows to the table's indices.
        config: A configuration file.
        port: Serve metrics, status and health on this port of 127.0.0.1.
        trace: A file to append a trace to, for `lakepress replay` and the debugger.
        stop: Set it to return early. Running tasks are dropped, and commits are awaited.
        reload: Set it to have `config` read again.
    """
    require(workers is None or dask is None, "workers", "give local workers or Dask, not both")
    require(workers is None or workers > 0, "workers", f"expected 1 or more, found {workers}")
    if cleanup_older_than is not None:
        require_time(cleanup_older_than, "cleanup_older_than", timedelta(0))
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
        format_settings=WATCH_SETTINGS if watch else {},
    )
    roots = [root(it) for it in ([tables] if isinstance(tables, str | os.PathLike) else tables)]
    age = None if dry_run else cleanup_older_than
    planning = Planning(_checked(options or {}), tiering, age, index_new_rows)
    with closing(_cluster(workers, dask)) as cluster:
        reports = serve(LanceFormat(roots, planning), cluster, common, log)
    return [TableReport.of(it) for it in reports]


def _cluster(workers: int | None, dask: str | None) -> Cluster:
    if dask is None:
        return LocalCluster(workers or min(os.cpu_count() or 1, MOST_DEFAULT_WORKERS))
    from ._dask import DaskCluster  # An optional extra.

    return DaskCluster(dask)


def _checked(options: CompactionOptions) -> CompactionOptions:
    """Has Lance try the options now, or a typing error would look like a fault of every table."""
    try:
        if options:
            Compaction.plan(lance.write_dataset(pa.table({"id": [0]}), "memory://"), options)
    except Exception as error:
        raise LakepressError(
            "invalid_value", "options", f"{describe(error)}, in {options}"
        ) from None
    return options
