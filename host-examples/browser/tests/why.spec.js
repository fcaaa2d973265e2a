import { expect, lakepress, test } from "./support.js";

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
  await expect(page.locator(".tablets li:has(b)")).toHaveText(
    starts.flatMap(({ tasks }) => tasks.map((it) => `node ${it.node} ${it.tablets.join(", ")}`)),
  );
});

test("jobs and nodes are explained, and found by name or id", async ({ app, page }) => {
  await app.story("failure-loop", 300);
  const { subject } = app;
  await page.locator(".lane .task").last().click();
  await expect(app.tools).toContainText(/Transaction \d+ has run for .* and waits for/);
  const job = await subject.innerText();

  await app.click("Jobs");
  await expect(app.card("Aborted").locator(".reason").first()).toContainText(/fail/);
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

test("a job that a restart leaves over is followed, listed, linked and found", async ({ app }) => {
  await app.story("restart-gate", 360);
  await app.find("orders.p0");
  const job = await app.fact("Waits for").innerText();
  await app.click(job, "Jobs");
  await expect(app.tools).toContainText(`${job}Left over`);
  await expect(app.card("Left over")).toContainText(job);

  await app.scrub(179.8);
  await expect(app.tools).toContainText(`${job}Running`);
  await app.click("One cycle forward");
  await expect(app.tools).toContainText(`${job}Left over`);
  await app.find("node 1");
  await app.find(job);
  await expect(app.subject).toHaveText(job);

  await app.scrub(1_100);
  await expect(app.fact("Ended")).toHaveText("13:00.0");
  await app.scrub(10);
  await expect(app.tools).toContainText(`${job}Not begun`);
});

test("all of a large cycle's decisions can be shown", async ({ app, page }) => {
  const partitions = Array.from({ length: 84 }, (_, id) => ({
    id,
    scores: 50,
    tablets: [{ id, node: 1 }],
  }));
  const settings = { lake_compaction_max_tasks: 100 };
  await app.story("steady", 0);
  await app.openText("many.json", JSON.stringify({ settings, partitions }));
  await app.click("Cycle");
  await expect(page.locator(".badge.start")).toHaveCount(60);
  await app.click("Show the other 24");
  await expect(page.locator(".badge.start")).toHaveCount(84);
});

test("slots are counted at one moment everywhere, and an excess is explained", async ({ app }) => {
  const tablets = (partition) => [0, 1, 2].map((it) => ({ id: partition * 3 + it, node: 1 }));
  const partitions = [1, 2, 3].map((id) => ({ id, scores: 90 - id, tablets: tablets(id) }));
  const snapshot = (limit) =>
    JSON.stringify({ settings: { lake_compaction_max_tasks: limit }, partitions });
  await app.story("steady", 0);
  await app.openText("over.json", snapshot(4));
  await expect(app.card("Slots")).toContainText("Used 6");
  await expect(app.card("Nodes")).toContainText("6 slots");
  await app.find("3");
  await expect(app.tools).toContainText("6 of 4");
  await app.click("Cycle");
  await expect(app.card("What goes in")).toContainText(/6 of 4.*2 over the limit: a job starts/);

  await app.openText("off.json", snapshot(0));
  await app.click("Cycle");
  await expect(app.fact("Jobs can start")).toHaveText("No");
});
