import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import {
  EXAMPLE,
  examples,
  inCheckout,
  install,
  node,
  promised,
  read,
  released,
  write,
} from "./support.js";

const cwd = install();
const lakepress = await import(pathToFileURL(write(cwd, "all.js", 'export * from "lakepress"')));
const { LakepressError, Scheduler, decide, explain, loadPolicy, presets, settings } = lakepress;
const cluster = JSON.parse(read(EXAMPLE));

const one = (fields) => ({
  partitions: [{ id: 7, scores: 42, tablets: [{ id: 1, node: 1 }], ...fields }],
});
const load = (version, scores) => ({ loaded: { partition: 401, version, scores, at_ms: 0 } });

const policyBytes = (name) => readFileSync(inCheckout(`target/wasm/${name}.wasm`));

function refuses(action, code, path) {
  assert.throws(action, (error) => {
    assert.ok(error instanceof LakepressError && error instanceof Error, error);
    assert.deepEqual([error.code, error.path], [code, path]);
    return error.message.includes(path);
  });
}

test("the README's example is decided, from an object or from text", () => {
  const { commits, aborts, starts } = decide(cluster);
  assert.deepEqual([commits[0].txn, aborts[0].txn, starts[0].partition], [9001, 9002, 103]);
  assert.deepEqual(decide(read(EXAMPLE)), decide(cluster));
  assert.deepEqual(decide(cluster), JSON.parse(JSON.stringify(decide(cluster))));
  assert.equal(explain(cluster, 201).status, "waiting_for_slots");
  assert.deepEqual(explain(cluster).partitions[3], explain(cluster, "201"));
});

test("today's and the released manual's examples print what they say", () => {
  const scripts = examples("javascript.md", "js");
  assert.equal(scripts.length, 3);
  write(cwd, "busiest.wasm", policyBytes("host-examples-own-policy"));
  for (const script of [...scripts, released("scheduler.js")]) {
    assert.equal(node(cwd, write(cwd, "example.js", script)), promised(script));
  }
  // It ends with a summary, which has since gained a sentence about the cause.
  const script = released("decide.js");
  assert.ok(node(cwd, write(cwd, "example.js", script)).startsWith(promised(script).trimEnd()));
});

test("the package has the workspace's version", () => {
  const { version } = JSON.parse(read("bindings/js/package.json"));
  assert.ok(read("Cargo.toml").includes(`\nversion = "${version}"\n`));
});

test("notices say which events were ignored, and loads are slowed down", () => {
  const scheduler = Scheduler.restore({ ...cluster, settings: { preset: "starrocks-3.5" } });
  const notices = scheduler.apply([load(4, 50), { committed: { txn: 1 } }]);
  assert.deepEqual(
    notices.map(({ index, ignored }) => [index, ignored]),
    [[1, true]],
  );
  assert.equal(scheduler.delayMs(2000, 150), 10_000);
  const times = { began_ms: 0, timeout_ms: 60_000, first_attempt_ms: 2000 };
  assert.deepEqual(scheduler.admit({ ...times, first_attempt_score: 150, score: 150 }, 2000), {
    retry_at: 12_000,
  });
});

test("a trace that cannot be written costs no decision", (context) => {
  const printed = context.mock.method(console, "error", () => {});
  const scheduler = Scheduler.restore(cluster);
  let full = false;
  scheduler.record(() => full && assert.fail("disk full"));
  full = true;
  assert.deepEqual(scheduler.poll(60_000), decide(cluster));
  scheduler.poll(70_000);
  assert.equal(printed.mock.callCount(), 1);
});

const many = (count) =>
  Array.from({ length: count }, (_, id) => ({
    id,
    name: `日本語 😀 ${id}`,
    scores: id % 30,
    tablets: [{ id, node: 1 }],
  }));

test("a policy of your own decides, refuses and records as the built-in one does", async () => {
  const options = { policy: await loadPolicy(policyBytes("host-examples-own-policy")) };
  assert.equal(decide(cluster, options).starts[0].partition, 201);
  assert.equal(explain(cluster, 201, options).status, "would_start");
  assert.throws(() => decide('{\n"now_ms": }', options), { code: "syntax", position: [2, 11] });

  const scheduler = Scheduler.restore(cluster, options);
  let trace = "";
  scheduler.record((text) => (trace += text));
  refuses(() => scheduler.apply([load(5, -1)]), "invalid_value", "[0].loaded.scores.max");
  const decisions = scheduler.poll(60_000);
  assert.deepEqual(trace.trim().split("\n").map(JSON.parse)[1], { poll: decisions });

  const text = JSON.stringify({ partitions: many(20_000) });
  assert.deepEqual(
    Scheduler.restore(text, options).snapshot().partitions,
    Scheduler.restore(text).snapshot().partitions,
  );
  const ignored = Array(200_000).fill({ committed: { txn: 1 } });
  assert.equal(scheduler.apply(ignored).length, ignored.length);
});

test("a policy that panics costs only its own scheduler, and other files are refused", async () => {
  const options = { policy: await loadPolicy(policyBytes("tests-faulty-policy")) };
  const [broken, sound] = [one({ scores: 1001 }), one({})].map((it) =>
    Scheduler.restore(it, options),
  );
  assert.throws(() => broken.poll(0), /panicked/);
  assert.equal(sound.poll(0).starts.length, 1);
  const whole = policyBytes("tests-faulty-policy");
  for (const bytes of [new Uint8Array(), whole.subarray(0, 9000), Buffer.from("{}"), "my.wasm"]) {
    await assert.rejects(loadPolicy(bytes), { name: "LakepressError", path: "policy" });
  }
  refuses(() => decide(cluster, { policy: whole }), "shape", "policy");
});

test("a fault deep in a large snapshot is named by its place", () => {
  const partitions = many(20_000);
  partitions[19_001].scores = NaN;
  refuses(() => decide({ partitions }), "invalid_value", "partitions[19001].scores");
  partitions[19_001].scores = "high";
  refuses(() => decide({ partitions }), "shape", "partitions[19001].scores");
  const text = `{"partitions": [\n${partitions.map((it) => JSON.stringify(it)).join(",\n")}]}`;
  assert.throws(
    () => decide(text),
    (error) => error.position[0] === 19_003,
  );
});

test("a large cluster is saved, explained and restored in twice its memory", () => {
  const glue = pathToFileURL(join(cwd, "node_modules/lakepress/lib/generated/module.js"));
  const script = `
    import assert from "node:assert/strict";
    import { Scheduler } from "lakepress";
    import { initSync } from "${glue}";
    const scheduler = new Scheduler(), used = () => initSync().memory.buffer.byteLength;
    for (let partition = 0; partition < 100_000; partition++) {
      scheduler.apply([
        { partition: { partition, tablets: [{ id: partition, node: 1 }] } },
        { loaded: { partition, version: 2, scores: partition % 20, at_ms: 0 } },
      ]);
    }
    scheduler.poll(0);
    const [state, snapshot] = [used(), scheduler.snapshot()];
    assert.equal(scheduler.explain(0).partitions.length, 100_000);
    scheduler.free();
    assert.deepEqual(Scheduler.restore(snapshot).snapshot(), snapshot);
    console.log(used() / state);`;
  const ratio = Number(node(cwd, write(cwd, "large.js", script)));
  assert.ok(ratio <= 2, `it took ${ratio} times the state's memory`);
});

test("it can be required, and used in a worker thread", () => {
  const script = `
    const { Worker, isMainThread } = require("node:worker_threads");
    if (isMainThread) new Worker(__filename);
    else console.log(require("lakepress").decide(require("./cluster.json")).starts[0].partition);`;
  assert.equal(node(cwd, write(cwd, "worker.cjs", script)), "103\n");
});

test("presets and settings", () => {
  for (const preset of presets()) assert.equal(settings({ preset }).preset, preset);
  assert.equal(settings({ preset: "starrocks-3.5" }).lake_compaction_history_size, 20);
  refuses(() => settings({ max_task: 1 }), "unknown_setting", "max_task");

  const scheduler = Scheduler.restore(cluster);
  assert.equal(scheduler.whatIf({ lake_compaction_max_tasks: 7 }, 60_000).starts.length, 2);
  assert.equal(scheduler.settings().lake_compaction_max_tasks, 6);
  assert.deepEqual(scheduler.poll(60_000), decide(cluster));
  assert.deepEqual(scheduler.jobs(), scheduler.snapshot().jobs);
  assert.deepEqual(scheduler.history(), scheduler.snapshot().history);
});

test("wide ids survive as strings and as bigints", () => {
  for (const id of ["9007199254740993", 9007199254740993n, 2n ** 64n - 1n]) {
    const scheduler = Scheduler.restore(one({ id }));
    const [{ partition, started_ms }] = scheduler.poll(0).starts;
    assert.equal(partition, String(id));
    scheduler.apply([{ began: { partition, started_ms, txn: id } }]);
    assert.equal(scheduler.cancel(id).txn, String(id));
    assert.equal(scheduler.explain(0, id).partition, String(id));
  }
  assert.equal(decide(one({ id: 2 ** 53 - 1 })).starts[0].partition, 2 ** 53 - 1);
});

test("a number that may have lost precision is refused", () => {
  const scheduler = new Scheduler();
  for (const id of [2 ** 53, 2 ** 60, 1e21, 1.5, -1, 2n ** 64n]) {
    refuses(() => decide(one({ id })), "shape", "partitions[0].id");
    refuses(() => scheduler.apply([{ committed: { txn: id } }]), "shape", "[0].committed.txn");
    refuses(() => scheduler.cancel(id), "shape", "txn");
    refuses(() => explain(cluster, id), "shape", "partition");
  }
  const key = "lake_compaction_disable_ids";
  refuses(() => settings({ [key]: [2 ** 60] }), "shape", `${key}[0]`);
  refuses(() => settings({ [key]: 2 ** 60 }), "invalid_value", key);
  assert.equal(explain(one({ scores: 2 ** 60 }), 7).scores.max, 2 ** 60);
});

test("what JSON would drop or change is refused", () => {
  refuses(() => decide(one({ scores: NaN })), "invalid_value", "partitions[0].scores");
  refuses(() => decide(one({ scores: [Infinity] })), "invalid_value", "partitions[0].scores[0]");
  refuses(() => decide({ settings: new Map([["preset", "max-first"]]) }), "shape", "settings");
  refuses(() => decide({ now_ms: new Date() }), "shape", "now_ms");
  class Row {
    id = 7;
    get scores() {
      return 42;
    }
  }
  refuses(() => decide({ partitions: [new Row()] }), "shape", "partitions[0]");
  refuses(() => decide({ settings: Object.create({ preset: "adaptive" }) }), "shape", "settings");
  refuses(() => decide(one({ toJSON: () => ({ id: 7 }) })), "shape", "partitions[0].toJSON");
  assert.deepEqual(decide(Object.assign(Object.create(null), cluster)), decide(cluster));
  refuses(() => decide({ now_ms: Date.now }), "shape", "now_ms");
  refuses(() => decide({ partitions: [undefined] }), "shape", "partitions[0]");
  refuses(() => decide(one({ score: 1 })), "shape", "partitions[0].score");
  refuses(() => decide(), "shape", "");
  const cycle = {};
  cycle.jobs = cycle;
  assert.throws(() => decide(cycle), { code: "too_large" });
  assert.deepEqual(decide(one({ name: undefined })), decide(one({})));
  assert.deepEqual(decide(runInNewContext(`(${read(EXAMPLE)})`)), decide(cluster));
});

test("the largest setting comes back exactly, and a release keeps its name", () => {
  const all = settings({ bytes_per_hour: 2n ** 53n - 1n, preset: "starrocks-3.5.9" });
  assert.deepEqual([all.bytes_per_hour, all.preset], [2 ** 53 - 1, "starrocks-3.5.9"]);
});

test("a text that was cut within a character is still taken", () => {
  const { partitions } = Scheduler.restore(one({ name: "disk 😀".slice(0, 6) })).snapshot();
  assert.equal(partitions[0].name, "disk \ufffd");
});

test("common slips are named", () => {
  assert.throws(() => new Scheduler("adaptive"), /give an object/);
  assert.throws(() => new Scheduler().poll(1000n), /found the bigint 1000n/);
});

test("only text has a position", () => {
  assert.throws(() => decide('{\n"now_ms": }'), { code: "syntax", position: [2, 11] });
  assert.throws(() => decide({ now_ms: true }), { code: "shape", position: undefined });
});

test("an error leaves the scheduler as it was", () => {
  const scheduler = Scheduler.restore(cluster);
  const before = scheduler.snapshot();
  for (let round = 0; round < 20_000; round++) {
    assert.throws(() => scheduler.apply([load(4, 50), load(5, -1)]));
  }
  refuses(() => scheduler.apply([load(5, -1)]), "invalid_value", "[0].loaded.scores.max");
  refuses(() => scheduler.explain(0, 999), "unknown_id", "partition");
  for (const now of [undefined, NaN, -1, 0.5, 2 ** 53]) {
    refuses(() => scheduler.poll(now), "invalid_value", "now_ms");
  }
  assert.deepEqual(scheduler.snapshot(), before);
  assert.deepEqual(scheduler.poll(60_000), decide(cluster));
  scheduler.free();
  scheduler.free();
  assert.throws(() => scheduler.poll(0), /has been freed/);
});

/** Runs `step` many times in a process of its own, where neither memory may grow. */
function staysFlat(rounds, setUp, step) {
  const glue = pathToFileURL(join(cwd, "node_modules/lakepress/lib/generated/module.js"));
  const script = `
    import { Scheduler } from "lakepress";
    import { initSync } from "${glue}";
    const cluster = ${read(EXAMPLE)}, load = ${load};
    const used = () => (gc(), [initSync().memory.buffer.byteLength, process.memoryUsage().heapUsed]);
    ${setUp}
    let early;
    for (let round = 0; round < ${rounds}; round++) {
      if (round === ${rounds / 10}) early = used();
      ${step}
    }
    console.log(JSON.stringify(used().map((bytes, at) => bytes - early[at])));`;
  const [wasm, heap] = JSON.parse(node(cwd, "--expose-gc", write(cwd, "memory.js", script)));
  assert.ok(wasm <= 128 << 10 && heap <= 1 << 20, `grew by ${wasm} and ${heap} bytes`);
}

test("memory stays flat over a million events", () => {
  const step = `
    scheduler.apply(Array.from({ length: 1000 }, (_, at) => load(round * 1000 + at, at % 9)));
    scheduler.poll(60_000 + round);`;
  staysFlat(1_000, "const scheduler = Scheduler.restore(cluster);", step);
});

test("memory stays flat over 100,000 schedulers that are freed", () => {
  staysFlat(100_000, "", "const made = new Scheduler(); made.apply([load(1, 1)]); made.free();");
});

test("memory stays flat over 100,000 schedulers left to the garbage collector", () => {
  const step = `
    for (let made = 0; made < 1000; made++) new Scheduler();
    gc();
    await new Promise((resume) => setTimeout(resume, 5));`;
  staysFlat(100, "", step);
});

test("partitions that come as events cost little, and running out of memory is named", () => {
  const script = `
    import { Scheduler } from "lakepress";
    const scheduler = new Scheduler(), said = [];
    const tried = (action) => { try { action(); } catch (error) { return said.push(error.message); } };
    let known = 0;
    const next = () => ({ partition: { partition: known++, tablets: [{ id: 1, node: 1 }] } });
    while (!tried(() => scheduler.apply(Array.from({ length: 1000 }, next))));
    tried(() => scheduler.poll(0));
    scheduler.free();
    console.log(JSON.stringify([known, ...said]));`;
  const only32MiB = "--wasm-max-mem-pages=512";
  const [known, ...said] = JSON.parse(node(cwd, only32MiB, write(cwd, "full.js", script)));
  assert.ok(known > 150_000, `only ${known} partitions fit`);
  assert.deepEqual(
    said.map((message) => message.includes("of memory")),
    [true, true],
  );
});

test("a bundle for Node, which lacks the package's own file, can give it to init", () => {
  const moved = install();
  renameSync(
    join(moved, "node_modules/lakepress/lib/generated/module_bg.wasm"),
    join(moved, "my.wasm"),
  );
  const script = `
    import { readFileSync } from "node:fs";
    import { init, presets } from "lakepress";
    try { presets(); } catch (error) { console.log(error.message); }
    await init(readFileSync("my.wasm"));
    console.log(presets()[0]);`;
  assert.match(node(moved, write(moved, "bundle.js", script)), /to `init`\nstarrocks-3.1\n$/);
});

test("the types say what each event means", () => {
  const types = readFileSync(join(cwd, "node_modules/lakepress/lib/generated/types.d.ts"), "utf8");
  const union = types.match(/^export type Event =\n.*?^ {4}};$/ms)[0];
  const events = union.split("\n  | {\n").slice(1);
  assert.ok(events.length > 10 && events.every((event) => event.trimStart().startsWith("/**")));
});

test("a strict TypeScript consumer compiles, and mistakes do not", () => {
  write(cwd, "consumer.ts", read("bindings/js/test/consumer.ts"));
  const tsc = inCheckout("bindings/js/node_modules/typescript/bin/tsc");
  const flags = "--strict --exactOptionalPropertyTypes --noEmit --target es2022 --lib es2022";
  for (const modules of ["--module nodenext", "--module esnext --moduleResolution bundler"]) {
    assert.equal(node(cwd, tsc, ...`${flags} ${modules} consumer.ts`.split(" ")), "");
  }
});
