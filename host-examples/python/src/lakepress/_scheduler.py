"""The rules of `decide` as a running service."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeAlias, cast, overload

from ._component import Instance, Policy, one_at_a_time
from ._documents import Text, whole
from .types import (
    Admission,
    Cancel,
    Decisions,
    Event,
    Explanation,
    Explanations,
    FullHistory,
    FullJob,
    FullSnapshot,
    Load,
    Notice,
    Settings,
    Snapshot,
)

AnySnapshot: TypeAlias = Snapshot | FullSnapshot | Text


class Scheduler:
    """The rules of `decide` as a running service: `apply` facts, `poll` for decisions."""

    _write: Callable[[str], object] | None = None

    def __init__(
        self, settings: Settings | Text = "{}", now_ms: int = 0, *, policy: Policy = None
    ) -> None:
        """A ready leader that knows no nodes or partitions yet.

        `policy` is a component from `cargo xtask component`, as its path or its bytes.
        """
        self._instance = Instance(policy)
        self._instance.read(f"create {_time(now_ms)}", settings)

    @classmethod
    def restore(cls, snapshot: AnySnapshot, *, policy: Policy = None) -> Self:
        """Carries on from a snapshot, running jobs included."""
        scheduler = cls.__new__(cls)
        scheduler.__setstate__((snapshot, policy))
        return scheduler

    def apply(self, events: Iterable[Event] | Text) -> list[Notice]:
        """Takes a batch in order, and says which events it ignored or did not take as given.

        After an error it has taken none, and the error's path starts with the event's index, as in
        `[2].loaded.scores.max`.
        """
        notices = self._instance.read(
            "apply", list(events) if isinstance(events, Iterator) else events
        )
        self._write_trace()
        return cast(list[Notice], notices)

    def poll(self, now_ms: int) -> Decisions:
        """Runs a cycle and books its decisions as requested, so carry them all out.

        Poll after events, and at `next_poll_ms`.
        """
        decisions = self._instance.ask(f"poll {_time(now_ms)}")
        self._write_trace()
        return cast(Decisions, decisions)

    def cancel(self, txn: int) -> Cancel | None:
        """The nodes to tell to stop for `CANCEL COMPACTION`. The job goes on until they answer."""
        return cast(Cancel | None, self._instance.ask(f"cancel {whole(txn, 'txn', 64)}"))

    def snapshot(self) -> FullSnapshot:
        """All that the scheduler knows, at the time of its last poll."""
        return cast(FullSnapshot, self._list("snapshot"))

    @overload
    def explain(self, now_ms: int) -> Explanations: ...
    @overload
    def explain(self, now_ms: int, partition: int) -> Explanation: ...
    def explain(self, now_ms: int, partition: int | None = None) -> object:
        """Where one partition, or each, would stand after a poll at `now_ms`, and why."""
        if partition is None:
            return self._list(f"explain {_time(now_ms)}")
        return self._instance.ask(f"explain {_time(now_ms)} {whole(partition, 'partition', 64)}")

    def what_if(self, changes: Settings | Text, now_ms: int) -> Decisions:
        """What a poll would decide with `changes` on top of the settings. Nothing is booked."""
        return cast(Decisions, self._instance.read(f"what_if {_time(now_ms)}", changes))

    def settings(self) -> Settings:
        """The settings in force. A `configure` event changes them."""
        return cast(Settings, self._instance.ask("current_settings"))

    def jobs(self) -> list[FullJob]:
        """The running jobs, in order of partition id."""
        return cast(list[FullJob], self._instance.ask("jobs"))

    def history(self) -> FullHistory:
        """The most recent finished jobs."""
        return cast(FullHistory, self._instance.ask("history"))

    def admit(self, load: Load, now_ms: int) -> Admission:
        """Whether a writer's load may commit now, must wait or fails, by the slowdown settings."""
        return cast(Admission, self._instance.read(f"admit {_time(now_ms)}", load))

    def delay_ms(self, write_ms: int, score: float) -> int:
        """How long a load that wrote for `write_ms` must wait at this score."""
        return cast(int, self._instance.read(f"delay {whole(write_ms, 'write_ms', 53)}", score))

    def record(self, write: Callable[[str], object] | None) -> None:
        """Hands `write` the text of a trace from now on, or with `None` stops.

        The first line, a snapshot, may come in several parts. Idle polls are left out. If `write`
        raises later, recording stops with an error in the log and the scheduler goes on.
        """
        with one_at_a_time:
            self._write = None
            self._instance.ask("stop_recording")
            if write is None:
                return
            before, _, after = self._instance.text("record").partition('"partitions":[]')
            try:
                write(before + '"partitions":[')
                for index, piece in enumerate(self._instance.pieces()):
                    write(("," if index else "") + piece[1:-1])
                write(f"]{after}\n")
            except BaseException:
                self.record(None)
                raise
            self._write = write

    def __getstate__(self) -> tuple[AnySnapshot, Policy]:
        """Pickles and copies go through a snapshot."""
        return self.snapshot(), self._instance.policy

    def __setstate__(self, state: tuple[AnySnapshot, Policy]) -> None:
        snapshot, policy = state
        self._instance = Instance(policy)
        self._instance.read_snapshot("restore", snapshot)

    def _list(self, operation: str) -> Any:
        with one_at_a_time:
            return self._instance.complete(self._instance.ask(operation))

    def _write_trace(self) -> None:
        with one_at_a_time:
            if self._write and (lines := self._instance.text("trace")):
                try:
                    self._write(lines)
                except Exception:
                    # Raising here would lose decisions that are booked already.
                    logging.getLogger("lakepress").exception("the trace ends here")
                    self.record(None)


def _time(now_ms: int) -> int:
    return whole(now_ms, "now_ms", 53)
