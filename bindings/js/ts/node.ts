// The entry for Node, where importing is all the set-up there is.

import { readFileSync } from "node:fs";
import { initNow } from "./load.js";

initNow(readFileSync(new URL("generated/module_bg.wasm", import.meta.url)));

export * from "./index.js";
