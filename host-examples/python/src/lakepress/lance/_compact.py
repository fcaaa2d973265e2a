"""The service as a function."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, closing
from datetime import timedelta
from threading import Event

import lance
import pyarrow as pa
from lance.optimize import Compaction, CompactionOptions

from .._error import LakepressError
from .._functions import settings as check_settings
from .._scheduler import Scheduler
from ..types import Settings
from ._cluster import Cluster
from ._discovery import root
from ._local import LocalCluster
from ._loop import Loop, steady_clock
from ._report import TableReport, describe
from ._service import Service
from ._table import Planning

AnyPath = str | os.PathLike[str]

# Lance spreads one task over the cores itself, so more workers mostly cost memory.
MOST_DEFAULT_WORKERS = 4
DEFAULT_SETTINGS: Settings = {
    "preset": "adaptive",
    "lake_compaction_score_selector_min_score": 3,
    "lake_compaction_allow_partial_success": True,
    "lake_min_compaction_interval_ms_on_failure": 500,
    "failure_delay_max_ms": 60_000,
    "no_progress_delay_ms": 1_000,
    "node_busy_tablets": 2,
}
# A commit makes any index build fail that began before it, and a build shows no sign until its end.
WATCH_SETTINGS: Settings = {"lake_min_compaction_interval_ms_on_success": 60_000}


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
    cleanup_older_than: timedelta | None = None,
    trace: AnyPath | None = None,
    stop: Event | None = None,
) -> list[TableReport]:
    """Compacts Lance tables until nothing is due, and reports on each.

    A table that fails raises nothing: see its report's `error`. Progress goes to the logger
    `lakepress.lance`.

    Args:
        tables: Tables, or local folders to search for them.
        watch: Go on until `stop` is set, reading the tables again every `interval`.
        dry_run: Change nothing. Each report's `explanation` says what would be done, and why.
        workers: The number of local worker processes. By default one a core, up to four.
        dask: The address of a Dask scheduler, whose workers are used instead.
        settings: Changes to the service's settings or, with a `preset`, to that preset.
        options: Lance's own options, as for `compact_files`.
        tiering: Spare a fragment that has more rows than all that it would be merged with.
        interval: See `watch`.
        cleanup_older_than: Remove the versions that were replaced
            at least this long ago.
        trace: A file to append a trace to, for `lakepress replay` and the debugger.
        stop: Set it to return early. Running tasks are dropped, and commits are awaited.
    """
    _require(not (watch and dry_run), "dry_run", "a dry run cannot watch")
    _require(workers is None or dask is None, "workers", "give local workers or Dask, not both")
    _require(workers is None or workers > 0, "workers", f"expected 1 or more, found {workers}")
    _require_time(interval, "interval", timedelta(milliseconds=1))
    if cleanup_older_than is not None:
        _require_time(cleanup_older_than, "cleanup_older_than", timedelta(0))
    roots = [root(it) for it in ([tables] if isinstance(tables, str | os.PathLike) else tables)]
    now_ms, stop = steady_clock(), stop or Event()
    scheduler = new_scheduler(settings or {}, now_ms(), watch)
    due_score = float(scheduler.settings()["lake_compaction_score_selector_min_score"])
    keep = None if dry_run else cleanup_older_than
    planning = Planning(_checked(options or {}), tiering, due_score, keep)
    with ExitStack() as stack:
        file = stack.enter_context(open(trace, "ab", buffering=0)) if trace else None
        cluster = stack.enter_context(closing(_cluster(workers, dask)))
        service = Service(Loop(scheduler, now_ms, file), cluster, roots, planning)
        stack.callback(service.finish)
        if dry_run:
            service.look(stop)
        elif watch:
            service.watch(interval // timedelta(milliseconds=1), stop)
        else:
            service.run_once(stop)
        service.finish()
        return service.reports()


def new_scheduler(settings: Settings, now_ms: int, watch: bool = False) -> Scheduler:
    check_settings(settings)
    names_preset = any(key.strip().lower() == "preset" for key in settings)
    defaults = DEFAULT_SETTINGS | WATCH_SETTINGS if watch else DEFAULT_SETTINGS
    scheduler = Scheduler({} if names_preset else defaults, now_ms)
    scheduler.apply([{"configure": settings}])
    return scheduler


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


def _require(holds: bool, path: str, message: str) -> None:
    if not holds:
        raise LakepressError("invalid_value", path, message)


def _require_time(time: object, path: str, least: timedelta) -> None:
    holds = isinstance(time, timedelta) and time >= least
    _require(
        holds, path, f"expected a timedelta of {least.total_seconds()} s or more, found {time}"
    )
