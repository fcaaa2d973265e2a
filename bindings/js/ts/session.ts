// Calls to the dispatcher, and how documents of any size cross to it and back.

import { encode, encodeSnapshot } from "./encode.js";
import { Trap, toError } from "./error.js";
import * as wasm from "./generated/module.js";
import { ensureLoaded } from "./load.js";
import { type Dispatcher, type Policy, instantiate } from "./policy.js";

/** Which rules decide. */
export interface Options {
  /** A policy of your own, from `loadPolicy`. Without it the settings name the policy. */
  policy?: Policy | undefined;
}

/** A snapshot is fed in pieces of this size, so that WebAssembly never holds all of its text. */
const PIECE_BYTES = 1 << 18;
const NOTHING = new Uint8Array();
// wasm-bindgen would copy a string one character at a time.
const encoder = new TextEncoder();

export class Session {
  #dispatcher: Dispatcher | undefined;
  #trap: Trap | undefined;

  constructor(options?: Options) {
    if (!options?.policy) ensureLoaded();
    this.#dispatcher = options?.policy ? instantiate(options.policy) : new wasm.Session();
  }

  /** Does `work` in a session of its own. */
  static once<T>(options: Options | undefined, work: (session: Session) => T): T {
    const session = new Session(options);
    try {
      return work(session);
    } finally {
      session.free();
    }
  }

  /** Runs an operation that takes no document. */
  ask(operation: string): unknown {
    return this.#call(operation, NOTHING);
  }

  /** Runs an operation on a document. */
  read(operation: string, document: unknown): unknown {
    return this.#call(operation, encoder.encode(encode(document)), document);
  }

  /** Runs an operation on a snapshot, which goes in a piece at a time. */
  readSnapshot(operation: string, snapshot: unknown): unknown {
    let last: Uint8Array | undefined;
    for (const part of encodeSnapshot(snapshot)) {
      const bytes = encoder.encode(part);
      for (let at = 0; at < bytes.length; at += last.length) {
        if (last) this.#call("feed", last, snapshot);
        // A component takes only whole characters, so a piece never ends before a continuation byte.
        let end = at + PIECE_BYTES;
        while (((bytes[end] ?? 0) & 0xc0) === 0x80) end++;
        last = bytes.subarray(at, end);
      }
    }
    return this.#call(operation, last ?? NOTHING, snapshot);
  }

  /** The partitions that the last answer left out. */
  *pieces(): Generator<unknown[]> {
    for (let piece; (piece = this.ask("more") as unknown[]).length > 0;) yield piece;
  }

  /** The last answer, with the partitions that it left out. */
  complete(head: unknown): unknown {
    for (const piece of this.pieces())
      (head as { partitions: unknown[] }).partitions.push(...piece);
    return head;
  }

  free(): void {
    try {
      this.#dispatcher?.free();
    } catch (thrown) {
      // A trap leaves it borrowed for good. Trying still takes it from the garbage collector.
      if (!this.#trap) throw thrown;
    }
    this.#dispatcher = undefined;
  }

  #call(operation: string, input: Uint8Array, document?: unknown): unknown {
    if (this.#trap) throw this.#trap;
    if (!this.#dispatcher) throw new Error("this Scheduler has been freed");
    try {
      return this.#dispatcher.call(operation, input);
    } catch (thrown) {
      const error = toError(thrown, document);
      if (error instanceof Trap) {
        this.#trap = error;
        this.free();
      }
      throw error;
    }
  }
}
