// Numbers and the user's own acts, in words.
import type {
  Act,
  FaultKind,
  Intervention,
  Settings,
  Slots,
  WindowState,
} from "../generated/protocol";

export const SIDE_NAMES = ["Original", "Fork"];

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const number = (value: number): string => numbers.format(value);

export const count = (value: number, noun: string): string =>
  `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A time in the run: `6:05`, `1:06:05`, or with tenths `6:05.2`. */
export function clock(ms: number, tenths = false): string {
  const seconds = Math.floor(Math.abs(ms) / 1_000);
  const [hours, minutes] = [Math.floor(seconds / 3_600), Math.floor(seconds / 60) % 60];
  const two = (part: number) => String(part).padStart(2, "0");
  const whole = `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
  return `${ms < 0 ? "−" : ""}${whole}${tenths ? `.${Math.floor(Math.abs(ms) / 100) % 10}` : ""}`;
}

export function span(ms: number): string {
  if (ms < 1_000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${number(ms / 1_000)} s`;
  return ms < 3_600_000 ? `${number(ms / 60_000)} min` : `${number(ms / 3_600_000)} h`;
}

export function bytes(value: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, value)) / 3));
  return `${number(value / 1_000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** The limit on slots, unless the policy has none. */
export const limitOf = ({ limit }: Pick<Slots, "limit">): number | null =>
  limit < Number.MAX_SAFE_INTEGER ? limit : null;

export const slotsUsed = (slots: Slots): string =>
  limitOf(slots) === null
    ? `${number(slots.used)}, with no limit`
    : `${number(slots.used)} of ${number(slots.limit)}`;

export function windowState({ text, is_open, changes_in_ms }: WindowState): string {
  const lasting = changes_in_ms === null ? "" : ` for ${span(changes_in_ms)}`;
  return `${is_open ? "Open" : "Closed"}${lasting} (${text})`;
}

/** Why more slots can be in use than the limit, if they are. */
export const overshoot = ({ used, limit }: Pick<Slots, "used" | "limit">): string | null =>
  used > limit
    ? `${number(used - limit)} over the limit: a job starts while one slot is free and takes one for each tablet, and a limit that falls stops no job.`
    : null;

const changes = (changed: Settings): string =>
  Object.entries(changed)
    .map(([key, value]) => `${key} = ${String(value)}`)
    .join(", ");

export function fault(it: FaultKind): string {
  if (it.kind === "node_outage") return `Node ${it.node} goes down`;
  if (it.kind === "slow_node") return `Node ${it.node} is ${it.factor}× slower`;
  if (it.kind === "leader_restart") return "The leader restarts";
  const what =
    it.kind === "load_burst" ? `A burst of ${it.segments} loads` : it.kind.replaceAll("_", " ");
  const [node, group] = ["node" in it ? ` ${it.node}` : "", "group" in it && it.group];
  return `${capitalised(what)}${node}${group ? ` in ${group}` : ""}`;
}

function intervention(it: Intervention): string {
  if ("fault" in it) return fault(it.fault.fault);
  if ("heal" in it) return it.heal.node === null ? "All faults end" : `Node ${it.heal.node} heals`;
  if ("configure" in it) return `Set ${changes(it.configure)}`;
  if ("manual" in it) return `Compact partition ${it.manual.partition} on request`;
  if ("table_options" in it) return `Table ${it.table_options.table} gets new options`;
  if ("prioritize" in it)
    return `Table ${it.prioritize.table} gets priority ${it.prioritize.priority}`;
  if ("abort_leftover" in it) return `Transaction ${it.abort_leftover.txn} is aborted`;
  return `Job ${it.fail_task.txn} fails on node ${it.fail_task.node}`;
}

/** What sets a fork apart from the original. */
export function forkChange(act: Act): string {
  if ("fork" in act) return changes(act.fork);
  const it = "try" in act ? act.try.intervention : act.intervene;
  return "configure" in it ? changes(it.configure) : intervention(it).toLowerCase();
}

export const action = (act: Act): string =>
  "intervene" in act ? intervention(act.intervene) : `Fork: ${forkChange(act)}`;
