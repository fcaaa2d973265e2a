"""One Lance table as the scheduler sees it: one partition, with a tablet for each of its tasks."""

import math
import time
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

import lance
from lance.fragment import FragmentMetadata
from lance.optimize import CompactionOptions, CompactionTask

from .._driver import CommitRefused
from .._service.format import RIVAL, WHOLE_TABLE, Done, Partition, Survey, Tablet
from .._service.report import describe
from ._budget import Budget, Scored, task_cost
from ._commit import Commit, identity
from ._files import fragments_of
from ._indices import Indices, index_new_rows
from ._plan import Planner, score
from ._replaced import Footprint, undo_if_replaced
from ._report import log
from ._rewrite import INDEX_ONLY
from ._versions import folder_stamp, has_rewrite, remove_old_versions, written_s


@dataclass(frozen=True)
class Planning:
    options: CompactionOptions
    tiering: bool
    cleanup_older_than: timedelta | None = None
    index_new_rows: bool = False


class LanceTable:
    def __init__(self, uri: str, planning: Planning) -> None:
        self._uri, self._planning = uri, planning
        self._survey = Survey(0, {})
        self._stamp: object = None
        """The surveyed version and its time, as a table written anew uses its numbers again."""
        self._folder: object = None
        self._watched: Mapping[int, object] = {}
        """What the planned and the contested fragments were at the last look."""
        self._contested: Set[int] = set()
        """Fragments that a writer changed during a job, and will likely change in the next."""
        self._job_ended = False
        self._rival = False
        self._branches: list[str] | None = None
        self._last_commit: Commit | None = None
        self._unchecked: Footprint | None = None
        self._cleanup_due_s = math.inf
        self.bytes_committing = 0

    def look(self) -> Survey:
        if self._unchecked:
            # Dropping a table takes a while, so the check after the commit can come too early.
            commit, self._unchecked = self._unchecked, None
            undo_if_replaced(self._uri, commit)
        folder = folder_stamp(self._uri)
        if folder is None or folder != self._folder:
            dataset = lance.dataset(self._uri)
            stamp = dataset.version, written_s(dataset.get_version())
            if stamp != self._stamp:
                if (age := self._planning.cleanup_older_than) is not None:
                    due_s = stamp[1] + age.total_seconds() if self._survey.partitions else 0
                    self._cleanup_due_s = min(self._cleanup_due_s, due_s)
                self._survey, self._stamp = self._surveyed(dataset), stamp
            self._folder = folder
        self._clean_up()
        return self._survey

    def commit(self, done: Sequence[Done], partial: bool) -> None:
        self._stamp = self._folder = None
        self._job_ended = True
        if merges := [it for it in done if it[0] != INDEX_ONLY]:
            # A repeat must not take its own first attempt for a writer's change.
            if not (self._last_commit and self._last_commit.given == merges):
                self._last_commit = Commit(self._uri, merges)
            self._commit(self._last_commit, partial)
        if self._planning.index_new_rows:
            try:
                self.bytes_committing += index_new_rows(self._uri)
            except Exception as error:
                if not merges:
                    raise CommitRefused(describe(error)) from error
                log.warning("%s: cannot index new rows: %s", self._uri, describe(error))

    def discard(self, done: Sequence[Done]) -> None:
        Commit(self._uri, [it for it in done if it[0] != INDEX_ONLY]).discard()

    def _commit(self, commit: Commit, partial: bool) -> None:
        try:
            commit.run(self._planning.options, partial)
            self._contested = set()
        finally:
            self.bytes_committing += commit.index_bytes
            commit.index_bytes = 0
            if commit.footprint:
                self._unchecked = commit.footprint
                # The next look checks again, so an error here does not change the outcome.
                with suppress(OSError, ValueError):
                    undo_if_replaced(self._uri, commit.footprint)

    def _surveyed(self, dataset: lance.LanceDataset) -> Survey:
        fragments = fragments_of(dataset)
        now = {fragment.id: identity(fragment) for fragment in fragments}
        if self._job_ended:
            self._contested |= {id for id, was in self._watched.items() if now.get(id, was) != was}
        elif self._watched.keys() - now.keys() and not self._rival:
            self._rival = has_rewrite(dataset, after=self._survey.version)
        self._contested &= now.keys()
        planner, indices = Planner(dataset, self._planning.options), Indices(dataset)
        tasks, required = self._plan(planner)
        tasks = Budget(planner).admit(tasks)
        planned = {fragment.id for task, _ in tasks for fragment in task.fragments}
        self._watched = {id: now[id] for id in planned | self._contested}
        tablets = [_tablet(task, points, planner, indices) for task, points in tasks]
        if tablets and required:
            tablets[0] = replace(tablets[0], required=True)
        unindexed = indices.lacking(now) if self._planning.index_new_rows else set()
        if unindexed:
            size = sum(_bytes(it) for it in fragments if it.id in unindexed)
            words = f"index {len(unindexed)} fragments"
            tablets.append(Tablet(INDEX_ONLY, 1, size, words, required=True))
        files = sum(len(it.files) + len(it.overlays) for it in fragments)
        clutter = files, sum(it.num_deletions for it in fragments), len(unindexed)
        if self._branches is None or self._job_ended:
            self._branches = sorted(dataset.branches.list())
        notes = [f"only main is compacted, not the branch {name}" for name in self._branches]
        self._job_ended = False
        whole = Partition(len(fragments), clutter, tablets)
        return Survey(dataset.version, {WHOLE_TABLE: whole}, notes + [RIVAL] * self._rival)

    def _plan(self, planner: Planner) -> tuple[list[Scored], bool]:
        """Also gives whether Lance would rewrite one of their fragments even if it were alone."""
        plan = planner.tiered if self._planning.tiering else planner.plan
        tasks = [(task, score(task)) for task in plan()]
        required = any(it.id in planner.required for task, _ in tasks for it in task.fragments)
        if (
            tasks
            and self._contested
            and (rest := [(it, score(it)) for it in plan(self._contested)])
        ):
            # The rest keeps the score of the whole, as the table is still due.
            rest.sort(key=lambda it: -it[1])
            tasks = [(rest[0][0], max(points for _, points in tasks + rest)), *rest[1:]]
        return tasks, required

    def _clean_up(self) -> None:
        """Removes old versions, if that was asked for and one has come of age."""
        age = self._planning.cleanup_older_than
        if age is not None and time.time() >= self._cleanup_due_s:
            self._cleanup_due_s = math.inf
            try:
                self._cleanup_due_s = remove_old_versions(self._uri, age) or math.inf
            except (OSError, ValueError) as error:
                log.warning("%s: cannot remove old versions: %s", self._uri, describe(error))


def _tablet(task: CompactionTask, points: float, planner: Planner, indices: Indices) -> Tablet:
    fragments, _, size = task_cost(task)
    if task.kind == "repack_columns":
        return Tablet(task.json(), points, int(size), f"repack fragment {task.fragments[0].id}")
    if str(planner.option("defer_index_remap")).lower() != "true":
        size += indices.bytes_over(it.id for it in task.fragments)
    words = f"merge {fragments} fragments" if fragments > 1 else "purge 1 fragment"
    return Tablet(task.json(), points, int(size), words)


def _bytes(fragment: FragmentMetadata) -> int:
    return sum(file.file_size_bytes or 0 for file in fragment.files)
