import { expect, file, lakepress, test } from "./support.js";

test("bytes, threads, the budget and windows are shown", async ({ app, page }) => {
  const partition = (id) => ({
    id,
    table: id,
    scores: 50 + id,
    tablets: [{ id, node: 1 }],
    tablet_stats: [{ id, score: 50 + id, bytes: 3e9 }],
  });
  const snapshot = {
    now_ms: Date.UTC(2026, 0, 5, 5, 30),
    settings: { bytes_per_hour: 20e9, windows: "mon 00:00-06:00" },
    nodes: [{ id: 1, alive: true, threads: 6 }],
    tables: [{ id: 1, db: 1, options: { priority: 7, windows: "mon 08:00-09:00" } }],
    partitions: [1, 2, 3].map(partition),
  };
  await app.story("steady", 0);
  await app.openText("facts.json", JSON.stringify(snapshot));
  await expect(app.card("Nodes")).toContainText("6 threads");
  await expect(app.fact("Window")).toContainText("Open for 30 min");
  await expect(page.getByText("Nothing can start")).toBeHidden();
  await app.find("partition 1");
  await expect(app.fact("To merge")).toHaveText("3 GB");
  await expect(app.fact("Table's priority")).toHaveText("7");
  await expect(app.fact("Table's window")).toContainText("Closed for 2.5 h");
  await app.click("Cycle");
  await expect(app.card("What comes out")).toContainText("3 GB to read");

  await app.click("One cycle forward", "Cluster");
  await expect(app.fact("Started in the last hour")).toHaveText("3 GB of 20 GB");
  await expect(page.getByText("Nothing can start")).toBeVisible();
  await app.scrub(1_860);
  await expect(app.fact("Window")).toContainText("Closed");
});

test("the results by group are those of lakepress simulate", async ({ app }) => {
  const { groups } = JSON.parse(lakepress("simulate", file("stories/hot-tablet.toml"), "--json"));
  await app.story("hot-tablet", 1_200);
  await expect(app.card("The run so far").getByRole("rowheader")).toHaveText([
    "clicks",
    "orders",
    "payments",
  ]);
  for (const { group, peak_score } of groups) {
    const cells = app.card("The run so far").getByRole("row", { name: group }).getByRole("cell");
    await expect(cells.nth(1)).toHaveText(peak_score.toLocaleString("en"));
  }
});

test("a policy with no limit on slots shows none", async ({ app }) => {
  await app.story("slow-node", 30, { preset: "adaptive" });
  await expect(app.card("Slots")).toContainText("Limit –");
  await app.click("Cycle");
  await expect(app.fact("Slots after it")).toHaveText(/^\d+, with no limit$/);
});
