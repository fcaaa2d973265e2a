"""The service's one thread, and the work that it hands to others so as never to block."""

import json
import time
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import BinaryIO, TypeVar

from .._scheduler import Scheduler
from ..types import Decisions, Event
from ._report import describe

T = TypeVar("T")


def steady_clock() -> Callable[[], int]:
    """Milliseconds since 1970 that never step back."""
    offset_ns = time.time_ns() - time.monotonic_ns()
    return lambda: (time.monotonic_ns() + offset_ns) // 1_000_000


class Loop:
    """The scheduler with its clock and its trace. Only `spawn`ed work runs on other threads."""

    def __init__(
        self, scheduler: Scheduler, now_ms: Callable[[], int], trace: BinaryIO | None
    ) -> None:
        self.scheduler, self.now_ms, self._trace = scheduler, now_ms, trace
        self.pending = 0
        self._events: list[Event] = []
        self._next_poll_ms: int | None = None
        self._outcomes: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._record("snapshot", scheduler.snapshot())

    def report(self, event: Event) -> None:
        self._events.append(event)

    def spawn(
        self, work: Callable[[], T], done: Callable[[T], None], failed: Callable[[str], None]
    ) -> None:
        """Runs `work` on a thread that may hang for good. `receive` calls `done` or `failed`."""

        def run() -> None:
            try:
                self._outcomes.put(partial(done, work()))
            # A panic in Lance and a cancelled future are not `Exception`s.
            except BaseException as error:
                self._outcomes.put(partial(failed, describe(error)))

        self.pending += 1
        Thread(target=run, daemon=True).start()

    def receive(self, wait_s: float) -> None:
        """Takes in what work has ended, waiting for the first if nothing else is to be done."""
        try:
            outcomes = [self._outcomes.get(timeout=0 if self.needs_poll() else wait_s)]
        except Empty:
            return
        outcomes += [self._outcomes.get() for _ in range(self._outcomes.qsize())]
        self.pending -= len(outcomes)
        for outcome in outcomes:
            outcome()

    def poll_soon(self) -> None:
        self._next_poll_ms = 0

    def needs_poll(self) -> bool:
        due = self._next_poll_ms is not None and self._next_poll_ms <= self.now_ms()
        return due or bool(self._events)

    def apply(self) -> None:
        events, self._events = self._events, []
        self.scheduler.apply(events)
        for event in events:
            self._record("event", event)

    def poll(self, now_ms: int) -> Decisions:
        self.apply()
        decisions = self.scheduler.poll(now_ms)
        self._record("poll", decisions)
        self._next_poll_ms = decisions["next_poll_ms"]
        return decisions

    def _record(self, kind: str, document: object) -> None:
        # One write a line, so that the trace of a killed service is whole.
        if self._trace:
            self._trace.write(f"{json.dumps({kind: document}, separators=(',', ':'))}\n".encode())
