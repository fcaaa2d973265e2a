// Runs the manual's host through slow, failing and hung calls while loads arrive, as a program.
// With `crash` it dies in the middle of a commit; otherwise it ends once every partition is merged.
import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CommitRefused, Driver, Scheduler } from "lakepress";
import { host, live, loaded } from "./host.js";

const [mode, firstLoad] = [process.argv[2], Number(process.argv[3])];
const PARTITIONS = [1, 2, 3];
const LOADS = 30;
const never = () => new Promise(() => {});
const fail = (error) => () => Promise.reject(error);

/** Each fault in turn, and then only slow calls. */
function faulty(name, faults) {
  return async (...parameters) => {
    const call = async () => host[name](...parameters);
    await sleep(20);
    return (faults.shift() ?? call)(call);
  };
}
const dies = async (call) => (await call(), process.exit(9));
const lostAnswer = async (call) => (await call(), Promise.reject(new Error("connection reset")));
const late = (call) => sleep(1500).then(call);

const settings = {
  lake_compaction_score_selector_min_score: 2,
  lake_compaction_interval_ms_on_success: 20,
  lake_compaction_interval_ms_on_failure: 20,
  task_timeout_ms: 1000,
  begin_timeout_ms: 1000,
  cycle_interval_ms: 20,
};
const faults = {
  begin: [fail(new Error("too many transactions")), never, late],
  send: [fail("no route"), never, () => ({ error: "disk full" })],
  commit: [fail(new CommitRefused("conflict")), lostAnswer, never],
};
if (mode === "crash")
  Object.assign(faults, { begin: [], send: [], commit: [(call) => call(), dies] });
const wrapped = Object.entries(faults).map(([name, list]) => [name, faulty(name, list)]);
const scheduler = new Scheduler(settings, Date.now());
const trace = (text) => appendFileSync(`${mode}.jsonl`, text);
const driver = new Driver(scheduler, { ...host, ...Object.fromEntries(wrapped) }, trace);
const stop = new AbortController();
const running = driver.run(stop.signal);

driver.report([{ node: { node: 1, alive: true } }]);
for (let load = firstLoad; load < firstLoad + LOADS; load++) {
  for (const partition of PARTITIONS) {
    mkdirSync(`lake/${partition}`, { recursive: true });
    writeFileSync(`lake/${partition}/${String(load).padStart(4, "0")}`, `${load}\n`);
    appendFileSync(`written-${partition}`, `${load}\n`);
    driver.report(loaded(partition));
  }
  await sleep(20);
}
const isMerged = (partition) => live(readdirSync(`lake/${partition}`).sort()).length === 1;
const isDone = () => PARTITIONS.every(isMerged) && scheduler.jobs().length === 0;
for (
  let load = firstLoad + LOADS;
  mode === "crash" || !isDone() || Object.values(faults).flat().length;
  load++
) {
  // A fault is met only if there is something to merge.
  if (isDone()) {
    writeFileSync(`lake/1/${String(load).padStart(4, "0")}`, `${load}\n`);
    appendFileSync("written-1", `${load}\n`);
    driver.report(loaded(1));
  }
  await sleep(20);
}
stop.abort();
await running;
