"""The driver, around the manual's host, which merges real files."""

import asyncio
import random
import time
from collections import Counter
from pathlib import Path

import pytest
from host import Folders, live, loaded
from support import PATIENCE_S, events, lines, polls, rust

from lakepress import CommitRefused, Driver, LakepressError, Scheduler

QUICK = {
    "preset": "adaptive",
    "lake_min_compaction_interval_ms_on_failure": 10,
    "failure_delay_max_ms": 50,
    "cycle_interval_ms": 10,
    "begin_timeout_ms": 200,
    "task_timeout_ms": 200,
}
PATIENT = QUICK | {"begin_timeout_ms": 600_000, "task_timeout_ms": 600_000}
ROWS = [f"{at}\n" for at in range(12)]


@pytest.fixture(autouse=True)
def lake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for partition in range(1, 9):
        Path(f"lake/{partition}").mkdir(parents=True)
        for at, row in enumerate(ROWS):
            Path(f"lake/{partition}/{at:03}.rows").write_text(row)


def driver_of(host, partitions=(1,), settings=QUICK):
    driver = Driver(Scheduler(settings), host, "trace.jsonl")
    driver.report([{"node": {"node": 1, "alive": True}}])
    driver.report([event for it in partitions for event in loaded(it, driver.now_ms())])
    return driver


def run_until(driver, condition):
    async def run():
        stop = asyncio.Event()
        running = asyncio.create_task(driver.run(stop))
        async with asyncio.timeout(PATIENCE_S):
            while not (condition() or running.done()):
                await asyncio.sleep(0.005)
            stop.set()
            await running

    asyncio.run(run())


def merged(*partitions):
    return lambda: all(len(live(it)) == 1 for it in partitions)


def reported(kind):
    return events(Path("trace.jsonl"), kind)


class Unreliable(Folders):
    """The first calls of each kind meet each fault in turn. Later ones meet them by chance."""

    def __init__(self, seed):
        self.draw, self.calls = random.Random(seed), Counter()

    async def suffer(self, kind):
        faults = ["slow", "fail", "hang", None, None]
        self.calls[kind] += 1
        fault = faults[self.calls[kind] - 1] if self.calls[kind] <= 3 else self.draw.choice(faults)
        if fault == "fail":
            raise OSError(f"{kind} failed")
        await asyncio.sleep({"slow": 0.05, "hang": 3600, None: 0}[fault])

    async def begin(self, start):
        await self.suffer("begin")
        return await super().begin(start)

    async def send(self, txn, start, task):
        await super().send(txn, start, task)
        await self.suffer("send")

    async def commit(self, commit):
        published = await super().commit(commit)
        await self.suffer("commit")
        return published


def test_the_host_is_short():
    assert len(Path(__file__).parents[1].joinpath("examples/host.py").read_text().splitlines()) < 40


@pytest.mark.parametrize("restored", [False, True])
def test_files_are_merged_through_slow_failing_and_hung_calls_and_a_restart(restored):
    partitions, host = range(1, 9), Unreliable(seed=restored)
    driver, saved = driver_of(host, partitions), []
    Path("lake/9").mkdir()

    def is_halfway():
        saved[:] = [driver.scheduler.snapshot()]
        if not saved[0]["jobs"]:
            # A load of no rows, so that the restart never finds the driver idle.
            Path(f"lake/9/{time.time_ns()}.rows").touch()
            driver.report(loaded(9, driver.now_ms()))
            return False
        timed_out = any("timed out" in it["error"] for it in reported("task_failed"))
        return timed_out and reported("commit_unknown")

    run_until(driver, is_halfway)
    if restored:
        driver = Driver(Scheduler.restore(saved[0]), host, "trace.jsonl")
    else:
        driver = driver_of(host, partitions)
    run_until(driver, lambda: merged(*partitions)() and not driver.scheduler.jobs())
    assert [live(it)[0].read_text() for it in partitions] == ["".join(ROWS)] * 8
    assert {it.suffix for it in Path("lake").glob("*/*")} == {".rows"}
    assert {"send failed", "timed out after 200 ms"} <= {
        it["error"] for it in reported("task_failed")
    }
    assert "commit failed" in {it["error"] for it in reported("commit_unknown")}
    assert reported("commit_failed") == []
    assert "match" in rust("replay", "trace.jsonl")


def test_a_begin_that_was_given_up_is_aborted_and_sends_nothing():
    class Late(Folders):
        async def begin(self, start):
            if not calls:
                calls.append("begin")
                while not merged(1)():
                    await asyncio.sleep(0.01)
                return 7
            return await super().begin(start)

        async def send(self, txn, start, task):
            calls.append(txn)
            await super().send(txn, start, task)

        async def abort(self, abort):
            calls.append(("abort", abort["txn"]))

    calls = []
    run_until(driver_of(Late()), lambda: ("abort", 7) in calls)
    assert 7 not in calls


def test_aborts_and_publishes_that_fail_are_made_again_until_they_get_through():
    def failed(ending, txn):
        driver.report([{"ending_failed": {"ending": ending, "txn": txn, "partition": 1}}])

    def twice_down(call):
        calls[call] += 1
        if calls[call] <= 2:
            raise OSError("the catalog is down")

    class Flaky(Folders):
        async def leftovers(self):
            failed("abort", 5)
            return [{"txn": 5, "table": 0, "partition": 1}]

        async def send(self, txn, start, task):
            await super().send(txn, start, task)
            if not reported("task_failed"):
                raise OSError("disk full")

        async def abort(self, abort):
            twice_down(abort["error"])
            await super().abort(abort)

        async def commit(self, commit):
            failed("publish", commit["txn"])

        async def publish(self, retry):
            twice_down("publish")
            return await super().commit(retry)

    calls, driver = Counter(), driver_of(Flaky(), settings=PATIENT)
    run_until(driver, lambda: merged(1)() and calls["disk full"] == 3)
    assert calls == {"": 3, "disk full": 3, "publish": 3}
    assert reported("txn_aborted") == [{"txn": 5}]
    assert {it.suffix for it in Path("lake").glob("*/*")} == {".rows"}


def test_only_a_refused_commit_fails():
    class Refusing(Folders):
        async def commit(self, commit):
            if not reported("commit_failed"):
                raise CommitRefused("a conflict")
            return await super().commit(commit)

    run_until(driver_of(Refusing(), settings=PATIENT), merged(1))
    assert [it["error"] for it in reported("commit_failed")] == ["a conflict"]
    assert (len(reported("began")), reported("commit_unknown")) == (2, [])


def test_a_task_group_that_fails_in_the_host_fails_its_task():
    async def fail():
        await asyncio.sleep(0)
        raise OSError

    class Grouping(Folders):
        async def send(self, txn, start, task):
            async with asyncio.TaskGroup() as group:
                group.create_task(fail())

    run_until(driver_of(Grouping(), settings=PATIENT), lambda: reported("task_failed"))
    assert "TaskGroup" in reported("task_failed")[0]["error"]


class Hanging(Folders):
    def __init__(self):
        self.calls = []

    async def send(self, txn, start, task):
        self.calls.append("send")
        try:
            await asyncio.sleep(3600)
        finally:
            await asyncio.sleep(0.02)
            self.calls.append("send ended")

    async def abort(self, abort):
        self.calls.append("abort")


def test_stopping_ends_the_tasks_and_then_aborts_their_jobs():
    host = Hanging()
    driver = driver_of(host, settings=PATIENT)
    run_until(driver, lambda: host.calls)
    assert (host.calls, driver.scheduler.jobs()) == (["send", "send ended", "abort"], [])


def test_a_job_can_be_cancelled():
    host = Hanging()
    driver = driver_of(host, settings=PATIENT)

    def is_cancelled():
        for job in driver.scheduler.jobs() if host.calls == ["send"] else []:
            if job["state"] == "running":
                driver.cancel(job["txn"])
        return "abort" in host.calls

    run_until(driver, is_cancelled)
    assert reported("task_failed")[0]["error"] == "cancelled"
    assert not driver.cancel(1)


def test_a_leftover_holds_its_partition():
    class Restarted(Folders):
        async def leftovers(self):
            return [{"partition": 1, "txn": 5}]

    driver = driver_of(Restarted(), [1, 2])
    run_until(driver, merged(2))
    assert len(live(1)) == len(ROWS)
    driver.report([{"txn_aborted": {"txn": 5}}])
    run_until(driver, merged(1))


def test_what_the_scheduler_refuses_from_the_host_ends_the_run():
    class Wrong(Folders):
        async def begin(self, start):
            return "my transaction"

    with pytest.raises(LakepressError, match=r"began\.txn"):
        run_until(driver_of(Wrong()), lambda: False)


def test_the_trace_starts_with_a_snapshot_and_leaves_out_idle_polls():
    class Counting(Folders):
        polls = 0

        def observe(self, decisions):
            self.polls += 1

    host = Counting()
    driver = driver_of(host, [])
    run_until(driver, lambda: driver.report([]) or host.polls > 50)
    assert len(lines(Path("trace.jsonl"), "snapshot")) == 1
    assert len(polls(Path("trace.jsonl"))) < 5
