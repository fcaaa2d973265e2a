import { test as base, expect } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { hash, serve } from "./site.js";

export { expect };

export const file = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const lakepress = (...words) =>
  execFileSync(process.env.LAKEPRESS, words, { encoding: "utf8", maxBuffer: 1 << 28 });

/** The lines of a trace of the first seconds of a story, as the command records it. */
export function record(info, story, seconds, ...flags) {
  const path = info.outputPath("trace.jsonl");
  lakepress(
    "simulate",
    file(`stories/${story}.toml`),
    "--seconds",
    String(seconds),
    "--trace",
    path,
    ...flags,
  );
  return readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export const jsonLines = (lines) => lines.map((line) => JSON.stringify(line)).join("\n");

/** The page as a user works it. Each action waits until the worker has answered. */
class App {
  constructor(page, address) {
    Object.assign(this, { page, address });
    this.time = page.getByRole("timer");
    this.tools = page.getByRole("complementary");
    this.title = page.getByRole("heading", { level: 1 });
    this.subject = this.tools.getByRole("heading").first();
    this.findings = page.locator(".finding h2");
    this.alert = page.getByRole("alert");
  }

  settled = () => expect(this.page.locator("main")).toHaveAttribute("aria-busy", "false");
  button = (name) => this.page.getByRole("button", { name, exact: true });
  card = (name, side = "Original") =>
    this.page.getByRole("region", { name: side }).getByRole("group", { name, exact: true });
  fact = (name, within = this.page) => within.locator(`dt:text-is("${name}") + dd`);

  async visit(end = "") {
    await this.page.goto("about:blank");
    await this.page.goto(this.address + end);
    await expect(this.title).toBeVisible();
    await this.settled();
  }

  story = (story, seconds, more) => this.visit(hash({ story, at_ms: seconds * 1_000, ...more }));

  async click(...names) {
    for (const name of names) {
      await this.button(name).click();
      await this.settled();
    }
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settled();
    }
  }

  async scrub(seconds) {
    await this.page.getByRole("slider").fill(String(seconds * 1_000));
    await this.settled();
  }

  async find(query) {
    await this.page.getByRole("searchbox").fill(query);
    await this.press("Enter");
  }

  async open(files) {
    if (!(await this.page.getByRole("dialog").isVisible())) await this.click("Open");
    await this.page.locator("[type=file]").setInputFiles(files);
    await this.settled();
  }

  openText = (name, text) => this.open({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

  /** Drops real files and folders, as from a file manager. */
  async drop(...files) {
    const session = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files, dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"])
      await session.send("Input.dispatchDragEvent", { type, x: 200, y: 300, data });
    await this.settled();
  }

  async paste(text) {
    await this.click("Open");
    await this.page.getByLabel("Or paste the text").fill(text);
    await this.click("Open the text");
  }

  async save() {
    await this.click("Share");
    return this.download("Save as a file");
  }

  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.click(name)]);
    await this.click("Close");
    return download.path();
  }

  /** All that the cluster view says and paints of the present. */
  state = () =>
    this.page.evaluate(() => ({
      time: document.querySelector("[role=timer]").textContent,
      text: document.querySelector(".sides").innerText,
      maps: [...document.querySelectorAll(".map canvas")].map((map) => map.toDataURL()),
    }));
}

export const test = base.extend({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern
    async ({}, use) => {
      const site = await serve();
      await use(site);
      await site.close();
    },
    { scope: "worker" },
  ],
  /** Fails a test in which the page logs an error or asks for anything but its own files. */
  app: async ({ page, site }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (it) => it.type() === "error" && faults.push(it.text()));
    page.context().on("request", (it) => {
      if (!it.url().startsWith(site.address) || it.method() !== "GET") faults.push(it.url());
    });
    await use(new App(page, site.address));
    expect(faults).toEqual([]);
  },
});
