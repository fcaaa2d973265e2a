"""The service's parts put together, and when it is over."""

import asyncio
import os
from collections.abc import Coroutine
from concurrent.futures import wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import timedelta
from logging import Logger
from threading import Event
from time import time_ns
from typing import Any, cast

from .._driver import Driver
from .._error import LakepressError
from .._functions import settings as check_settings
from .._scheduler import Scheduler
from ..types import Explanation, Settings
from .config import Config
from .format import Cluster, Format
from .jobs import Jobs
from .monitor import Monitor, Status
from .nodes import Nodes
from .report import PartitionReport, TableReport
from .tables import Pace, Table, Tables
from .threads import on_thread

AnyPath = str | os.PathLike[str]

DEFAULT_SETTINGS: Settings = {
    "preset": "adaptive",
    "lake_compaction_score_selector_min_score": 3,
    "lake_compaction_allow_partial_success": True,
    "lake_min_compaction_interval_ms_on_failure": 500,
    "failure_delay_max_ms": 60_000,
    "no_progress_delay_ms": 1_000,
    "alert_after_ms": 600_000,
    "begin_timeout_ms": 60_000,
}
# A single run is for the backlog. It would never end if it kept up with a busy writer.
SINGLE_RUN_SETTINGS: Settings = {"give_up_after_failures": 4, "give_up_without_gain": True}
AT_REST = ("below_threshold", "disabled", "dropped")
# A single run does not wait for a window or a budget, which may take hours.
AT_REST_REASONS = ("switched_off", "gave_up", "no_gain", "paused", "outside_window", "over_budget")
TICK_S = 0.05
SIGNALS_EVERY_S = 0.2
PROGRESS_EVERY_S = 30


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the function of every format takes."""

    watch: bool
    dry_run: bool
    settings: Settings
    config: AnyPath | None
    interval: timedelta
    idle_interval: timedelta
    port: int | None
    trace: AnyPath | None
    stop: Event | None
    reload: Event | None
    format_settings: Settings
    """The format's changes to the default settings."""

    def __post_init__(self) -> None:
        require(not (self.watch and self.dry_run), "dry_run", "a dry run cannot watch")
        require_time(self.interval, "interval", timedelta(milliseconds=1))
        require_time(self.idle_interval, "idle_interval", timedelta(milliseconds=1))
        port = self.port or 0
        require(0 <= port < 2**16, "port", f"expected 0 to 65535, found {port}")
        self.all_settings(Config.read(self.config))

    def all_settings(self, config: Config) -> Settings:
        """The defaults, or else the preset that is named; then the file's; then those given."""
        check_settings(self.settings)
        given = [
            {key.strip().lower(): value for key, value in layer.items()}
            for layer in (config.settings, self.settings)
        ]
        presets = [{"preset": layer.pop("preset")} for layer in given if "preset" in layer]
        base = presets[-1] if presets else DEFAULT_SETTINGS | self.format_settings
        # One after the other, since a setting may have two names.
        scheduler = Scheduler(cast(Settings, base))
        layers = [{} if self.watch else SINGLE_RUN_SETTINGS, *given]
        scheduler.apply([{"configure": cast(Settings, layer)} for layer in layers])
        return scheduler.settings()


def serve(format: Format, cluster: Cluster, options: Options, log: Logger) -> list[TableReport]:
    """Runs the service to its end. It has a thread of its own, as the caller may have a loop."""
    interrupted = Event()

    async def run() -> list[TableReport]:
        return await Service(format, cluster, options, log).run(interrupted)

    reports = on_thread(lambda: asyncio.run(run()))
    try:
        # Python runs a signal's handler only once the main thread wakes, and a signal that the
        # kernel gives to another thread does not wake it.
        while not wait([reports], SIGNALS_EVERY_S).done:
            pass
        return reports.result()
    except KeyboardInterrupt:
        interrupted.set()
        reports.result()
        raise


class Service:
    def __init__(self, format: Format, cluster: Cluster, options: Options, log: Logger) -> None:
        self._options, self._log = options, log
        config = Config.read(options.config)
        self._settings = options.all_settings(config)
        self._stop = asyncio.Event()
        self._chores: set[asyncio.Task[None]] = set()
        self._fault: BaseException | None = None
        self._pace = Pace(options.interval.total_seconds(), options.idle_interval.total_seconds())
        self._jobs = jobs = Jobs(cluster, format.noun, log)
        self._driver = driver = Driver(
            Scheduler(self._settings, time_ns() // 1_000_000), jobs, options.trace
        )
        pace = self._pace if options.watch else None
        self._tables = jobs.tables = Tables(driver, format, config, log, self._spawn, pace)
        self._nodes = jobs.nodes = Nodes(cluster, driver.report, log)
        driver.report([{"host": {"any_node": True}}])

    async def run(self, interrupted: Event) -> list[TableReport]:
        options = self._options
        with ExitStack() as stack:
            if options.port is not None:
                monitor = stack.enter_context(Monitor(options.port, self.status))
                self._log.info("metrics and status are at %s", monitor.address)
            self._spawn(self._obey(interrupted))
            await self._nodes.refresh()
            await self._tables.find()
            if options.watch:
                self._spawn(self._tables.keep_finding(self._pace))
            else:
                await self._until_all_are_seen()
            if not options.dry_run:
                self._spawn(self._nodes.keep_refreshing())
                self._spawn(self._keep_informing())
                if not options.watch:
                    self._spawn(self._stop_when_done())
                await self._driver.run(self._stop)
                for job in list(self._jobs.running.values()):
                    if job.partition.unpublished is not None:
                        await self._tables.look(job.partition.table)
        if self._fault:
            raise self._fault
        return self.status().tables

    def status(self) -> Status:
        explanations = self._driver.scheduler.explain(self._driver.now_ms())["partitions"]
        by_id = {it["partition"]: it for it in explanations}
        reports = [_report(table, by_id) for table in self._tables.by_uri.values()]
        reports.sort(key=lambda it: it.name)
        starved_after_ms = self._settings.get("alert_after_ms")
        return Status(reports, self._nodes.threads, len(self._jobs.running), starved_after_ms)

    def _spawn(self, chore: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def done(task: asyncio.Task[None]) -> None:
            self._chores.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self._fault = self._fault or error
                self._stop.set()

        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(done)
        return task

    async def _obey(self, interrupted: Event) -> None:
        stop, reload = self._options.stop or interrupted, self._options.reload
        while not (stop.is_set() or interrupted.is_set()):
            if reload and reload.is_set():
                reload.clear()
                self._reload()
            await asyncio.sleep(2 * TICK_S)
        self._stop.set()

    def _reload(self) -> None:
        try:
            config = Config.read(self._options.config)
            settings = self._options.all_settings(config)
            self._driver.report([{"configure": settings}])
        except (ValueError, OSError) as error:
            self._log.warning("the configuration stays as it was: %s", error)
            return
        self._settings = settings
        self._tables.configure(config)
        self._log.info("the configuration was read again")

    async def _keep_informing(self) -> None:
        starved: set[str] = set()
        while True:
            await asyncio.sleep(PROGRESS_EVERY_S)
            if running := len(self._jobs.running):
                done = sum(it.report.jobs_succeeded for it in self._tables.by_uri.values())
                self._log.info("jobs: %d running, %d done", running, done)
            if any(it.facts.tablets for it in self._tables.partitions.values()):
                status = self.status()
                now_starved = list(filter(status.is_starved, status.tables))
                for table in (it for it in now_starved if it.uri not in starved):
                    waited_s = status.waited_ms(table) // 1000
                    why = table.explanation and table.explanation["summary"]
                    self._log.warning("%s: starved for %d s: %s", table.name, waited_s, why)
                starved = {table.uri for table in now_starved}

    async def _until_all_are_seen(self) -> None:
        while any(it.stale for it in self._tables.by_uri.values()) and not self._stop.is_set():
            await asyncio.sleep(TICK_S)

    async def _stop_when_done(self) -> None:
        while not self._is_done():
            await asyncio.sleep(TICK_S)
        self._stop.set()

    def _is_done(self) -> bool:
        """Whether nothing more will happen until a writer or a setting changes something."""
        tables = self._tables
        if (
            self._jobs.beginning
            or any(table.stale for table in tables.by_uri.values())
            or any(not job.partition.table.unreadable for job in self._jobs.running.values())
        ):
            return False
        explanations = self._driver.scheduler.explain(self._driver.now_ms())["partitions"]
        readable = {id for id, it in tables.partitions.items() if not it.table.unreadable}
        return all(_is_at_rest(it) for it in explanations if it["partition"] in readable)


def _is_at_rest(it: Explanation) -> bool:
    return not it["tablets"] or it["status"] in AT_REST or it["reason"] in AT_REST_REASONS


def _report(table: Table, explanations: dict[int, Explanation]) -> TableReport:
    known = [(it, explanations[it.id]) for it in table.partitions.values() if it.id in explanations]
    known.sort(key=lambda it: (-(it[1]["scores"] or {"max": 0})["max"], it[0].name))
    partitions = [
        PartitionReport(
            name=partition.name,
            files=partition.facts.files,
            plan="; ".join(it.plan for it in tablets[:3]) + ("; …" if tablets[3:] else ""),
            bytes_planned=sum(it.bytes for it in tablets),
            explanation=explanation,
        )
        for partition, explanation in known
        if (tablets := partition.facts.tablets)
    ]
    errors = (f"{it.name}: {it.error}" if it.name else it.error for it, _ in known if it.error)
    return replace(
        table.report,
        error=table.unreadable or next(errors, None),
        explanation=known[0][1] if known else None,
        partitions=partitions,
    )


def require(holds: bool, path: str, message: str) -> None:
    if not holds:
        raise LakepressError("invalid_value", path, message)


def require_time(time: object, path: str, least: timedelta) -> None:
    holds = isinstance(time, timedelta) and time >= least
    require(holds, path, f"expected a timedelta of {least.total_seconds()} s or more, found {time}")
