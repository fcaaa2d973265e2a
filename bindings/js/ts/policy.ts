// Runs a component from `cargo xtask component`. JavaScript cannot load components, but ours has no
// imports and needs one function, so its module is called directly, by the canonical ABI.

import { LakepressError, type Refusal } from "./error.js";

/** One scheduler behind the operations of the manual's `component.md`. */
export interface Dispatcher {
  call(operation: string, input: Uint8Array): unknown;
  free(): void;
}

declare const isPolicy: unique symbol;

/** A compiled policy of your own. Any number of schedulers can use it, each in its own memory. */
export interface Policy {
  readonly [isPolicy]: true;
}

const INTERFACE = "lakepress:core/compaction@0.1.0";
const CALL = `${INTERFACE}#[method]scheduler.call`;
const COMPONENT_HEADER = [0, 0x61, 0x73, 0x6d, 0x0d, 0, 1, 0];
const MODULE_SECTION = 1;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

/** Compiles the bytes of a component that `cargo xtask component` built. */
export async function loadPolicy(component: Uint8Array | ArrayBuffer): Promise<Policy> {
  for (const bytes of modulesOf(new Uint8Array(component))) {
    const module = await WebAssembly.compile(bytes).catch(() => undefined);
    if (module && WebAssembly.Module.exports(module).some(({ name }) => name === CALL)) {
      return module as Policy;
    }
  }
  const advice = "give the bytes of the file that `cargo xtask component` builds";
  throw new LakepressError(
    "invalid_value",
    "policy",
    `not a lakepress component of this release; ${advice}`,
  );
}

function* modulesOf(bytes: Uint8Array): Generator<Uint8Array<ArrayBuffer>> {
  if (COMPONENT_HEADER.some((byte, at) => bytes[at] !== byte)) return;
  for (let at = COMPONENT_HEADER.length; at < bytes.length;) {
    const section = bytes[at++];
    let size = 0;
    for (let weight = 1, byte = 0x80; byte >= 0x80; weight *= 0x80) {
      byte = bytes[at++] ?? 0;
      size += (byte & 0x7f) * weight;
    }
    if (section === MODULE_SECTION) yield bytes.slice(at, at + size);
    at += size;
  }
}

export function instantiate(policy: Policy): Dispatcher {
  if (!(policy instanceof WebAssembly.Module)) {
    throw new LakepressError("shape", "policy", "expected the awaited result of `loadPolicy`");
  }
  // An instance has one scheduler, whose address serves as its handle.
  const same = (address: number) => address;
  const handles = {
    "[resource-new]scheduler": same,
    "[resource-rep]scheduler": same,
    "[resource-drop]scheduler": same,
  };
  const { exports } = new WebAssembly.Instance(policy, { [`[export]${INTERFACE}`]: handles });
  const run = (name: string, ...parameters: (number | bigint)[]) =>
    (exports[name] as (...parameters: (number | bigint)[]) => number)(...parameters) >>> 0;

  // The buffer is replaced whenever the memory grows.
  const memory = (at: number, length: number) =>
    new Uint8Array((exports.memory as WebAssembly.Memory).buffer, at, length);
  const flag = (at: number) => memory(at, 1)[0] === 1;
  const word = (at: number) => new DataView(memory(0, 0).buffer).getUint32(at, true);
  const string = (at: number) => decoder.decode(memory(word(at), word(at + 4)));
  const give = (bytes: Uint8Array) => {
    const at = run("cabi_realloc", 0, 0, 1, bytes.length);
    memory(at, bytes.length).set(bytes);
    return [at, bytes.length];
  };

  /** Reads a result with `lift`, and then lets the module free it. */
  function invoke<T>(method: string, parameters: (number | bigint)[], lift: (at: number) => T): T {
    const at = run(`${INTERFACE}#${method}`, ...parameters);
    try {
      return lift(at);
    } finally {
      run(`cabi_post_${INTERFACE}#${method}`, at);
    }
  }
  const part = (at: number) => ({ text: string(at), isLast: flag(at + 8) });
  const partOrRefusal = (at: number) => {
    if (!flag(at)) return part(at + 4);
    const position = flag(at + 28) ? [word(at + 32), word(at + 36)] : null;
    // eslint-disable-next-line @typescript-eslint/only-throw-error -- as the built-in module does
    throw {
      code: string(at + 4),
      path: string(at + 12),
      message: string(at + 20),
      position,
    } as Refusal;
  };

  const scheduler = invoke("[static]scheduler.create", [...give(encoder.encode("{}")), 0n], (at) =>
    word(at + 4),
  );
  return {
    call(operation, input) {
      const parameters = [scheduler, ...give(encoder.encode(operation)), ...give(input)];
      let { text, isLast } = invoke("[method]scheduler.call", parameters, partOrRefusal);
      while (!isLast) {
        const next = invoke("[method]scheduler.rest", [scheduler], part);
        [text, isLast] = [text + next.text, next.isLast];
      }
      return operation === "trace" ? text : (JSON.parse(text) as unknown);
    },
    // The garbage collector takes the whole instance.
    free() {},
  };
}
