import instantiate, { initSync, type InitInput } from "./generated/module.js";

/** The `.wasm` file: its URL, a `Response`, its bytes or a `WebAssembly.Module`, or a promise. */
export type WasmSource = string | object;

let loaded = false;
let loading: Promise<void> | undefined;
let readOwnFile: (() => Uint8Array) | undefined;

/**
 * Loads the WebAssembly module, by default from beside this file. Await it once in a page or a
 * worker before any other call. In Node only a bundle needs it, to give `source`.
 */
export async function init(source?: WasmSource): Promise<void> {
  if (loaded || (readOwnFile && source === undefined)) return ensureLoaded();
  const given = source === undefined ? undefined : { module_or_path: source as InitInput };
  loading ??= instantiate(given).then(
    () => void (loaded = true),
    (cause: unknown) => {
      loading = undefined;
      throw notLoaded(cause);
    },
  );
  await loading;
}

export function loadOnDemand(read: () => Uint8Array): void {
  readOwnFile = read;
}

export function ensureLoaded(): void {
  if (loaded) return;
  if (!readOwnFile) throw new Error("lakepress is not loaded yet: `await init()` first");
  try {
    initSync({ module: readOwnFile() });
  } catch (cause) {
    throw notLoaded(cause);
  }
  loaded = true;
}

function notLoaded(cause: unknown): Error {
  const advice = "in a bundle, give `lakepress/lakepress.wasm` to `init`";
  return new Error(`lakepress could not load its .wasm file: ${String(cause)}; ${advice}`, {
    cause,
  });
}
