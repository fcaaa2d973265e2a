"""Watching tables, and telling the scheduler what they hold."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from logging import Logger
from typing import TypeVar

from .._driver import Driver, within
from ..types import Event, TableOptions, TabletStats
from . import format
from .config import Config, matches
from .format import WHOLE_TABLE, Format, NotOfThisFormat, Survey
from .report import TableReport, describe
from .threads import blocking

T = TypeVar("T")

LOOKS_AT_ONCE = 16
NOTHING = format.Partition(0, (), ())


@dataclass(frozen=True)
class Pace:
    """How often to look at something: after half the time that it has been idle, within bounds."""

    least_s: float
    most_s: float

    def wait_s(self, changed_s: float) -> float:
        return max(self.least_s, min((time.monotonic() - changed_s) / 2, self.most_s))


@dataclass(frozen=True)
class Unpublished:
    """A committed transaction, which the next look makes visible."""

    txn: int
    clutter_before: tuple[int, ...]


@dataclass(eq=False)
class Partition:
    """One that the scheduler knows."""

    id: int
    table: "Table"
    name: str
    told: format.Partition | None = None
    """What the scheduler was last told of it."""
    version: int = 0
    busy: bool = False
    """It has a job, whose tablets must stay as they are."""
    unpublished: Unpublished | None = None
    error: str | None = None
    """Why its latest job failed."""

    @property
    def label(self) -> str:
        return f"{self.table.report.name} {self.name}".rstrip()

    @property
    def facts(self) -> format.Partition:
        return self.table.survey.partitions.get(self.name, NOTHING)


@dataclass(eq=False)
class Table:
    id: int
    report: TableReport
    adapter: format.Table
    survey: Survey = field(default_factory=lambda: Survey(0, {}))
    partitions: dict[str, Partition] = field(default_factory=dict)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held during each call to the adapter."""
    wanted: asyncio.Event = field(default_factory=asyncio.Event)
    """Set to have it looked at now."""
    looking: asyncio.Task[None] | None = None
    stale: bool = True
    """It has not been looked at since it was found, or since a job of its ended."""
    unreadable: str | None = None
    """Why."""
    changed_s: float = field(default_factory=time.monotonic)


class Tables:
    def __init__(
        self,
        driver: Driver,
        format: Format,
        config: Config,
        log: Logger,
        spawn: Callable[..., asyncio.Task[None]],
        pace: Pace | None,
    ) -> None:
        """Without a `pace`, a table is looked at only at first and around its jobs."""
        self._driver, self._format, self._config, self._log = driver, format, config, log
        self._spawn, self._pace = spawn, pace
        self._ids = count(1)
        self._looks = asyncio.Semaphore(LOOKS_AT_ONCE)
        self._watchers: dict[Table, asyncio.Task[None]] = {}
        self._names: dict[str, str] | None = None
        self._foreign: set[str] = set()
        self._found_s = time.monotonic()
        self._settings = driver.scheduler.settings()
        self.by_uri: dict[str, Table] = {}
        self.partitions: dict[int, Partition] = {}

    async def find(self) -> None:
        names, first = await self._within_time(blocking(self._format.find)), self._names is None
        if names != self._names:
            self._names, self._found_s = names, time.monotonic()
            self._foreign &= names.keys()
            self._follow_names()
        if first:
            self._check_patterns()

    async def keep_finding(self, pace: Pace) -> None:
        while True:
            await asyncio.sleep(pace.wait_s(self._found_s))
            try:
                await self.find()
            except Exception as error:
                self._log.warning("cannot look for tables: %s", describe(error))

    def configure(self, config: Config) -> None:
        """Call it after the scheduler has its new settings."""
        self._config, self._settings = config, self._driver.scheduler.settings()
        self._follow_names()
        for partition in self.partitions.values():
            if any(tablet.required for tablet in partition.facts.tablets):
                partition.told = None
                self.look_soon(partition.table)
        self._driver.report([self._options(table) for table in self.by_uri.values()])
        self._check_patterns()

    async def look(self, table: Table) -> None:
        """Brings a table's survey up to date, or marks it unreadable."""
        async with self._looks:
            # A look that hangs is awaited again, so that threads do not pile up behind it.
            if not table.looking or table.looking.done():
                table.looking = self._spawn(self._look(table))
            try:
                await self._within_time(asyncio.shield(table.looking))
            except TimeoutError as error:
                self._set_unreadable(table, error)

    def look_soon(self, table: Table) -> None:
        table.stale = True
        table.wanted.set()
        if not self.is_known(table):
            asyncio.get_running_loop().call_soon(self._update, table)

    def _follow_names(self) -> None:
        names = {
            uri: name
            for uri, name in (self._names or {}).items()
            if uri not in self._foreign and self._config.includes(name)
        }
        for table in [it for uri, it in self.by_uri.items() if uri not in names]:
            self._log.info("%s: removed", table.report.name)
            self._drop(table)
        added = []
        for uri, name in names.items():
            if uri not in self.by_uri:
                report = TableReport(uri=uri, name=name)
                table = self.by_uri[uri] = Table(next(self._ids), report, self._format.open(uri))
                self._watchers[table] = self._spawn(self._watch(table))
                added.append(self._options(table))
        self._driver.report(added)

    def _check_patterns(self) -> None:
        config, names = self._config, (self._names or {}).values()
        for pattern in {*config.include, *config.exclude, *config.tables} - {"*"}:
            if not any(matches(name, pattern) for name in names):
                self._log.warning("the configuration names %r, which matches no table", pattern)

    def _options(self, table: Table) -> Event:
        # With a threshold of its own, a table is not passed over as not worth its work. That would
        # put off purges, and keep a single run waiting.
        options: TableOptions = {"min_score": self._due_score(table)}
        options |= self._config.options(table.report.name)
        return {"table_options": {"table": table.id, "options": options}}

    def _due_score(self, table: Table) -> float:
        own = self._config.options(table.report.name).get("min_score")
        return self._settings["lake_compaction_score_selector_min_score"] if own is None else own

    def _drop(self, table: Table) -> None:
        del self.by_uri[table.report.uri]
        self._watchers.pop(table).cancel()
        self._driver.report([{"table_dropped": {"table": table.id}}])
        self._update(table)

    async def _watch(self, table: Table) -> None:
        while True:
            table.wanted.clear()
            whole = table.partitions.get(WHOLE_TABLE)
            if table.stale or not (whole and whole.busy and len(table.survey.partitions) == 1):
                await self.look(table)
            with suppress(TimeoutError):
                wait_s = self._pace.wait_s(table.changed_s) if self._pace else None
                async with asyncio.timeout(wait_s):
                    await table.wanted.wait()

    async def _look(self, table: Table) -> None:
        report = table.report
        async with table.turn:
            try:
                survey = await blocking(table.adapter.look)
            except NotOfThisFormat:
                self._foreign.add(report.uri)
                if self.is_known(table):
                    self._drop(table)
                return
            except Exception as error:
                self._set_unreadable(table, error)
                return
        if table.unreadable:
            self._log.info("%s: readable again", report.name)
            table.unreadable = None
        if survey is not table.survey:
            table.survey, table.changed_s = survey, time.monotonic()
            report.files_after = sum(it.files for it in survey.partitions.values())
            if report.files_before is None:
                report.files_before = report.files_after
            for note in set(survey.notes) - set(report.notes):
                self._log.warning("%s: %s", report.name, note)
            report.notes = list(survey.notes)
        elif not table.stale:
            return
        self._update(table)

    def _set_unreadable(self, table: Table, error: Exception) -> None:
        message = f"cannot be read: {describe(error)}"
        if not table.unreadable:
            self._log.warning("%s: %s", table.report.name, message)
        table.unreadable = message
        table.survey = Survey(0, dict.fromkeys(table.partitions, NOTHING))
        self._update(table)

    def is_known(self, table: Table) -> bool:
        return self.by_uri.get(table.report.uri) is table

    def _update(self, table: Table) -> None:
        table.stale = table.wanted.is_set()
        if not self.is_known(table):
            table.survey = Survey(0, {})
        for name, facts in table.survey.partitions.items():
            # Most partitions of a large table are at rest, and the scheduler need not know them.
            if name not in table.partitions and (facts.tablets or name == WHOLE_TABLE):
                id = next(self._ids) if name else table.id
                table.partitions[name] = self.partitions[id] = Partition(id, table, name)
        events = [event for it in list(table.partitions.values()) for event in self._news(it)]
        if events:
            self._driver.report(events)

    def _news(self, partition: Partition) -> Iterator[Event]:
        table, facts, told = partition.table, partition.facts, partition.told
        id, job, now_ms = partition.id, partition.unpublished, self._driver.now_ms()
        txn = job.txn if job else None
        if partition.busy and txn is None:
            return
        # The whole table's partition has the table's id, so it can go only with the table.
        gone = partition.name not in table.survey.partitions if partition.name else False
        gone = gone or not self.is_known(table)
        if txn is not None or (facts != told and not gone):
            # A table that is written anew uses its numbers again, but the scheduler's only grow.
            version = partition.version = max(partition.version + 1, table.survey.version)
            partition.told, partition.unpublished = facts, None
            if not gone and (told is None or len(told.tablets) != len(facts.tablets)):
                yield _announcement(partition)
            yield from _reported(partition, self._scores(partition), txn, version, now_ms)
            # Under a budget the scores are only those of the next tasks, and hide the gain.
            if job:
                gained = facts.clutter < job.clutter_before
                yield {"gain": {"partition": id, "version": version, "gained": gained}}
        if gone and not partition.busy:
            del table.partitions[partition.name], self.partitions[id]
            if self.is_known(table):
                yield {"partition_dropped": {"partition": id}}

    def _scores(self, partition: Partition) -> list[float]:
        due = self._due_score(partition.table)
        return [max(it.score, due if it.required else 0) for it in partition.facts.tablets]

    async def _within_time(self, call: Awaitable[T]) -> T:
        """A look is the first step of a begin, and so has the time that the scheduler gives one."""
        return await within(self._settings.get("begin_timeout_ms"), call)


def _announcement(partition: Partition) -> Event:
    return {
        "partition": {
            "partition": partition.id,
            "table": partition.table.id,
            "name": partition.label.encode(errors="replace")[:1000].decode(errors="ignore"),
            "tablets": [{"id": at} for at in range(len(partition.facts.tablets))],
        }
    }


def _reported(
    partition: Partition, scores: list[float], txn: int | None, version: int, now_ms: int
) -> Iterator[Event]:
    id, tablets = partition.id, partition.facts.tablets
    if txn is None:
        yield {"loaded": {"partition": id, "version": version, "scores": scores, "at_ms": now_ms}}
    else:
        yield {
            "published": {
                "txn": txn,
                "partition": id,
                "version": version,
                "scores": scores,
                "at_ms": now_ms,
            }
        }
    if tablets:
        stats: list[TabletStats] = [
            {"id": at, "score": scores[at], "bytes": it.bytes} for at, it in enumerate(tablets)
        ]
        yield {"tablet_stats": {"partition": id, "version": version, "tablets": stats}}
