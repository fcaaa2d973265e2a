"""Lance's plan for a table, tiered and scored."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import Any

import lance
from lance.fragment import FragmentMetadata
from lance.optimize import Compaction, CompactionOptions, CompactionTask

from .._service.tiering import outweighing

# The share of deleted rows that counts as much as one more fragment.
DELETED_SHARE = 0.1
# Lance cuts a plan at these in the order of fragments, which can hide all that is due.
# `None` overrides the table's configuration too.
NO_BUDGET: CompactionOptions = {
    "max_source_fragments": None,
    "max_source_rows": None,
    "max_source_bytes": None,
}


class Planner:
    def __init__(self, dataset: lance.LanceDataset, options: CompactionOptions) -> None:
        self._dataset, self._options = dataset, options
        self._config = dataset.config()

    def option(self, name: str) -> Any:
        """As it was given, or else as the table configures it, which is as text."""
        return self._options.get(name, self._config.get(f"lance.compaction.{name}"))

    def plan(self, without: Iterable[int] = ()) -> list[CompactionTask]:
        excluded = [*without, *(self._options.get("excluded_fragment_ids") or [])]
        return self._plan({"excluded_fragment_ids": excluded})

    def plan_only(self, fragments: Iterable[FragmentMetadata]) -> list[CompactionTask]:
        return self.plan(set(self._dataset.fragment_ids()) - {it.id for it in fragments})

    def tiered(self, without: Set[int] = frozenset()) -> list[CompactionTask]:
        tasks = self.plan(without)
        merges = (task for task in tasks if task.kind == "rewrite_fragments")
        spared = {id for task in merges for id in _outweighing(task.fragments, self.required)}
        if not spared:
            return tasks
        # To exclude a fragment from merges also excludes it from repacks, so ask for those apart.
        repacks = [it for it in self._repacks() if it.fragments[0].id in spared]
        return self.plan(spared | without) + repacks

    @cached_property
    def required(self) -> set[int]:
        """The fragments that Lance rewrites whatever their size, as for their deleted rows."""
        tasks = self._plan({"target_rows_per_fragment": 1})
        merges = (task for task in tasks if task.kind == "rewrite_fragments")
        return {fragment.id for task in merges for fragment in task.fragments}

    def _repacks(self) -> list[CompactionTask]:
        wanted = (
            self.option("max_data_files_per_fragment")
            and self.option("scope") != "rewrite_fragments"
            and self.option("compaction_mode") != "force_binary_copy"
        )
        return self._plan({"scope": "repack_columns"}) if wanted else []

    def _plan(self, changes: CompactionOptions) -> list[CompactionTask]:
        return Compaction.plan(self._dataset, self._options | NO_BUDGET | changes).tasks


def score(task: CompactionTask) -> float:
    """For a merge, one for each fragment and one for each tenth of their rows that is deleted.

    For a repack, which keeps deleted rows, one for each data file of its fragment.
    """
    fragments = task.fragments
    if task.kind == "repack_columns":
        return sum(len(fragment.files) for fragment in fragments)
    rows = sum(fragment.physical_rows for fragment in fragments)
    deleted = sum(fragment.num_deletions for fragment in fragments)
    return round(len(fragments) + deleted / max(rows, 1) / DELETED_SHARE, 2)


def _outweighing(fragments: Sequence[FragmentMetadata], required: Set[int]) -> Iterator[int]:
    kept = {at for at, it in enumerate(fragments) if it.id in required}
    return (fragments[at].id for at in outweighing([it.num_rows for it in fragments], kept))
