import { expect, file, lakepress, test } from "./support.js";

test("opens running, and pauses", async ({ app }) => {
  await app.visit();
  await expect(app.title).toHaveText("The starved hot tablet");
  await expect(app.time).not.toHaveText(await app.time.innerText());
  await app.click("Pause", "One cycle forward");
  await expect(app.button("Play")).toBeVisible();
});

test("steps, and back and forward again gives the same state", async ({ app }) => {
  await app.story("failure-loop", 200);
  const before = await app.state();
  await app.click("One cycle forward");
  await expect(app.time).toHaveText("3:20.2");
  await app.press(",", ",");
  await expect(app.time).toHaveText("3:19.8");
  await app.press(".");
  expect(await app.state()).toEqual(before);

  await app.scrub(900);
  expect((await app.state()).maps).not.toEqual(before.maps);
  await app.scrub(0);
  await app.press(",");
  await expect(app.time).toHaveText("0:00.0");
  await app.scrub(200);
  expect(await app.state()).toEqual(before);
});

test("the next decision is the first cycle that decides something", async ({ app }) => {
  await app.story("restart-gate", 300);
  await app.click("Cycle");
  await expect(app.card("What comes out")).toContainText("Nothing can start");
  await app.click("To the next decision");
  await expect(app.time).toHaveText("13:00.0");
  await expect(app.card("What comes out").getByText("start").first()).toBeVisible();
});

test("plays to the end at the chosen speed", async ({ app, page }) => {
  await app.story("slow-node", 1_100);
  await app.press("+", "+", "+", "+", "-");
  await expect(page.getByLabel("Speed")).toHaveValue("100");
  await app.press("Space");
  await expect(app.time).toHaveText("20:00.0");
  await expect(app.button("Play")).toBeVisible();
});

for (const [story, preset, seed] of [
  ["failure-loop", "starrocks-3.1", "3"],
  ["slow-node", "adaptive", "18446744073709551615"],
]) {
  test(`the metrics of ${story} under ${preset} are those of lakepress simulate`, async ({
    app,
    page,
  }) => {
    await app.story(story, 0);
    await app.click("Interfere");
    await page.getByRole("textbox", { name: "Seed" }).fill(seed);
    await page.locator("[name=policy]").selectOption(preset);
    await app.click("Start again from 0:00");
    for (const seconds of [700, 100, 1_200]) await app.scrub(seconds);

    const flags = ["--json", "--policy", preset, "--seed", seed];
    const { metrics } = JSON.parse(lakepress("simulate", file(`stories/${story}.toml`), ...flags));
    const whole = (value) => Math.round(value).toLocaleString("en");
    const expected = {
      "Mean score": metrics.mean_score.toFixed(2),
      "p99 score": whole(metrics.p99_score),
      "Peak score": whole(metrics.peak_score),
      "Time above 100": `${whole(metrics.slowdown_seconds)} partition-s`,
      Utilization: `${(metrics.utilization * 100).toFixed(1)}%`,
      "Jobs started": whole(metrics.jobs_started),
      "Jobs failed": whole(metrics.jobs_failed),
    };
    for (const [name, value] of Object.entries(expected))
      await expect(app.fact(name)).toHaveText(value);
  });
}

test("stops on an abort, a start and a score", async ({ app, page }) => {
  await app.story("failure-loop", 110);
  await app.click("Breakpoints");
  const [notice, output] = [page.getByRole("status"), app.card("What comes out")];
  const decision = (verb) =>
    output.getByRole("listitem").filter({ has: page.getByText(verb, { exact: true }) });

  await page.getByLabel("a job is aborted").check();
  await app.click("Play");
  await expect(notice).toContainText(/aborts the job of damaged\.p\d+/);
  await expect(decision("abort").first()).toContainText("damaged.p");
  const first = await app.time.innerText();
  await app.click("Play");
  await expect(app.time).not.toHaveText(first);
  await expect(app.button("Play")).toBeVisible();
  await page.getByLabel("a job is aborted").uncheck();

  await app.find("orders.p1");
  await page.getByLabel("Stop when it starts").check();
  await app.click("Play");
  await expect(notice).toContainText("This cycle starts orders.p1.");
  await expect(
    decision("start").getByRole("button", { name: "orders.p1", exact: true }),
  ).toBeVisible();
  await page.getByLabel("Stop when it starts").uncheck();

  await app.click("Breakpoints");
  await page.getByLabel("Score to stop above").fill("50");
  await page.getByLabel("a score rises above").check();
  await page.getByLabel("Speed").selectOption("300");
  await app.click("Play");
  await expect(notice).toContainText("has risen above 50");
  await app.click("Why");
  await expect(
    app.tools.getByRole("list", { name: "Scores" }).getByRole("listitem").first(),
  ).toHaveText("Highest tablet51");
});

test("ten thousand partitions scrub to the same state", async ({ app }) => {
  await app.story("ten-thousand", 60);
  const before = await app.state();
  await app.scrub(620);
  await app.scrub(60);
  expect(await app.state()).toEqual(before);
  await app.find("archive.p5999");
  await expect(app.fact("Id")).toHaveText("9999");
});

test("a burst stops at a score breakpoint, whose banner goes once it is untrue", async ({
  app,
  page,
}) => {
  await app.story("slow-node", 20);
  await app.click("Breakpoints");
  await page.getByLabel("Score to stop above").fill("45");
  await page.getByLabel("a score rises above").check();
  await app.click("Interfere", "Add burst", "Play");
  await expect(page.getByRole("status")).toContainText("has risen above 45");
  await expect(app.time).toHaveText("0:20.0");
  await app.tools.getByRole("button", { name: "Undo" }).click();
  await expect(page.getByRole("status")).toBeEmpty();
});

test("an abort in the cycle of another stop is a stop too", async ({ app, page }) => {
  await app.story("hot-tablet", 20);
  await app.click("Breakpoints");
  await page.getByLabel("a job is aborted").check();
  await page.getByLabel("a score rises above").check();
  await page.getByLabel("Score to stop above").fill("60");
  await app.click("Interfere", "Add burst", "Play");
  const notice = page.getByRole("status");
  await expect(notice).toContainText("has risen above 60");
  await app.click("Kill", "Play");
  await expect(notice).toContainText("This cycle aborts");
  await expect(app.time).toHaveText("0:20.0");
  await app.click("Breakpoints");
  await page.getByLabel("a job is aborted").uncheck();
  await expect(notice).not.toContainText("aborts");
});
