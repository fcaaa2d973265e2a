"""The command, killed at random while writers append, update and delete."""

import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Event

import pyspark
import pytest
from support import ICEBERG_COMMAND, QUICK_JVM, events, free_port, has_ended, rust, wait_for
from warehouse import Warehouse

pytestmark = pytest.mark.spark

MERGE_ON_READ = "'write.delete.mode'='merge-on-read', 'write.update.mode'='merge-on-read'"
TABLES = {
    "copied": "TBLPROPERTIES ('format-version'='1')",
    "positions": f"PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ({MERGE_ON_READ})",
    "vectors": f"TBLPROPERTIES ('format-version'='3', {MERGE_ON_READ})",
}
EAGER = [
    "--watch",
    "--interval=200ms",
    "--idle-interval=200ms",
    "--no-tiering",
    "--set=lake_compaction_score_selector_min_score=2",
    f"--conf=spark.driver.extraJavaOptions={QUICK_JVM}",
]


@contextmanager
def writing(lake):
    """Gives each table's expected value for each id, final at the exit."""
    expected, stop, draw = {name: {} for name in TABLES}, Event(), random.Random(1)

    def attempt(statement):
        """A writer can lose a race too. Then it has changed nothing."""
        try:
            lake.sql(statement)
        except Exception as error:
            assert "ValidationException" in repr(error) + str(error)  # noqa: PT017
            return False
        return True

    def insert(name, first):
        lake.sql(f"INSERT INTO @{name} SELECT id, 0 FROM range({first}, {first + 10}, 1, 2)")
        expected[name] |= dict.fromkeys(range(first, first + 10), 0)

    def write():
        for first in count(10, 10):
            for name, held in expected.items():
                insert(name, first)
                id = draw.choice(list(held))
                if first % 20 and attempt(f"UPDATE @{name} SET value = {first} WHERE id = {id}"):
                    held[id] = first
                elif attempt(f"DELETE FROM @{name} WHERE id = {id}"):
                    del held[id]
                if stop.wait(draw.uniform(0, 1)) and first > 20:
                    return

    for name, clauses in TABLES.items():
        lake.sql(f"CREATE TABLE @{name} (id bigint, value int) USING iceberg {clauses}")
        insert(name, 0)
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            yield expected
        finally:
            stop.set()
        writer.result()


def standalone(start, folder):
    """Starts a Spark master and two workers. Gives the flags that use them."""
    launch, port = Path(pyspark.__file__).parent / "bin/spark-class", free_port()
    master, loopback = f"spark://127.0.0.1:{port}", ["--host", "127.0.0.1", "--webui-port", 0]
    (folder / "spark.conf").write_text("spark.master.rest.enabled false")
    loopback += ["--properties-file", folder / "spark.conf"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start(launch, "org.apache.spark.deploy.master.Master", "--port", port, *loopback, **quiet)
    for _ in range(2):
        size = ["--cores", 1, "--memory", "1g", "--work-dir", folder / "work"]
        start(launch, "org.apache.spark.deploy.worker.Worker", *size, *loopback, master, **quiet)
    conf = {
        "spark.master": master,
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.executor.extraJavaOptions": QUICK_JVM,
    }
    return [f"--conf={key}={value}" for key, value in conf.items()]


def test_no_row_is_lost_or_revived_when_the_service_is_killed(spark, start, tmp_path):
    """It runs first on local Spark, and then on a standalone cluster."""
    lake, trace, draw = Warehouse(spark, tmp_path), tmp_path / "trace.jsonl", random.Random()
    conf = tmp_path / "spark-defaults.conf"
    conf.write_text("".join(f"{key}  {value}\n" for key, value in lake.conf.items()))

    def wait_for_more(kind):
        seen = len(events(trace, kind))
        wait_for(lambda: len(events(trace, kind)) > seen or service.poll() is not None)
        assert service.poll() is None

    def run_and_kill(*flags):
        nonlocal service
        service = start(ICEBERG_COMMAND, *EAGER, "--trace", trace, *flags)
        wait_for_more("published")
        wait_for_more("began")
        time.sleep(draw.uniform(0, 1))
        children = service.children(recursive=True)
        for process in [service, *draw.choice([[], children])]:
            process.kill()
        assert service.wait() == -signal.SIGKILL
        wait_for(lambda: all(map(has_ended, children)))

    service = None
    with writing(lake) as expected:
        run_and_kill("--catalog", lake.file)
        run_and_kill("--properties-file", conf, *standalone(start, tmp_path))
    assert list(tmp_path.glob("work/app-*/*/stderr")), "the workers started executors"
    assert [it.error for it in lake.compact()] == [None] * len(TABLES)
    for name, held in expected.items():
        rows = lake.table(name).scan().to_arrow().to_pylist()
        assert sorted((it["id"], it["value"]) for it in rows) == sorted(held.items())
    assert "match" in rust("replay", trace)
