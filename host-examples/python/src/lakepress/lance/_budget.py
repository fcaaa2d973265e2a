"""Lance's source budgets, as a bound on each job."""

from collections.abc import Iterable, Sequence
from operator import add, le, sub
from typing import TypeAlias

from lance.fragment import FragmentMetadata
from lance.optimize import CompactionTask

from ._plan import NO_BUDGET, Planner

Scored: TypeAlias = tuple[CompactionTask, float]
Cost: TypeAlias = tuple[float, ...]
"""Fragments, rows and bytes, in the order of `NO_BUDGET`."""

NOTHING: Cost = (0, 0, 0)
UNLIMITED = float("inf")


class Budget:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._limit: Cost = tuple(float(planner.option(it) or UNLIMITED) for it in NO_BUDGET)
        self._soft = str(planner.option("source_budget_mode")).lower() == "soft"

    def admit(self, tasks: list[Scored]) -> list[Scored]:
        """The tasks that fit, highest score first, so that a budget hides nothing that is due."""
        if min(self._limit) == UNLIMITED:
            return tasks
        admitted: list[Scored] = []
        spent = NOTHING
        for task, score in sorted(tasks, key=lambda it: -it[1]):
            total = _sum([spent, task_cost(task)])
            if self._fits(total) or (self._soft and not admitted):
                admitted.append((task, score))
                spent = total
            elif not admitted and (parts := self._cut(task)):
                # Lance would never run it. A part keeps the score, as the whole is still due.
                admitted += [(part, score) for part in parts]
                spent = _sum(map(task_cost, parts))
        return admitted

    def _cut(self, task: CompactionTask) -> list[CompactionTask]:
        """Plans the longest run of a merge's fragments that fits, and of those the lightest."""
        if task.kind != "rewrite_fragments":
            return []
        fragments = task.fragments
        costs = [_source(fragment) for fragment in fragments]
        first, cost, best, run = 0, NOTHING, (0.0, 0.0), slice(0)
        for last, added in enumerate(costs):
            cost = _sum([cost, added])
            while not self._fits(cost):
                cost, first = tuple(map(sub, cost, costs[first])), first + 1
            merit = cost[0], -cost[1]
            if merit > best and (first < last or fragments[last].num_deletions):
                best, run = merit, slice(first, last + 1)
        return self._planner.plan_only(fragments[run]) if fragments[run] else []

    def _fits(self, cost: Cost) -> bool:
        return all(map(le, cost, self._limit))


def task_cost(task: CompactionTask) -> Cost:
    moved = [field for file in task.repack_files or [] for field in file]
    return _sum(_source(fragment, moved) for fragment in task.fragments)


def _source(fragment: FragmentMetadata, moved: Sequence[int] = ()) -> Cost:
    """What is read of a fragment: all of it, or for a repack the files of the `moved` fields."""
    if moved:
        files = [file for file in fragment.files if set(moved).intersection(file.fields)]
    else:
        files = [*fragment.files, *(overlay.data_file for overlay in fragment.overlays)]
    return 1, fragment.num_rows, sum(file.file_size_bytes or 0 for file in files)


def _sum(costs: Iterable[Cost]) -> Cost:
    total = NOTHING
    for cost in costs:
        total = tuple(map(add, total, cost))
    return total
