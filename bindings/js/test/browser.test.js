import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { build, createServer, preview } from "vite";
import { examples, install, released, write } from "./support.js";

const cwd = install();
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());
const quiet = { root: cwd, configFile: false, logLevel: "error" };
const local = { host: "127.0.0.1", port: 0 };
const serve = (outDir) => preview({ ...quiet, build: { outDir }, preview: local });

const PLAIN = "./node_modules/lakepress/lib/index.js";
const DECIDE = `lakepress.decide(
  { partitions: [{ id: 2n ** 60n, scores: 42, tablets: [{ id: 1, node: 1 }] }] }
).starts[0].partition`;
const STARTED = String(2n ** 60n);

const page = (name, script) =>
  write(cwd, name, `<!doctype html><body><script type="module">${script}</script>`);

/** The text that a page comes to show. */
async function shown(server, path) {
  const tab = await browser.newPage();
  try {
    const failed = new Promise((_, reject) => tab.on("pageerror", reject));
    const text = tab
      .goto(new URL(path, server.resolvedUrls.local[0]).href)
      .then(() => tab.waitForFunction(() => document.body.innerText))
      .then((found) => found.jsonValue());
    return await Promise.race([text, failed]);
  } finally {
    await tab.close();
    await server.close();
  }
}

test("the plain page of today's and the released manual", async () => {
  for (const html of new Set([examples("javascript.md", "html")[0], released("page.html")])) {
    write(cwd, "plain.html", html);
    assert.equal(await shown(await serve("."), "plain.html"), "Partition 7: would_start");
  }
});

test("a worker", async () => {
  const worker = `import * as lakepress from "${PLAIN}"; await lakepress.init(); postMessage(${DECIDE});`;
  write(cwd, "worker.js", worker);
  page(
    "worker.html",
    `new Worker("worker.js", { type: "module" }).onmessage = (it) => document.body.append(it.data);`,
  );
  assert.equal(await shown(await serve("."), "worker.html"), STARTED);
});

test("a call before init and a failed init are explained, and init can be tried again", async () => {
  page(
    "retry.html",
    `import * as lakepress from "${PLAIN}";
    const said = [];
    try { lakepress.decide({}); } catch (error) { said.push(error.message); }
    await lakepress.init("cluster.json").catch((error) => said.push(error.message));
    await lakepress.init(fetch("node_modules/lakepress/lib/generated/module_bg.wasm"));
    document.body.append([...said, ${DECIDE}].join(" | "));`,
  );
  const expected = new RegExp(`await init.* \\| lakepress could not load .* \\| ${STARTED}$`);
  assert.match(await shown(await serve("."), "retry.html"), expected);
});

test("a bundler, building and developing", async () => {
  page(
    "index.html",
    `import * as lakepress from "lakepress";
    lakepress.init().then(() => document.body.append(${DECIDE}));`,
  );
  await build({ ...quiet, build: { outDir: join(cwd, "bundle") } });
  assert.equal(await shown(await serve("bundle"), "index.html"), STARTED);

  const optimizeDeps = { entries: "index.html", exclude: ["lakepress"] };
  const developing = await createServer({ ...quiet, optimizeDeps, server: local });
  assert.equal(await shown(await developing.listen(), "index.html"), STARTED);
});
