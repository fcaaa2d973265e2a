"""Tables as the scheduler's partitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from ..types import Explanation, Tablet
from ._discovery import find
from ._loop import Loop
from ._report import TableReport, describe, log
from ._table import LanceTable, Planning, Survey

READS_AT_ONCE = 16
READ_TIMEOUT_MS = 60_000
AT_REST = ("below_threshold", "disabled", "dropped")


@dataclass(eq=False)
class Table:
    id: int
    report: TableReport
    lance: LanceTable
    survey: Survey | None = None
    """What the scheduler was last told. Nothing after a failure, until it is read again."""
    version: int = 0
    jobs: int = 0
    """How many have started."""
    failures_in_a_row: int = 0
    busy: bool = False
    """It has a job, so it is not read."""
    unreadable: bool = False


def read(table: Table) -> Survey:
    found = table.lance.look()
    try:
        table.lance.tidy()
    except Exception as error:
        log.warning("%s: cannot remove old versions: %s", table.report.name, describe(error))
    return found


def is_at_rest(it: Explanation) -> bool:
    """Whether a table gets no job until a writer or a setting changes something."""
    return not it["tablets"] or it["status"] in AT_REST or it["reason"] == "switched_off"


class Catalog:
    def __init__(self, loop: Loop, roots: Sequence[str | Path], planning: Planning) -> None:
        self._loop, self._roots, self.planning = loop, roots, planning
        self._ids = count(1)
        self._nodes: list[int] = []
        self._listing = False
        self._to_read: dict[Table, None] = {}
        self._reading: dict[Table, int] = {}
        self._hung: set[Table] = set()
        self.tables: dict[int, Table] = {}

    @property
    def scanning(self) -> bool:
        return bool(self._listing or self._to_read or self._reading)

    def scan(self) -> None:
        """Looks for new and removed tables, and reads each again."""
        if not self._listing:
            self._listing = True
            self._loop.spawn(partial(find, self._roots), self._listed, self._not_listed)

    def read_soon(self, table: Table) -> None:
        self._to_read[table] = None

    def start_reads(self) -> None:
        now_ms = self._loop.now_ms()
        for table, since_ms in list(self._reading.items()):
            if now_ms - since_ms >= READ_TIMEOUT_MS:
                self._hung.add(table)
                del self._reading[table]
                self._set_unreadable(table, f"no answer in {READ_TIMEOUT_MS // 1000} s")
        while self._to_read and len(self._reading) < READS_AT_ONCE:
            table = next(iter(self._to_read))
            del self._to_read[table]
            if not (table.busy or table in self._reading or table in self._hung):
                self._reading[table] = now_ms
                ended = partial(self._read_ended, table, table.jobs)
                self._loop.spawn(partial(read, table), ended, ended)

    def place_on(self, nodes: list[int]) -> None:
        self._nodes = nodes
        for table in self.tables.values():
            if table.survey and table.survey.tablets:
                self.place(table)

    def place(self, table: Table) -> None:
        """Deals a table's tablets round the nodes. After a failure it starts from the next node."""
        if table.id not in self.tables:
            # Its job or a read can outlast its drop, and the scheduler would create it anew.
            return
        first, nodes = table.id + table.report.jobs_failed, self._nodes
        tablets: list[Tablet] = [
            {"id": at, "node": nodes[(first + at) % len(nodes)] if nodes else None}
            for at in range(len(table.survey.tablets) if table.survey else 0)
        ]
        id, name = table.id, table.report.name
        self._loop.report(
            {"partition": {"partition": id, "table": id, "name": name, "tablets": tablets}}
        )

    def update(self, table: Table, found: Survey | None, txn: int | None = None) -> None:
        """Reports a table as loaded, or as published by `txn`."""
        if found:
            table.version, table.report.fragments_after = found.version, found.fragments
        table.survey = found
        scores = [tablet.score for tablet in found.tablets] if found else None
        self.place(table)
        id, version, now_ms = table.id, table.version, self._loop.now_ms()
        self._loop.report(
            {"loaded": {"partition": id, "version": version, "scores": scores, "at_ms": now_ms}}
            if txn is None
            else {
                "published": {
                    "txn": txn,
                    "partition": id,
                    "version": version,
                    "scores": scores,
                    "at_ms": now_ms,
                }
            }
        )

    def set_aside(self, table: Table, why: str) -> None:
        """Disables a table that would keep a single run going for ever."""
        if table.id not in self.tables:
            return
        self._loop.apply()
        disabled = self._loop.scheduler.settings()["lake_compaction_disable_ids"]
        ids = f"{disabled};{table.id}".lstrip(";")
        self._loop.report({"configure": {"lake_compaction_disable_ids": ids}})
        log.warning("%s: disabled for the rest of this run, as %s", table.report.name, why)

    def is_due(self, table: Table) -> bool:
        if table.id not in self.tables:
            return False
        self._loop.apply()
        return not is_at_rest(self._loop.scheduler.explain(self._loop.now_ms(), table.id))

    def _listed(self, names: dict[str, str]) -> None:
        self._listing = False
        for table in list(self.tables.values()):
            if names.pop(table.report.uri, None) is None:
                log.info("%s: removed", table.report.name)
                self._drop(table)
        for uri, name in names.items():
            self._add(TableReport(uri=uri, name=name))
        self._to_read.update(dict.fromkeys(self.tables.values()))

    def _not_listed(self, error: str) -> None:
        self._listing = False
        log.warning("cannot look for tables: %s", error)

    def _add(self, report: TableReport) -> Table:
        table = Table(next(self._ids), report, LanceTable(report.uri, self.planning))
        self.tables[table.id] = table
        return table

    def _drop(self, table: Table) -> None:
        del self.tables[table.id]
        self._loop.report({"table_dropped": {"table": table.id}})

    def _read_ended(self, table: Table, jobs: int, found: Survey | str) -> None:
        self._reading.pop(table, None)
        self._hung.discard(table)
        if table.id not in self.tables or table.busy:
            return
        if table.jobs != jobs:
            self.read_soon(table)
        elif isinstance(found, str):
            self._set_unreadable(table, found)
        elif found is not table.survey:
            self._loaded(table, found)

    def _loaded(self, table: Table, found: Survey) -> None:
        report = table.report
        if table.unreadable:
            log.info("%s: readable again", report.name)
            table.unreadable, report.error = False, None
        if report.fragments_before is None:
            report.fragments_before = found.fragments
        if found.version < table.version:
            # It was removed and written anew. The scheduler's versions only grow.
            self._drop(table)
            table = self._add(report)
        self.update(table, found)

    def _set_unreadable(self, table: Table, error: str) -> None:
        table.report.error = f"cannot be read: {error}"
        if not table.unreadable:
            table.unreadable = True
            log.warning("%s: %s", table.report.name, table.report.error)
            self.update(table, None)
