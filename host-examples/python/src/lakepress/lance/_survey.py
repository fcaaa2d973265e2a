"""Reading a table as the scheduler sees one: tablets with scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import lance
from lance.optimize import CompactionOptions

from ._budget import Budget
from ._plan import Planner, score
from ._rewrite import written_s


@dataclass(frozen=True)
class Planning:
    options: CompactionOptions
    tiering: bool


@dataclass(frozen=True)
class Tablet:
    """One task of Lance's plan: adjacent fragments to merge, or one whose columns to repack."""

    task: str
    score: float


@dataclass(frozen=True)
class Survey:
    version: int
    written_s: float
    """When that version was committed. A table that is written anew uses its numbers again."""
    fragments: int
    clutter: tuple[int, int]
    """Its data files and its deleted rows, which is what a job lowers."""
    tablets: Sequence[Tablet]


def survey(uri: str, planning: Planning, known: Survey | None = None) -> Survey:
    """Plans the table's latest version, unless that is `known`. It reads no rows."""
    dataset = lance.dataset(uri)
    stamp = dataset.version, written_s(dataset.get_version())
    if known and (known.version, known.written_s) == stamp:
        return known
    fragments = [fragment.metadata for fragment in dataset.get_fragments()]
    planner = Planner(dataset, planning.options)
    tasks = planner.tiered() if planning.tiering else planner.plan()
    admitted = Budget(planner).admit([(task, score(task)) for task in tasks])
    clutter = sum(len(it.files) for it in fragments), sum(it.num_deletions for it in fragments)
    tablets = [Tablet(task.json(), points) for task, points in admitted]
    return Survey(*stamp, len(fragments), clutter, tablets)
