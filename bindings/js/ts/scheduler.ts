import { id, time } from "./encode.js";
import type {
  Admission,
  Cancel,
  Decisions,
  Event,
  Explanation,
  FullHistory,
  FullJob,
  FullSnapshot,
  Load,
  Notice,
  PartitionId,
  Settings,
  Snapshot,
  TxnId,
} from "./generated/types.js";
import { type Options, Session } from "./session.js";

/** The name of a preset. */
export type Preset = NonNullable<Settings["preset"]>;

/** The preset and the value of every setting. */
export type AllSettings = Required<Omit<Settings, "format">>;

/** Every partition's explanation, in order of id. */
export interface Explanations {
  partitions: Explanation[];
}

/**
 * The rules of `decide` as a running service: `apply` facts, `poll` for decisions. Its state lives in
 * WebAssembly memory, which `free` gives back at once and the garbage collector does later.
 */
export class Scheduler {
  readonly #session: Session;
  #write: ((text: string) => unknown) | undefined;

  /** A ready leader that knows no nodes or partitions yet. */
  constructor(settings: Settings | string = {}, now_ms = 0, options?: Options) {
    this.#session = new Session(options);
    this.#open(() => this.#session.read(`create ${time(now_ms)}`, settings));
  }

  /** Carries on from a snapshot, running jobs included. */
  static restore(snapshot: Snapshot | string, options?: Options): Scheduler {
    const scheduler = new Scheduler({}, 0, options);
    scheduler.#open(() => scheduler.#session.readSnapshot("restore", snapshot));
    return scheduler;
  }

  /**
   * Takes a batch in order, and says which events it ignored or did not take as given. After an
   * error it has taken none, and the error's path starts with the event's index, as in
   * `[2].loaded.scores.max`.
   */
  apply(events: readonly Event[] | string): Notice[] {
    const notices = this.#session.read("apply", events) as Notice[];
    this.#writeTrace();
    return notices;
  }

  /**
   * Runs a cycle and books its decisions as requested, so carry them all out. Poll after events,
   * and at `next_poll_ms`.
   */
  poll(now_ms: number): Decisions {
    const decisions = this.#session.ask(`poll ${time(now_ms)}`) as Decisions;
    this.#writeTrace();
    return decisions;
  }

  /** The nodes to tell to stop for `CANCEL COMPACTION`. The job goes on until they answer. */
  cancel(txn: TxnId): Cancel | null {
    return this.#session.ask(`cancel ${id(txn, "txn")}`) as Cancel | null;
  }

  /** All that the scheduler knows, at the time of its last poll. */
  snapshot(): FullSnapshot {
    return this.#session.complete(this.#session.ask("snapshot")) as FullSnapshot;
  }

  /** Where each partition would stand after a poll at `now_ms`, and why. */
  explain(now_ms: number): Explanations;
  /** Where one partition would stand after a poll at `now_ms`, and why. */
  explain(now_ms: number, partition: PartitionId): Explanation;
  explain(now_ms: number, partition?: PartitionId): unknown {
    return partition === undefined
      ? this.#session.complete(this.#session.ask(`explain ${time(now_ms)}`))
      : this.#session.ask(`explain ${time(now_ms)} ${id(partition, "partition")}`);
  }

  /** What a poll would decide with `changes` on top of the settings. Nothing is booked. */
  whatIf(changes: Settings | string, now_ms: number): Decisions {
    return this.#session.read(`what_if ${time(now_ms)}`, changes) as Decisions;
  }

  /** The settings in force. A `configure` event changes them. */
  settings(): AllSettings {
    return this.#session.ask("current_settings") as AllSettings;
  }

  /** The running jobs, in order of partition id. */
  jobs(): FullJob[] {
    return this.#session.ask("jobs") as FullJob[];
  }

  /** The most recent finished jobs. */
  history(): FullHistory {
    return this.#session.ask("history") as FullHistory;
  }

  /** Whether a writer's load may commit now, must wait or fails, by the slowdown settings. */
  admit(load: Load, now_ms: number): Admission {
    return this.#session.read(`admit ${time(now_ms)}`, load) as Admission;
  }

  /** How long a load that wrote for `write_ms` must wait at this score. */
  delayMs(write_ms: number, score: number): number {
    return this.#session.read(`delay ${time(write_ms, "write_ms")}`, score) as number;
  }

  /**
   * Hands `write` the text of a trace from now on, or without it stops. The first line, a snapshot,
   * comes in several parts. Idle polls are left out. If `write` throws later, recording stops with
   * an error on the console and the scheduler goes on.
   */
  record(write?: (text: string) => unknown): void {
    this.#write = undefined;
    this.#session.ask("stop_recording");
    if (!write) return;
    const head = JSON.stringify(this.#session.ask("record"));
    const end = head.indexOf('"partitions":[]') + '"partitions":['.length;
    try {
      write(head.slice(0, end));
      let separator = "";
      for (const piece of this.#session.pieces()) {
        write(separator + JSON.stringify(piece).slice(1, -1));
        separator = ",";
      }
      write(`${head.slice(end)}\n`);
    } catch (thrown) {
      this.record();
      throw thrown;
    }
    this.#write = write;
  }

  /** Gives its memory back. Any later call but this one throws. */
  free(): void {
    this.#session.free();
  }

  #open(load: () => unknown): void {
    try {
      load();
    } catch (thrown) {
      this.free();
      throw thrown;
    }
  }

  #writeTrace(): void {
    const lines = this.#write && (this.#session.ask("trace") as string);
    try {
      if (lines) this.#write?.(lines);
    } catch (thrown) {
      // Throwing here would lose decisions that are booked already.
      console.error("lakepress: the trace ends here:", thrown);
      this.record();
    }
  }
}
