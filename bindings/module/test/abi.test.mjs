// The module as the author of a runtime meets it: through the manual's binding and nothing else.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const dist = fileURLToPath(new URL("../../../dist", import.meta.url));
const released = `${dist}/lakepress.wasm`;
const page = readFileSync(new URL("../../../docs/module.md", import.meta.url), "utf8");
const [, example] = page.match(/```js\n(.*?)```/s);
let loads = 0;

/** A new instance behind the manual's `call`, without the calls that the manual then makes. */
function load(file) {
  const binding = example
    .slice(0, example.indexOf('call("create'))
    .replace('"lakepress.wasm"', JSON.stringify(file));
  const source = `${binding} export { call, copyIn, instance }; // ${loads++}`;
  return import(`data:text/javascript,${encodeURIComponent(source)}`);
}

const partition = (id, scores, version) => ({ id, scores, version, tablets: [{ id: 1, node: 1 }] });
const cluster = {
  nodes: [{ id: 1 }],
  partitions: [partition(7, 90, 2), partition("18446744073709551615", 20, 50)],
};
const started = (decisions) => decisions.starts.map((start) => start.partition);

test("the manual's example prints what it says", () => {
  const run = ["--input-type=module", "--eval", example];
  const printed = execFileSync(process.execPath, run, { cwd: dist, encoding: "utf8" });
  assert.equal(printed.trim(), example.match(/; \/\/ (.*)/)[1]);
});

test("the module imports nothing, and its functions are the documented ones", () => {
  const module = new WebAssembly.Module(readFileSync(released));
  assert.deepEqual(WebAssembly.Module.imports(module), []);
  const functions = WebAssembly.Module.exports(module).filter((it) => it.kind === "function");
  const documented = [...page.matchAll(/^\| `(lakepress_\w+)/gm)].map((match) => match[1]);
  assert.deepEqual(functions.map((it) => it.name).sort(), documented.sort());
});

test("every operation in the manual exists", async () => {
  const { call } = await load(released);
  const rows = page.slice(page.indexOf("## Operations")).match(/^\| `[^|]*/gm);
  const operations = rows.flatMap((row) => [...row.matchAll(/`(.*?)`/g)].map((match) => match[1]));
  assert.ok(operations.length > 20);
  const isUnknown = (operation) => {
    try {
      call(operation);
      return false;
    } catch (error) {
      return error.message.includes("is not an operation");
    }
  };
  assert.ok(isUnknown("compact"));
  assert.deepEqual(operations.map((it) => it.replace(/[A-Z_]{3,}/g, "1")).filter(isUnknown), []);
});

test("an error has its code and place, and changes nothing", async () => {
  const { call } = await load(released);
  call("restore", cluster);
  const bad = { partitions: [partition(7, -1, 2)] };
  assert.throws(() => call("restore", bad), { code: "invalid_value", path: "partitions[0].scores.max" });
  assert.deepEqual(started(call("poll 1")), [7, "18446744073709551615"]);
});

test("a host's mistakes with buffers are harmless", async () => {
  const { call, copyIn, instance } = await load(released);
  const { memory, lakepress_alloc, lakepress_call, lakepress_free } = instance.exports;
  call("restore", cluster);
  const freed = copyIn("poll 1");
  for (const address of [freed, freed, 0, 12345]) lakepress_free(address);
  assert.equal(new DataView(memory.buffer).getUint32(lakepress_call(freed, 0), true), 1);
  assert.equal(lakepress_alloc(-1), 0);
  assert.equal(started(call("poll 1")).length, 2);
});

test("calls leave nothing behind", async () => {
  const { call, instance } = await load(released);
  const sizeAfterCalls = () => {
    for (let i = 0; i < 5000; i++) call("decide", cluster);
    return instance.exports.memory.buffer.byteLength;
  };
  assert.equal(sizeAfterCalls(), sizeAfterCalls());
});

test("a policy of your own decides, in one call and in the scheduler", async () => {
  const { call } = await load(process.env.OWN_POLICY);
  assert.deepEqual(started(call("decide", cluster)), ["18446744073709551615", 7]);
  call("restore", cluster);
  assert.deepEqual(started(call("poll 1")), ["18446744073709551615", 7]);
});
