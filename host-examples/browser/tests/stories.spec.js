import { expect, test } from "./support.js";

const STORIES = [
  ["The starved hot tablet", "ranked_by_average", /score_order = max_first/, "clicks.p0"],
  ["The stuck restart gate", "restart_gate", /restart_gate = partition/, "orders.p0"],
  ["The failure loop", "failing", /all faults end/, "damaged.p0"],
  ["The slow node", "slow_node", /node 2 heals/, "orders.p0"],
];

for (const [title, cause, change, partition] of STORIES) {
  test(`${title} names its cause while it plays, and its first remedy helps`, async ({
    app,
    page,
  }) => {
    const [question, outcome] = [
      page.getByRole("button", { name: /\?$/ }),
      page.getByRole("group", { name: "Who gained and who lost" }),
    ];
    await app.story("steady", 0);
    await app.click("Stories");
    await page.getByRole("button", { name: title }).click();
    await expect(app.title).toHaveText(title);
    await expect(app.button("Pause")).toBeVisible();
    await question.click();
    await app.settled();
    await expect(app.tools.locator(".facts code").last()).toHaveText(cause);
    const answer = await app.tools.innerText();

    await page
      .getByRole("list", { name: "Remedies" })
      .getByRole("listitem")
      .first()
      .getByRole("button")
      .click();
    await app.settled();
    await expect(app.tools).toContainText(change);
    await expect(outcome).toContainText(`${partition} is better off`);
    const result = await outcome.innerText();
    await app.click("Close the fork");

    // Long after the trouble, both buttons go back to it.
    await app.scrub(850);
    await app.click("Play");
    await question.click();
    await app.settled();
    expect(await app.tools.innerText()).toBe(answer);
    await app.scrub(850);
    await app.click("Play", "Fork: try the remedy");
    expect(await outcome.innerText()).toBe(result);
  });
}

test("a remedy that helps only others is seen to, and replaces the earlier fork", async ({
  app,
  page,
}) => {
  await app.story("failure-loop", 0);
  await app.click("Fork: try the remedy", "What happens to damaged.p0?");
  const remedy = page.getByRole("listitem").filter({ hasText: "not this one" });
  await remedy.getByRole("button", { name: "Try it in a new fork" }).click();
  await app.settled();
  await expect(app.tools).toContainText("failure_delay_max_ms");
  await expect(app.tools).toContainText(/damaged.p0 is about the same.*Gained: .*orders/);
});

test("a partition in trouble is told the true cause at any moment of its story", async ({
  app,
}) => {
  for (const [story, cause, moments] of [
    ["hot-tablet", "ranked_by_average", [60, 250, 500, 800, 1_190]],
    ["restart-gate", "restart_gate", [200, 400, 770]],
    ["failure-loop", "failing", [220, 411, 702, 1_190]],
    ["slow-node", "slow_node", [246, 683, 936, 1_189]],
  ]) {
    await app.story(story, 0);
    await app.find("0");
    for (const seconds of moments) {
      await app.scrub(seconds);
      await expect(app.tools.locator(".facts code").last(), `${story} ${seconds}`).toHaveText(
        cause,
      );
    }
  }
});
