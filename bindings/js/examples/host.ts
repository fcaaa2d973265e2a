import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import type { Event, Host, Id } from "lakepress";

let last = Date.now(); // Numbers both transactions and versions.
const outputs = new Map<Id, string>();
const files = (partition: Id) => readdirSync(`lake/${partition}`).sort();
/** `0007.merged` holds all loads up to `0007`, so readers skip the files before it. */
export const live = (all: string[]) => all.slice(Math.max(0, all.findLastIndex(isMerged)));
const isMerged = (name: string) => name.endsWith(".merged");
const state = (partition: Id) => ({ version: ++last, scores: live(files(partition)).length });

export const loaded = (partition: Id): Event[] => [
  { partition: { partition, tablets: [{ id: partition, node: 1 }] } },
  { loaded: { partition, ...state(partition), at_ms: Date.now() } },
];

export const host: Host = {
  begin: () => (mkdirSync("staging", { recursive: true }), ++last),
  async send(txn, { partition }, _task, signal) {
    const names = live(files(partition));
    const read = (name: string) => readFile(`lake/${partition}/${name}`, { signal });
    await writeFile(`staging/${txn}`, await Promise.all(names.map(read)), { signal });
    outputs.set(txn, `lake/${partition}/${names.at(-1)?.replace(".merged", "")}.merged`);
  },
  commit({ txn, partition }) {
    if (existsSync(`staging/${txn}`)) renameSync(`staging/${txn}`, outputs.get(txn) ?? "");
    outputs.delete(txn);
    const all = files(partition);
    all.slice(0, -live(all).length).forEach((dead) => rmSync(`lake/${partition}/${dead}`));
    return state(partition);
  },
  abort: ({ txn }) => (outputs.delete(txn), rm(`staging/${txn}`, { force: true })),
  leftovers: () => rm("staging", { recursive: true, force: true }).then(() => []),
};
