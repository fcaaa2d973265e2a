"""An Iceberg warehouse that Spark and PyIceberg share, through one SQLite catalog."""

from itertools import count
from threading import Event, Timer

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from support import PATIENCE_S

from lakepress.iceberg import compact

NAMES = (f"lake{at}" for at in count())


class Warehouse:
    def __init__(self, spark, folder, **properties):
        self.spark, self.name, self.file = spark, next(NAMES), folder / "catalog.db"
        properties = {"warehouse": folder.as_uri()} | properties
        self.catalog = SqlCatalog(self.name, uri=f"sqlite:///{self.file}?timeout=60", **properties)
        self.catalog.create_namespace("db")
        prefix = f"spark.sql.catalog.{self.name}"
        self.conf = {
            prefix: "org.apache.iceberg.spark.SparkCatalog",
            f"{prefix}.type": "jdbc",
            f"{prefix}.uri": f"jdbc:sqlite:{self.file}",
            f"{prefix}.warehouse": properties["warehouse"],
            f"{prefix}.jdbc.busy_timeout": "60000",
            f"{prefix}.cache-enabled": "false",
        }
        spark._jvm.org.sqlite.JDBC.isValidURL("")
        for key, value in self.conf.items():
            spark.conf.set(key, value)

    def sql(self, *statements):
        """`@` stands for the namespace."""
        for statement in statements:
            rows = self.spark.sql(statement.replace("@", f"{self.name}.db.")).collect()
        return rows

    def compact(self, **options):
        stop = Event()
        timer = Timer(PATIENCE_S, stop.set)
        timer.start()
        try:
            reports = compact(self.file, spark=self.spark, stop=stop, **options)
        finally:
            timer.cancel()
        assert not stop.is_set(), "it never ended"
        return reports

    def table(self, name="t"):
        return self.catalog.load_table(("db", name))

    def append(self, *batches, name="t"):
        table = self.table(name)
        for columns in batches:
            table.append(pa.table(columns, table.schema().as_arrow()))

    def ids(self, name="t"):
        return sorted(self.table(name).scan(selected_fields=("id",)).to_arrow()["id"].to_pylist())

    def files(self, name="t"):
        return [task.file for task in self.table(name).scan().plan_files()]

    def rows_of_files(self, name="t"):
        return sorted(file.record_count for file in self.files(name))
