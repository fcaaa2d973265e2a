"""Spark's Iceberg catalogs, and PyIceberg's SQLite files."""

import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from logging import Logger
from pathlib import Path
from typing import Self

from pyspark.sql import SparkSession

from .._service.format import NotOfThisFormat
from ._plan import Planning
from ._spark import AWS, SQLITE, Java, iceberg_package, java_errors, register_sqlite
from ._table import IcebergTable

PREFIX = "spark.sql.catalog."
FILE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def is_file(catalog: object) -> bool:
    """Whether it is a SQLite file, and not the name of one of Spark's catalogs."""
    return not isinstance(catalog, str) or "/" in catalog or catalog.endswith(FILE_SUFFIXES)


@dataclass(frozen=True)
class SqliteFile:
    path: Path
    names: list[str]
    """One file can hold several catalogs."""
    packages: list[str]
    """The jars that Spark needs for it."""

    @classmethod
    def read(cls, given: str) -> Self:
        path = Path(given.removeprefix("sqlite:///")).expanduser().resolve()
        if not path.is_file():
            raise FileNotFoundError(f"{given}: no such file")
        query = (
            "SELECT catalog_name, max(metadata_location LIKE 's3%') FROM iceberg_tables GROUP BY 1"
        )
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", 30, uri=True)) as database:
                rows = database.execute(query).fetchall()
        except sqlite3.Error as error:
            raise ValueError(f"{given} is not a PyIceberg SQLite catalog: {error}") from None
        on_s3 = any(s3 for _, s3 in rows)
        return cls(path, [name for name, _ in rows], [SQLITE, *([AWS] if on_s3 else [])])

    def open(self, spark: SparkSession, name: str, given: Mapping[str, str]) -> Java:
        """A catalog that is not registered with Spark, so the user's session stays as it is."""
        properties = {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{self.path.as_uri()}",
            # Iceberg requires one, but uses it only for new tables.
            "warehouse": str(self.path.parent),
            "io-impl": "org.apache.iceberg.io.ResolvingFileIO",
            "jdbc.init-catalog-tables": "false",
            "jdbc.busy_timeout": "30000",
            "cache-enabled": "false",
        }
        jvm: Java = spark._jvm
        if not register_sqlite(spark):
            raise ValueError(f"Spark lacks SQLite's jar: add {SQLITE} to spark.jars.packages")
        catalog = iceberg_package(spark).spark.SparkCatalog()
        options = jvm.org.apache.spark.sql.util.CaseInsensitiveStringMap(properties | dict(given))
        catalog.initialize(name, options)
        return catalog


def configured(conf: Mapping[str, str]) -> list[str]:
    """The names of the Iceberg catalogs in Spark's configuration."""
    return [
        key.removeprefix(PREFIX)
        for key, value in sorted(conf.items())
        if re.fullmatch(rf"{re.escape(PREFIX)}[^.]+", key) and "iceberg" in value.lower()
    ]


class IcebergFormat:
    noun = "files"

    def __init__(
        self,
        spark: SparkSession,
        catalogs: Sequence[str | SqliteFile],
        properties: Mapping[str, str],
        planning: Planning,
        log: Logger,
    ) -> None:
        self._spark, self._planning, self._log = spark, planning, log
        self._iceberg = iceberg_package(spark)
        self._catalogs: dict[str, Java] = {}
        self._places: dict[str, tuple[Java, list[str], str]] = {}
        self._denied: set[str] = set()
        self.tables: dict[str, IcebergTable] = {}
        with java_errors():
            self._activate()
            for name, catalog in (it for one in catalogs for it in self._opened(one, properties)):
                if name in self._catalogs:
                    raise ValueError(f"two catalogs are named {name}")
                self._catalogs[name] = catalog

    def find(self) -> dict[str, str]:
        self._activate()
        names, places = {}, {}
        for catalog_name, catalog in self._catalogs.items():
            with java_errors():
                namespaces = [list(it) for it in catalog.listNamespaces()]
            for namespace, table in self._tables_in(catalog, namespaces):
                parts = [catalog_name, *namespace, table]
                uri = ".".join(map(_quoted, parts))
                places[uri] = catalog, namespace, table
                names[uri] = ".".join(parts if len(self._catalogs) > 1 else parts[1:])
        self._places = places
        self.tables = {uri: it for uri, it in list(self.tables.items()) if uri in places}
        return dict(sorted(names.items()))

    def open(self, uri: str) -> IcebergTable:
        catalog, namespace, name = self._places[uri]

        def load() -> Java:
            self._activate()
            spark_sql = self._jvm.org.apache.spark.sql
            identifier = spark_sql.connector.catalog.Identifier.of(self._array(namespace), name)
            catalog.invalidateTable(identifier)
            table = catalog.loadTable(identifier)
            if not table.getClass().getName().startswith("org.apache.iceberg."):
                raise NotOfThisFormat
            return table.table()

        self.tables[uri] = IcebergTable(self._iceberg, load, self._planning)
        return self.tables[uri]

    @property
    def _jvm(self) -> Java:
        return self._spark._jvm

    def _activate(self) -> None:
        """Iceberg's catalogs use the session that is active on the calling thread."""
        self._jvm.SparkSession.setActiveSession(self._spark._jsparkSession)

    def _opened(
        self, catalog: str | SqliteFile, properties: Mapping[str, str]
    ) -> Iterator[tuple[str, Java]]:
        if isinstance(catalog, SqliteFile):
            yield from ((it, catalog.open(self._spark, it, properties)) for it in catalog.names)
        else:
            register_sqlite(self._spark)
            manager = self._spark._jsparkSession.sessionState().catalogManager()
            yield catalog, manager.catalog(catalog)

    def _tables_in(
        self, catalog: Java, namespaces: list[list[str]]
    ) -> Iterator[tuple[list[str], str]]:
        for namespace in namespaces:
            try:
                with java_errors():
                    array = self._array(namespace)
                    yield from ((namespace, it.name()) for it in catalog.listTables(array))
                    children = [list(it) for it in catalog.listNamespaces(array)]
            except OSError as error:
                # One namespace that is forbidden must not hide the others.
                if (name := ".".join(namespace)) not in self._denied:
                    self._denied.add(name)
                    self._log.warning("cannot list the namespace %s: %s", name, error)
                continue
            namespaces += [it for it in children if it not in namespaces]

    def _array(self, parts: Sequence[str]) -> Java:
        gateway: Java = self._spark.sparkContext._gateway
        array = gateway.new_array(self._jvm.java.lang.String, len(parts))
        for at, part in enumerate(parts):
            array[at] = part
        return array


def _quoted(part: str) -> str:
    return part if re.fullmatch(r"\w+", part) else f"`{part.replace('`', '``')}`"
