"""`cargo xtask test python` runs these tests on the installed wheel."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import lance
import pyarrow as pa

CHECKOUT = Path(__file__).resolve().parents[3]
EXAMPLE = CHECKOUT / "host-examples/cli/examples/cluster.json"
PROGRAMS = Path(sys.executable).parent
COMMAND = PROGRAMS / "lakepress-lance"
PATIENCE_S = 300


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


def events(trace, kind):
    lines = trace.read_text().split("\n")[:-1] if trace.exists() else []
    return [json.loads(it)["event"][kind] for it in lines if it.startswith(f'{{"event":{{"{kind}"')]
