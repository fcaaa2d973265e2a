"""The simulator's figures for the same workload, with its costs fitted to the measured jobs."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np

from .contenders import Job
from .workload import ROW_BYTES, Workload

# The simulator merges nothing below this many segments.
LEAST_SCORE = 5


@dataclass(frozen=True)
class Costs:
    fixed_ms: int
    file_ms: int
    mb_per_s: int

    @classmethod
    def fit(cls, jobs: Sequence[Job]) -> Self:
        inputs = np.array([[1, job.files, job.bytes / 1e6] for job in jobs])
        fixed, file, mb = np.linalg.lstsq(inputs, [job.seconds for job in jobs])[0]
        return cls(
            max(round(1000 * fixed), 1), max(round(1000 * file), 0), round(1 / max(mb, 1e-3))
        )


def policy(contender: str) -> str | None:
    """The nearest that the simulator has. It does not model a compaction without tiering."""
    kind, _, interval = contender.partition(", every ")
    one_at_a_time = (
        f"+lake_compaction_max_tasks=1+lake_compaction_score_selector_min_score={LEAST_SCORE}"
    )
    pause = "+cycle_interval_ms=20+lake_min_compaction_interval_ms_on_success"
    match kind:
        case "lakepress":
            return "adaptive"
        case "most files first":
            return f"max-first{one_at_a_time}{pause}=0"
        case "tiered loop":
            interval_ms = round(1000 * float(interval.removesuffix(" s")))
            return (
                f"max-first{one_at_a_time}+lake_compaction_sorter=RandomSorter{pause}={interval_ms}"
            )
        case _:
            return None


def predict(program: str, policy: str, workload: Workload, costs: Costs) -> float:
    """A table's mean number of unmerged files."""
    preset, *changes = policy.split("+")
    with TemporaryDirectory() as folder:
        scenario = Path(folder, "scenario.toml")
        scenario.write_text(_scenario(workload, costs))
        flags = ["--policy", preset, *(f"--set={it}" for it in changes), "--json"]
        printed = subprocess.check_output([program, "simulate", scenario, *flags])
    return float(json.loads(printed)["metrics"]["mean_score"])


def _scenario(workload: Workload, costs: Costs) -> str:
    groups = (
        f"""
        [[group]]
        name = "{table}"
        partitions = 1
        tablets = 1
        segment_mb = {workload.rows(table) * ROW_BYTES / 1e6}
        initial_segments = [1, 1]
        load_interval_s = [{1 / rate}, {1 / rate}]
        """
        for table, rate in enumerate(workload.rates)
    )
    return f"""
        seed = {workload.seed}
        duration_s = {round(workload.seconds)}
        nodes = 1
        [model]
        threads = 1
        task_fixed_ms = {costs.fixed_ms}
        segment_ms = {costs.file_ms}
        thread_mb_per_s = {costs.mb_per_s}
        merge_target_mb = 0.001
        publish_ms = 0
        {"".join(groups)}
        """
