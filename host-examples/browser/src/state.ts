// All that the page remembers. The run itself lives in the worker.
import { signal } from "@preact/signals";
import type {
  About,
  Breakpoints,
  Frame,
  Page,
  Panel,
  PartitionId,
  Selection,
} from "../generated/protocol";

export type Catalog = [id: PartitionId, name: string][];
export type Dialog = "stories" | "open" | "share" | "keys" | "snapshot";

/** The open run and its latest frame, with each side's partitions. */
export interface Shown {
  about: About;
  frame: Frame;
  catalogs: { key: number; partitions: Catalog }[];
}

export const NO_BREAKPOINTS: Breakpoints = {
  abort: false,
  start: null,
  score_above: null,
  law: true,
};

export const shown = signal<Shown | null>(null);
export const playing = signal(false);
export const speed = signal(10);
export const page = signal<Page>("cluster");
export const panel = signal<Panel>("why");
export const dialog = signal<Dialog | null>(null);
/** The side that the panels are about: 0 for the original, 1 for the fork. */
export const side = signal(0);
export const selected = signal<Selection | null>(null);
export const query = signal("");
export const breakpoints = signal(NO_BREAKPOINTS);
/** Counts the answers that the user has asked for. Each is brought into view. */
export const answers = signal(0);
export const error = signal<string | null>(null);
/** Whether the worker has yet to answer something that the user did. */
export const pending = signal(true);
