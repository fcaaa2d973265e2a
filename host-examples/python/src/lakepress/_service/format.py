"""What a table format gives the service: its tables, their facts, and a way to run a task.

Every method may block. The service calls them on threads, and one table's one at a time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NotRequired, Protocol, TypedDict

WHOLE_TABLE = ""
"""The name of the partition of a table that has no others."""


@dataclass(frozen=True)
class Tablet:
    """Files that one task rewrites."""

    task: str
    """What a worker needs to know, in the format's own terms."""
    score: float
    bytes: int
    plan: str
    """What the task does, in words."""
    required: bool = False
    """The format would run it whatever its score, as to purge deleted rows."""


@dataclass(frozen=True)
class Partition:
    files: int
    clutter: tuple[int, ...]
    """What a job lowers, most important first."""
    tablets: Sequence[Tablet]


@dataclass(frozen=True)
class Survey:
    version: int
    partitions: Mapping[str, Partition]
    """By name."""
    notes: Sequence[str] = ()
    """What the user should know of the table, such as a part that is left out."""


class Outcome(TypedDict):
    """What became of one task: a result for `Table.commit`, or an error."""

    result: NotRequired[str]
    error: NotRequired[str]
    bytes_written: int
    seconds: float


Done = tuple[str, str]
"""A task and its result."""


class NotOfThisFormat(Exception):
    """A catalog listed a table of another format."""


class Table(Protocol):
    bytes_committing: int
    """What commits have written beyond their tasks' files. The service takes it and resets it."""

    def look(self) -> Survey:
        """Plans the latest version. If that is unchanged, it gives the same object again."""

    def commit(self, done: Sequence[Done], partial: bool) -> None:
        """As `Host.commit`: it raises `CommitRefused` only if it is sure, and can be repeated."""

    def discard(self, done: Sequence[Done]) -> None:
        """Removes the results of a job that never came to its commit."""


class Format(Protocol):
    noun: str
    """What it calls its files."""

    def find(self) -> dict[str, str]:
        """The name of each table, by its URI."""

    def open(self, uri: str) -> Table:
        """It reads nothing yet."""


@dataclass(frozen=True)
class Worker:
    threads: int = 1
    alive: bool = True


class Call(Protocol):
    """A task that was given to a worker."""

    def result(self) -> Outcome:
        """Waits for the answer."""

    def cancel(self) -> object:
        """Gives the call up, so that `result` ends. It does not block."""


class Cluster(Protocol):
    def workers(self) -> dict[str, Worker]:
        """Those that there are now."""

    def submit(self, worker: str, uri: str, task: str) -> Call:
        """It does not block."""

    def close(self) -> None: ...


RIVAL = "something else compacts it too, such as a second service or a cron job"
