import copy
import json
import pickle
import sys
import types as python_types
import typing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import EXAMPLE, run, rust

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
