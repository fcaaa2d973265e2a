"""Lance's execute, which workers run."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import lance
from lance.optimize import CompactionTask

from ._files import with_blobs, written_by
from ._replaced import held
from ._report import describe


class Rewritten(TypedDict):
    """What became of one tablet: Lance's result as JSON, or an error."""

    result: NotRequired[str]
    bytes_written: int
    error: NotRequired[str]


def execute(uri: str, tasks: Sequence[str]) -> list[Rewritten]:
    """Writes new files. The table does not change, so this may be killed or run twice."""
    return [_execute(uri, CompactionTask.from_json(task)) for task in tasks]


def _execute(uri: str, task: CompactionTask) -> Rewritten:
    try:
        with held(uri) as path:
            dataset = lance.dataset(path, version=task.read_version)
            result, store = task.execute(dataset), dataset.new_file_session()
            written = sum(map(store.size, with_blobs(store, written_by(task, result))))
    except Exception as error:
        return {"error": describe(error), "bytes_written": 0}
    return {"result": result.json(), "bytes_written": written}
