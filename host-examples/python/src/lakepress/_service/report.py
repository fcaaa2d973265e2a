"""What the service tells its user."""

import re
from dataclasses import dataclass, field

from ..types import Explanation

RUST_LOCATION = re.compile(r",( location:)? \S+\.rs:\d+:\d+")


@dataclass(kw_only=True)
class PartitionReport:
    """A partition that has something to merge."""

    name: str
    files: int
    plan: str
    """What its next job would do."""
    bytes_planned: int
    """What that job would read."""
    explanation: Explanation


@dataclass(kw_only=True)
class BaseReport:
    uri: str
    """Where the table is."""
    name: str
    """What the configuration file and the log call it."""
    jobs_succeeded: int = 0
    """Those that were committed, whole or in part."""
    jobs_failed: int = 0
    """Including those that a retry made good."""
    bytes_rewritten: int = 0
    """The size of the data, blobs and indices that its jobs wrote, committed or not."""
    task_seconds: float = 0
    """How long its tasks and commits took."""
    error: str | None = None
    """Why it cannot be read, or else why its latest job failed."""
    notes: list[str] = field(default_factory=list)
    explanation: Explanation | None = None
    """Where it, or its partition with the highest score, stands in the scheduler's words."""
    partitions: list[PartitionReport] = field(default_factory=list)


@dataclass(kw_only=True)
class TableReport(BaseReport):
    """What became of one table."""

    files_before: int | None = None
    """When it was first read. `None` if it never was."""
    files_after: int | None = None
    """When it was last read."""


def describe(error: BaseException) -> str:
    """An error on one line, without the places in a library's source."""
    return " ".join(RUST_LOCATION.sub("", str(error)).split()) or type(error).__name__
