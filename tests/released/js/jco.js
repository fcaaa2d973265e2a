import { compaction } from "./lakepress/lakepress.component.js";

const scheduler = compaction.Scheduler.create('{"preset": "starrocks-3.5"}', 0n);
const tablets = [{ id: 70n, node: 1n }];
const scores = { avg: 42, p50: 42, max: 42 };
scheduler.apply([
  { tag: "node", val: { id: 1n, alive: true } },
  { tag: "partition", val: { partition: 7n, table: 1n, db: 1n, version: 1n, tablets } },
  { tag: "loaded", val: { partition: 7n, version: 2n, scores, atMs: 0n } },
]);
console.log(scheduler.poll(1000n).starts[0].partition); // 7n
console.log(JSON.parse(scheduler.explainJson(1000n, 7n)).status); // running
