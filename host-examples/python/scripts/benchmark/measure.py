"""One contender's run, beside a writer in a process of its own."""

import os
import random
import time
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from threading import Event

from .contenders import Job, Work
from .lakes import Lake, State
from .workload import Workload

Contender = Callable[[Path, Event], Work]
SAMPLES = 200
SCANS = 3


@dataclass
class Result:
    contender: str
    seed: int
    files: list[float]
    """The mean over the tables, at evenly spaced times."""
    worst_table: float
    """The most files of any table, as a mean over those times."""
    scan_cpu_s: float
    bytes_appended: int
    bytes_rewritten: int
    compute_s: float
    took_s: float
    """More than the workload's seconds if the writer fell behind."""
    machine_load: float
    jobs: list[Job]


def write(kind: type[Lake], folder: Path, workload: Workload) -> int:
    lake, draw, began_s = kind(folder), random.Random(0), time.monotonic()
    batches, written = [workload.batch(it, draw) for it in range(workload.tables)], 0
    for due_s, table in workload.appends():
        time.sleep(max(began_s + due_s - time.monotonic(), 0))
        written += lake.append(table, batches[table])
    return written


def measure(
    name: str, contender: Contender, kind: type[Lake], workload: Workload, writer: Executor
) -> Result:
    tables, stop, draw = range(workload.tables), Event(), random.Random(0)
    with TemporaryDirectory() as temporary, ThreadPoolExecutor(1) as thread:
        lake, appended = kind(Path(temporary).resolve()), 0
        for table in tables:
            lake.create(table)
            appended += lake.append(table, workload.batch(table, draw))
        began_s, running = time.time(), thread.submit(contender, lake.folder, stop)
        try:
            appended += writer.submit(write, kind, lake.folder, workload).result()
        finally:
            stop.set()
        took_s, load, work = time.time() - began_s, os.getloadavg()[0], running.result()
        histories = [list(lake.history(table)) for table in tables]

        def states(share: float) -> list[State]:
            at_s = began_s + share * took_s
            return [it[bisect_right(it, at_s, key=lambda it: it.since_s) - 1] for it in histories]

        files = [[it.files for it in states((at + 1) / SAMPLES)] for at in range(SAMPLES)]
        cpu_s = time.process_time()
        for share in range(SCANS):
            for table, state in enumerate(states(1 - share / (2 * SCANS))):
                lake.scan(table, state.version)
        return Result(
            contender=name,
            seed=workload.seed,
            files=list(map(fmean, files)),
            worst_table=fmean(map(max, files)),
            scan_cpu_s=(time.process_time() - cpu_s) / SCANS,
            bytes_appended=appended,
            bytes_rewritten=lake.data_bytes() - appended,
            compute_s=work.seconds,
            took_s=took_s,
            machine_load=load,
            jobs=work.jobs,
        )
