// Callers' values as the module takes them. Nothing is rounded or dropped on the way.

import { LakepressError } from "./error.js";

/** Far deeper than any document, so that only a cycle gets here. */
const MAX_DEPTH = 32;
const PARTITIONS_A_PART = 500;
const MAX_ID = 2n ** 64n - 1n;

/** JSON text for a document. A string is taken to be that already. */
export function encode(document: unknown): string {
  if (typeof document === "string") return document;
  return isPlain(document, 0) ? JSON.stringify(document) : encodeExactly(document, "", 0);
}

/** A snapshot's JSON text in parts, since all of it may be longer than a string can be. */
export function* encodeSnapshot(snapshot: unknown): Generator<string> {
  const { partitions, ...rest } = isRecord(snapshot) ? snapshot : {};
  if (!Array.isArray(partitions) || partitions.length <= PARTITIONS_A_PART) {
    yield encode(snapshot);
    return;
  }
  yield encode({ ...rest, partitions: [] }).slice(0, -"]}".length);
  for (let first = 0; first < partitions.length; first += PARTITIONS_A_PART) {
    const part: unknown[] = partitions.slice(first, first + PARTITIONS_A_PART);
    const exactly = (item: unknown, at: number) =>
      encodeExactly(item, `partitions[${first + at}]`, 2);
    const items = isPlain(part, 1)
      ? JSON.stringify(part).slice(1, -1)
      : Array.from(part, exactly).join();
    yield first === 0 ? items : `,${items}`;
  }
  yield "]}";
}

/** An id that is an argument of its own. */
export function id(value: unknown, path: string): bigint {
  const exact =
    typeof value === "bigint" ||
    Number.isSafeInteger(value) ||
    (typeof value === "string" && /^\d{1,20}$/.test(value));
  const whole = exact ? BigInt(value as bigint | number | string) : -1n;
  if (whole >= 0n && whole <= MAX_ID) return whole;
  const expected = "a whole number from 0 to 2^64 - 1 (from 2^53 up, as a string or a bigint)";
  throw new LakepressError("shape", path, `expected ${expected}, found ${describe(value)}`);
}

/** A time that is an argument of its own. */
export function time(value: number, path = "now_ms"): number {
  if (Number.isSafeInteger(value) && value >= 0) return value;
  const cause = `expected whole milliseconds from 0 to 2^53 - 1, found ${describe(value)}`;
  throw new LakepressError("invalid_value", path, cause);
}

/** Whether `JSON.stringify`, which is far faster without a replacer, would keep all of it. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value === "boolean" || value === null) return true;
  if (depth > MAX_DEPTH) return false;
  if (Array.isArray(value)) {
    for (const item of value) if (!isPlain(item, depth + 1)) return false;
    return true;
  }
  if (!isRecord(value)) return false;
  for (const key in value) {
    const field = value[key];
    if (field !== undefined && !isPlain(field, depth + 1)) return false;
  }
  return true;
}

function encodeExactly(value: unknown, path: string, depth: number): string {
  if (depth > MAX_DEPTH) {
    throw new LakepressError("too_large", path, `nested over ${MAX_DEPTH} deep, or in a cycle`);
  }
  if (typeof value === "bigint") return value.toString();
  if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return `${value}`;
  // As a float it still serves as a score, but no longer passes for the id that it is close to.
  if (typeof value === "number" && Number.isFinite(value)) return value.toExponential();
  if (typeof value === "number") {
    throw new LakepressError("invalid_value", path, `expected a finite number, found ${value}`);
  }
  // Half a character, as left by cutting a message short, must not cost a host its event.
  if (typeof value === "string") return JSON.stringify(value.toWellFormed());
  if (typeof value === "boolean" || value === null) return `${value}`;
  if (Array.isArray(value)) {
    const items = Array.from(value, (item, at) => encodeExactly(item, `${path}[${at}]`, depth + 1));
    return `[${items.join()}]`;
  }
  if (!isRecord(value)) {
    throw new LakepressError("shape", path, `expected plain data, found ${describe(value)}`);
  }
  const given = Object.entries(value).filter(([, field]) => field !== undefined);
  const fields = given.map(([key, field]) => {
    const text = encodeExactly(field, path ? `${path}.${key}` : key, depth + 1);
    return `${JSON.stringify(key)}:${text}`;
  });
  return `{${fields.join()}}`;
}

/** Not a `Map`, a `Date` or an instance of a class, whose contents JSON may lose or reword. */
function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const parent = Object.getPrototypeOf(value) as object | null;
  // The last test finds `Object.prototype` of another realm, such as a frame.
  return parent === Object.prototype || parent === null || Object.hasOwn(parent, "isPrototypeOf");
}

function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (typeof value === "bigint") return `the bigint ${value}n`;
  if (Object(value) !== value) return String(value);
  const type = (value as Partial<object>).constructor?.name ?? "Object";
  return type === "Object" && !isRecord(value) ? "inherited fields" : `a value of type ${type}`;
}
