import { encode } from "./encode.js";
import { toError } from "./error.js";
import { ensureLoaded } from "./load.js";

// wasm-bindgen would copy a string one character at a time.
const encoder = new TextEncoder();

/** Calls the module with `document` as text, and throws its refusal as an `Error`. */
export function call<T>(document: unknown, send: (text: Uint8Array) => T): T {
  ensureLoaded();
  const text = encoder.encode(encode(document));
  try {
    return send(text);
  } catch (thrown) {
    throw toError(thrown, document);
  }
}

/** `call`, for a function that answers with a document. */
export function ask(document: unknown, send: (text: Uint8Array) => string): unknown {
  return JSON.parse(call(document, send));
}
