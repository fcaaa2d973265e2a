import { readFileSync } from "node:fs";
import { expect, file, test } from "./support.js";

test("nodes are killed, slowed and healed, and tasks failed", async ({ app }) => {
  await app.story("hot-tablet", 60);
  const untouched = await app.state();
  await app.click("Interfere", "Fail its oldest task", "One cycle forward");
  await expect(app.fact("Jobs failed")).toHaveText("1");
  await app.tools.getByRole("button", { name: "Undo" }).click();
  await app.click("One cycle back");
  expect(await app.state()).toEqual(untouched);

  await app.click("Slow 10×");
  await expect(app.card("Nodes")).toContainText("10× slower");
  await app.click("Kill");
  await app.scrub(90);
  await expect(app.card("Nodes")).toContainText("dead");
  await expect(app.card("Slots")).toContainText("Limit 80");
  await app.click("Heal");
  await app.scrub(100);
  await expect(app.card("Slots")).toContainText("Limit 96");
  await app.scrub(80);
  await expect(app.card("Nodes")).toContainText("dead");
});

test("a burst, a restart and settings change the run", async ({ app, page }) => {
  await app.story("hot-tablet", 30);
  await app.click("Interfere");
  await page.getByLabel("Loads", { exact: true }).fill("700");
  await page.getByLabel("Into").selectOption("payments");
  await app.click("Add burst");
  await expect(app.card("Partitions")).toContainText(/Highestpayments\.p\d+ 7\d\d/);

  await app.click("Restart the leader");
  await app.scrub(45);
  await expect(page.getByText("Nothing can start")).toBeVisible();
  await app.scrub(95);
  await expect(page.getByText("Nothing can start")).toBeHidden();

  await page.getByLabel("New value").fill("many");
  await app.click("Apply");
  await expect(app.alert).toContainText("lake_compaction_max_tasks");
  await page.getByLabel("New value").fill("40");
  await app.click("Apply");
  await app.scrub(105);
  await expect(app.card("Slots")).toContainText("Limit 40");

  await app.click("SQL");
  await page
    .getByLabel("Statement")
    .fill("admin set frontend config ('lake_compaction_max_tasks'='7')");
  await app.click("Apply");
  await app.scrub(115);
  await expect(app.card("Slots")).toContainText("Limit 7");
  await page.getByLabel("Statement").fill("DROP TABLE orders");
  await app.click("Apply");
  await expect(app.alert).toBeVisible();
});

test("a fork runs beside the original, which it leaves alone", async ({ app, page }) => {
  await app.story("hot-tablet", 400);
  const alone = await app.card("The run so far").innerText();
  await app.scrub(300);
  await app.click("Fork", "Setting");
  await page.getByLabel("Name").selectOption("score_order");
  await page.getByLabel("New value").selectOption("max_first");
  await app.click("Fork at 5:00");
  await expect(app.tools).toContainText("No difference yet");
  await app.scrub(400);
  expect(await app.card("The run so far").innerText()).toBe(alone);
  expect(await app.card("The run so far", "Fork").innerText()).not.toBe(alone);
  await expect(app.tools).toContainText(/First difference at 5:0.*Only the fork starts clicks/);

  await app.click("Lay that cycle open");
  await expect(app.card("What comes out", "Fork")).toContainText("clicks.p");
  await expect(app.card("What comes out")).not.toContainText("clicks.p");
  await app.click("Close the fork");
  await expect(page.getByRole("region", { name: "Fork" })).toBeHidden();
});

test("a link restores the seed, the interventions, the fork and the moment", async ({
  app,
  page,
}) => {
  await app.story("slow-node", 50, { seed: "77" });
  await app.click("Interfere", "Kill");
  await app.scrub(70);
  await app.click("Fork", "Fork at 1:10");
  await app.scrub(130);
  const shared = await app.state();
  await app.click("Share", "Copy", "Copied");
  const link = await page.evaluate(() => navigator.clipboard.readText());

  await app.visit(new URL(link).hash);
  await expect(page.getByText("seed 77")).toBeVisible();
  expect(await app.state()).toEqual(shared);
});

test("a link and a saved run of the first format still open", async ({ app }) => {
  await app.visit(readFileSync(file("tests/frozen/link-1.txt"), "utf8").trim());
  await expect(app.time).toHaveText("2:00.0");
  await expect(app.card("Nodes")).toContainText("dead");
  await expect(app.card("Slots", "Fork")).toContainText("Limit 24");

  await app.open(file("tests/frozen/run-1.json"));
  await expect(app.title).toHaveText("tiny");
  await expect(app.time).toHaveText("0:20.0");
  await expect(app.card("Slots")).toContainText("Limit 5");
});
