import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "./support.js";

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
