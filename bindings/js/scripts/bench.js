// The JavaScript side of `bench`. Each line of input is a batch of events that sets the cluster up,
// and the last is a list of cycles. It prints each cycle's time and the partitions that it started.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { Scheduler } = await import(pathToFileURL(process.argv[1]));
let scheduler;

function run({ events, now_ms }) {
  const start = process.hrtime.bigint();
  scheduler.apply(events);
  const started = scheduler.poll(now_ms).starts.map((job) => job.partition);
  return [Number(process.hrtime.bigint() - start), started];
}

for await (const line of createInterface({ input: process.stdin })) {
  const { create, facts, cycles } = JSON.parse(line);
  if (create) scheduler = new Scheduler(...create);
  if (facts) scheduler.apply(facts);
  if (cycles) console.log(JSON.stringify(cycles.map(run)));
}
