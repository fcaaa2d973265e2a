import { encode } from "./encode.js";
import { toError } from "./error.js";
import { ensureLoaded } from "./load.js";

// wasm-bindgen would copy a string one character at a time.
const encoder = new TextEncoder();

/** Throws the module's refusal, of `document` if there is one, as an `Error`. */
export function attempt<T>(work: () => T, document?: unknown): T {
  try {
    return work();
  } catch (thrown) {
    throw toError(thrown, document);
  }
}

/** Calls the module with `document` as text. */
export function call<T>(document: unknown, send: (text: Uint8Array) => T): T {
  ensureLoaded();
  const text = encoder.encode(encode(document));
  return attempt(() => send(text), document);
}

/** `call`, for a function that answers with a document. */
export function ask(document: unknown, send: (text: Uint8Array) => string): unknown {
  return JSON.parse(call(document, send));
}
