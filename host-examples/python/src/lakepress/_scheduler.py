"""The rules kept warm."""

from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeAlias, cast, overload

from ._component import Instance
from ._documents import Text, decode, whole
from .types import (
    Cancel,
    Decisions,
    Event,
    Explanation,
    Explanations,
    FullHistory,
    FullJob,
    FullSnapshot,
    Settings,
    Snapshot,
)

AnySnapshot: TypeAlias = Snapshot | FullSnapshot | Text


class Scheduler:
    """The rules of `decide` kept warm: `apply` facts, `poll` for decisions."""

    def __init__(self, settings: Settings | Text = "{}", now_ms: int = 0) -> None:
        """A ready leader that knows no nodes or partitions yet."""
        self._open("create", settings, _time(now_ms))

    @classmethod
    def restore(cls, snapshot: AnySnapshot) -> Self:
        """Carries on from a snapshot, running jobs included."""
        scheduler = cls.__new__(cls)
        scheduler._open("restore-json", snapshot)
        return scheduler

    def apply(self, events: Iterable[Event] | Text) -> None:
        """Takes a batch in order, or after an error none of it.

        The error's path starts with the event's index, as in `[2].loaded.scores.max`.
        """
        self._read("apply-json", list(events) if isinstance(events, Iterator) else events)

    def poll(self, now_ms: int) -> Decisions:
        """Runs a cycle and books its decisions as requested, so carry them all out.

        Poll after events, and at `next_poll_ms`.
        """
        return cast(Decisions, decode(self._call("poll-json", _time(now_ms))))

    def cancel(self, txn: int) -> Cancel | None:
        """The nodes to tell to stop for `CANCEL COMPACTION`. The job goes on until they answer."""
        cancel = self._call("cancel", whole(txn, "txn", 64))
        return None if cancel is None else cast(Cancel, vars(cancel))

    def snapshot(self) -> FullSnapshot:
        """All that the scheduler knows, at the time of its last poll."""
        return cast(FullSnapshot, decode(self._call("snapshot-json")))

    @overload
    def explain(self, now_ms: int) -> Explanations: ...
    @overload
    def explain(self, now_ms: int, partition: int) -> Explanation: ...
    def explain(self, now_ms: int, partition: int | None = None) -> object:
        """Where one partition, or each, would stand after a poll at `now_ms`, and why."""
        wanted = None if partition is None else whole(partition, "partition", 64)
        return decode(self._call("explain-json", _time(now_ms), wanted))

    def what_if(self, changes: Settings | Text, now_ms: int) -> Decisions:
        """What a poll would decide with `changes` on top of the settings. Nothing is booked."""
        return cast(Decisions, decode(self._read("what-if-json", changes, _time(now_ms))))

    def settings(self) -> Settings:
        """The settings in force. A `configure` event changes them."""
        return cast(Settings, decode(self._call("settings-json")))

    def jobs(self) -> list[FullJob]:
        """The running jobs, in order of partition id."""
        return cast(list[FullJob], decode(self._call("jobs-json")))

    def history(self) -> FullHistory:
        """The most recent finished jobs."""
        return cast(FullHistory, decode(self._call("history-json")))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies go through a snapshot."""
        return type(self).restore, (self.snapshot(),)

    def _open(self, name: str, document: object, *then: object) -> None:
        self._instance = Instance()
        self._handle = self._instance.read(
            f"[static]scheduler.{name}", document=document, then=then
        )

    def _call(self, name: str, *arguments: object) -> Any:
        return self._instance.call(f"[method]scheduler.{name}", self._handle, *arguments)

    def _read(self, name: str, document: object, *then: object) -> Any:
        name = f"[method]scheduler.{name}"
        return self._instance.read(name, self._handle, document=document, then=then)


def _time(now_ms: int) -> int:
    return whole(now_ms, "now_ms", 53)
