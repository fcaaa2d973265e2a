"""Lance's execute, which workers run, and its commit, which the service runs."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NotRequired, TypedDict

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
    files = (file for fragment in result.new_fragments for file in fragment.files)
    return {"result": result.json(), "bytes_written": sum(it.file_size_bytes or 0 for it in files)}


def commit(uri: str, results: Sequence[str], options: CompactionOptions, partial: bool) -> int:
    """Makes results visible, and gives the new version. `partial` drops those that lost a race."""
    dataset = lance.dataset(uri)
    # Lance looks for conflicts by version number, which misses a table that was removed and written
    # anew: it would commit files that are gone. So compare the fragments themselves first.
    current = {_identity(fragment.metadata) for fragment in dataset.get_fragments()}
    rewrites = [RewriteResult.from_json(result) for result in results]
    valid = [it for it in rewrites if current.issuperset(map(_identity, it.original_fragments))]
    if not valid or (len(valid) < len(rewrites) and not partial):
        raise LostRace("a writer changed the fragments meanwhile")
    Compaction.commit(dataset, valid, options)
    return dataset.version


def _identity(fragment: FragmentMetadata) -> tuple[object, ...]:
    return fragment.id, fragment.num_deletions, *(file.path for file in fragment.files)


def remove_old_versions(uri: str, older_than: timedelta) -> None:
    lance.dataset(uri).cleanup_old_versions(older_than, error_if_tagged_old_versions=False)
