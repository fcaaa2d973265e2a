// The component in jco, a runtime that knows nothing of lakepress but the WIT inside the file.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { transpileBytes, writeFiles } from "@bytecodealliance/jco-transpile";
import {
  EXAMPLE,
  examples,
  folder,
  inCheckout,
  node,
  promised,
  read,
  released,
  write,
} from "./support.js";

const cwd = folder();
const bytes = readFileSync(inCheckout("dist/lakepress.component.wasm"));
const outDir = join(cwd, "lakepress");
const { files, imports } = await transpileBytes(bytes, { name: "lakepress.component", outDir });
await writeFiles(files);

// jco keeps the component's memory to itself, so it is caught as it is made.
let memory;
const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = async (...args) => {
  const instance = await instantiate(...args);
  memory ??= instance.exports?.memory;
  return instance;
};
const { compaction } = await import(pathToFileURL(join(outDir, "lakepress.component.js")));

test("it imports nothing", () => assert.deepEqual(imports, []));

test("today's and the released manual's examples print what they say", () => {
  for (const script of [examples("component.md", "js")[0], released("jco.js")]) {
    assert.notEqual(promised(script), "");
    assert.equal(node(cwd, write(cwd, "example.js", script)), promised(script));
  }
});

test("typed and JSON entry points give the README's decisions", () => {
  const typed = compaction.Scheduler.restoreJson(read(EXAMPLE)).poll(60_000n);
  assert.deepEqual([typed.commits[0].txn, typed.starts[0].partition], [9001n, 103n]);
  assert.equal(JSON.parse(compaction.decideJson(read(EXAMPLE))).starts[0].partition, 103);
  assert.equal(JSON.parse(compaction.explainJson(read(EXAMPLE), 201n)).reason, "limit_reached");
  for (const preset of compaction.presets()) {
    assert.equal(JSON.parse(compaction.settingsJson(JSON.stringify({ preset }))).preset, preset);
  }
});

test("an event may be a document, and an error names its place", () => {
  const scheduler = compaction.Scheduler.create("{}", 0n);
  scheduler.apply([{ tag: "document", val: '{"node": {"node": 1, "alive": true}}' }]);
  assert.throws(() => scheduler.apply([{ tag: "configure", val: '{"preset": "best"}' }]), {
    code: "invalid_value",
    path: "[0].configure.preset",
  });
  assert.equal(scheduler.poll(0n).slots.limit, 16n);
});

test("memory stays flat over 100,000 schedulers", () => {
  let early;
  for (let made = 0; made < 100_000; made++) {
    if (made === 1_000) early = memory.buffer.byteLength;
    compaction.Scheduler.restoreJson('{"partitions": [{"id": 7}]}')[Symbol.dispose]();
  }
  assert.equal(memory.buffer.byteLength, early);
});
