// The loop around a scheduler. It holds no rule: every delay and limit comes from the scheduler.

import type {
  Abort,
  Commit,
  Decisions,
  Event,
  FullJob,
  FullRetry,
  Id,
  Notice,
  Start,
  TxnId,
} from "./generated/types.js";
import { CommitRefused, type Host } from "./host.js";
import type { Scheduler } from "./scheduler.js";

/** `setTimeout` takes a longer delay for none at all. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Carries out a scheduler's decisions through a `Host`, at the time of `Date.now()`. */
export class Driver {
  readonly #scheduler: Scheduler;
  readonly #host: Host;
  /** The host's calls that are under way, by the keys below. */
  readonly #calls = new Map<string, AbortController>();
  /** The host's commits that have not returned, even if their time is up. */
  readonly #commits = new Set<{ txn: Id }>();
  /** The scheduler's aborts that have not got through yet. */
  readonly #aborts = new Map<Id, Abort>();
  /** Each partition's latest pin or release, which the next one waits for. */
  readonly #pins = new Map<Id, Promise<unknown>>();
  /** Ends the run, while there is one. */
  #end: ((failure?: { error: unknown }) => void) | undefined;
  #polling = false;
  #alarm: { at_ms: number; cancel: () => void } | undefined;

  /** `trace` is handed the text of a trace, as by `Scheduler.record`. */
  constructor(scheduler: Scheduler, host: Host, trace?: (text: string) => unknown) {
    this.#scheduler = scheduler;
    this.#host = host;
    if (trace) scheduler.record(trace);
  }

  /** Applies facts as `Scheduler.apply` does, before or during a run, and polls soon after. */
  report(events: readonly Event[]): Notice[] {
    const notices = this.#scheduler.apply(events);
    this.#wakeAt(Date.now());
    return notices;
  }

  /** Fires the signals of a job's tasks, as `CANCEL COMPACTION` does. It ends when they return. */
  cancel(txn: TxnId): boolean {
    const cancel = this.#scheduler.cancel(txn);
    if (cancel) this.#stopTasks(cancel.txn, cancel.nodes, cancel.reason);
    return cancel !== null;
  }

  /**
   * Runs until `signal` fires, and then fires the signal of every call under way. It first takes up
   * the jobs of a restored scheduler. It rejects if the scheduler refuses what the host returned.
   */
  async run(signal?: AbortSignal): Promise<void> {
    if (this.#end) throw new Error("this Driver is running already");
    if (signal?.aborted) return;
    const ended = new Promise<{ error: unknown } | undefined>((resolve) => (this.#end = resolve));
    const end = this.#end;
    const stop = () => this.#stop();
    signal?.addEventListener("abort", stop);
    this.#spawn(async () => {
      const leftovers = (await this.#host.leftovers?.()) ?? [];
      if (this.#end !== end) return;
      const interrupted = this.#scheduler.jobs().flatMap((job) => this.#interrupted(job));
      this.#polling = true;
      this.#tell([...leftovers.map((leftover) => ({ leftover })), ...interrupted]);
    });
    const failure = await ended;
    signal?.removeEventListener("abort", stop);
    if (failure) throw failure.error;
  }

  #stop(failure?: { error: unknown }): void {
    this.#end?.(failure);
    this.#alarm?.cancel();
    [this.#end, this.#alarm, this.#polling] = [undefined, undefined, false];
    for (const call of this.#calls.values()) call.abort(new Error("the driver stopped"));
  }

  /** The outcomes of a job's calls that ended with an earlier run. */
  #interrupted({ partition, started_ms, txn, state, tasks }: FullJob): Event[] {
    const error = "the host restarted";
    if (state === "starting" && !this.#calls.has(beginKey(partition, started_ms))) {
      return [{ begin_refused: { partition, started_ms, error } }];
    }
    if (txn === null) return [];
    if (state === "committing") return [{ commit_unknown: { txn, error } }];
    const pending = state === "running" ? tasks.filter((task) => task.state === "pending") : [];
    return pending.map(({ node }) => ({ task_failed: { txn, node, error } }));
  }

  #wakeAt(at_ms: number): void {
    if (!this.#polling || (this.#alarm && this.#alarm.at_ms <= at_ms)) return;
    this.#alarm?.cancel();
    const cancel = after(at_ms - Date.now(), () => {
      this.#alarm = undefined;
      this.#spawn(() => this.#carryOut(this.#scheduler.poll(Date.now())));
    });
    this.#alarm = { at_ms, cancel };
  }

  #carryOut(decisions: Decisions): void {
    const host = this.#host;
    // Even a timer that never rings keeps Node alive while the driver runs.
    this.#wakeAt(decisions.next_poll_ms ?? Infinity);
    this.#aside(() => host.observe?.(decisions));
    for (const { txn, nodes, reason } of decisions.cancels) this.#stopTasks(txn, nodes, reason);
    for (const partition of decisions.releases) {
      this.#aside(() => this.#inPinOrder(partition, () => host.release?.(partition)));
    }
    for (const commit of decisions.commits) this.#spawn(() => this.#commit(commit));
    for (const abort of decisions.aborts) {
      this.#stopTasks(abort.txn, abort.cancel_nodes, abort.reason);
      const { txn, partition } = abort;
      this.#aborts.set(txn, abort);
      this.#spawn(() => this.#settle({ ending: "abort", txn, partition, failures: 0, at_ms: 0 }));
    }
    for (const retry of decisions.retries ?? []) this.#spawn(() => this.#settle(retry));
    const pinned = new Map<Id, Promise<unknown>>();
    for (const pin of decisions.pins) {
      pinned.set(
        pin.partition,
        this.#inPinOrder(pin.partition, () => host.pin?.(pin)),
      );
    }
    for (const start of decisions.starts) {
      this.#spawn(() => this.#start(start, pinned.get(start.partition)));
    }
  }

  async #start(start: Start, pinned: Promise<unknown> | undefined): Promise<void> {
    const { partition, started_ms, aggregator, tasks } = start;
    const host = this.#host;
    let txn: Id;
    try {
      // The scheduler gives up on a slow begin, but must still learn its transaction to abort it.
      const limit_ms = this.#scheduler.settings().begin_timeout_ms || Infinity;
      const begun = await this.#call(beginKey(partition, started_ms), limit_ms, async (signal) => {
        await pinned;
        signal.throwIfAborted();
        return host.begin(start, signal);
      });
      txn = asReturned(begun);
    } catch (error) {
      this.#tell([{ begin_refused: { partition, started_ms, error: describe(error) } }]);
      return;
    }
    const notices = this.#tell([{ began: { partition, started_ms, txn } }]);
    if (notices.some((notice) => notice.ignored)) return;
    if (aggregator != null) {
      return this.#send(txn, aggregator, start, (signal) => {
        if (!host.sendBundle)
          throw new Error("the table is bundled, and the host has no sendBundle");
        return host.sendBundle(txn, start, signal);
      });
    }
    for (const task of tasks) {
      this.#spawn(() =>
        this.#send(txn, task.node, start, (signal) => host.send(txn, start, task, signal)),
      );
    }
  }

  async #send(
    txn: Id,
    node: Id,
    start: Start,
    send: (signal: AbortSignal) => ReturnType<Host["send"]>,
  ): Promise<void> {
    let outcome: Event;
    try {
      const key = taskKey(txn, start.aggregator == null ? node : "all");
      const reply = await this.#call(key, start.task_timeout_ms, send, true);
      const { failed_tablets = [], error = null } = reply ?? {};
      outcome = { task_replied: { txn, node, failed_tablets, error } };
    } catch (error) {
      outcome = { task_failed: { txn, node, error: describe(error) } };
    }
    this.#tell([outcome]);
  }

  async #commit(commit: Commit): Promise<void> {
    const { txn, partition } = commit;
    const outcomes: Event[] = [];
    const overlaps = [...this.#commits].some((call) => call.txn === txn);
    const work = (signal: AbortSignal) => {
      const call = { txn };
      this.#commits.add(call);
      const result = (async () => this.#host.commit(commit, signal))();
      return result.finally(() => this.#commits.delete(call));
    };
    try {
      const limit_ms = this.#scheduler.settings().begin_timeout_ms || Infinity;
      const visible = await this.#call(`commit ${txn}`, limit_ms, work, true);
      outcomes.push({ committed: { txn } });
      if (visible) outcomes.push({ published: { ...visible, txn, partition, at_ms: Date.now() } });
    } catch (thrown) {
      // A refusal proves nothing while an earlier call, which timed out, may still commit.
      const isCertain = thrown instanceof CommitRefused && !overlaps;
      const failure = { txn, error: describe(thrown) };
      outcomes.push(isCertain ? { commit_failed: failure } : { commit_unknown: failure });
    }
    this.#tell(outcomes);
  }

  /** Makes an abort or a publish once. The scheduler asks again for one that fails. */
  async #settle(retry: FullRetry): Promise<void> {
    const [host, { ending, txn, partition, failures }] = [this.#host, retry];
    const outcomes: Event[] = [];
    try {
      if (ending === "abort") {
        const unknown = {
          txn,
          partition,
          reason: "retry",
          error: "",
          cancel_nodes: [],
          discard: [],
        };
        await host.abort(this.#aborts.get(txn) ?? unknown);
        // An abort that the scheduler did not decide is a leftover's, whose end it waits for.
        if (!this.#aborts.delete(txn)) outcomes.push({ txn_aborted: { txn } });
      } else {
        if (!host.publish) throw new Error("a publish failed, and the host has no publish");
        const visible = await host.publish(retry);
        outcomes.push({ published: { ...visible, txn, partition, at_ms: Date.now() } });
      }
    } catch (error) {
      this.#spawn(() => this.#show(error));
      outcomes.push({
        ending_failed: { ending, txn, partition, failures, error: describe(error) },
      });
    }
    if (outcomes.length > 0) this.#tell(outcomes);
  }

  /**
   * Calls the host with a signal that fires after `limit_ms`. With `abandon`, a call that ignores
   * its signal fails then all the same.
   */
  async #call<T>(
    key: string,
    limit_ms: number,
    work: (signal: AbortSignal) => T | PromiseLike<T>,
    abandon = false,
  ): Promise<T> {
    if (!this.#polling) throw new Error("the driver stopped");
    const call = new AbortController();
    this.#calls.set(key, call);
    let cancel = () => {};
    const overdue = new Promise<never>((_, reject) => {
      cancel = after(
        limit_ms,
        () => {
          const error = new Error(`no answer in ${limit_ms} ms`);
          call.abort(error);
          if (abandon) reject(error);
        },
        true,
      );
    });
    try {
      return await Promise.race([work(call.signal), overdue]);
    } finally {
      cancel();
      if (this.#calls.get(key) === call) this.#calls.delete(key);
    }
  }

  #stopTasks(txn: Id, nodes: Id[], reason: string): void {
    for (const node of [...nodes, "all"]) {
      this.#calls.get(taskKey(txn, node))?.abort(new Error(reason));
    }
  }

  #inPinOrder(partition: Id, work: () => unknown): Promise<unknown> {
    const done = (this.#pins.get(partition) ?? Promise.resolve()).then(work);
    const forget = () => this.#pins.get(partition) === settled && this.#pins.delete(partition);
    const settled: Promise<unknown> = done.then(forget, forget);
    this.#pins.set(partition, settled);
    return done;
  }

  #tell(outcomes: Event[]): Notice[] {
    const notices = this.report(outcomes);
    for (const notice of notices) this.#aside(() => this.#host.notice?.(notice));
    return notices;
  }

  /** Starts work whose failure ends the run. */
  #spawn(work: () => unknown): void {
    attempt(work).catch((error: unknown) => this.#stop({ error }));
  }

  /** Starts work whose failure changes nothing for the scheduler. */
  #aside(work: () => unknown): void {
    this.#spawn(() => attempt(work).catch((error: unknown) => this.#show(error)));
  }

  #show(error: unknown): void {
    return this.#host.error ? this.#host.error(error) : console.error("lakepress:", error);
  }
}

const beginKey = (partition: Id, started_ms: number) => `begin ${partition} ${started_ms}`;
const taskKey = (txn: Id, node: Id) => `task ${txn} ${node}`;
const attempt = (work: () => unknown) => new Promise((resolve) => resolve(work()));
const describe = (error: unknown) => (error instanceof Error && error.message) || String(error);

/** An id in the form in which decisions have it, so that the host can compare the two. */
function asReturned(txn: TxnId): Id {
  const isSmall = /^\d+$/.test(String(txn)) && Number.isSafeInteger(Number(txn));
  return isSmall ? Number(txn) : typeof txn === "bigint" ? String(txn) : txn;
}

/** A timer of any length, which gives the function that cancels it. */
function after(delay_ms: number, ring: () => void, inBackground = false): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const wait = (left_ms: number) => {
    const next = left_ms > MAX_DELAY_MS ? () => wait(left_ms - MAX_DELAY_MS) : ring;
    timer = setTimeout(next, Math.max(0, Math.min(left_ms, MAX_DELAY_MS)));
    // In Node, the limit of a hung call must not keep the process alive once the driver stops.
    if (inBackground) (timer as { unref?: () => void }).unref?.();
  };
  wait(delay_ms);
  return () => clearTimeout(timer);
}
