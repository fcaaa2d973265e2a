import lakepress

snapshot = {"partitions": [{"id": 7, "scores": 42, "tablets": [{"id": 1, "node": 1}]}]}
assert lakepress.decide(snapshot)["starts"][0]["tasks"] == [{"node": 1, "tablets": [1]}]
assert lakepress.explain(snapshot, 7)["status"] == "would_start"

scheduler = lakepress.Scheduler.restore(snapshot)
assert scheduler.what_if({"lake_compaction_max_tasks": 0}, now_ms=0)["starts"] == []
scheduler.poll(now_ms=0)
scheduler.apply([
    {"began": {"partition": 7, "started_ms": 0, "txn": 9001}},
    {"task_replied": {"txn": 9001, "node": 1}},
])
assert scheduler.poll(now_ms=200)["commits"][0]["txn"] == 9001

try:
    lakepress.decide({"partitions": [{"id": -7}]})
except lakepress.LakepressError as error:
    assert error.path == "partitions[0].id"
