"""Lance's execute, which workers run."""

import time

import lance
from lance.optimize import CompactionTask

from .._service.format import Outcome
from .._service.report import describe
from ._files import with_blobs, written_by
from ._replaced import held

INDEX_ONLY = "index"
"""The task of a job that merges nothing. Its commit indexes the new rows."""


class OtherLance(Exception):
    """Tasks and results are Lance's internal JSON, which may differ between its versions."""


def execute(uri: str, task: str, lance_version: str) -> Outcome:
    """Writes new files. The table does not change, so this may be killed or run twice."""
    if lance.__version__ != lance_version:
        raise OtherLance(f"the worker has Lance {lance.__version__}, the service {lance_version}")
    began_s = time.monotonic()
    if task == INDEX_ONLY:
        return {"result": "", "bytes_written": 0, "seconds": 0}
    try:
        planned = CompactionTask.from_json(task)
        with held(uri) as path:
            dataset = lance.dataset(path, version=planned.read_version)
            result, store = planned.execute(dataset), dataset.new_file_session()
            written = sum(map(store.size, with_blobs(store, written_by(planned, result))))
    except Exception as error:
        return {"error": describe(error), "bytes_written": 0, "seconds": time.monotonic() - began_s}
    took_s = time.monotonic() - began_s
    return {"result": result.json(), "bytes_written": written, "seconds": took_s}
