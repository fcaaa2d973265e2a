import { readdirSync, readFileSync } from "node:fs";
import { expect, file, jsonLines, record, test } from "./support.js";

const EXPORTS = file("../../tests/exports/3.5");
const CONF = readFileSync(`${EXPORTS}/fe.conf`, "utf8");
const SECRET = "DO-NOT-ECHO";

const named = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

test.beforeEach(({ app }) => app.story("steady", 0));

test("a saved run holds no secret of the files, and opens as it was", async ({ app }) => {
  expect(CONF).toContain(SECRET);
  const results = readdirSync(`${EXPORTS}/csv`).map((it) =>
    named(it, readFileSync(`${EXPORTS}/csv/${it}`)),
  );
  const client = `[client]\nuser = root\npassword = ${SECRET}\n`;
  const session = readFileSync(`${EXPORTS}/one-paste.txt`, "utf8");
  const scenario = readFileSync(file("stories/slow-node.toml"), "utf8");
  for (const files of [
    [...results, named("fe.conf", CONF), named("my.cnf", client), named("token", SECRET)],
    [named("paste.txt", `$ mysql -uroot -p${SECRET}\n${session}\n${CONF}\n${client}`)],
    [named("fe.conf", CONF)],
    [named("mine.toml", `# token: ${SECRET}\n${scenario}`)],
  ]) {
    await app.open(files);
    await expect(app.alert).toBeHidden();
    await app.scrub(5);
    const before = await app.page.locator("main").innerText();
    const saved = await app.save();
    expect(readFileSync(saved, "utf8")).not.toMatch(/DO-NOT-ECHO|aws_s3|JAVA_OPTS/);
    await app.story("steady", 0);
    await app.open(saved);
    await expect(app.time).toHaveText("0:05.0");
    expect(await app.page.locator("main").innerText()).toBe(before);
    await app.story("steady", 0);
  }
});

test("links and runs that release 0.1 saved still open", async ({ app }) => {
  await app.visit(readFileSync(file("tests/frozen/link-1.txt"), "utf8").trim());
  await expect(app.time).toHaveText("2:00.0");
  await expect(app.card("Nodes")).toContainText("dead");
  await expect(app.card("Slots", "Fork")).toContainText("Limit 24");

  await app.open(file("tests/frozen/run-1.json"));
  await expect(app.title).toHaveText("tiny");
  await expect(app.time).toHaveText("0:20.0");
  await expect(app.card("Slots")).toContainText("Limit 5");

  await app.open(file("tests/frozen/run-1-trace.json"));
  await expect(app.time).toHaveText("0:03.0");
  await expect(app.card("Partitions")).toContainText("t.p");
  await expect(app.page.getByRole("status")).toBeEmpty();

  await app.open(file("tests/frozen/run-1-exports.json"));
  await expect(app.findings.first()).toContainText("switched off");
  expect(readFileSync(await app.save(), "utf8")).not.toContain(SECRET);
});

test("a forked trace is saved and opened, whatever was done to the fork", async ({
  app,
  page,
}, info) => {
  const lines = record(info, "slow-node", 30);
  const later = lines.findIndex(({ poll }) => poll?.now_ms > 5_000);
  lines.splice(later, 0, { event: { node: { node: 77, alive: true } } });
  await app.openText("run.jsonl", jsonLines(lines));
  await app.scrub(10);
  await app.click("Fork", "Fork at 0:10", "Interfere");
  await page.getByRole("group", { name: "Side" }).getByRole("button", { name: "Fork" }).click();
  await page.getByRole("combobox", { name: "Node" }).selectOption("77");
  await app.click("Kill");
  await app.scrub(12);
  await expect(app.card("Nodes", "Fork")).toContainText("down");
  const reopen = async () => {
    const before = await app.state();
    await app.open(await app.save());
    await expect(page.getByRole("dialog")).toBeHidden();
    expect(await app.state()).toEqual(before);
  };
  await reopen();
  await app.press("f");
  await app.click("Close the fork");
  await reopen();
});

test("runs that were saved without their files' text still open", async ({ app }) => {
  await app.open(file("tests/frozen/run-1-understood-exports.json"));
  await expect(app.findings.first()).toContainText("switched off");
  await app.press("f");
  await expect(app.tools).toContainText("lake_compaction_max_tasks = -1");

  await app.open(file("tests/frozen/run-1-understood-trace.json"));
  await expect(app.time).toHaveText("0:03.0");
  await expect(app.page.locator(".intro")).toContainText("an earlier release's adaptive");
});
