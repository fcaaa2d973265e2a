import AxeBuilder from "@axe-core/playwright";
import { expect, file, test } from "./support.js";

const EXPORT = "PartitionId,Buckets,AvgCS,P50CS,MaxCS\n7,4,300,300,310\n";

test("the keyboard alone reaches a partition's explanation and a fault", async ({ app, page }) => {
  await app.story("hot-tablet", 100);
  const tabTo = async (target) => {
    for (let presses = 0; presses < 60; presses++) {
      await page.keyboard.press("Tab");
      if (await target.evaluate((it) => it === document.activeElement)) return;
    }
    throw new Error(`Tab never reaches ${target}`);
  };
  await tabTo(page.getByRole("application"));
  await app.press("ArrowDown", "ArrowRight", "ArrowRight");
  await expect(page.locator(".map [aria-live]")).toHaveText(/^orders\.p2 · score \d+ · \w/);
  await app.press("Enter");
  await expect(app.tools.getByRole("heading").first()).toHaveText("orders.p2");

  await app.press("l", "/");
  await expect(app.time).toHaveText("2:40.0");
  await page.keyboard.type("node 1");
  await app.press("Enter");
  await tabTo(app.button("Kill"));
  await app.press("Space");
  await expect(app.card("Nodes")).toContainText("down");
  await tabTo(page.getByRole("slider"));
  await app.press("ArrowLeft", "?");
  await expect(app.time).toHaveText("2:28.0");
  await expect(page.getByRole("dialog")).toContainText("Play or pause");
  await app.press("Escape");
  await expect(page.getByRole("slider")).toBeFocused();
});

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
]) {
  test(`every view passes axe and fits, ${colorScheme} at ${width} pixels`, async ({
    app,
    page,
  }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await app.story("failure-loop", 200);
    await expect(page.locator("html")).toHaveCSS("color-scheme", colorScheme);
    const check = async (...clicks) => {
      await app.click(...clicks);
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      const found = violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html }) => `${id}: ${html}`),
      );
      expect(found, clicks.join()).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    };
    await check("What happens to damaged.p0?");
    await check("Jobs", "Interfere");
    await check("Cycle", "Fork", "Fork at 5:00", "To the next decision");
    await check("Breakpoints", "Stories");
    await check("Close", "Open");
    await app.openText("partitions.csv", EXPORT);
    await check();

    await app.click(colorScheme === "dark" ? "Light theme" : "Dark theme");
    await expect(page.locator("html")).not.toHaveCSS("color-scheme", colorScheme);
  });
}

test("Space plays after a click, and the focus follows a story and a search", async ({
  app,
  page,
}) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await app.story("hot-tablet", 30);
  await app.click("Interfere", "Add burst");
  await app.press("Space");
  await app.click("Pause");
  await expect(page.getByText("A burst of 50 loads")).toHaveCount(1);

  await app.click("Stories", "steady");
  await expect(app.title).toBeFocused();

  await page.getByRole("searchbox").fill("node");
  await expect(page.getByRole("list", { name: "Matches" })).toContainText("node 2");
  await app.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter");
  await expect(app.subject).toHaveText("node 1");
  await expect(page.getByRole("group", { name: "Why" })).toBeFocused();
});

test("the theme is remembered", async ({ app, page }) => {
  await app.story("steady", 0);
  await app.click("Dark theme");
  await app.story("steady", 0);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("on a phone the answer comes into view, and new data opens at its top", async ({
  app,
  page,
}) => {
  await page.setViewportSize({ width: 390, height: 750 });
  await app.story("restart-gate", 300);
  const expectInView = async (target) => {
    const [box, bar] = [await target.boundingBox(), await page.locator(".transport").boundingBox()];
    expect(box.y).toBeGreaterThanOrEqual(0);
    expect(box.y + box.height).toBeLessThanOrEqual(bar.y);
  };
  for (let times = 0; times < 2; times++) {
    await app.click("Why does nothing start?");
    await expectInView(app.tools.locator(".summary"));
  }
  await app.click("Fork: try the remedy");
  await expectInView(page.getByRole("group", { name: "Who gained and who lost" }));
  await app.click("Back to the view");
  await expectInView(app.title);

  await page.evaluate(() => scrollTo(0, 900));
  await app.drop(file("../../tests/exports/3.5/csv"));
  await expect(app.title).toHaveText("Your StarRocks cluster");
  await expectInView(app.title);
});
