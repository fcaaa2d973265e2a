import { expect, lakepress, test } from "./support.js";

const STORIES = [
  ["The starved hot tablet", /It is number \d+ of \d+ in the queue/, "Peak score"],
  ["The stuck restart gate", /from before the restart holds it back/, "Mean score"],
  ["The failure loop", /Last aborted/, "Jobs failed"],
  ["The slow node", /12× slower.*hold \d+ of the \d+ slots/, "Mean score"],
];

test.describe(() => {
  test.use({ reducedMotion: "reduce" });

  for (const [title, explanation, metric] of STORIES) {
    test(`${title} shows its trouble, and its remedy helps`, async ({ app, page }) => {
      await app.story("steady", 0);
      await app.click("Stories");
      await page.getByRole("button", { name: title }).click();
      await expect(app.title).toHaveText(title);
      await page.getByRole("button", { name: /\?$/ }).click();
      await expect(app.tools).toContainText(explanation);

      await page.getByRole("button", { name: "Fork:" }).click();
      await expect(app.card("Scores", "Fork")).toBeVisible();
      await app.scrub(1_200);
      const cells = app.tools.getByRole("row", { name: metric }).getByRole("cell");
      const [original, fork] = (await cells.allInnerTexts()).map((it) =>
        Number(it.replace(",", "")),
      );
      expect(fork).toBeLessThan(original * 0.8);
    });
  }
});

test("a click on the map gives the explanation and decisions of the command", async ({
  app,
  page,
}) => {
  await app.story("hot-tablet", 360);
  await app.click("Cycle");
  while (!(await page.locator(".badge.start").count())) await app.press("n");
  await app.click("Cluster");
  await page.getByRole("application").click({ position: { x: 5, y: 30 } });
  await expect(app.tools.getByRole("heading").first()).toHaveText("clicks.p0");
  await expect(app.card("Scores")).toContainText(
    /Threshold 10.*Slowdown \(off\) 100.*clicks.p0 \d+/,
  );
  await expect(app.card("Slots")).toContainText("Limit 96");

  await app.click("Cycle", "Show the snapshot");
  await expect(page.getByRole("region", { name: "Snapshot as JSON" })).toContainText(
    '"now_ms": 36',
  );
  const snapshot = await app.download("Save the snapshot");
  const { partitions } = JSON.parse(lakepress("explain", snapshot, "--json"));
  await expect(app.tools).toContainText(partitions[0].summary);
  await expect(app.tools).toContainText(partitions[0].unblock);

  const among = (...statuses) =>
    String(partitions.filter((it) => statuses.includes(it.status)).length);
  await expect(page.locator(".cycle .funnel b")).toHaveText([
    "248",
    among("would_start", "waiting_for_slots", "cooling_down", "blocked"),
    among("would_start", "waiting_for_slots"),
    among("would_start"),
  ]);
  const { commits, starts, delays } = JSON.parse(lakepress("decide", snapshot, "--json"));
  await expect(page.locator(".decisions .badge")).toHaveText([
    ...commits.map(() => "commit"),
    ...starts.map(() => "start"),
    ...delays.map(() => "deadline"),
  ]);
  expect(starts).not.toEqual([]);
  await expect(page.locator(".tablets li")).toHaveText(
    starts.flatMap(({ tasks }) => tasks.map((it) => `node ${it.node} ${it.tablets.join(", ")}`)),
  );
});

test("jobs and nodes are explained, and found by name or id", async ({ app, page }) => {
  await app.story("failure-loop", 300);
  const subject = app.tools.getByRole("heading").first();
  await page.locator(".lane .task").last().click();
  await expect(app.tools).toContainText(/Transaction \d+ has run for .* and waits for/);
  const job = await subject.innerText();

  await app.click("Jobs");
  await app.card("Aborted").getByRole("button").first().click();
  await expect(app.tools).toContainText("A node failed its task.");
  await app.card("Visible").getByRole("button").first().click();
  const tenths = async (name) => {
    const [minutes, seconds] = (await app.fact(name).innerText()).split(":");
    return Math.round(minutes * 600 + seconds * 10);
  };
  // The simulator publishes a second after the commit.
  expect((await tenths("Visible")) - (await tenths("Committed"))).toBe(10);

  for (const [query, name] of [
    [job, job],
    ["NODE 3", "node 3"],
    ["12", "orders.p0"],
    ["ments.p59", "payments.p59"],
  ]) {
    await app.find(query);
    await expect(subject).toHaveText(name);
  }
  await app.find("nowhere");
  await expect(page.getByRole("search")).toContainText("Nothing has this name or id.");
});
