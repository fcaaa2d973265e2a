import { ask, attempt, call } from "./call.js";
import { id, time } from "./encode.js";
import { Trap } from "./error.js";
import * as wasm from "./generated/module.js";
import type {
  Cancel,
  Decisions,
  Event,
  Explanation,
  FullHistory,
  FullJob,
  FullSnapshot,
  PartitionId,
  Settings,
  Snapshot,
  TxnId,
} from "./generated/types.js";

/** The name of a preset. */
export type Preset = NonNullable<Settings["preset"]>;

/** The preset and the value of every setting. */
export type AllSettings = Required<Omit<Settings, "format">>;

/** Every partition's explanation, in order of id. */
export interface Explanations {
  partitions: Explanation[];
}

/**
 * The rules of `decide` kept warm: `apply` facts, `poll` for decisions. Its state lives in
 * WebAssembly memory, which `free` gives back at once and the garbage collector does later.
 */
export class Scheduler {
  #inner: wasm.Scheduler | undefined;
  #trap: Trap | undefined;

  /** A ready leader that knows no nodes or partitions yet. */
  constructor(settings: Settings | string = {}, now_ms = 0) {
    this.#inner = call(settings, (text) => wasm.Scheduler.create(text, time(now_ms)));
  }

  /** Carries on from a snapshot, running jobs included. */
  static restore(snapshot: Snapshot | string): Scheduler {
    const restored = call(snapshot, (text) => wasm.Scheduler.restore(text));
    const scheduler = new Scheduler();
    scheduler.free();
    scheduler.#inner = restored;
    return scheduler;
  }

  /**
   * Takes a batch in order, or after an error none of it. The error's path starts with the event's
   * index, as in `[2].loaded.scores.max`.
   */
  apply(events: readonly Event[] | string): void {
    this.#use((it) => call(events, (text) => it.apply(text)));
  }

  /**
   * Runs a cycle and books its decisions as requested, so carry them all out. Poll after events,
   * and at `next_poll_ms`.
   */
  poll(now_ms: number): Decisions {
    return this.#ask((it) => it.poll(time(now_ms))) as Decisions;
  }

  /** The nodes to tell to stop for `CANCEL COMPACTION`. The job goes on until they answer. */
  cancel(txn: TxnId): Cancel | null {
    return this.#ask((it) => it.cancel(id(txn, "txn"))) as Cancel | null;
  }

  /** All that the scheduler knows, at the time of its last poll. */
  snapshot(): FullSnapshot {
    return this.#ask((it) => it.snapshot()) as FullSnapshot;
  }

  /** Where each partition would stand after a poll at `now_ms`, and why. */
  explain(now_ms: number): Explanations;
  /** Where one partition would stand after a poll at `now_ms`, and why. */
  explain(now_ms: number, partition: PartitionId): Explanation;
  explain(now_ms: number, partition?: PartitionId): unknown {
    const wanted = partition === undefined ? undefined : id(partition, "partition");
    return this.#ask((it) => it.explain(time(now_ms), wanted));
  }

  /** What a poll would decide with `changes` on top of the settings. Nothing is booked. */
  whatIf(changes: Settings | string, now_ms: number): Decisions {
    return this.#use((it) => ask(changes, (text) => it.what_if(text, time(now_ms)))) as Decisions;
  }

  /** The settings in force. A `configure` event changes them. */
  settings(): AllSettings {
    return this.#ask((it) => it.settings()) as AllSettings;
  }

  /** The running jobs, in order of partition id. */
  jobs(): FullJob[] {
    return this.#ask((it) => it.jobs()) as FullJob[];
  }

  /** The most recent finished jobs. */
  history(): FullHistory {
    return this.#ask((it) => it.history()) as FullHistory;
  }

  /** Gives its memory back. Any later call but this one throws. */
  free(): void {
    try {
      this.#inner?.free();
    } catch (thrown) {
      // A trap leaves it borrowed for good. Trying still takes it from the garbage collector.
      if (!this.#trap) throw thrown;
    }
    this.#inner = undefined;
  }

  #ask(question: (inner: wasm.Scheduler) => string): unknown {
    return JSON.parse(this.#use((inner) => attempt(() => question(inner))));
  }

  #use<T>(work: (inner: wasm.Scheduler) => T): T {
    if (this.#trap) throw this.#trap;
    if (!this.#inner) throw new Error("this Scheduler has been freed");
    try {
      return work(this.#inner);
    } catch (thrown) {
      if (thrown instanceof Trap) {
        this.#trap = thrown;
        this.free();
      }
      throw thrown;
    }
  }
}
