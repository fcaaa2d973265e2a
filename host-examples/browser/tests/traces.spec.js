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
  poll.starts[0].tasks.pop();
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
