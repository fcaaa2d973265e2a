"""`cargo xtask test python` runs these tests on the installed wheel."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from threading import Event

import lance
import psutil
import pyarrow as pa

from lakepress.lance import compact

CHECKOUT = Path(__file__).resolve().parents[3]
EXAMPLE = CHECKOUT / "host-examples/cli/examples/cluster.json"
PROGRAMS = Path(sys.executable).parent
COMMAND = PROGRAMS / "lakepress-lance"
PATIENCE_S = float(os.environ.get("LAKEPRESS_PATIENCE_S", 300))
OFTEN = timedelta(milliseconds=20)
ICEBERG_COMMAND = PROGRAMS / "lakepress-iceberg"
# The optimising compiler costs a short-lived JVM more than it gains.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def run(*arguments, **options):
    command = [str(argument) for argument in arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **options)


def rust(*arguments):
    """What the Rust `lakepress` program prints."""
    done = run(os.environ["LAKEPRESS_PROGRAM"], *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


@contextmanager
def watching(tables, function=compact, **options):
    """Runs the service on a thread. Gives the future of its reports."""
    stop, options = Event(), {"interval": OFTEN, "idle_interval": OFTEN, "workers": 1} | options
    with ThreadPoolExecutor(1) as pool:
        reports = pool.submit(function, tables, watch=True, stop=stop, **options)
        try:
            yield reports
        finally:
            stop.set()
        reports.result()


def append(table, ids, rows_per_fragment=10):
    rows = pa.table({"id": pa.array(ids, pa.int64())})
    return lance.write_dataset(rows, table, mode="append", max_rows_per_file=rows_per_fragment)


def backfill(table, columns=3):
    """Adds columns, each in one more file of every fragment."""
    for at in range(columns):
        lance.dataset(table).add_columns({f"plus_{at}": f"id + {at}"})


def files(table):
    return [len(fragment.metadata.files) for fragment in lance.dataset(table).get_fragments()]


def ids(table):
    return sorted(lance.dataset(table).to_table()["id"].to_pylist())


def sizes(table):
    return [fragment.physical_rows for fragment in lance.dataset(table).get_fragments()]


def lines(trace, kind):
    whole = trace.read_text().split("\n")[:-1] if trace.exists() else []
    return [json.loads(it)[kind] for it in whole if it.startswith(f'{{"{kind}"')]


def events(trace, kind):
    return [event[kind] for event in lines(trace, "event") if kind in event]


def polls(trace):
    return lines(trace, "poll")


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
