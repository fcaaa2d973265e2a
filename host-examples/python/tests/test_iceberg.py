"""Iceberg tables on one local Spark, read back by PyIceberg."""

import random
import sqlite3
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import events, rust, wait_for, watching
from warehouse import Warehouse

from lakepress.iceberg import _rewrite, _table, compact

pytestmark = pytest.mark.spark

SCHEMA = pa.schema({"id": pa.int64(), "text": pa.string()})
MERGE_ON_READ = "'write.delete.mode'='merge-on-read', 'write.update.mode'='merge-on-read'"
QUICK = {"lake_min_compaction_interval_ms_on_failure": 0, "failure_delay_max_ms": 0}
EAGER = {"lake_compaction_score_selector_min_score": 2}


def rows(ids):
    return {"id": list(ids), "text": [random.Random(id).randbytes(20).hex() for id in ids]}


@pytest.fixture
def lake(spark, tmp_path):
    return Warehouse(spark, tmp_path)


@pytest.fixture
def table(lake):
    lake.catalog.create_table("db.t", SCHEMA)
    lake.append(*(rows([at]) for at in range(6)))


@pytest.fixture
def in_rewrite(monkeypatch):
    """Each function in it runs in place of one rewrite, and is given that rewrite to call."""
    actions = []

    def execute(action):
        actions.pop(0)(action.execute) if actions else action.execute()

    monkeypatch.setattr(_rewrite, "execute", execute)
    return actions


def test_a_dry_run_gives_the_plan_that_a_run_then_follows(lake, table, tmp_path):
    lake.append(rows(range(6, 5000)))
    lake.catalog.create_table("db.empty", SCHEMA)
    small = sum(it.file_size_in_bytes for it in lake.files() if it.record_count == 1)
    before = {it: it.read_bytes() for it in tmp_path.rglob("*") if it.is_file()}
    empty, planned = lake.compact(dry_run=True)
    assert {it: it.read_bytes() for it in tmp_path.rglob("*") if it.is_file()} == before
    (partition,) = planned.partitions
    assert (partition.plan, partition.bytes_planned) == ("merge 6 of 7 data files", small)
    assert (partition.explanation["status"], empty.files_after) == ("would_start", 0)

    _, done = compact(lake.name, spark=lake.spark, trace=tmp_path / "trace.jsonl")
    assert (lake.rows_of_files(), lake.ids()) == ([6, 4994], list(range(5000)))
    assert (done.name, done.files_before, done.files_after, done.error) == ("db.t", 7, 2, None)
    assert done.bytes_rewritten == min(it.file_size_in_bytes for it in lake.files())
    assert len(lake.table().snapshots()) == 8
    assert all(path.exists() for path in before)
    assert "match" in rust("replay", tmp_path / "trace.jsonl")


@pytest.mark.parametrize(
    ("type", "spec", "due", "other"),
    [
        ("string", "p", r"'it\'s \"a\" `b`\\\\ OR 1=1 --é/x=1'", "'null'"),
        ("string", "p", "NULL", "'null'"),
        ("string", "truncate(2, p)", "'abc'", "'acc'"),
        ("bigint", "bucket(16, p)", "1", "3"),
        ("timestamp", "hours(p)", "TIMESTAMP '1969-12-31 23:30:00'", "TIMESTAMP '1970-01-01'"),
        ("timestamp_ntz", "p", "TIMESTAMP_NTZ '1970-01-01 00:00:01'", "NULL"),
        ("date", "months(p), bucket(1, id)", "DATE '2024-02-29'", "DATE '2024-03-01'"),
        ("decimal(9, 2)", "p", "-1.10", "1.10"),
        ("float", "p", "0.1", "float('NaN')"),
        ("double", "p", "double('NaN')", "0"),
        ("binary", "p", "X'00FF'", "X'00'"),
        ("struct<`a b`: timestamp>", "days(p.`a b`)", "struct(now())", "struct(TIMESTAMP '2001')"),
    ],
)
def test_a_job_rewrites_its_own_partition_and_no_other(lake, type, spec, due, other):
    lake.sql(
        f"CREATE TABLE @t (id bigint, p {type}) USING iceberg PARTITIONED BY ({spec})",
        *(f"INSERT INTO @t VALUES ({at}, {due}), ({at + 3}, {other})" for at in range(2)),
        f"INSERT INTO @t VALUES (2, {due})",
    )
    (report,) = lake.compact(settings={"lake_compaction_score_selector_min_score": 3})
    assert (report.jobs_succeeded, report.error) == (1, None)
    assert [it[0] for it in lake.sql("SELECT record_count FROM @t.files ORDER BY 1")] == [1, 1, 3]


def test_names_stay_text(lake):
    name, column = 'it\'s `a` "table"; --', "it's `a` column"
    lake.catalog.create_namespace(("db", "in ner"))
    schema = pa.schema({"id": pa.int64(), column: pa.string()})
    table = lake.catalog.create_table(("db", "in ner", name), schema)
    with table.update_spec() as spec:
        spec.add_identity(column)
    for at in range(5):
        table.append(pa.table({"id": [at], column: ["x"]}, schema))
    (report,) = lake.compact()
    assert (report.name, report.files_after, report.error) == (f"db.in ner.{name}", 1, None)
    assert sorted(table.refresh().scan().to_arrow()["id"].to_pylist()) == list(range(5))


@pytest.mark.parametrize("format", [1, 2])
def test_files_of_earlier_specs_move_to_the_current_one(lake, format):
    lake.sql(
        "CREATE TABLE @t (id bigint, a int, b int) USING iceberg "
        f"TBLPROPERTIES ('format-version'='{format}')"
    )
    changes = ["ADD PARTITION FIELD a", "REPLACE PARTITION FIELD a WITH b", None]
    for first, change in zip([0, 10, 20], changes, strict=True):
        for at in range(first, first + 10, 2):
            lake.sql(f"INSERT INTO @t SELECT id, 7, id % 2 FROM range({at}, {at + 2}, 1, 1)")
        if change:
            lake.sql(f"ALTER TABLE @t {change}")
    (report,) = lake.compact(tiering=False, settings=EAGER)
    assert (report.jobs_failed, lake.rows_of_files(), lake.ids()) == (0, [15, 15], list(range(30)))
    assert {file.spec_id for file in lake.files()} == {lake.table().spec().spec_id}


@pytest.mark.parametrize("format", [2, 3])
def test_deleted_rows_are_purged_once_they_are_many(lake, format):
    lake.sql(
        f"CREATE TABLE @t (id bigint) USING iceberg TBLPROPERTIES ('format-version'='{format}', "
        f"{MERGE_ON_READ})",
        "INSERT INTO @t SELECT id FROM range(0, 100, 1, 1)",
        "DELETE FROM @t WHERE id < 5",
    )
    (report,) = lake.compact()
    assert (report.jobs_succeeded, report.files_after) == (0, 2)
    lake.sql("DELETE FROM @t WHERE id < 40")
    (report,) = lake.compact()
    assert (report.files_after, lake.rows_of_files(), lake.ids()) == (1, [60], list(range(40, 100)))


def test_equality_deletes_count_only_where_they_can_match(lake, tmp_path):
    lake.catalog.create_table("db.t", SCHEMA)
    lake.append(rows(range(100)))
    iceberg = lake.spark._jvm.org.apache.iceberg
    table = iceberg.spark.Spark3Util.loadIcebergTable(
        lake.spark._jsparkSession, f"{lake.name}.db.t"
    )
    field_ids = lake.spark.sparkContext._gateway.new_array(lake.spark._jvm.int, 1)
    field_ids[0] = 1

    def delete(id):
        path = tmp_path / f"delete-{id}.parquet"
        field = pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "1"})
        pq.write_table(pa.table({"id": [id]}, pa.schema([field])), path)
        file = table.io().newInputFile(str(path))
        metrics = iceberg.parquet.ParquetUtil.fileMetrics(file, iceberg.MetricsConfig.getDefault())
        builder = iceberg.FileMetadata.deleteFileBuilder(table.spec()).ofEqualityDeletes(field_ids)
        table.newRowDelta().addDeletes(
            builder.withInputFile(file).withMetrics(metrics).build()
        ).commit()

    for id in range(1000, 1005):
        delete(id)
    assert lake.compact()[0].jobs_succeeded == 0
    for id in range(5):
        delete(id)
    (report,) = lake.compact()
    assert (report.jobs_succeeded, report.files_after) == (1, 1)
    assert lake.sql("SELECT record_count FROM @t.data_files")[0][0] == 95


def test_the_tables_target_size_and_sort_order_are_kept(lake):
    lake.catalog.create_table("db.t", SCHEMA, properties={"write.target-file-size-bytes": "200000"})
    ids = random.Random(1).sample(range(24_000), 24_000)
    lake.append(*(rows(ids[at::12]) for at in range(12)))
    lake.sql("ALTER TABLE @t WRITE ORDERED BY id DESC")
    (report,) = lake.compact()
    files = lake.files()
    assert (report.jobs_succeeded, lake.ids()) == (1, sorted(ids))
    assert 0.5 * 200_000 < max(file.file_size_in_bytes for file in files) < 1.8 * 200_000
    for file in files:
        held = pq.read_table(urlsplit(file.file_path).path)["id"].to_pylist()
        assert held == list(range(held[0], held[0] - len(held), -1))


def test_files_that_a_rewrite_did_not_enlarge_are_not_due_again(lake, monkeypatch):
    def execute(action):
        """As when a sort misjudges the size of its output: each file comes out as it went in."""
        action.option("rewrite-all", "true").option("max-file-group-input-files", "1").execute()

    monkeypatch.setattr(_rewrite, "execute", execute)
    lake.catalog.create_table("db.t", SCHEMA)
    lake.append(*(rows(range(100 * at, 100 * at + 100)) for at in range(5)))
    (report,) = lake.compact()
    assert (report.jobs_succeeded, report.files_after, report.partitions) == (1, 5, [])


@pytest.mark.parametrize("outage", [0, 3])
def test_an_unknown_commit_is_looked_up(lake, table, in_rewrite, monkeypatch, outage):
    lookups, look_up = [], _table.IcebergTable.bytes_of_job

    def lose_the_answer(rewrite):
        rewrite()
        raise OSError("Cannot determine whether the commit was successful or not")

    def unreliable(*arguments):
        lookups.append(arguments)
        if len(lookups) <= outage:
            raise OSError("the catalog is down")
        return look_up(*arguments)

    in_rewrite.append(lose_the_answer)
    monkeypatch.setattr(_table.IcebergTable, "bytes_of_job", unreliable)
    (report,) = lake.compact(settings=QUICK)
    assert (report.jobs_succeeded, report.jobs_failed, report.error) == (1, 0, None)
    assert report.bytes_rewritten == lake.files()[0].file_size_in_bytes


def test_a_table_that_fails_is_given_up_and_the_others_are_done(lake, table):
    lake.catalog.create_table("db.u", SCHEMA)
    lake.append(*(rows([at]) for at in range(5)), name="u")
    lake.catalog.create_table("db.v", SCHEMA)
    lake.append(rows([1]), name="v")
    Path(urlsplit(lake.table("v").current_snapshot().manifest_list).path).write_text("?")
    Path(urlsplit(lake.files()[0].file_path).path).unlink()
    lost, good, broken = lake.compact(settings=QUICK | {"give_up_after_failures": 2})
    assert (lost.jobs_failed, lost.explanation["reason"]) == (2, "gave_up")
    assert ".parquet" in lost.error
    assert "stage" not in lost.error
    assert (good.files_after, good.error) == (1, None)
    assert broken.error.startswith("cannot be read")


def test_a_task_that_times_out_is_cancelled_in_spark(lake, table, in_rewrite):
    cancelled = []

    def hang(_rewrite):
        try:
            lake.spark.sql(
                "SELECT reflect('java.lang.Thread', 'sleep', 100L) FROM range(9999)"
            ).collect()
        except Exception as error:
            cancelled.append(str(error))
            raise

    in_rewrite.append(hang)
    (report,) = lake.compact(settings={"task_timeout_ms": 2000, "give_up_after_failures": 1})
    assert report.error == "timed out after 2000 ms"
    assert "cancelled" in wait_for(lambda: cancelled)[0]


def test_watching_reads_only_what_changed_and_notices_a_rival(
    lake, table, tmp_path, monkeypatch, caplog
):
    trace, read, paths = tmp_path / "trace.jsonl", _table.IcebergTable._read, []
    monkeypatch.setattr(_table.IcebergTable, "_read", lambda *it: paths.append(it[-1]) or read(*it))

    def wait_for_score(score):
        wait_for(lambda: [it["scores"]["max"] for it in events(trace, "loaded")[-1:]] == [score])

    settings = {"lake_compaction_score_selector_min_score": 100}
    options = {"spark": lake.spark, "trace": trace, "settings": settings, "function": compact}
    with watching(lake.file, **options):
        wait_for_score(6)
        lake.append(rows([6]))
        wait_for_score(7)
        assert len(paths) == len(set(paths)) == (1 + 6) + (1 + 1)
        lake.sql(f"CALL {lake.name}.system.rewrite_data_files('db.t')")
        wait_for_score(0)
        lake.catalog.drop_table("db.t")
        lake.catalog.create_table("db.t", SCHEMA)
        lake.append(rows([1]), rows([2]))
        wait_for_score(2)
    assert "something else compacts it too" in caplog.text


def test_a_warehouse_on_s3(spark, tmp_path, s3):
    properties = {"s3.endpoint": s3.address, "s3.region": "us-east-1"}
    lake = Warehouse(spark, tmp_path, warehouse="s3://lake/iceberg", **properties)
    lake.catalog.create_table("db.t", SCHEMA)
    lake.append(*(rows([at]) for at in range(6)))
    (report,) = lake.compact(catalog_properties=properties | {"s3.path-style-access": "true"})
    assert (report.error, lake.rows_of_files(), lake.ids()) == (None, [6], list(range(6)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "name a SQLite file"),
        ({"catalogs": "missing.db"}, "missing.db: no such file"),
        ({"catalogs": "other.db"}, "other.db is not a PyIceberg SQLite catalog"),
        ({"catalogs": "prod"}, "'prod' is neither"),
        ({"options": {"rewrite-all": True}}, "rewrite-all is not supported"),
        ({"options": {"min-input-files": "few"}}, "expected a number for min-input-files"),
    ],
)
def test_a_mistake_is_named_before_spark_starts(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    sqlite3.connect("other.db").execute("CREATE TABLE t (id)").connection.close()
    with pytest.raises((ValueError, OSError), match=message):
        compact(**arguments)
