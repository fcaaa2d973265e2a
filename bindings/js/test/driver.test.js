import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { inCheckout, install, node, read, write } from "./support.js";

const cwd = install();
const lakepress = await import(pathToFileURL(write(cwd, "all.js", 'export * from "lakepress"')));
const { Driver, Scheduler } = lakepress;
const PATIENCE = { timeout: 120_000 };
const QUICK = { lake_compaction_interval_ms_on_failure: 10, cycle_interval_ms: 10 };
const FACTS = [
  { node: { node: 1, alive: true } },
  { partition: { partition: 7, table: 1, tablets: [{ id: 70, node: 1 }] } },
  { loaded: { partition: 7, version: 2, scores: 42, at_ms: 0 } },
];
const never = () => new Promise(() => {});
const untilStopped = (signal) => sleep(1e9, null, { signal });

for (const name of ["host.ts", "main.ts"]) write(cwd, name, read(`bindings/js/examples/${name}`));
const modules = inCheckout("bindings/js/node_modules");
const flags = "--strict --skipLibCheck --target es2023 --module nodenext --types node --typeRoots";
node(cwd, `${modules}/typescript/bin/tsc`, ...flags.split(" "), `${modules}/@types`, "main.ts");

/** Runs a driver whose host logs its calls, until `isDone` holds for that log. */
async function drive(methods, isDone, scheduler = new Scheduler(QUICK, Date.now()), facts = FACTS) {
  let txns = 100;
  const plain = {
    begin: () => ++txns,
    send() {},
    commit: () => ({ version: 9, scores: 1 }),
    abort() {},
  };
  const [log, stop] = [[], new AbortController()];
  const logged = ([name, method]) => [
    name,
    (...given) => (log.push(name), method(...given, driver)),
  ];
  const host = Object.fromEntries(Object.entries({ ...plain, ...methods }).map(logged));
  const driver = new Driver(scheduler, host);
  driver.report(facts);
  const running = driver.run(stop.signal);
  while (!isDone(log, scheduler)) await Promise.race([running, sleep(5)]);
  stop.abort();
  await running;
  return log;
}
const succeeded = (_, scheduler) =>
  scheduler.history().finished.records.at(-1)?.reason === "succeeded";

test("the manual shows the hosts that are tested, each under 40 lines", () => {
  const sources = [
    "bindings/js/examples/host.ts",
    "bindings/js/examples/main.ts",
    "host-examples/python/examples/host.py",
  ];
  for (const source of sources) {
    assert.ok(read("docs/embedding.md").includes(read(source)), source);
    assert.ok(read(source).trimEnd().split("\n").length < 40, source);
  }
});

test("the manual's host keeps every row through faults and a crash", PATIENCE, async () => {
  write(cwd, "faulty-host.js", read("bindings/js/test/faulty-host.js"));
  const run = (...given) =>
    spawnSync(process.execPath, ["faulty-host.js", ...given], {
      cwd,
      encoding: "utf8",
      ...PATIENCE,
    });
  assert.equal(run("crash", "0").status, 9);
  const { status, stderr } = run("faults", "1000");
  assert.deepEqual([status, stderr], [0, ""]);

  for (const partition of [1, 2, 3]) {
    const [only, ...others] = readdirSync(join(cwd, `lake/${partition}`));
    const [rows, written] = [`lake/${partition}/${only}`, `written-${partition}`].map((file) =>
      readFileSync(join(cwd, file), "utf8"),
    );
    assert.deepEqual([rows, others], [written, []]);
  }
  const trace = readFileSync(join(cwd, "faults.jsonl"), "utf8");
  for (const met of [
    "too many transactions",
    "no route",
    "disk full",
    "conflict",
    "connection reset",
    "no answer in",
  ]) {
    assert.ok(trace.includes(met), met);
  }
  for (const command of ["replay", "check"])
    execFileSync(process.env.LAKEPRESS, [command, "faults.jsonl"], { cwd });
});

test("the manual's program merges a lake", PATIENCE, () => {
  const folder = join(cwd, "quiet");
  mkdirSync(join(folder, "lake/5"), { recursive: true });
  for (let load = 10; load < 50; load++) write(folder, `lake/5/00${load}`, "row\n");
  node(folder, "../main.js");
  assert.deepEqual(readdirSync(join(folder, "lake/5")), ["0049.merged"]);
});

test("a begin that comes too late is aborted, and gets no task", PATIENCE, async () => {
  const [sent, aborted] = [[], []];
  const begins = [(signal) => untilStopped(signal).catch(() => sleep(200, 1n)), never, () => "2"];
  const host = {
    begin: (_, signal) => (begins.shift() ?? never)(signal),
    send: (txn) => void sent.push(txn),
    abort: ({ txn }) => aborted.push(txn),
  };
  const scheduler = new Scheduler({ ...QUICK, begin_timeout_ms: 100 }, Date.now());
  await drive(host, () => aborted.length > 0 && succeeded([], scheduler), scheduler);
  assert.deepEqual([sent, aborted], [[2], [1]]);
});

test(
  "a commit that may still succeed is not aborted when its repeat is refused",
  PATIENCE,
  async () => {
    let [calls, committed] = [0, false];
    const commit = async () => {
      if (calls++ === 0) committed = await sleep(2500, true);
      if (!committed) throw new lakepress.CommitRefused("the transaction is locked");
      return { version: 9, scores: 1 };
    };
    const scheduler = new Scheduler({ ...QUICK, begin_timeout_ms: 200 }, Date.now());
    const log = await drive({ commit }, succeeded, scheduler);
    assert.ok(calls > 2 && !log.includes("abort"), String(log));
  },
);

test("a job waits for its pin, and a pin for the release before it", PATIENCE, async () => {
  const order = [];
  const slowly = (name) => () => sleep(50).then(() => order.push(name));
  const sends = [() => ({ error: "disk full" })];
  const host = {
    pin: slowly("pinned"),
    release: slowly("released"),
    send: () => (order.push("sent"), sends.shift()?.()),
  };
  const scheduler = new Scheduler({ ...QUICK, preset: "starrocks-3.5" }, Date.now());
  await drive(host, () => order.length >= 6, scheduler);
  assert.deepEqual(order, ["pinned", "sent", "released", "pinned", "sent", "released"]);
});

test("cancelling fires a task's signal, and a failing abort stops nothing", PATIENCE, async () => {
  const errors = [];
  const send = (txn, _start, _task, signal, driver) =>
    txn === 101 ? (setTimeout(() => driver.cancel(txn)), untilStopped(signal)) : undefined;
  const abort = () => Promise.reject(new Error("the catalog is down"));
  const log = await drive({ send, abort, error: (error) => errors.push(error.message) }, succeeded);
  assert.deepEqual(log.slice(0, 3), ["begin", "send", "abort"]);
  assert.deepEqual(
    log.filter((name) => name !== "error" && name !== "abort"),
    ["begin", "send", "begin", "send", "commit"],
  );
  assert.deepEqual(new Set(errors), new Set(["the catalog is down"]));
});

test("aborts and publishes that fail are made again until they get through", PATIENCE, async () => {
  const aborted = [];
  const twiceDown = (count) => assert.ok(count > 2, "the catalog is down");
  const failed = (ending, txn) => [{ ending_failed: { ending, txn, partition: 7 } }];
  let publishes = 0;
  const host = {
    leftovers: (driver) => (
      driver.report(failed("abort", 5)),
      [{ txn: 5, table: 1, partition: 7 }]
    ),
    send: (txn) => (txn === 101 ? { error: "disk full" } : undefined),
    abort: ({ txn, error }) => void (txn === 5 || twiceDown(aborted.push(error))),
    commit: ({ txn }, _signal, driver) => void driver.report(failed("publish", txn)),
    publish: () => (twiceDown(++publishes), { version: 9, scores: 1 }),
    error() {},
  };
  await drive(host, (log, scheduler) => aborted.length === 3 && succeeded(log, scheduler));
  assert.deepEqual([aborted, publishes], [Array(3).fill("disk full"), 3]);
});

test("jobs of a restored scheduler are taken up wherever they stood", PATIENCE, async () => {
  for (const [hung, then] of [
    ["begin", "begin"],
    ["send", "abort"],
    ["commit", "commit"],
  ]) {
    const first = new Scheduler(QUICK, Date.now());
    await drive({ [hung]: never }, (log) => log.includes(hung), first);
    const log = await drive(
      { begin: () => 500 },
      succeeded,
      Scheduler.restore(first.snapshot()),
      [],
    );
    assert.equal(log[0], then);
  }
});

test("a leftover holds its partition until the host reports its end", PATIENCE, async () => {
  let ended = false;
  const leftovers = (driver) => {
    setTimeout(() => ((ended = true), driver.report([{ txn_aborted: { txn: 5 } }])), 200);
    return sleep(50, [{ txn: 5, table: 1, partition: 7 }]);
  };
  let beganEarly = false;
  await drive({ leftovers, begin: () => ((beganEarly ||= !ended), 6) }, succeeded);
  assert.equal(beganEarly, false);
});

test("a bundled job is one call, and fails on a host that cannot make it", PATIENCE, async () => {
  const facts = [...FACTS, { table_options: { table: 1, options: { bundled: true } } }];
  const scheduler = () => new Scheduler({ ...QUICK, preset: "starrocks-4.1" }, Date.now());
  assert.deepEqual(await drive({ sendBundle() {} }, succeeded, scheduler(), facts), [
    "begin",
    "sendBundle",
    "commit",
  ]);
  const log = await drive({}, (log) => log.includes("abort"), scheduler(), facts);
  assert.deepEqual(log.slice(0, 2), ["begin", "abort"]);
});

test("a result that the scheduler refuses ends the run with its place", PATIENCE, async () => {
  await assert.rejects(
    drive({ begin() {} }, () => false),
    { name: "LakepressError", path: "[0].began" },
  );
  const commit = () => ({ version: 3, scores: NaN });
  await assert.rejects(
    drive({ commit }, () => false),
    { path: "[1].published.scores" },
  );
});
