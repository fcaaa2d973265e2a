// The entry for Node, where importing is all the set-up there is.

import { readFileSync } from "node:fs";
import { loadOnDemand } from "./load.js";

// Not at once: a bundle has no such file beside it, and gives its own to `init`.
loadOnDemand(() => readFileSync(new URL("generated/module_bg.wasm", import.meta.url)));

export * from "./index.js";
