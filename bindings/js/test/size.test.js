import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const file = (path) => readFileSync(new URL(path, import.meta.url));
const skip = process.env.LAKEPRESS_UNSHRUNK && "the limits hold after wasm-opt, which is missing";

test("the component is at most 350 KB", { skip }, () => {
  const bytes = file("../../../dist/lakepress.component.wasm").length;
  assert.ok(bytes <= 350_000, `it has ${bytes} bytes`);
});

test("the module is at most 130 KB gzipped", { skip }, () => {
  const bytes = gzipSync(file("../lib/generated/module_bg.wasm")).length;
  assert.ok(bytes <= 130_000, `it has ${bytes} bytes`);
});
