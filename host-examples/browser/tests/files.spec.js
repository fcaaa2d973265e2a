import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { hash } from "./site.js";
import { expect, file, lakepress, test } from "./support.js";

const SNAPSHOT = file("../cli/examples/cluster.json");
const MARKUP = '<img src=x onerror="document.title=1">';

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
