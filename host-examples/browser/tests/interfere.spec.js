import { expect, test } from "./support.js";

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

  await app.click("Show that cycle");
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

test("a double click has the effect of one", async ({ app, page }) => {
  await app.story("hot-tablet", 30);
  const acts = page.getByRole("list", { name: "What you did" }).getByRole("listitem");
  const twice = async (button) => {
    await button.scrollIntoViewIfNeeded();
    const { x, y } = await button.boundingBox();
    // The page has time to redraw between the clicks, as it has under a hand.
    for (const clickCount of [1, 2]) {
      await page.mouse.move(x + 9, y + 9);
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await app.settled();
    }
    await expect(app.alert).toBeHidden();
  };
  await app.click("Interfere", "Slow 10×", "Add burst");
  await twice(app.button("Kill"));
  await expect(acts).toHaveCount(3);
  await twice(acts.first().getByRole("button", { name: "Undo" }));
  await expect(acts).toHaveText([/A burst/, /slower/]);

  await app.story("restart-gate", 300);
  await twice(page.getByRole("button", { name: "Fork:" }));
  await expect(app.time).toHaveText("11:00.0");
  await twice(app.button("Close the fork"));
  await expect(page.getByRole("region", { name: "Fork" })).toBeHidden();
});

test("the oldest task can be failed while playing, and the controls keep still", async ({
  app,
  page,
}) => {
  await app.story("hot-tablet", 60);
  await app.click("Interfere", "Play");
  const button = app.button("Fail its oldest task");
  const place = await button.boundingBox();
  for (let presses = 0; presses < 8; presses++) {
    await app.click("Fail its oldest task");
    await expect(app.alert).toBeHidden();
    expect(await button.boundingBox()).toEqual(place);
  }
  await app.click("Pause");
  await expect(page.getByText(/Job \d+ fails on node 0/)).toHaveCount(8);
  await app.press("l");
  await expect(app.fact("Jobs failed")).toHaveText("8");
});

test("before the fork's moment, a change is said to reach both sides", async ({ app, page }) => {
  await app.story("hot-tablet", 60);
  await app.click("Fork", "Fork at 1:00");
  await app.scrub(30);
  await app.click("Interfere");
  await expect(app.tools).toContainText("what you do now changes both sides");
  await app.click("Go there");
  await expect(app.tools).not.toContainText("changes both sides");
  await page.getByLabel("New value").fill("40");
  await app.click("Apply");
  await expect(app.card("Slots")).toContainText("Limit 40");
  await expect(app.card("Slots", "Fork")).not.toContainText("Limit 40");
});

test("the search finds the jobs of both sides, and names the side", async ({ app, page }) => {
  const script = [{ at_ms: 200_000, act: { fork: { restart_gate: "table" } } }];
  await app.story("restart-gate", 230, { script });
  await app.click("Jobs");
  const label = await app.card("Visible", "Fork").getByRole("button").first().innerText();
  const [, partition, job] = label.match(/(\S+) (job \d+)/);
  const matches = page.getByRole("list", { name: "Matches" }).getByRole("button");
  await page.getByRole("searchbox").fill(job);
  await expect(matches).toHaveText([`${job} ${partition} Fork`]);
  await app.press("Enter");
  await expect(app.fact("Partition")).toHaveText(partition);

  const older = await app.card("Left over").getByRole("button").first().innerText();
  await page.getByRole("searchbox").fill(older.match(/job \d+/)[0]);
  await expect(matches).toHaveText([/Fork$/, /Original$/]);
});
