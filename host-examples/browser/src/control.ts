// What the user can do, sent to the worker in order.
import { batch, effect } from "@preact/signals";
import type {
  About,
  Act,
  Breakpoints,
  Command,
  Frame,
  NodeId,
  Selection,
  Trial,
  View,
} from "../generated/protocol";
import { call } from "./engine";
import * as state from "./state";

export const SPEEDS = [1, 3, 10, 30, 100, 300];
/** A frame is asked for no more often than this. */
const TICK_MS = 30;
/** After a stall, or in a hidden tab, time does not rush to catch up. */
const LONGEST_TICK_MS = 250;
/** A remedy's fork is run this far at once, so that there is a result to read. */
const TRIAL_MS = 300_000;

interface Errand {
  /** Of errands of one kind in a row, only the last is run. It may interrupt a long seek. */
  kind?: "look" | "seek" | "pause" | "open";
  run: () => Promise<void>;
}

const errands: Errand[] = [];
let working = false;
/** Pressing play at a breakpoint first brings a frame that still shows it. */
let playedSinceStop = false;

const latest = (): Frame | undefined => state.shown.peek()?.frame;

function enqueue(errand: Errand): void {
  if (errand.kind && errands.at(-1)?.kind === errand.kind) errands.pop();
  errands.push(errand);
  state.pending.value = true;
  void work();
}

async function work(): Promise<void> {
  if (working) return;
  working = true;
  for (;;) {
    const unfinished = latest()?.busy && !errands[0]?.kind;
    const errand = unfinished ? { run: () => advance(null) } : errands.shift();
    if (!errand) break;
    try {
      await errand.run();
    } catch (cause) {
      report("That did not work", cause);
      state.playing.value = false;
      if (unfinished) break;
    }
  }
  working = false;
  state.pending.value = false;
}

export function report(what: string, cause: unknown): void {
  state.error.value = `${what}: ${cause instanceof Error ? cause.message : String(cause)}`;
}

function view(): Omit<View, "catalogs"> {
  const { page, panel, playing, side, selected, query } = state;
  return {
    page: page.value,
    panel: panel.value,
    playing: playing.value,
    side: side.value,
    selected: selected.value,
    query: query.value,
  };
}

/** Sends a command and shows its frame. With `opened`, that frame is the first of a new run. */
async function advance(command: Command | null, opened?: About): Promise<void> {
  const before = opened ? { about: opened, catalogs: [] } : state.shown.peek();
  if (!before) return;
  const keys = before.catalogs.map(({ key }) => key);
  const frame = JSON.parse(await call("advance", command, { ...view(), catalogs: keys })) as Frame;
  const catalogs = frame.sides.map(({ map: { key, catalog } }, index) => ({
    key,
    partitions: catalog ?? before.catalogs[index]?.partitions ?? [],
  }));
  const hit = state.playing.peek() && playedSinceStop && frame.stop?.hits[0];
  batch(() => {
    state.shown.value = { about: before.about, frame, catalogs };
    if (frame.sides.length === 1) state.side.value = 0;
    if (frame.over) state.playing.value = false;
    if (hit) {
      state.playing.value = false;
      state.page.value = "cycle";
      state.side.value = hit.side;
      if (hit.partition !== null) state.selected.value = { partition: hit.partition };
    }
  });
}

function send(command: Command, kind?: Errand["kind"]): void {
  state.error.value = null;
  enqueue({ kind, run: () => advance(command) });
}

/** Opens a run. If that fails, the one that is open stays as it is. */
export function open(what: string, opening: () => Promise<string>, play: boolean): void {
  const run = async () => {
    const about = await opening().then(
      (text) => JSON.parse(text) as About,
      (cause) => report(`${what} could not be opened`, cause),
    );
    if (!about) return;
    batch(() => {
      state.playing.value = false;
      state.page.value = about.report ? "diagnosis" : "cluster";
      state.panel.value = "why";
      state.side.value = 0;
      state.selected.value = state.dialog.value = null;
      state.query.value = "";
      state.breakpoints.value = state.NO_BREAKPOINTS;
    });
    await advance({ breakpoints: state.NO_BREAKPOINTS }, about);
    if (play && !matchMedia("(prefers-reduced-motion: reduce)").matches) togglePlay();
  };
  state.error.value = null;
  enqueue({ kind: "open", run });
}

/** Runs `then` once all that was asked for so far is done. */
export function afterwards(then: () => void | Promise<void>): void {
  enqueue({ run: async () => then() });
}

export function pause(): void {
  if (!state.playing.peek()) return;
  state.playing.value = false;
  enqueue({ kind: "pause", run: () => advance("pause") });
}

export function togglePlay(): void {
  if (state.playing.peek()) return pause();
  if (latest()?.over) seek(0);
  playedSinceStop = false;
  state.playing.value = true;
}

export function changeSpeed(by: 1 | -1): void {
  state.speed.value = SPEEDS[SPEEDS.indexOf(state.speed.value) + by] ?? state.speed.value;
}

export function step(command: "step" | "step_back" | "next_decision"): void {
  pause();
  send(command);
}

export function seek(timeMs: number): void {
  pause();
  send({ seek: Math.max(0, Math.round(timeMs)) }, "seek");
}

export function showCycle(timeMs: number): void {
  seek(timeMs);
  state.page.value = "cycle";
}

/** Without a side, it is done to both. */
export function act(act: Act, side: number | null = null): void {
  send({ act: { act, side } });
}

/** The worker picks the task, since while playing the page's own picture is already out of date. */
export function failOldestTask(node: NodeId, side: number): void {
  send({ fail_oldest_task: { node, side } });
}

export function undo(id: number): void {
  send({ undo: id });
}

/** Forks the run at this moment. */
export function fork(change: Act): void {
  act(change);
  afterwards(() => void (state.error.peek() || showFork()));
}

/**
 * Forks the run with a remedy, in place of any earlier fork, or applies it `onFork` to the fork
 * that there is. Then runs both sides on. `choose` is asked once the worker has caught up.
 */
export function tryRemedy(
  choose: (frame: Frame) => Trial | null | undefined,
  onFork = false,
): void {
  pause();
  state.error.value = null;
  afterwards(async () => {
    const frame = latest();
    const trial = frame && choose(frame);
    if (!trial) throw new Error("after your changes, the scheduler has no remedy to try here");
    const act = onFork ? { intervene: trial.intervention } : { try: trial };
    await advance({ act: { act, side: onFork ? 1 : null } });
    showFork();
    await advance({ seek: frame.now_ms + TRIAL_MS });
  });
}

function showFork(): void {
  batch(() => {
    if (state.page.value === "diagnosis") state.page.value = "cluster";
    state.panel.value = "fork";
    state.answers.value++;
  });
}

export function setBreakpoints(changes: Partial<Breakpoints>): void {
  state.breakpoints.value = { ...state.breakpoints.value, ...changes };
  send({ breakpoints: state.breakpoints.value });
}

/** Time stops, so that the explanation can be read. */
export function select(selection: Selection, side: number = state.side.value): void {
  batch(() => {
    pause();
    state.selected.value = selection;
    state.side.value = side;
    state.panel.value = "why";
    state.query.value = "";
  });
  afterwards(() => void state.answers.value++);
}

export function start(): void {
  effect(() => {
    view();
    enqueue({ kind: "look", run: () => advance(null) });
  });
  let [lastTick, owedMs] = [0, 0];
  const tick = (now: number) => {
    requestAnimationFrame(tick);
    const frame = latest();
    if (!frame || working || now - lastTick < TICK_MS) return;
    const passedMs = Math.min(now - lastTick, LONGEST_TICK_MS);
    lastTick = now;
    owedMs = state.playing.peek() ? owedMs + passedMs * state.speed.peek() : 0;
    if (owedMs <= 0) return;
    const run = async () => {
      playedSinceStop = true;
      await advance({ play: frame.now_ms + Math.ceil(owedMs) });
      // A cycle is longer than a tick at low speeds, so the run may now be ahead.
      const movedMs = (latest()?.now_ms ?? 0) - frame.now_ms;
      owedMs = Math.max(Math.min(0, owedMs - movedMs), -1_000 * state.speed.peek());
    };
    errands.push({ run });
    void work();
  };
  requestAnimationFrame(tick);
}
