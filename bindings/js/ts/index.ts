import { ask } from "./call.js";
import { id } from "./encode.js";
import * as wasm from "./generated/module.js";
import type { Decisions, Explanation, PartitionId, Settings, Snapshot } from "./generated/types.js";
import { ensureLoaded } from "./load.js";
import type { AllSettings, Explanations, Preset } from "./scheduler.js";

export { LakepressError } from "./error.js";
export type * from "./generated/types.js";
export { init, type WasmSource } from "./load.js";
export { Scheduler, type AllSettings, type Explanations, type Preset } from "./scheduler.js";

/** Decides one cycle. The result depends on the snapshot alone, which may also be JSON text. */
export function decide(snapshot: Snapshot | string): Decisions {
  return ask(snapshot, wasm.decide) as Decisions;
}

/** Why each partition is or is not compacted. */
export function explain(snapshot: Snapshot | string): Explanations;
/** Why one partition is or is not compacted. */
export function explain(snapshot: Snapshot | string, partition: PartitionId): Explanation;
export function explain(snapshot: Snapshot | string, partition?: PartitionId): unknown {
  const wanted = partition === undefined ? undefined : id(partition, "partition");
  return ask(snapshot, (text) => wasm.explain(text, wanted));
}

/** The names that `preset` accepts. */
export function presets(): Preset[] {
  ensureLoaded();
  return JSON.parse(wasm.presets()) as Preset[];
}

/** Validates a preset and its overrides, and gives the value of every setting. */
export function settings(given: Settings | string = {}): AllSettings {
  return ask(given, wasm.settings) as AllSettings;
}
