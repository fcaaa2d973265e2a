"""Compares the service with a loop that calls `compact_files` on every table.

Tables, appends and compactions are real. Time is counted in ticks, and every contender finishes
its work before the next tick, so fragments and bytes do not depend on the machine or its load.
"""

import json
import os
import random
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

os.environ.setdefault("LANCE_LOG", "error")

import lance
import pyarrow as pa

from lakepress.lance._compact import new_scheduler
from lakepress.lance._local import LocalCluster
from lakepress.lance._loop import Loop
from lakepress.lance._service import Service
from lakepress.lance._table import Planning

WORKERS = 2
ROWS_PER_APPEND = 200
ROW_BYTES = 100
TICK_MS = 10_000
# A prime, so that scans fall at every phase of each loop's interval.
SCAN_EVERY = 7

Tick = Callable[[int], None]
Contender = Callable[[Path], AbstractContextManager[Tick]]


@dataclass
class Result:
    name: str
    fragments: list[list[int]] = field(default_factory=list)
    """For each tick and table, after the tick's appends and before its compactions."""
    scan_cpu_ms: list[float] = field(default_factory=list)
    bytes_appended: int = 0
    bytes_rewritten: int = 0


@contextmanager
def loop(interval: int, lake: Path) -> Iterator[Tick]:
    def compact(table: Path) -> None:
        lance.dataset(table).optimize.compact_files()

    def tick(number: int) -> None:
        if (number + 1) % interval == 0:
            list(pool.map(compact, lake.iterdir()))

    with ThreadPoolExecutor(WORKERS) as pool:
        yield tick


@contextmanager
def service(tiering: bool, min_score: int | None, lake: Path) -> Iterator[Tick]:
    now_ms = 0
    scheduler = new_scheduler({}, now_ms)
    if min_score:
        scheduler.apply([{"configure": {"lake_compaction_score_selector_min_score": min_score}}])
    events = Loop(scheduler, lambda: now_ms, None)

    def tick(number: int) -> None:
        nonlocal now_ms
        now_ms = number * TICK_MS
        running.scan()
        while events.pending or events.needs_poll():
            running.step()
            now_ms += 1

    with closing(LocalCluster(WORKERS)) as cluster:
        running = Service(events, cluster, [lake], Planning({}, tiering, 3))
        yield tick


def workload(tables: int, ticks: int, seed: int) -> list[list[int]]:
    """The tables appended to in each tick. The table of rank k gets 1/k of the first's rate."""
    draw, weights = random.Random(seed), [1 / (rank + 1) for rank in range(tables)]
    later = [draw.choices(range(tables), weights, k=max(tables // 4, 1)) for _ in range(ticks - 1)]
    return [list(range(tables)), *later]


def measure(name: str, contender: Contender, appends: list[list[int]]) -> Result:
    result, draw = Result(name), random.Random(0)
    with TemporaryDirectory() as folder, contender(Path(folder)) as tick:
        tables = [Path(folder, f"{number}.lance") for number in appends[0]]
        for number, written in enumerate(appends):
            result.bytes_appended += sum(append(tables[at], draw) for at in written)
            result.fragments.append([fragments(table) for table in tables])
            if number % SCAN_EVERY == SCAN_EVERY - 1:
                result.scan_cpu_ms.append(scan(tables))
            tick(number)
        stored = sum(file.stat().st_size for file in Path(folder).glob("*/data/*"))
    result.bytes_rewritten = stored - result.bytes_appended
    return result


def append(table: Path, draw: random.Random) -> int:
    rows = pa.table({"payload": [draw.randbytes(ROW_BYTES) for _ in range(ROWS_PER_APPEND)]})
    newest = lance.write_dataset(rows, table, mode="append").get_fragments()[-1]
    return sum(file.file_size_bytes or 0 for file in newest.metadata.files)


def fragments(table: Path) -> int:
    return _fragments(table, len(os.listdir(table / "_versions")))


@cache
def _fragments(table: Path, _versions: int) -> int:
    return len(lance.dataset(table).get_fragments())


def scan(tables: list[Path]) -> float:
    before = time.process_time()
    for table in tables:
        lance.dataset(table).to_table()
    return (time.process_time() - before) * 1000


def row(result: Result) -> str:
    means = [fmean(counts) for counts in result.fragments]
    quarters = [fmean(means[len(means) * at // 4 : len(means) * (at + 1) // 4]) for at in range(4)]
    cells = [
        result.name,
        f"{fmean(means):.1f}",
        ", ".join(f"{quarter:.1f}" for quarter in quarters),
        f"{fmean(map(max, result.fragments)):.1f}",
        f"{fmean(result.scan_cpu_ms):.0f}",
        f"{result.bytes_rewritten / 1e6:.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=24)
    parser.add_argument("--ticks", type=int, default=160)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--intervals", type=int, nargs="*", default=[5, 10, 20, 30, 40])
    parser.add_argument("--min-scores", type=int, nargs="*", default=[], help="more contenders")
    parser.add_argument("--json", type=Path, help="write every tick's figures to this file")
    arguments = parser.parse_args()
    if arguments.ticks < SCAN_EVERY or min([arguments.tables, *arguments.intervals]) < 1:
        parser.error(f"expected {SCAN_EVERY} ticks or more, and positive tables and intervals")
    contenders: dict[str, Contender] = {
        "lakepress": partial(service, True, None),
        **{f"lakepress, due from {it}": partial(service, True, it) for it in arguments.min_scores},
        "lakepress, no tiering": partial(service, False, None),
        **{f"loop, every {it}": partial(loop, it) for it in arguments.intervals},
    }
    appends, results = workload(arguments.tables, arguments.ticks, arguments.seed), []
    print("| | Fragments a table | By quarter | Worst table | Scan, CPU ms | MB rewritten |")
    print("|---|---|---|---|---|---|")
    for name, contender in contenders.items():
        results.append(measure(name, contender, appends))
        print(row(results[-1]), flush=True)
    print(f"\n{results[0].bytes_appended / 1e6:.0f} MB were appended.")
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(result) for result in results]))


if __name__ == "__main__":
    main()
