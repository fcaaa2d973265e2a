import type { ErrorCode } from "./generated/types.js";

/** Input that was refused. Whatever refused it is unchanged, and can be used again. */
export class LakepressError extends Error {
  override readonly name = "LakepressError";
  /** The kind of fault. */
  readonly code: ErrorCode;
  /** The field, such as `partitions[3].scores.max`. Empty for the whole input. */
  readonly path: string;
  /** What is wrong: `message` without the place. */
  readonly detail: string;
  /** The line and column, from 1, if the input was JSON text. */
  readonly position: readonly [line: number, column: number] | undefined;

  constructor(code: ErrorCode, path: string, detail: string, position?: readonly [number, number]) {
    const place = position ? `line ${position[0]}, column ${position[1]}: ` : "";
    super(`${place}${path ? `${path}: ` : ""}${detail}`);
    this.code = code;
    this.path = path;
    this.detail = detail;
    this.position = position;
  }
}

/** The module stopped in the middle of a call, so what it was working on is lost. */
export class Trap extends Error {
  constructor(cause: unknown) {
    const likely = "most likely it ran out of memory, or a policy of your own panicked";
    super(`lakepress stopped: ${likely}; restore a snapshot in a new process or worker`, { cause });
  }
}

/** What a module throws for bad input. */
export interface Refusal {
  code: ErrorCode;
  path: string;
  message: string;
  position: [number, number] | null;
}

/** What the module threw about `input`, as an `Error`. */
export function toError(thrown: unknown, input: unknown): Error {
  if (thrown instanceof WebAssembly.RuntimeError) return new Trap(thrown);
  if (thrown instanceof Error) return thrown;
  const { code, path, message, position } = thrown as Refusal;
  // A position in text that the caller never saw would mislead.
  const seen = typeof input === "string" && position ? position : undefined;
  const isWord = code === "syntax" && typeof input === "string" && /^[a-z]/i.test(input);
  const hint = isWord ? "; a string is read as JSON text, so give an object instead" : "";
  return new LakepressError(code, path, message + hint, seen);
}
