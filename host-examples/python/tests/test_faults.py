"""Real processes, killed and frozen while real writers go on."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from threading import Event

import lance
import pytest
from support import COMMAND, PATIENCE_S, append, events, has_ended, ids, run, rust, sizes, wait_for

from lakepress._service.threads import on_thread
from lakepress.lance import _dask, compact

TABLES = 3
EAGER = [
    "--watch",
    "--interval=20ms",
    "--idle-interval=20ms",
    "--set=lake_min_compaction_interval_ms_on_failure=20",
    "--set=lake_min_compaction_interval_ms_on_success=0",
]


@contextmanager
def writing(lake):
    """Appends and deletes in each table. Gives the ids that each must hold, final at the exit."""
    expected, stop = {lake / f"{at}.lance": set(range(100)) for at in range(TABLES)}, Event()

    def write(table):
        draw, held = random.Random(table.name), expected[table]
        for first in count(100, 30):
            append(table, range(first, first + 30))
            held.update(range(first, first + 30))
            if draw.random() < 0.3:
                doomed = draw.sample(sorted(held)[-200:], 3)
                wait_for(lambda doomed=doomed: delete(table, doomed))
                held.difference_update(doomed)
            if stop.wait(draw.uniform(0.05, 0.4)):
                return

    for table in expected:
        append(table, range(100))
    with ThreadPoolExecutor(TABLES) as pool:
        writers = [pool.submit(write, table) for table in expected]
        try:
            yield expected
        finally:
            stop.set()
        for writer in writers:
            writer.result()


def delete(table, doomed):
    """A writer can lose a race too, and then tries again."""
    try:
        lance.dataset(table).delete(f"id in {tuple(doomed)}")
    except OSError as error:
        assert "conflict" in str(error) or "concurrent" in str(error)  # noqa: PT017
        return False
    return True


def wait_for_more(service, trace, kind):
    seen = len(events(trace, kind))
    wait_for(lambda: len(events(trace, kind)) > seen or service.poll() is not None)
    assert service.poll() is None


def survive(start, folder, cluster, kill_a_worker):
    lake, trace, draw = folder / "lake", folder / "trace.jsonl", random.Random()

    def at_a_random_moment():
        wait_for_more(service, trace, draw.choice(["began", "task_replied"]))
        time.sleep(draw.choice([0, draw.uniform(0, 0.03)]))

    with writing(lake) as expected:
        for _ in range(3):
            service = start(COMMAND, lake, *EAGER, "--trace", trace, *cluster)
            wait_for_more(service, trace, "published")
            at_a_random_moment()
            kill_a_worker(service)
            wait_for_more(service, trace, "published")
            at_a_random_moment()
            orphans = service.children()
            service.kill()
            assert service.wait() == -signal.SIGKILL
            wait_for(lambda orphans=orphans: all(map(has_ended, orphans)))
    last = run(COMMAND, lake, "--no-tiering", "--trace", trace, *cluster)
    assert last.returncode == 0, last.stderr
    for table, held in expected.items():
        assert ids(table) == sorted(held)
        assert len(sizes(table)) <= 2
        lance.dataset(table).validate()
    assert "match the recording" in rust("replay", trace)


def test_no_row_is_lost_or_revived_when_local_processes_are_killed(start, tmp_path):
    def kill_a_worker(service):
        random.choice(service.children()).kill()

    survive(start, tmp_path, ["--workers", 2], kill_a_worker)


def test_no_row_is_lost_or_revived_when_dask_processes_are_killed(start, tmp_path, dask):
    def kill_a_worker(_service):
        trace = tmp_path / "trace.jsonl"
        left = len(events(trace, "node_dropped"))
        dask.workers.pop(0).kill()
        dask.add_worker()
        wait_for(lambda: len(events(trace, "node_dropped")) > left)
        dask.wait_for_workers()

    dask.add_worker()
    dask.add_worker()
    dask.wait_for_workers()
    survive(start, tmp_path, ["--dask", dask.address], kill_a_worker)


@pytest.mark.parametrize(
    ("fault", "error"), [("kill", "the worker ended"), ("suspend", "timed out after 10000 ms")]
)
def test_a_dead_or_hung_local_worker_is_replaced(start, tmp_path, fault, error):
    table, trace = tmp_path / "t.lance", tmp_path / "trace.jsonl"
    append(table, range(100))
    service = start(COMMAND, table, *EAGER, "--trace", trace, "--set=task_timeout_ms=10000")
    # It is caught while it imports Lance.
    (worker,) = wait_for(lambda: [it for it in service.children() if "-P" in it.cmdline()])
    getattr(worker, fault)()
    wait_for(lambda: events(trace, "published"))
    assert error in events(trace, "task_failed")[0]["error"]
    assert has_ended(worker)
    workers = service.children()
    service.terminate()
    assert (service.wait(), sizes(table)) == (0, [100])
    assert all(map(has_ended, workers))


def test_a_paused_dask_worker_gets_no_task_until_it_resumes(start, tmp_path, dask):
    table, trace = tmp_path / "t.lance", tmp_path / "trace.jsonl"
    append(table, range(100))
    dask.add_worker()
    (worker,) = dask.wait_for_workers()
    dask.set_status(worker, "paused")
    start(COMMAND, table, *EAGER, "--trace", trace, "--dask", dask.address)
    assert wait_for(lambda: events(trace, "node")) == [{"node": 1, "alive": False}]
    wait_for(lambda: events(trace, "loaded"))
    assert events(trace, "began") == []
    dask.set_status(worker, "running")
    wait_for(lambda: events(trace, "published"))
    assert (sizes(table), events(trace, "task_failed")) == ([100], [])


def test_a_task_leaves_a_dask_worker_that_pauses_before_it_begins(tmp_path, dask, monkeypatch):
    table, trace, paused = tmp_path / "t.lance", tmp_path / "trace.jsonl", []
    append(table, range(100))
    dask.add_worker()
    dask.add_worker()
    dask.wait_for_workers()

    def submit(cluster, worker, *rest, submit=_dask.DaskCluster.submit):
        if not paused:
            paused.append(worker)
            dask.set_status(worker, "paused")
        return submit(cluster, worker, *rest)

    monkeypatch.setattr(_dask.DaskCluster, "submit", submit)
    compact(table, dask=dask.address, trace=trace, settings={"task_timeout_ms": 60_000})
    assert [it["error"] for it in events(trace, "task_failed")] == ["the worker is paused"]
    assert sizes(table) == [100]


def test_a_dask_worker_that_pauses_may_end_the_task_it_has_begun(tmp_path, dask, monkeypatch):
    begun, may_end = tmp_path / "begun", tmp_path / "may end"

    def execute(*_):
        begun.touch()
        while not may_end.exists():
            time.sleep(0.01)
        return []

    dask.add_worker()
    (worker,) = dask.wait_for_workers()
    monkeypatch.setattr(_dask, "execute", execute)
    with closing(_dask.DaskCluster(dask.address)) as cluster:
        cluster.workers()
        result = on_thread(cluster.submit(worker, "", "").result)
        wait_for(begun.exists)
        dask.set_status(worker, "paused")
        assert not cluster.workers()[worker].alive
        checks, check = [], cluster.check_not_stranded
        cluster.check_not_stranded = lambda *it: checks.append(check(*it))
        wait_for(lambda: checks or result.done())
        may_end.touch()
        assert result.result() == []


def test_a_dask_worker_with_another_lance_gets_no_more_tasks(tmp_path, dask, caplog):
    append(tmp_path, range(100))
    dask.add_worker()
    dask.add_worker()
    first, _ = dask.wait_for_workers()
    with _dask.connect(dask.address) as client:
        client.run(exec, "import lance; lance.__version__ = '14.0.0'", workers=[first])
    compact(tmp_path, dask=dask.address, settings={"give_up_after_failures": 0})
    assert f"worker {first} gets no more tasks: the worker has Lance 14.0.0" in caplog.text
    assert sizes(tmp_path) == [100]


def test_dask_is_reached_though_other_news_comes_with_its_greeting(dask):
    def crowd_the_next_greeting():
        from distributed.batched import BatchedSend

        def send(stream, *messages, plain=BatchedSend.send):
            if messages[0]["op"] == "stream-start":
                BatchedSend.send = plain
                messages += ({"op": "adjust-heartbeat-interval", "interval": 5},)
            plain(stream, *messages)

        BatchedSend.send = send

    with _dask.connect(dask.address) as client:
        client.run_on_scheduler(crowd_the_next_greeting)
        with pytest.raises(AssertionError):
            _dask.Client(dask.address, set_as_default=False)
        client.run_on_scheduler(crowd_the_next_greeting)
        with closing(_dask.DaskCluster(dask.address)) as cluster:
            assert cluster.workers() == {}


def test_dask_workers_may_come_late_hang_and_die_in_a_task(start, tmp_path, dask, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "10s")
    lake, trace = tmp_path / "lake", tmp_path / "trace.jsonl"
    append(lake / "t.lance", range(10))
    cluster = ["--dask", dask.address, "--set=task_timeout_ms=10000"]
    service = start(COMMAND, lake, *EAGER, "--trace", trace, *cluster)
    wait_for(lambda: events(trace, "loaded"))
    dask.add_worker()
    wait_for(lambda: events(trace, "node"))
    dask.workers[0].suspend()
    append(lake / "t.lance", range(10, 100))
    wait_for(lambda: len(events(trace, "began")) >= 2)
    dask.workers[0].kill()
    dask.add_worker()
    wait_for(lambda: events(trace, "published"))
    errors = [event["error"] for event in events(trace, "task_failed")]
    assert errors[0] == "timed out after 10000 ms"
    assert "the worker left" in errors
    assert sizes(lake / "t.lance") == [100]
    dask.scheduler.terminate()
    assert service.wait(PATIENCE_S) == 2
