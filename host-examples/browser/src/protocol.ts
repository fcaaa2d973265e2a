// What the page and the worker's module say to each other. `engine/src` documents the fields.
import type {
  Decisions,
  Explanation,
  FullJobTask,
  Id,
  Slots,
  Status,
  Task,
} from "../../../bindings/js/ts/generated/types";

export type { Decisions, Explanation, Id, Status, Task };

export type Changes = Record<string, string | number | boolean>;

export interface FaultKind {
  kind: string;
  node?: number;
  group?: string | null;
  factor?: number;
  segments?: number;
  leftovers_last_s?: number;
}

export type Intervention =
  | { fault: { fault: FaultKind; for_s?: number | null } }
  | { heal: { node?: number | null } }
  | { fail_task: { txn: Id; node: Id } }
  | { configure: Changes }
  | { manual: { partition: Id } };

export type Act = { intervene: Intervention } | { fork: Changes };

export interface Entry {
  at_ms: number;
  act: Act;
  side?: number;
}

export interface Plan {
  lakepress_debugger: 1;
  story?: string;
  seed?: string;
  preset?: string;
  script?: Entry[];
  at_ms?: number;
}

export interface Breakpoints {
  abort: boolean;
  start: Id | null;
  score_above: number | null;
  law: boolean;
}

export type Command =
  | "pause"
  | "step"
  | "step_back"
  | "next_decision"
  | { play: number }
  | { seek: number }
  | { act: { act: Act; side?: number } }
  | { undo: number }
  | { breakpoints: Breakpoints };

export type Page = "cluster" | "jobs" | "cycle" | "diagnosis";
export type Selection = { partition: Id } | { job: Id } | { node: Id };

export interface View {
  page: Page;
  playing: boolean;
  side: number;
  selected: Selection | null;
  query: string;
  catalogs: number[];
}

export interface About {
  kind: "scenario" | "snapshot" | "trace" | "exports";
  story: string | null;
  title: string;
  description: string;
  seed: string;
  preset: string;
  duration_ms: number;
  groups: string[];
  report: Report | null;
  presets: string[];
  scenarios: string[];
}

export interface Report {
  cluster: {
    version: string;
    now: string | null;
    nodes: number;
    nodes_alive: number;
    slots_used: number;
    slots_limit: number;
  };
  findings: Finding[];
  warnings: string[];
  missing: { sql: string; effect: string }[];
  assumptions: string[];
}

export interface Finding {
  code: string;
  severity: "note" | "warning" | "critical";
  title: string;
  evidence: string[];
  advice: string;
  sql: string[];
  fe_conf: string[];
  partitions: Id[];
}

export interface Frame {
  now_ms: number;
  over: boolean;
  busy: boolean;
  stop: { at_ms: number; side: number; partition: Id | null; message: string } | null;
  script: Entry[];
  difference: { at_ms: number; only: Action[][] } | null;
  troubles: { at_ms: number; message: string; breaks_law: boolean }[];
  matches: { pick: Selection; label: string }[];
  settings: Setting[];
  sides: [Side, ...Side[]];
}

export interface Action {
  verb: string;
  partition: Id;
  name: string;
}

export interface Setting {
  key: string;
  value: Changes[string];
  meaning: string;
  choices: string[];
}

export type Catalog = [id: Id, name: string][];

export interface Side {
  preset: string;
  clock_offset_ms: number;
  threshold: number;
  slowdown: number | null;
  gate: string | null;
  slots: Slots;
  metrics: Metrics | null;
  faults: (FaultKind & { start_s: number; stop_s: number | null })[];
  map: {
    key: number;
    catalog: Catalog | null;
    scores: number[];
    statuses: number[];
    counts: [Status, number][];
  };
  series: Record<"at_ms" | "highest" | "mean" | "threshold" | "used" | "limit", number[]> &
    Record<"selected" | "slowdown", (number | null)[]>;
  nodes: Lane[];
  jobs: { running_count: number; running: Life[]; failed: Life[]; succeeded: Life[] } | null;
  cycle: { queue: Explanation[]; polls: Decisions[]; meanings: Record<string, string> } | null;
  why: { partition: Explanation | null; job: Life | null; waiting: Explanation[] } | null;
}

export interface Metrics {
  mean_score: number;
  p99_score: number;
  peak_score: number;
  slowdown_seconds: number;
  bytes_rewritten: number;
  bytes_wasted: number;
  utilization: number;
  longest_wait_seconds: number;
  jobs_started: number;
  jobs_failed: number;
}

export interface Lane {
  id: Id;
  dead: boolean;
  slots: number;
  tasks: { txn: Id; partition: Id; name: string; tablets: number; queued: boolean }[];
  truth: { down: boolean; silent: boolean; slowness: number; threads: number; busy: number } | null;
}

export interface Life {
  txn: Id;
  partition: Id;
  name: string;
  started_ms: number;
  committed_ms: number | null;
  finished_ms: number | null;
  failed: boolean;
  outcome: string | null;
  error: string | null;
  tasks: FullJobTask[];
}
