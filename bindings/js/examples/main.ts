import { readdirSync } from "node:fs";
import { Driver, Scheduler } from "lakepress";
import { host, loaded } from "./host.js";

const driver = new Driver(new Scheduler({ preset: "adaptive" }, Date.now()), host);
driver.report([{ node: { node: 1, alive: true } }, ...readdirSync("lake").flatMap(loaded)]);
await driver.run(AbortSignal.timeout(5000));
