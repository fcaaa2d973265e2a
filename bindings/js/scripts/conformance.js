// Answers each line `[name, argument]` with a line `{"Ok": result}` or `{"Err": refusal}`.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { LakepressError, Scheduler, decide } = await import(pathToFileURL(process.argv[1]));
let scheduler;

const functions = {
  decide,
  restore(snapshot) {
    const restored = Scheduler.restore(snapshot);
    scheduler?.free();
    scheduler = restored;
  },
  apply: (events) => scheduler.apply(events),
  poll: (now_ms) => scheduler.poll(now_ms),
  snapshot: () => scheduler.snapshot(),
  cancel: (txn) => scheduler.cancel(txn),
  explain: (now_ms) => scheduler.explain(now_ms).partitions,
};

function answer([name, argument]) {
  try {
    return { Ok: functions[name](argument) ?? null };
  } catch (error) {
    if (!(error instanceof LakepressError)) throw error;
    const { code, path, position, detail } = error;
    return { Err: { code, path, position, message: detail } };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(answer(JSON.parse(line))));
}
