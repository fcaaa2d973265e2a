import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const file = (path) => readFileSync(new URL(path, import.meta.url));

test("the component is at most 800 KB", () => {
  const bytes = file("../../../dist/lakepress.component.wasm").length;
  assert.ok(bytes <= 800_000, `it has ${bytes} bytes`);
});

test("the module is at most 300 KB gzipped", () => {
  const bytes = gzipSync(file("../lib/generated/module_bg.wasm")).length;
  assert.ok(bytes <= 300_000, `it has ${bytes} bytes`);
});
