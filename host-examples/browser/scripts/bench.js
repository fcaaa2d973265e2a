// Frame times, scrubbing and memory of the built page, with ten thousand partitions.
import { chromium } from "@playwright/test";
import { hash, serve } from "../tests/site.js";

const site = await serve();
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
const settled = () => page.locator("main[aria-busy=false]").waitFor({ timeout: 0 });

const [session, system] = [
  await page.context().newCDPSession(page),
  await browser.newBrowserCDPSession(),
];
await session.send("Performance.enable", { timeDomain: "threadTicks" });

/** Processor time, which other work on the machine disturbs less than it does the clock. */
async function processorMs() {
  const { metrics } = await session.send("Performance.getMetrics");
  const { processInfo } = await system.send("SystemInfo.getProcessInfo");
  const renderers = processInfo.filter(({ type }) => type === "renderer");
  return [
    metrics.find(({ name }) => name === "TaskDuration").value,
    renderers.reduce((sum, it) => sum + it.cpuTime, 0),
  ].map((seconds) => seconds * 1_000);
}

async function printProcessor(before, count) {
  const [main, all] = (await processorMs()).map((ms, place) =>
    ((ms - before[place]) / count).toFixed(1),
  );
  console.log(
    `  processor time for each: ${main} ms on the page's thread, ${all} ms with the worker`,
  );
}

function print(name, times) {
  const at = (share) => times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))];
  const figures = [0.5, 0.95, 1].map((share) => at(share).toFixed(1));
  console.log(`${name}: median, p95 and worst ${figures.join(", ")} ms of ${times.length}`);
}

/** The gaps between the browser's frames, and between new moments on the page. */
function watchPlaying() {
  const [frames, moments] = [[], []];
  const gaps = (times) => times.slice(1).map((time, place) => time - times[place]);
  const observer = new MutationObserver(() => moments.push(performance.now()));
  observer.observe(document.querySelector("[role=timer]"), { characterData: true, subtree: true });
  return new Promise((resolve) => {
    requestAnimationFrame(function note(now) {
      frames.push(now);
      if (now - frames[0] < 8_000) return requestAnimationFrame(note);
      observer.disconnect();
      resolve([gaps(frames), gaps(moments)]);
    });
  });
}

/** The time from moving the slider until the page shows that moment. */
function scrub(ms) {
  const [slider, main] = ["[type=range]", "main"].map((it) => document.querySelector(it));
  const began = performance.now();
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (main.ariaBusy !== "false") return;
      observer.disconnect();
      resolve(performance.now() - began);
    });
    observer.observe(main, { attributes: true });
    slider.value = ms;
    slider.dispatchEvent(new Event("input"));
  });
}

async function printMemory(when) {
  await session.send("HeapProfiler.collectGarbage");
  const { usedSize } = await session.send("Runtime.getHeapUsage");
  const moduleSize = await page.workers()[0].evaluate(() => self.memory.buffer.byteLength);
  const mib = (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`;
  console.log(`memory ${when}: worker ${mib(moduleSize)}, page ${mib(usedSize)}`);
}

await page.goto(site.address + hash({ story: "ten-thousand", at_ms: 590_000 }));
await settled();
for (const speed of ["10", "100"]) {
  await page.getByLabel("Speed").selectOption(speed);
  await page.getByRole("button", { name: "Play" }).click();
  const before = await processorMs();
  const [frames, moments] = await page.evaluate(watchPlaying);
  await page.getByRole("button", { name: "Pause" }).click();
  await settled();
  print(`frames at ${speed}×`, frames);
  print(`new moments at ${speed}×`, moments);
  await printProcessor(before, moments.length);
}
for (const minutes of [30, 45, 60]) {
  await page.evaluate(scrub, minutes * 60_000);
  await printMemory(`at ${minutes} min`);
}
for (const round of [1, 2]) {
  const [times, before] = [[], await processorMs()];
  for (let jump = 1; jump <= 30; jump++)
    times.push(await page.evaluate(scrub, (jump * 1_370_600) % 3_600_000));
  print("a jump to anywhere", times);
  await printProcessor(before, times.length);
  await printMemory(`after ${round * 30} jumps`);
}
await browser.close();
await site.close();
