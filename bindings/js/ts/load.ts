import instantiate, { initSync, type InitInput } from "./generated/module.js";

/** The `.wasm` file: its URL, a `Response`, its bytes or a `WebAssembly.Module`, or a promise. */
export type WasmSource = string | object;

let loaded = false;
let loading: Promise<void> | undefined;

/**
 * Loads the WebAssembly module, by default from beside this file. Await it once in a page or a
 * worker before any other call. In Node it has nothing left to do.
 */
export async function init(source?: WasmSource): Promise<void> {
  if (loaded) return;
  const given = source === undefined ? undefined : { module_or_path: source as InitInput };
  loading ??= instantiate(given).then(
    () => void (loaded = true),
    (cause: unknown) => {
      loading = undefined;
      throw new Error(`lakepress could not load its .wasm file: ${String(cause)}`, { cause });
    },
  );
  await loading;
}

export function initNow(bytes: Uint8Array): void {
  initSync({ module: bytes });
  loaded = true;
}

export function ensureLoaded(): void {
  if (!loaded) throw new Error("lakepress is not loaded yet: `await init()` first");
}
