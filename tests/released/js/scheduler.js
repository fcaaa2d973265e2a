import { Scheduler } from "lakepress";

const scheduler = new Scheduler({ preset: "starrocks-3.5" });
scheduler.apply([
  { node: { node: 1, alive: true } },
  { partition: { partition: 7, tablets: [{ id: 70, node: 1 }] } },
  { loaded: { partition: 7, version: 2, scores: 42, at_ms: 0 } },
]);

const [{ partition, started_ms }] = scheduler.poll(1000).starts;
const txn = 2n ** 60n;
scheduler.apply([{ began: { partition, started_ms, txn } }, { task_replied: { txn, node: 1 } }]);
console.log(scheduler.poll(2000).commits[0].txn); // 1152921504606846976

// The job ends when its commit is visible. Until then the partition gets no other.
scheduler.apply([
  { committed: { txn } },
  { published: { txn, partition, version: 3, scores: 1, at_ms: 2500 } },
]);
console.log(scheduler.poll(3000).finished[0].reason); // succeeded

try {
  scheduler.apply([{ loaded: { partition, version: 4, scores: -1, at_ms: 0 } }]);
} catch (error) {
  console.log(error.code, error.path); // invalid_value [0].loaded.scores.max
}
scheduler.free();
