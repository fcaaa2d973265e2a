"""Reading a table as the scheduler sees one: tablets with scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import lance
from lance.fragment import FragmentMetadata
from lance.optimize import Compaction, CompactionOptions

# Lance's own default for the share of deleted rows that is worth a rewrite.
DELETED_SHARE = 0.1


@dataclass(frozen=True)
class Planning:
    options: CompactionOptions
    tiered: bool


@dataclass(frozen=True)
class Tablet:
    """One task of Lance's plan: adjacent fragments that it would merge."""

    task: str
    score: float


@dataclass(frozen=True)
class Survey:
    version: int
    fragments: int
    tablets: Sequence[Tablet]


def survey(uri: str, planning: Planning, known: Survey | None = None) -> Survey:
    """Plans the table's latest version, unless that is `known`. It reads no rows."""
    dataset = lance.dataset(uri)
    if known and known.version == dataset.version:
        return known
    options = planning.options.copy()
    tasks = Compaction.plan(dataset, options).tasks
    merges = (task for task in tasks if planning.tiered and task.kind == "rewrite_fragments")
    if spared := [id for task in merges for id in outweighing(task.fragments)]:
        options["excluded_fragment_ids"] = spared + (options.get("excluded_fragment_ids") or [])
        tasks = Compaction.plan(dataset, options).tasks
    tablets = [Tablet(task.json(), score(task.fragments)) for task in tasks]
    return Survey(dataset.version, len(dataset.get_fragments()), tablets)


def score(fragments: Sequence[FragmentMetadata]) -> float:
    """One for each fragment, and one for each tenth of their rows that is deleted."""
    rows = sum(fragment.physical_rows for fragment in fragments)
    deleted = sum(fragment.num_deletions for fragment in fragments)
    return round(len(fragments) + deleted / max(rows, 1) / DELETED_SHARE, 2)


def outweighing(fragments: Sequence[FragmentMetadata]) -> Iterator[int]:
    """The ids of fragments with more rows than all that they would be merged with.

    Without them a merge at least doubles the fragment that a row is in, so the row is rewritten a
    logarithmic number of times instead of at every compaction.
    """
    # One that is rewritten for its deleted rows has nothing to be spared.
    weights = [
        0 if it.num_deletions > DELETED_SHARE * it.physical_rows else it.num_rows
        for it in fragments
    ]
    rows = [fragment.num_rows for fragment in fragments]
    runs = [range(len(fragments))]
    while runs:
        run = runs.pop()
        if len(run) < 2:
            continue
        largest = max(run, key=weights.__getitem__)
        if 2 * weights[largest] > sum(rows[at] for at in run):
            yield fragments[largest].id
            runs += [range(run.start, largest), range(largest + 1, run.stop)]
