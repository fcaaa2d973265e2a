"""The loop around the scheduler, on asyncio. The user writes a `Host`."""

import asyncio
import logging
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NotRequired, TypedDict, TypeVar
from weakref import WeakSet

from ._scheduler import Scheduler
from .types import (
    Abort,
    Commit,
    Decisions,
    Event,
    FullJob,
    FullRetry,
    Leftover,
    Notice,
    Pin,
    Scores,
    Start,
    Task,
)

log = logging.getLogger("lakepress")
T = TypeVar("T")
STOPPED = "the driver stopped"


class CommitRefused(Exception):
    """Raise it from `Host.commit` if the commit certainly did not happen."""


class Reply(TypedDict):
    """A node's answer if some of its tablets failed."""

    failed_tablets: Sequence[int]
    error: NotRequired[str | None]


class Published(TypedDict):
    """The partition once a commit is visible."""

    version: int
    scores: Scores | None


class Host(ABC):
    """An engine's side of compaction. Its calls may be slow, raise or hang, but must not block."""

    @abstractmethod
    async def begin(self, start: Start) -> int:
        """Begins a job's transaction and gives its id. An exception refuses the job."""

    @abstractmethod
    async def send(self, txn: int, start: Start, task: Task) -> Reply | None:
        """Runs a task on its node, to the end. An exception fails it.

        It is cancelled when it times out, when its job is aborted and when the driver stops.
        """

    @abstractmethod
    async def commit(self, commit: Commit) -> Published | None:
        """Commits a transaction. After `None`, report `published` once it is visible.

        Any exception but `CommitRefused` leaves the outcome unknown, and so does taking longer than
        `begin_timeout_ms`. The commit is then asked for again, so it must be safe to repeat.
        """

    @abstractmethod
    async def abort(self, abort: Abort) -> None:
        """Aborts a transaction. Its calls to `send` have ended.

        It is called again until it does not raise, so a transaction that is gone is no error.
        """

    async def publish(self, retry: FullRetry) -> Published:
        """Makes a commit visible after you reported `ending_failed`, until it does not raise."""
        raise NotImplementedError("a publish failed, and the host has no publish")

    async def send_bundle(self, txn: int, start: Start) -> Reply | None:
        """Runs all the tasks of a bundled table's job, by one call to its `aggregator`."""
        raise NotImplementedError("the table is bundled, and the host has no send_bundle")

    async def leftovers(self) -> Iterable[Leftover]:
        """The transactions still open from before a restart.

        Each holds its partition until you report `published` or `txn_aborted` for it.
        """
        return ()

    def pin(self, pin: Pin) -> None:  # noqa: B027
        """Keeps a version from being vacuumed."""

    def release(self, partition: int) -> None:  # noqa: B027
        """Lifts a partition's pin."""

    def observe(self, decisions: Decisions) -> None:  # noqa: B027
        """Sees each poll's decisions before they are carried out, for logs and metrics."""

    def describe(self, error: BaseException) -> str:
        """The text that an exception gets in events."""
        return str(error) or type(error).__name__


class Driver:
    """Polls a scheduler, has a host carry out the decisions, and reports the outcomes.

    Use it from the thread of its event loop. `trace` is a file to append a trace to.
    """

    def __init__(
        self, scheduler: Scheduler, host: Host, trace: str | os.PathLike[str] | None = None
    ) -> None:
        self.scheduler, self._host, self._trace = scheduler, host, trace
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        self._news = asyncio.Event()
        self._begins: set[asyncio.Task[None]] = set()
        self._sends: dict[int, dict[int, asyncio.Task[None]]] = {}
        """By transaction and node."""
        self._cancelled: WeakSet[asyncio.Task[None]] = WeakSet()
        """`Task.cancelling` would not do: on Python 3.11 a host's failed `TaskGroup` sets it."""
        self._endings: set[asyncio.Task[None]] = set()
        """Commits and aborts."""
        self._aborts: dict[int, Abort] = {}
        """The scheduler's aborts that have not got through yet."""
        self._fault: BaseException | None = None
        self._running = self._stopping = False
        if trace is not None:
            scheduler.record(self._append_to_trace)

    def now_ms(self) -> int:
        """Milliseconds since 1970 that never step back. Use it for the times in events."""
        return (time.monotonic_ns() + self._epoch_ns) // 1_000_000

    def report(self, events: Iterable[Event]) -> list[Notice]:
        """Applies events at once, and has the scheduler polled soon."""
        notices = self.scheduler.apply(events)
        for notice in notices:
            log.debug("%s", notice["message"])
        self._news.set()
        return notices

    def cancel(self, txn: int) -> bool:
        """Cancels a job's tasks, as `CANCEL COMPACTION` does. Gives whether there is such a job."""
        if cancel := self.scheduler.cancel(txn):
            self._cancel(txn, list(self._sends.get(txn, {})), cancel["reason"])
        return cancel is not None

    async def run(self, stop: asyncio.Event | None = None) -> None:
        """Runs until `stop` is set or it is cancelled.

        Before it returns it cancels the tasks, aborts their jobs and waits for the commits.
        """
        if self._running:
            raise RuntimeError("this driver is running already")
        self._running, self._stopping, self._fault = True, False, None
        stop, self._news = stop or asyncio.Event(), asyncio.Event()
        stopped = asyncio.create_task(stop.wait())
        stopped.add_done_callback(lambda _: self._news.set())
        try:
            self.report([event for job in self.scheduler.jobs() for event in _interrupted(job)])
            self.report([{"leftover": it} for it in await self._host.leftovers()])
            while not stop.is_set() and not self._fault:
                next_ms = self._cycle()
                # An event that is set already would not let the host's calls run.
                await asyncio.sleep(0)
                with suppress(TimeoutError):
                    wait_s = None if next_ms is None else (next_ms - self.now_ms()) / 1000
                    async with asyncio.timeout(wait_s):
                        await self._news.wait()
        finally:
            stopped.cancel()
            try:
                await self._wind_down()
            finally:
                self._running = False
        if self._fault:
            raise self._fault

    def _cycle(self) -> int | None:
        self._news.clear()
        decisions = self.scheduler.poll(self.now_ms())
        self._host.observe(decisions)
        for cancel in decisions["cancels"]:
            self._cancel(cancel["txn"], cancel["nodes"], cancel["reason"])
        for partition in decisions["releases"]:
            self._host.release(partition)
        for commit in decisions["commits"]:
            self._spawn(self._commit(commit), self._endings)
        for abort in decisions["aborts"]:
            self._spawn(self._abort(abort), self._endings)
        for retry in decisions.get("retries", ()):
            self._spawn(self._settle(retry), self._endings)
        for pin in decisions["pins"]:
            self._host.pin(pin)
        for start in decisions["starts"]:
            if self._stopping:
                self._refuse(start, STOPPED)
            else:
                self._spawn(self._begin(start), self._begins)
        return decisions["next_poll_ms"]

    async def _wind_down(self) -> None:
        self._stopping = True
        # Calls that were spawned last must begin, or they could not report their cancellation.
        await asyncio.sleep(0)
        for begin in self._begins:
            begin.cancel()
        await _ended(self._begins)
        for txn, sends in list(self._sends.items()):
            self._cancel(txn, list(sends), STOPPED)
        await _ended(self._endings)
        if self.scheduler.jobs():
            self._cycle()
            await _ended(self._endings)
        await _ended(call for sends in self._sends.values() for call in sends.values())

    async def _begin(self, start: Start) -> None:
        try:
            txn = await self._host.begin(start)
        except (Exception, asyncio.CancelledError) as error:
            self._refuse(start, self._host.describe(error))
            return
        partition, started_ms = start["partition"], start["started_ms"]
        notices = self.report(
            [{"began": {"partition": partition, "started_ms": started_ms, "txn": txn}}]
        )
        # If the scheduler has given this begin up, it will have the transaction aborted.
        if any(notice["ignored"] for notice in notices):
            return
        calls = {it["node"]: partial(self._host.send, txn, start, it) for it in start["tasks"]}
        if (aggregator := start.get("aggregator")) is not None:
            calls = {aggregator: partial(self._host.send_bundle, txn, start)}
        self._sends[txn] = {
            node: self._spawn(self._send(txn, node, start, call), set())
            for node, call in calls.items()
        }

    def _refuse(self, start: Start, error: str) -> None:
        id, started_ms = start["partition"], start["started_ms"]
        self.report(
            [{"begin_refused": {"partition": id, "started_ms": started_ms, "error": error}}]
        )

    async def _send(
        self, txn: int, node: int, start: Start, call: Callable[[], Awaitable[Reply | None]]
    ) -> None:
        try:
            reply = await within(start["task_timeout_ms"], call())
        except (Exception, asyncio.CancelledError) as error:
            if asyncio.current_task() not in self._cancelled:
                text = self._host.describe(error)
                self.report([{"task_failed": {"txn": txn, "node": node, "error": text}}])
        else:
            whole: Reply = {"failed_tablets": []}
            self.report([{"task_replied": {"txn": txn, "node": node, **(reply or whole)}}])

    def _cancel(self, txn: int, nodes: Iterable[int], error: str) -> None:
        for node in nodes:
            call = self._sends.get(txn, {}).get(node)
            if call and self._stop_send(call):
                self.report([{"task_failed": {"txn": txn, "node": node, "error": error}}])

    async def _commit(self, commit: Commit) -> None:
        txn, partition = commit["txn"], commit["partition"]
        await self._end_sends(txn)
        try:
            published = await within(self._limit_ms(), self._host.commit(commit))
        except CommitRefused as error:
            self.report([{"commit_failed": {"txn": txn, "error": self._host.describe(error)}}])
            return
        except (Exception, asyncio.CancelledError) as error:
            self.report([{"commit_unknown": {"txn": txn, "error": self._host.describe(error)}}])
            return
        events: list[Event] = [{"committed": {"txn": txn}}]
        if published:
            events.append(self._published(txn, partition, published))
        self.report(events)

    async def _abort(self, abort: Abort) -> None:
        txn, partition = abort["txn"], abort["partition"]
        await self._end_sends(txn)
        self._aborts[txn] = abort
        await self._settle(
            {"ending": "abort", "txn": txn, "partition": partition, "failures": 0, "at_ms": 0}
        )

    async def _settle(self, retry: FullRetry) -> None:
        """Makes an abort or a publish once. The scheduler asks again for one that fails."""
        ending, txn, partition = retry["ending"], retry["txn"], retry["partition"]
        outcomes: list[Event] = []
        try:
            if ending == "abort":
                abort = self._aborts.get(txn) or _undecided_abort(retry)
                await within(self._limit_ms(), self._host.abort(abort))
                # An abort that the scheduler did not decide is a leftover's, whose end it awaits.
                if not self._aborts.pop(txn, None):
                    outcomes = [{"txn_aborted": {"txn": txn}}]
            else:
                visible = await within(self._limit_ms(), self._host.publish(retry))
                outcomes = [self._published(txn, partition, visible)]
        except Exception as error:
            text = self._host.describe(error)
            log.warning("cannot %s transaction %d: %s", ending, txn, text)
            outcomes = [
                {
                    "ending_failed": {
                        "ending": ending,
                        "txn": txn,
                        "partition": partition,
                        "failures": retry["failures"],
                        "error": text,
                    }
                }
            ]
        self.report(outcomes)

    def _published(self, txn: int, partition: int, visible: Published) -> Event:
        now_ms = self.now_ms()
        return {"published": {"txn": txn, "partition": partition, "at_ms": now_ms, **visible}}

    def _limit_ms(self) -> int | None:
        return self.scheduler.settings().get("begin_timeout_ms")

    async def _end_sends(self, txn: int) -> None:
        calls = self._sends.pop(txn, {}).values()
        for call in calls:
            self._stop_send(call)
        await _ended(calls)

    def _stop_send(self, call: asyncio.Task[None]) -> bool:
        """Cancels it only once, so that the host's clean-up is not interrupted."""
        if call in self._cancelled:
            return False
        self._cancelled.add(call)
        return call.cancel()

    def _spawn(
        self, call: Coroutine[Any, Any, None], among: set[asyncio.Task[None]]
    ) -> asyncio.Task[None]:
        def done(task: asyncio.Task[None]) -> None:
            among.discard(task)
            # The scheduler refused what the host returned, or the trace cannot be written.
            if not task.cancelled() and (error := task.exception()):
                self._fault = self._fault or error
                self._news.set()

        task = asyncio.create_task(call)
        among.add(task)
        task.add_done_callback(done)
        return task

    def _append_to_trace(self, lines: str) -> None:
        assert self._trace is not None
        # One write, so that the trace of a killed process ends with a whole line.
        with open(self._trace, "ab", buffering=0) as file:
            file.write(lines.encode())


def _undecided_abort(retry: FullRetry) -> Abort:
    return {
        "txn": retry["txn"],
        "partition": retry["partition"],
        "reason": "retry",
        "error": "",
        "cancel_nodes": [],
        "discard": [],
    }


def _interrupted(job: FullJob) -> Iterator[Event]:
    """What became of the calls of a job in a restored scheduler: nobody awaits them any more."""
    txn, error = job["txn"], "the driver restarted"
    if txn is None:
        id, started_ms = job["partition"], job["started_ms"]
        yield {"begin_refused": {"partition": id, "started_ms": started_ms, "error": error}}
    elif job["state"] == "committing":
        yield {"commit_unknown": {"txn": txn, "error": error}}
    elif job["state"] == "running":
        for task in job["tasks"]:
            if task["state"] == "pending":
                yield {"task_failed": {"txn": txn, "node": task["node"], "error": error}}


async def within(timeout_ms: int | None, call: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(timeout_ms / 1000 if timeout_ms else None) as timeout:
            return await call
    except TimeoutError:
        if timeout.expired():
            raise TimeoutError(f"timed out after {timeout_ms} ms") from None
        raise


async def _ended(calls: Iterable[asyncio.Task[None]]) -> None:
    if waiting := list(calls):
        await asyncio.wait(waiting)
