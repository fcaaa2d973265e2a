import copy
import json
import pickle
import sys
import types as python_types
import typing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import CHECKOUT, EXAMPLE, run, rust

import lakepress
from lakepress import LakepressError, Scheduler, types

SNAPSHOT = json.loads(EXAMPLE.read_text())
NOW = SNAPSHOT["now_ms"]


def test_answers_are_those_of_the_rust_program():
    assert lakepress.decide(SNAPSHOT) == json.loads(rust("decide", EXAMPLE, "--json"))
    assert lakepress.explain(SNAPSHOT) == json.loads(rust("explain", EXAMPLE, "--json"))
    assert lakepress.explain(SNAPSHOT, 201) == json.loads(rust("explain", EXAMPLE, 201, "--json"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(encoding):
    data = EXAMPLE.read_text().replace("\n", "\r\n").encode(encoding)
    assert lakepress.decide(data) == lakepress.decide(SNAPSHOT)


def test_each_preset_has_its_settings():
    assert {"starrocks-3.1", "starrocks-3.5", "max-first"} <= set(lakepress.presets())
    for name in lakepress.presets():
        assert lakepress.settings({"preset": name})["preset"] == name
    assert lakepress.settings()["cycle_interval_ms"] == 200


def test_a_scheduler_agrees_with_the_functions_and_survives_a_pickle():
    scheduler = Scheduler.restore(SNAPSHOT)
    twins = [pickle.loads(pickle.dumps(scheduler)), copy.deepcopy(scheduler)]
    assert scheduler.what_if({"lake_compaction_max_tasks": 0}, NOW)["starts"] == []
    assert scheduler.explain(NOW, 201) == lakepress.explain(SNAPSHOT, 201)
    for each in [scheduler, *twins]:
        assert each.poll(NOW) == lakepress.decide(SNAPSHOT)
    assert scheduler.cancel(9003)["nodes"] == [2, 3]
    assert scheduler.cancel(1) is None


def test_large_ids_come_back_as_numbers_and_names_as_text():
    big = 2**64 - 1
    partition = {"id": big, "name": str(big), "scores": 50, "tablets": [{"id": big, "node": big}]}
    (start,) = lakepress.decide({"partitions": [partition]})["starts"]
    assert (start["partition"], start["tasks"]) == (big, [{"node": big, "tablets": [big]}])
    assert lakepress.explain({"partitions": [partition]}, big)["name"] == str(big)


def test_numpy_numbers_and_generators_are_taken():
    scheduler = Scheduler()
    tablets = ({"id": np.int64(1), "node": np.uint8(1)},)
    loaded = {"partition": 7, "version": 1, "scores": np.float32(12), "at_ms": 0}
    scheduler.apply(iter([{"partition": {"partition": 7, "tablets": tablets}}, {"loaded": loaded}]))
    assert scheduler.explain(np.int64(0), np.int64(7))["scores"]["max"] == 12


def cycle():
    document = {}
    document["partitions"] = document
    return document


@pytest.mark.parametrize(
    ("call", "code", "path"),
    [
        (lambda: lakepress.decide({"partitions": [{"id": -1}]}), "shape", "partitions[0].id"),
        (lambda: lakepress.decide({"nodes": [{"id": {1}}]}), "shape", "nodes[0].id"),
        (lambda: lakepress.decide({"now_ms": float("nan")}), "invalid_value", "now_ms"),
        (lambda: lakepress.decide(cycle()), "too_large", ".".join(["partitions"] * 33)),
        (lambda: lakepress.decide(b"\xff{}"), "syntax", ""),
        (lambda: lakepress.decide('"\ud800"'), "syntax", ""),
        (lambda: lakepress.explain(SNAPSHOT, 5), "unknown_id", "partition"),
        (lambda: lakepress.explain(SNAPSHOT, 2**64 + 201), "invalid_value", "partition"),
        (lambda: Scheduler({"max_task": 1}), "unknown_setting", "max_task"),
        (lambda: Scheduler().poll(-1), "invalid_value", "now_ms"),
        (lambda: Scheduler().poll(1.5), "invalid_value", "now_ms"),
    ],
)
def test_an_error_names_the_field(call, code, path):
    with pytest.raises(LakepressError) as caught:
        call()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.path, error.position) == (code, path, None)


def test_an_error_in_text_has_its_place():
    with pytest.raises(LakepressError, match=r"^line 2, column \d+: nows: unknown field"):
        lakepress.decide('{\n"nows": 1}')


def test_a_refused_batch_changes_nothing():
    scheduler = Scheduler()
    before = scheduler.snapshot()
    bad = {"loaded": {"partition": 1, "version": 1, "scores": -1, "at_ms": 0}}
    with pytest.raises(LakepressError, match=r"^\[1\]\.loaded\.scores"):
        scheduler.apply([{"node": {"node": 1, "alive": True}}, bad])
    assert scheduler.snapshot() == before


def test_notices_say_which_events_were_ignored_however_many_there_are():
    events = [{"node": {"node": 1, "alive": True}}] + [{"committed": {"txn": 1}}] * 200_000
    notices = Scheduler().apply(events)
    assert [notice["index"] for notice in notices if notice["ignored"]] == list(range(1, 200_001))
    assert fits(notices[0], types.Notice)


def test_loads_are_slowed_down():
    scheduler = Scheduler({"preset": "starrocks-3.5"})
    assert scheduler.delay_ms(2000, 150) == 10_000
    times = {"began_ms": 0, "timeout_ms": 60_000, "first_attempt_ms": 2000}
    load = {**times, "first_attempt_score": 150, "score": 150}
    assert scheduler.admit(load, 2000) == {"retry_at": 12_000}


def test_a_trace_replays_and_a_full_disk_costs_no_decision(tmp_path, caplog):
    scheduler = Scheduler.restore(SNAPSHOT)
    with (tmp_path / "run.jsonl").open("w") as file:
        scheduler.record(file.write)
        for now_ms in range(NOW, NOW + 500):
            scheduler.poll(now_ms)
    assert len((tmp_path / "run.jsonl").read_text().splitlines()) < 10
    rust("replay", tmp_path / "run.jsonl")
    assert scheduler.apply([{"committed": {"txn": 1}}])[0]["ignored"]
    assert "the trace ends here" in caplog.text


def test_a_large_cluster_is_saved_explained_and_restored_in_little_memory():
    def named(id):
        return {"id": id, "name": f"日本語 😀 {id}", "scores": id % 20, "tablets": [{"id": id}]}

    snapshot = Scheduler.restore({"partitions": [named(id) for id in range(50_000)]}).snapshot()
    assert [it["name"] for it in snapshot["partitions"]] == [
        named(id)["name"] for id in range(50_000)
    ]
    scheduler = Scheduler()
    # The state takes about 15 MiB, and its text more than the rest.
    scheduler._instance._store.set_limits(memory_size=28 << 20)
    scheduler._instance.read_snapshot("restore", snapshot)
    assert scheduler.snapshot() == snapshot
    assert len(scheduler.explain(0)["partitions"]) == 50_000


def test_a_policy_of_your_own_decides_and_survives_a_pickle():
    policy = CHECKOUT / "target/wasm/host-examples-own-policy.wasm"
    assert lakepress.decide(SNAPSHOT, policy=policy)["starts"][0]["partition"] == 201
    assert lakepress.explain(SNAPSHOT, 201, policy=str(policy))["status"] == "would_start"
    scheduler = pickle.loads(pickle.dumps(Scheduler.restore(SNAPSHOT, policy=policy.read_bytes())))
    assert scheduler.poll(NOW)["starts"][0]["partition"] == 201
    for other in [b"", EXAMPLE, policy.read_bytes()[:9000], b"\0asm\x0d\0\x01\0"]:
        with pytest.raises(LakepressError, match=r"^policy: not a lakepress component"):
            Scheduler(policy=other)


def test_threads_may_share_a_scheduler():
    scheduler = Scheduler()

    def add(node):
        scheduler.apply([{"node": {"node": node, "alive": True}}])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(200)))
    assert len(scheduler.snapshot()["nodes"]) == 200


FORK = """
import os, signal, threading
import lakepress
from lakepress import _component

scheduler, calling, forking = lakepress.Scheduler(), threading.Event(), threading.Event()
os.register_at_fork(before=forking.set)
function = _component.Instance._function

def slowly(*arguments):
    calling.set()
    forking.wait()
    return function(*arguments)

_component.Instance._function = slowly
threading.Thread(target=scheduler.jobs).start()
calling.wait()
if os.fork() == 0:
    signal.alarm(60)
    print(scheduler.jobs(), lakepress.presets()[0], flush=True)
    os._exit(0)
os.wait()
print(scheduler.jobs())
"""


def test_a_process_may_fork_while_a_thread_is_in_a_call():
    done = run(sys.executable, "-c", FORK)
    assert done.stdout == "[] starrocks-3.1\n[]\n", done.stderr


def fits(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if typing.is_typeddict(kind):
        fields = typing.get_type_hints(kind)
        has_keys = isinstance(value, dict) and kind.__required_keys__ <= set(value) <= set(fields)
        return has_keys and all(fits(value[key], fields[key]) for key in value)
    if origin in (typing.Union, python_types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin:
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return isinstance(value, int | float if kind is float else kind)


def test_documents_are_what_their_types_say():
    scheduler = Scheduler.restore(SNAPSHOT)
    assert fits(SNAPSHOT, types.Snapshot)
    assert not fits(SNAPSHOT, types.FullSnapshot)
    assert fits(scheduler.explain(NOW), types.Explanations)
    assert fits(scheduler.poll(NOW), types.Decisions)
    assert fits(scheduler.snapshot(), types.FullSnapshot)
    assert fits(scheduler.jobs(), list[types.FullJob])
    assert fits(scheduler.history(), types.FullHistory)
    assert fits(scheduler.settings(), types.Settings)
    assert fits(scheduler.cancel(9003), types.Cancel)


def test_it_works_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "file").touch()
    script = "import lakepress; print(lakepress.presets()[0])"
    done = run(sys.executable, "-c", script, env={"XDG_CACHE_HOME": str(tmp_path / "file")})
    assert done.stdout == "starrocks-3.1\n", done.stderr


def test_running_out_of_memory_is_named():
    scheduler = Scheduler()
    scheduler._instance._store.set_limits(memory_size=4 << 20)
    many = [{"partition": {"partition": id, "tablets": []}} for id in range(30_000)]
    for call in [lambda: scheduler.apply(many), lambda: scheduler.poll(0)]:
        with pytest.raises(RuntimeError, match="of memory"):
            call()
