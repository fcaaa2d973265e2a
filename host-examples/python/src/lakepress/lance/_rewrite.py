"""Lance's execute, which workers run, and its commit and clean-up, which the service runs."""

import json
import time
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise, takewhile
from typing import NotRequired, TypedDict, cast

import lance
from lance.fragment import FragmentMetadata
from lance.optimize import Compaction, CompactionOptions, CompactionTask, RewriteResult

from ._report import describe


class Rewritten(TypedDict):
    """What became of one tablet: Lance's result as JSON, or an error."""

    result: NotRequired[str]
    bytes_written: int
    error: NotRequired[str]


class LostRace(Exception):
    """A writer changed what was being compacted."""


def execute(uri: str, tasks: Sequence[str]) -> list[Rewritten]:
    """Writes new files. The table does not change, so this may be killed or run twice."""
    return [_execute(uri, CompactionTask.from_json(task)) for task in tasks]


def _execute(uri: str, task: CompactionTask) -> Rewritten:
    try:
        result = task.execute(lance.dataset(uri, version=task.read_version))
    except Exception as error:
        return {"error": describe(error), "bytes_written": 0}
    return {"result": result.json(), "bytes_written": sum(_new_files(task, result).values())}


def _new_files(task: CompactionTask, result: RewriteResult) -> dict[str, int]:
    """The size of each file that a task wrote, by its name."""
    if task.kind == "repack_columns":
        # Lance shows these nowhere else.
        repacked = json.loads(result.json()).get("repacked_files") or {"files": []}
        return {it["path"]: it["file_size_bytes"] or 0 for it in repacked["files"]}
    files = (file for fragment in result.new_fragments for file in fragment.files)
    return {it.path: it.file_size_bytes or 0 for it in files}


def commit(
    uri: str, done: Sequence[tuple[str, str]], options: CompactionOptions, partial: bool
) -> int:
    """Makes the results of tasks visible, and gives the new version.

    `done` pairs each task with its result. `partial` drops those that lost a race.
    """
    dataset = lance.dataset(uri)
    # Lance looks for conflicts by version number, which misses a table that was removed and written
    # anew, or put back from a copy: it would commit files that are gone. So check both ends first.
    current = {_identity(fragment.metadata) for fragment in dataset.get_fragments()}
    store = dataset.new_file_session()

    def still_holds(task: CompactionTask, result: RewriteResult) -> bool:
        # The task's fragments, since the result of a repack names none.
        unchanged = current.issuperset(map(_identity, task.fragments))
        return unchanged and all(store.contains(f"data/{it}") for it in _new_files(task, result))

    pairs = ((CompactionTask.from_json(task), RewriteResult.from_json(it)) for task, it in done)
    valid = [result for task, result in pairs if still_holds(task, result)]
    if not valid or (len(valid) < len(done) and not partial):
        raise LostRace("a writer changed the fragments meanwhile")
    Compaction.commit(dataset, valid, options)
    return dataset.version


def _identity(fragment: FragmentMetadata) -> tuple[object, ...]:
    return fragment.id, fragment.num_deletions, *(file.path for file in fragment.files)


def written_s(version: Mapping[str, object]) -> float:
    """When a version was committed, in seconds since 1970."""
    return cast(datetime, version["timestamp"]).timestamp()


def remove_old_versions(uri: str, older_than: timedelta) -> None:
    """Removes the versions that stopped being the latest at least `older_than` ago.

    Lance's own `older_than` counts from a version's commit, so it would take the version of a quiet
    table from a reader who opened it just before the compaction.
    """
    dataset, limit_s = lance.dataset(uri), time.time() - older_than.total_seconds()
    aged = takewhile(lambda it: written_s(it) <= limit_s, dataset.versions())
    if replaced := [version["version"] for version, _successor in pairwise(aged)]:
        dataset.cleanup_old_versions(versions=replaced, error_if_tagged_old_versions=False)
