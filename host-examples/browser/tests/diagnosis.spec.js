import { readdirSync, readFileSync } from "node:fs";
import { expect, file, lakepress, test } from "./support.js";

const EXPORTS = file("../../tests/exports/3.5");
const CSV = readdirSync(`${EXPORTS}/csv`).map((name) => `${EXPORTS}/csv/${name}`);

const diagnose = (...paths) => JSON.parse(lakepress("diagnose", ...paths, "--json"));
const titles = (...paths) => diagnose(...paths).findings.map(({ title }) => title);

test.beforeEach(({ app }) => app.story("steady", 0));

test("StarRocks' exports show the command's diagnosis, as files or pasted", async ({ app }) => {
  const report = diagnose(...CSV);
  expect(report.findings).not.toEqual([]);
  await app.open(CSV);
  await expect(app.findings).toHaveText(titles(...CSV));
  for (const it of report.partitions.filter((_, place) => place % 5 === 0)) {
    await app.find(String(it.id));
    await expect(app.tools).toContainText(it.summary);
  }

  await app.paste("PartitionId,Buckets,AvgCS,P50CS,MaxCS\n7,4,300,300,310\n");
  await app.click("Open alone");
  await app.find("7");
  await expect(app.tools).toContainText("Highest tablet310");
  await app.find("shop.customers");
  await expect(app.page.getByRole("search")).toContainText("Nothing has this name");
});

test("a finding asks about the exported state, and links to its failed job", async ({
  app,
  page,
}) => {
  await app.open(CSV);
  const name = "shop.customers.customers";
  await app.find(name);
  await app.scrub(125);
  await expect(app.tools).toContainText("This is the simulation at 2:05");
  await page.locator(".finding").first().getByRole("button", { name }).click();
  await expect(app.time).toHaveText("0:00.0");
  await expect(app.tools).toContainText("Highest tablet412");
  await expect(app.tools).not.toContainText("This is the simulation");

  await app.fact("Last aborted").getByRole("button").click();
  await expect(app.tools).toContainText(/job \d+Aborted.*Memory of process exceed limit/);
});

test("a file that is cut off is refused, or named above the findings", async ({ app, page }) => {
  const cutting = (cut) =>
    CSV.map((path) => {
      const [name, buffer] = [path.split("/").at(-1), readFileSync(path)];
      return {
        name,
        mimeType: "text/csv",
        buffer: name === "proc_compactions.csv" ? cut(buffer) : buffer,
      };
    });
  for (const cut of [
    (it) => it.subarray(300),
    (it) => it.subarray(0, 20),
    (it) => it.subarray(0, 150),
  ]) {
    await app.story("steady", 0);
    await app.open(cutting(cut));
    const complaint = app.alert.or(page.locator(".diagnosis > .notice.bad:first-child"));
    await expect(complaint).toContainText("proc_compactions.csv");
    await expect(complaint).toBeInViewport();
  }
});

test("a dropped result or fe.conf joins the open exports, and a folder is read", async ({
  app,
  page,
}) => {
  const [jobs, conf] = [`${EXPORTS}/csv/proc_compactions.csv`, `${EXPORTS}/fe.conf`];
  const others = CSV.filter((path) => path !== jobs);
  expect(titles(...others)).not.toEqual(titles(...CSV));
  await app.drop(...others);
  await expect(app.findings).toHaveText(titles(...others));
  await expect(page.getByText("Not given: 1 result")).toBeInViewport();
  await app.drop(jobs);
  await expect(app.findings).toHaveText(titles(...CSV));
  await app.drop(conf);
  await expect(page.getByText("Added to the open exports: fe.conf")).toBeVisible();
  await expect(app.findings).toHaveText(titles(...CSV, conf));

  await app.story("steady", 0);
  await app.drop(`${EXPORTS}/mysql-vertical`);
  await expect(app.findings).toHaveText(titles(`${EXPORTS}/mysql-vertical`));
});

test("each case from the field gets its right diagnosis", async ({ app, page }) => {
  const folder = file("../../tests/exports/field");
  const cases = Object.entries(JSON.parse(readFileSync(`${folder}/expected.json`, "utf8")));
  expect(cases).toHaveLength(readdirSync(folder).length - 1);
  const labels = { below_threshold: "Not due", cooling_down: "Cooling down", running: "Running" };
  const [view, snapshot] = [page.locator(".diagnosis"), file("../cli/examples/cluster.json")];
  for (const [name, { verdict, findings, says = [], never = [], statuses = {} }] of cases) {
    await test.step(name, async () => {
      // Something else is opened first, or a part of a capture would join the case before.
      await app.drop(snapshot);
      await expect(view).toBeHidden();
      await app.paste(readFileSync(`${folder}/${name}.txt`, "utf8"));
      await expect(view.locator(".totals .badge")).toHaveText(verdict);
      for (const [code, partitions] of Object.entries(findings))
        await expect(view.locator(`.finding.${code} .worst button`)).toHaveCount(partitions.length);
      for (const text of says) await expect(view).toContainText(text);
      for (const text of [...never, "Nothing is wrong"]) await expect(view).not.toContainText(text);
      for (const [id, status] of Object.entries(statuses)) {
        await app.find(id);
        await expect(app.tools.locator(".status")).toHaveText(labels[status]);
      }
      if (name === "some-columns") {
        await app.find("fleet.trips.p20260203");
        await expect(app.tools).toContainText("Highest tablet2,450");
        await expect(app.fact("Id")).toBeHidden();
      }
    });
  }
});
