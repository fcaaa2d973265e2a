import { readFileSync } from "node:fs";
import { decide, explain } from "lakepress";

const snapshot = JSON.parse(readFileSync("cluster.json", "utf8"));
console.log(decide(snapshot).starts.map((start) => start.partition)); // [ 103 ]
console.log(explain(snapshot, 201).summary); // It is number 2 of 2 in the queue, and 6 of 6 slots are taken.
