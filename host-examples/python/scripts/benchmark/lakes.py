"""Writing a lake of each format, and reading afterwards what it went through."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

import lance
import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

from .workload import SCHEMA


class State(NamedTuple):
    since_s: float
    files: int
    version: int


class Lake(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @abstractmethod
    def create(self, table: int) -> None: ...

    @abstractmethod
    def append(self, table: int, rows: pa.Table) -> int:
        """Gives the bytes that it added."""

    @abstractmethod
    def history(self, table: int) -> Iterator[State]: ...

    @abstractmethod
    def scan(self, table: int, version: int) -> None: ...

    def data_bytes(self) -> int:
        files = (it for it in self.folder.glob("**/data/*") if not it.name.startswith("."))
        return sum(file.stat().st_size for file in files)


class LanceLake(Lake):
    def create(self, table: int) -> None:
        lance.write_dataset(SCHEMA.empty_table(), self._path(table))

    def append(self, table: int, rows: pa.Table) -> int:
        fragments = lance.fragment.write_fragments(rows, self._path(table))
        version = lance.dataset(self._path(table)).version
        lance.LanceDataset.commit(
            self._path(table), lance.LanceOperation.Append(fragments), read_version=version
        )
        return sum(file.file_size_bytes or 0 for it in fragments for file in it.files)

    def history(self, table: int) -> Iterator[State]:
        versions: Any = lance.dataset(self._path(table)).versions()
        for it in versions:
            since_s = cast(datetime, it["timestamp"]).timestamp()
            yield State(since_s, int(it["metadata"]["total_fragments"]), it["version"])

    def scan(self, table: int, version: int) -> None:
        lance.dataset(self._path(table), version=version).to_table()

    def _path(self, table: int) -> Path:
        return self.folder / f"{table:03}.lance"


class IcebergLake(Lake):
    @cached_property
    def catalog(self) -> SqlCatalog:
        uri = f"sqlite:///{self.folder}/catalog.db?timeout=60"
        return SqlCatalog("bench", uri=uri, warehouse=self.folder.as_uri())

    def create(self, table: int) -> None:
        self.catalog.create_namespace_if_not_exists("db")
        self.catalog.create_table(f"db.t{table:03}", SCHEMA)

    def append(self, table: int, rows: pa.Table) -> int:
        loaded = self.catalog.load_table(f"db.t{table:03}")
        loaded.append(rows)
        snapshot: Any = loaded.current_snapshot()
        return int(snapshot.summary["added-files-size"])

    def history(self, table: int) -> Iterator[State]:
        snapshots: Any = self.catalog.load_table(f"db.t{table:03}").snapshots()
        for it in sorted(snapshots, key=lambda it: it.sequence_number):
            yield State(it.timestamp_ms / 1000, int(it.summary["total-data-files"]), it.snapshot_id)

    def scan(self, table: int, version: int) -> None:
        self.catalog.load_table(f"db.t{table:03}").scan(snapshot_id=version).to_arrow()
