import { id } from "./encode.js";
import type { Decisions, Explanation, PartitionId, Settings, Snapshot } from "./generated/types.js";
import type { AllSettings, Explanations, Preset } from "./scheduler.js";
import { type Options, Session } from "./session.js";

export { Driver } from "./driver.js";
export { LakepressError } from "./error.js";
export type * from "./generated/types.js";
export { CommitRefused, type Host, type Published, type Reply } from "./host.js";
export { init, type WasmSource } from "./load.js";
export { loadPolicy, type Policy } from "./policy.js";
export { Scheduler, type AllSettings, type Explanations, type Preset } from "./scheduler.js";
export type { Options } from "./session.js";

/** Decides one cycle. The result depends on the snapshot alone, which may also be JSON text. */
export function decide(snapshot: Snapshot | string): Decisions;
/** Decides one cycle under a policy of your own. */
// eslint-disable-next-line @typescript-eslint/unified-signatures -- so `list.map(decide)` compiles
export function decide(snapshot: Snapshot | string, options: Options): Decisions;
export function decide(snapshot: Snapshot | string, options?: Options): unknown {
  return Session.once(options, (session) => session.readSnapshot("decide", snapshot));
}

/** Why each partition is or is not compacted. */
export function explain(
  snapshot: Snapshot | string,
  partition?: undefined,
  options?: Options,
): Explanations;
/** Why one partition is or is not compacted. */
export function explain(
  snapshot: Snapshot | string,
  partition: PartitionId,
  options?: Options,
): Explanation;
export function explain(
  snapshot: Snapshot | string,
  partition?: PartitionId,
  options?: Options,
): unknown {
  return Session.once(options, (session) =>
    partition === undefined
      ? session.complete(session.readSnapshot("explain_snapshot", snapshot))
      : session.readSnapshot(`explain_snapshot ${id(partition, "partition")}`, snapshot),
  );
}

/** The names that `preset` accepts. */
export function presets(): Preset[] {
  return Session.once({}, (session) => session.ask("presets")) as Preset[];
}

/** Validates a preset and its overrides, and gives the value of every setting. */
export function settings(given: Settings | string = {}): AllSettings {
  return Session.once({}, (session) => session.read("settings", given)) as AllSettings;
}
