import { expect, jsonLines, record, test } from "./support.js";

test("a trace shows what its run showed, and its fork is compared", async ({ app, page }, info) => {
  await app.story("slow-node", 30);
  const simulated = await app.state();
  await app.openText("run.jsonl", jsonLines(record(info, "slow-node", 40)));
  await app.scrub(39);
  await app.scrub(30);
  expect((await app.state()).maps).toEqual(simulated.maps);
  await expect(page.getByRole("status")).toBeEmpty();
  await app.click("Interfere");
  await expect(app.tools).toContainText("A recording cannot be changed");
  await app.click("Fork", "Setting");
  await page.getByLabel("New value").fill("0");
  await app.click("Fork at 0:30");
  await app.scrub(39);
  await expect(app.tools).toContainText("First difference");
  await expect(app.tools).toContainText(/Gained: nobody.*Lost: .*orders/);
  await expect(app.tools.getByRole("row", { name: "Rewritten" }).getByRole("cell")).toHaveCount(2);
});

test("a run that broke a law opens at that cycle, in plain words, and playing stops there", async ({
  app,
  page,
}, info) => {
  const lines = record(info, "slow-node", 40);
  const { poll } = lines.find(({ poll }) => poll?.now_ms > 10_000 && poll.starts.length);
  poll.starts[0].tasks[0].tablets.push(999_999);
  await app.story("steady", 0);
  await app.openText("failed.jsonl", jsonLines(lines));
  const [moment, notice] = [`0:${(poll.now_ms / 1_000).toFixed(1)}`, page.getByRole("status")];
  await expect(app.time).toHaveText(moment);
  await expect(notice).toContainText("the Tablets law broke");
  await expect(notice).toContainText("is not what lakepress decides");
  await expect(notice).not.toContainText(/[{}]|Id\(|Some\(/);
  await app.scrub(0);
  await app.click("Play");
  await expect(notice).toContainText("Breakpoint.");
  await expect(app.time).toHaveText(moment);
});

test("a trace of a user's own policy is shown as recorded", async ({ app, page }, info) => {
  // The command runs no policy of a user's, so another order stands in for one.
  const lines = record(info, "hot-tablet", 20, "--policy", "max-first");
  Object.assign(lines[0].snapshot, {
    policy: "hottest-first",
    settings: { preset: "starrocks-3.1" },
  });
  const { starts } = lines.find(({ poll }) => poll).poll;
  for (const start of starts) start.reason = "too_hot";
  await app.story("steady", 0);
  await app.openText("mine.jsonl", jsonLines(lines));
  await expect(page.locator(".intro")).toContainText("your policy hottest-first");
  await expect(page.getByRole("status")).toBeEmpty();
  await expect(app.card("Partitions")).toContainText(`Starting ${starts.length}`);
  await app.find(String(starts[0].partition));
  await expect(app.tools).toContainText("hottest-first chose it, for the reason `too_hot`");
  await app.click("Cycle");
  await expect(page.locator(".badge.start")).toHaveCount(starts.length);
  await app.find("orders.p1");
  await expect(app.tools).toContainText("does not start it. That was up to your policy");
  await expect(app.button("Try it")).toHaveCount(0);
});

test("the events that were ignored are listed", async ({ app }, info) => {
  const lines = record(info, "slow-node", 20);
  const place = lines.findIndex(({ event }) => event?.published);
  lines.splice(place, 0, lines[place], lines[place]);
  await app.story("steady", 0);
  await app.openText("twice.jsonl", jsonLines(lines));
  await app.click("Cycle");
  await expect(app.card("Ignored events")).toBeHidden();
  await app.scrub(19);
  await expect(app.card("Ignored events")).toContainText(/ignored.*2 times/);
  await expect(app.card("Ignored events")).toContainText(
    `Partition ${lines[place].event.published.partition}`,
  );
});
