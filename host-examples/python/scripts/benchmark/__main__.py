"""Compares the service with loops on real tables, in real time, with one worker."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any

os.environ.setdefault("LANCE_LOG", "error")

from . import prediction
from .contenders import (
    Engine,
    IcebergEngine,
    LanceEngine,
    cron,
    most_files_first,
    service,
    tiered_loop,
)
from .lakes import IcebergLake, LanceLake
from .measure import Contender, Result, measure
from .workload import Workload

DEFAULTS: dict[str, dict[str, Any]] = {
    "lance": {"tables": 32, "appends_per_s": 10, "seconds": 60, "task_delay_s": 1},
    "iceberg": {"tables": 12, "appends_per_s": 1.5, "seconds": 75, "task_delay_s": 2},
}
HEADINGS = "Files a table | By quarter | Worst table | Scan, CPU ms | MB rewritten | Compute, s"


def parse() -> Namespace:
    parser = ArgumentParser(prog="benchmark", description=__doc__)
    parser.add_argument("format", choices=DEFAULTS)
    parser.add_argument("--tables", type=int)
    parser.add_argument("--appends-per-s", type=float)
    parser.add_argument("--seconds", type=float, help="of each contender's run")
    parser.add_argument("--task-delay-s", type=float, help="added to each task, as for a cluster")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--intervals", type=float, nargs="*", default=[1, 30], help="of the loops, in seconds"
    )
    parser.add_argument("--only", default="", help="the contenders whose names contain this")
    parser.add_argument("--settings", type=json.loads, default={}, help="the service's, as JSON")
    parser.add_argument("--simulator", metavar="PROGRAM", help="the lakepress command, to predict")
    parser.add_argument("--json", type=Path, help="write every run's figures to this file")
    parser.set_defaults(**DEFAULTS[parser.parse_args().format])
    return parser.parse_args()


def contenders(engine: Engine, arguments: Namespace) -> dict[str, Contender]:
    loops = {"tiered loop": tiered_loop, "cron": cron}
    every: dict[str, Contender] = {
        "lakepress": partial(service, engine, settings=arguments.settings),
        "most files first": partial(most_files_first, engine),
        **{
            f"{name}, every {it:g} s": partial(loop, engine, interval_s=it)
            for name, loop in loops.items()
            for it in arguments.intervals
        },
    }
    return {name: it for name, it in every.items() if arguments.only in name}


def row(runs: Sequence[Result]) -> str:
    def cell(figure: Callable[[Result], float], digits: int, spread: bool = False) -> str:
        values = list(map(figure, runs))
        within = f" ({min(values):.{digits}f} to {max(values):.{digits}f})"
        return f"{fmean(values):.{digits}f}{within if spread and len(runs) > 1 else ''}"

    size = len(runs[0].files) // 4
    quarters = (fmean(fmean(it.files[at * size :][:size]) for it in runs) for at in range(4))
    cells = [
        runs[0].contender,
        cell(lambda it: fmean(it.files), 1, spread=True),
        ", ".join(f"{quarter:.1f}" for quarter in quarters),
        cell(lambda it: it.worst_table, 1),
        cell(lambda it: 1000 * it.scan_cpu_s, 0),
        cell(lambda it: it.bytes_rewritten / 1e6, 0),
        cell(lambda it: it.compute_s, 1),
    ]
    return f"| {' | '.join(cells)} |"


def print_predictions(program: str, results: list[Result], workloads: list[Workload]) -> None:
    costs = prediction.Costs.fit([job for result in results for job in result.jobs])
    print(f"\nFitted {costs}\n\n| | Measured files | Simulated score |\n|---|---|---|")
    for name in dict.fromkeys(it.contender for it in results):
        if policy := prediction.policy(name):
            measured = fmean(fmean(it.files) for it in results if it.contender == name)
            predicted = fmean(prediction.predict(program, policy, it, costs) for it in workloads)
            print(f"| {name} | {measured:.1f} | {predicted:.1f} |")


def main() -> None:
    arguments, results = parse(), []
    size = arguments.tables, arguments.appends_per_s, arguments.seconds
    workloads = [Workload(*size, seed) for seed in range(arguments.runs)]
    with ExitStack() as stack:
        writer = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
        engine: Engine = LanceEngine(arguments.task_delay_s)
        if arguments.format == "iceberg":
            from lakepress.iceberg._spark import SQLITE, configuration, started

            engine = IcebergEngine(
                arguments.task_delay_s, stack.enter_context(started(configuration({}, [SQLITE])))
            )
        kind = IcebergLake if arguments.format == "iceberg" else LanceLake
        warm_up = replace(workloads[0], tables=2, seconds=arguments.seconds / 3)
        measure("warm-up", partial(service, engine, settings={}), kind, warm_up, writer)
        # The contenders take turns, so that a change in the machine's load meets them all.
        for workload in workloads:
            for name, contender in contenders(engine, arguments).items():
                results.append(measure(name, contender, kind, workload, writer))
                if arguments.json:
                    arguments.json.write_text(json.dumps([asdict(it) for it in results]))
    print(f"| | {HEADINGS} |\n{'|---' * 7}|")
    for name in dict.fromkeys(it.contender for it in results):
        print(row([it for it in results if it.contender == name]))
    loads, took_s = [it.machine_load for it in results], [it.took_s for it in results]
    print(
        f"\nA run appended {fmean(it.bytes_appended for it in results) / 1e6:.0f} MB in "
        f"{min(took_s):.0f} to {max(took_s):.0f} s. The load average was {min(loads):.1f} to "
        f"{max(loads):.1f}, on {os.cpu_count()} cores."
    )
    if arguments.simulator:
        print_predictions(arguments.simulator, results, workloads)


if __name__ == "__main__":
    main()
