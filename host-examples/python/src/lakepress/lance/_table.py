"""One Lance table as the scheduler sees it: tablets with scores."""

import math
import time
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import timedelta

import lance
from lance.optimize import CompactionOptions, CompactionTask

from ._budget import Budget, Scored
from ._commit import Commit, identity
from ._files import fragments_of
from ._plan import Planner, score
from ._replaced import Footprint, undo_if_replaced
from ._versions import remove_old_versions, written_s


@dataclass(frozen=True)
class Planning:
    options: CompactionOptions
    tiering: bool
    due_score: float
    """The least score that the scheduler acts on."""
    cleanup_older_than: timedelta | None = None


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


class LanceTable:
    def __init__(self, uri: str, planning: Planning) -> None:
        self._uri, self._planning = uri, planning
        self._known: Survey | None = None
        self._watched: Mapping[int, object] = {}
        """What the planned and the contested fragments were at the last look."""
        self._contested: Set[int] = set()
        """Fragments that a writer changed during a job, and will likely change in the next."""
        self._job_ended = False
        self._unchecked: Footprint | None = None
        self._cleanup_due_s = math.inf
        self.index_bytes = 0

    def look(self) -> Survey:
        """Plans the latest version, unless it is the one of the last look. It reads no rows."""
        if self._unchecked:
            # Dropping a table takes a while, so the check after the commit can come too early.
            commit, self._unchecked = self._unchecked, None
            undo_if_replaced(self._uri, commit)
        dataset, known = lance.dataset(self._uri), self._known
        stamp = dataset.version, written_s(dataset.get_version())
        if known and (known.version, known.written_s) == stamp:
            return known
        fragments = fragments_of(dataset)
        now = {fragment.id: identity(fragment) for fragment in fragments}
        if self._job_ended:
            self._contested |= {id for id, was in self._watched.items() if now.get(id, was) != was}
        self._contested &= now.keys()
        planner = Planner(dataset, self._planning.options)
        tasks = Budget(planner).admit(self._plan(planner))
        planned = {fragment.id for task, _ in tasks for fragment in task.fragments}
        self._watched = {id: now[id] for id in planned | self._contested}
        files = sum(len(it.files) + len(it.overlays) for it in fragments)
        clutter = files, sum(it.num_deletions for it in fragments)
        tablets = [Tablet(task.json(), points) for task, points in tasks]
        self._known, self._job_ended = Survey(*stamp, len(fragments), clutter, tablets), False
        if self._planning.cleanup_older_than is not None:
            replaced_s = stamp[1] + self._planning.cleanup_older_than.total_seconds()
            self._cleanup_due_s = min(self._cleanup_due_s, replaced_s if known else 0)
        return self._known

    def commit(self, done: Sequence[tuple[str, str]], partial: bool) -> None:
        """`done` pairs each task with its result. `partial` drops those that lost a race."""
        commit = Commit(self._uri, done)
        self._known, self._job_ended = None, True
        try:
            commit.run(self._planning.options, partial)
            self._contested = set()
        finally:
            self.index_bytes += commit.index_bytes
            if commit.footprint:
                self._unchecked = commit.footprint
                undo_if_replaced(self._uri, commit.footprint)

    def discard(self, done: Sequence[tuple[str, str]]) -> None:
        """Removes the results of a job that never came to its commit."""
        Commit(self._uri, done).discard()

    def tidy(self) -> None:
        """Removes old versions, if that was asked for and one has come of age."""
        older_than = self._planning.cleanup_older_than
        if older_than is not None and time.time() >= self._cleanup_due_s:
            self._cleanup_due_s = math.inf
            self._cleanup_due_s = remove_old_versions(self._uri, older_than) or math.inf

    def _plan(self, planner: Planner) -> list[Scored]:
        def scored(task: CompactionTask) -> Scored:
            required = any(fragment.id in planner.required for fragment in task.fragments)
            return task, max(score(task), self._planning.due_score if required else 0)

        plan = planner.tiered if self._planning.tiering else planner.plan
        tasks = list(map(scored, plan()))
        if tasks and self._contested and (rest := list(map(scored, plan(self._contested)))):
            # The rest keeps the score of the whole, as the table is still due.
            rest.sort(key=lambda it: -it[1])
            return [(rest[0][0], max(points for _, points in tasks + rest)), *rest[1:]]
        return tasks
