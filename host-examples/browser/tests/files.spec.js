import { readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { hash } from "./site.js";
import { expect, file, lakepress, test } from "./support.js";

const SNAPSHOT = file("../cli/examples/cluster.json");
const EXPORTS = file("../../tests/exports/3.5/mysql-table");
const MARKUP = '<img src=x onerror="document.title=1">';

/** The lines of a trace that the command recorded. */
function record(info) {
  const path = info.outputPath("trace.jsonl");
  lakepress("simulate", file("stories/slow-node.toml"), "--seconds", "40", "--trace", path);
  return readFileSync(path, "utf8").trim().split("\n");
}

test.beforeEach(({ app }) => app.story("hot-tablet", 20));

test("a dropped snapshot is explained as the command does, and saved as a file", async ({
  app,
  page,
}) => {
  await page.evaluate(
    (text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "cluster.json"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    readFileSync(SNAPSHOT, "utf8"),
  );
  await expect(app.title).toHaveText("cluster.json");
  for (const it of JSON.parse(lakepress("explain", SNAPSHOT, "--json")).partitions) {
    await app.find(String(it.partition));
    await expect(app.tools).toContainText(it.summary);
  }

  await app.scrub(5);
  await app.click("Share");
  await expect(page.getByLabel("Link")).toBeHidden();
  const saved = await app.download("Save as a file");
  expect(page.url()).toBe(app.address);
  await app.story("steady", 0);
  await app.open(saved);
  await expect(app.title).toHaveText("cluster.json");
  await expect(app.time).toHaveText("0:05.0");
});

test("a scenario opens from the clipboard, and as UTF-16 with Windows line ends", async ({
  app,
  page,
}) => {
  const text = readFileSync(file("stories/slow-node.toml"), "utf8");
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await app.press("ControlOrMeta+v");
  await expect(app.title).toHaveText("slow-node");
  const pasted = await app.state();
  const other = `\ufeff${text.replace("slow-node", "mine").replaceAll("\n", "\r\n")}`;
  await app.openText("MINE.TXT", Buffer.from(other, "utf16le"));
  await expect(app.title).toHaveText("mine");
  expect(await app.state()).toEqual(pasted);
});

test("a trace shows what its run showed, and can be forked", async ({ app, page }, info) => {
  await app.story("slow-node", 30);
  const simulated = await app.state();
  await app.openText("run.jsonl", record(info).join("\n"));
  await app.scrub(39);
  await app.scrub(30);
  expect((await app.state()).maps).toEqual(simulated.maps);
  await expect(page.getByRole("status")).toBeEmpty();
  await app.click("Interfere");
  await expect(app.tools).toContainText("A recording cannot be changed");
  await app.click("Fork", "Fork at 0:30");
  await app.scrub(38);
  await expect(app.tools).toContainText("First difference");
});

test("a run that broke a law opens at that cycle, and playing stops there", async ({
  app,
  page,
}, info) => {
  const lines = record(info).map((line) => JSON.parse(line));
  const { poll } = lines.find(({ poll }) => poll?.now_ms > 10_000 && poll.starts.length);
  poll.starts[0].tasks.pop();
  await app.openText("failed.jsonl", lines.map((line) => JSON.stringify(line)).join("\n"));
  const moment = `0:${(poll.now_ms / 1_000).toFixed(1)}`;
  await expect(app.time).toHaveText(moment);
  await expect(page.getByRole("status")).toContainText("the Tablets law broke");
  await expect(page.getByRole("status")).toContainText("is not what lakepress decides");
  await app.scrub(0);
  await app.click("Play");
  await expect(page.getByRole("status")).toContainText("Breakpoint.");
  await expect(app.time).toHaveText(moment);
});

test("StarRocks' exports show the command's diagnosis, as files or pasted", async ({
  app,
  page,
}) => {
  const paths = readdirSync(EXPORTS).map((name) => `${EXPORTS}/${name}`);
  const report = JSON.parse(lakepress("diagnose", ...paths, "--json"));
  expect(report.findings).not.toEqual([]);
  await app.open(paths);
  await expect(page.locator(".finding h2")).toHaveText(report.findings.map((it) => it.title));
  for (const it of report.partitions.filter((_, place) => place % 5 === 0)) {
    await app.find(String(it.id));
    await expect(app.tools).toContainText(it.summary);
  }

  await app.click("Open");
  const table = "PartitionId,Buckets,AvgCS,P50CS,MaxCS\n7,4,300,300,310\n";
  await page.getByLabel("Or paste the text").fill(table);
  await app.click("Open the text");
  await app.find("7");
  await expect(app.tools).toContainText("Highest tablet310");
});

test("a bad file or link gets a message, and the open run is kept", async ({ app, page }) => {
  const before = await app.state();
  const huge =
    "duration_s = 9\nnodes = 1\n[[group]]\nname = 'a'\npartitions = 900000\ntablets = 1\nsegment_mb = 1.0";
  for (const [name, text, cause] of [
    ["cut.json", '{"partitions": [{"id": 1', /cut\.json.*cut off/],
    ["typo.json", '{"partitons": []}', /partitons/],
    ["deep.json", "[".repeat(100_000), /expected an object/],
    ["a.toml", "duration_s = 60\nnodes = 'x'", /a\.toml.*line 2/],
    ["huge.toml", huge, /900000 partitions/],
    ["t.jsonl", '{"snapshot": {}}\n{"event": {"node": 3}}', /t\.jsonl: line 2/],
    ["photo.png", Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]), /photo\.png.*some other file/],
    ["empty.txt", "", /holds no result/],
    ["later.json", '{"lakepress_debugger": 2}', /format/],
  ]) {
    await app.openText(name, text);
    await expect(app.alert).toContainText(cause);
  }
  await app.click("Close");
  const kill = { intervene: { fault: { fault: { kind: "node_outage", node: 99 } } } };
  for (const [end, cause] of [
    [hash({ story: "steady" }).slice(0, -9), /cut off or damaged/],
    [hash({ story: "nowhere" }), /no scenario `nowhere`/],
    [hash({ story: "steady", seed: "-1" }), /seed must be/],
    [hash({ story: "steady", script: [{ at_ms: 0, act: kill }] }), /intervention 1/],
  ]) {
    await page.evaluate((end) => (location.hash = end), end);
    await expect(app.alert).toContainText(cause);
  }
  expect(await app.state()).toEqual(before);

  await app.visit("#run=!");
  await expect(app.alert).toContainText("The link could not be opened");
  await expect(app.title).toHaveText("The starved hot tablet");
});

test("markup in a name stays text, and a 64-bit id stays whole", async ({ app, page }) => {
  const id = "18446744073709551615";
  const partitions = [{ id, name: MARKUP, scores: 50, tablets: [{ id: 1, node: 1 }] }];
  await app.openText(`${MARKUP}.json`, JSON.stringify({ partitions }));
  await expect(app.title).toHaveText(`${MARKUP}.json`);
  await app.find("onerror");
  await expect(app.fact("Id")).toHaveText(id);
  for (const view of ["Cycle", "One cycle forward", "Jobs", "Cluster"]) {
    await app.click(view);
    await expect(page.locator("main img, aside img")).toHaveCount(0);
  }
  await expect(app.card("Partitions")).toContainText(MARKUP);
  await expect(page).toHaveTitle("lakepress debugger");
});

test("the page says how to serve it when it is opened as a file", async ({ page, browser }) => {
  await expect(page.getByText("serve this folder")).toHaveCount(0);
  const opened = await browser.newPage();
  await opened.goto(pathToFileURL(file("../../dist/debugger/index.html")).href);
  await expect(opened.getByText("serve this folder")).toBeVisible();
  await opened.close();
});
