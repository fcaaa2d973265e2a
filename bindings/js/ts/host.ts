import type {
  Abort,
  Commit,
  Decisions,
  Event,
  FullRetry,
  Id,
  Leftover,
  Notice,
  Pin,
  Start,
  Task,
  TxnId,
} from "./generated/types.js";

// A program whose types include neither the DOM nor Node must still compile.
declare global {
  interface AbortSignal {
    readonly aborted: boolean;
  }
}

type Awaitable<T> = T | PromiseLike<T>;
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a method may just not return
type Optionally<T> = Awaitable<T | void>;
type Fields<Name extends string> = Extract<Event, Record<Name, unknown>>[Name];

/** A node's answer, if not everything succeeded. */
export type Reply = Pick<Fields<"task_replied">, "failed_tablets" | "error">;

/** The version that a commit made, and the partition's scores as of that version. */
export type Published = Pick<Fields<"published">, "version" | "scores">;

/** Throw this from `commit` if the commit certainly did not happen, so that it can be aborted. */
export class CommitRefused extends Error {
  override readonly name = "CommitRefused";
}

/**
 * Your engine. Any method may be asynchronous, slow, or throw. A `signal` fires once the call's
 * result is no longer wanted, or the driver stops.
 */
export interface Host {
  /** Begins a job's transaction, and gives its id. */
  begin(start: Start, signal: AbortSignal): Awaitable<TxnId>;

  /** Runs one task on its node, and returns when it is done. */
  send(txn: Id, start: Start, task: Task, signal: AbortSignal): Optionally<Reply>;

  /**
   * Commits. Return the result if it is visible already, or else report `published` once it is.
   * After any error but `CommitRefused` the outcome is unknown and this is called again, so
   * committing twice must do no harm.
   */
  commit(commit: Commit, signal: AbortSignal): Optionally<Published>;

  /**
   * Aborts a transaction. The signals of its tasks have fired already. It is called again until it
   * does not throw, so a transaction that is gone is no error.
   */
  abort(abort: Abort): Awaitable<unknown>;

  /** Makes a commit visible after you reported `ending_failed`, until it does not throw. */
  publish?(retry: FullRetry): Awaitable<Published>;

  /** Runs all tasks of a bundled table's job in one call, through `start.aggregator`. */
  sendBundle?(txn: Id, start: Start, signal: AbortSignal): Optionally<Reply>;

  /**
   * The transactions that an earlier process left active, asked for before the first poll. Report
   * `txn_aborted` or `published` when each ends.
   */
  leftovers?(): Awaitable<readonly Leftover[]>;

  /** Keeps a version from being vacuumed. The job begins once this has returned. */
  pin?(pin: Pin): Awaitable<unknown>;

  /** Lifts a partition's pin. */
  release?(partition: Id): Awaitable<unknown>;

  /** Sees each poll's decisions before they are carried out, for logs and metrics. */
  observe?(decisions: Decisions): void;

  /** Sees what the scheduler said of an outcome that the driver reported. */
  notice?(notice: Notice): void;

  /** Sees the errors of `abort`, `publish`, `release`, `observe` and `notice`. By default they are printed. */
  error?(error: unknown): void;
}
