// Small pieces that many views share.
import { TriangleAlert } from "lucide-preact";
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { seek, select } from "./control";
import type {
  Frame,
  PartitionId,
  ScriptEntry,
  Selection,
  Side,
  Status,
} from "../generated/protocol";
import type { Catalog, Shown } from "./state";

/** What a view of one side is drawn from. */
export interface SideProps extends Shown {
  side: Side;
  index: number;
  catalog: Catalog;
}

export function sideProps(shown: Shown, wanted: number): SideProps {
  const index = wanted < shown.frame.sides.length ? wanted : 0;
  const side = shown.frame.sides[index] ?? shown.frame.sides[0];
  return { ...shown, side, index, catalog: shown.catalogs[index]?.partitions ?? [] };
}

export const forkOf = (frame: Frame): ScriptEntry | undefined =>
  frame.script.find(({ act }) => !("intervene" in act));

/** Where the present state of one side comes from. */
export function originOf(
  { about, frame }: Shown,
  side: number,
): "recorded" | "as given" | "simulated" {
  if (side > 0 || about.kind === "scenario") return "simulated";
  if (about.kind === "trace") return "recorded";
  const isChanged = frame.script.some((it) => !it.at_ms && "intervene" in it.act && it.side !== 1);
  return frame.now_ms || isChanged ? "simulated" : "as given";
}

export const nameOf = (catalog: Catalog, id: PartitionId): string =>
  catalog.find(([it]) => it === id)?.[1] ?? `partition ${id}`;

export const countOf = (side: Side, ...statuses: Status[]): number =>
  side.map.counts.reduce(
    (sum, [status, count]) => sum + (statuses.includes(status) ? count : 0),
    0,
  );

export const highestOf = (side: Side): number =>
  side.map.scores.reduce((highest, score) => Math.max(highest, score), 0);

/** Each status has a shape on a 12 by 12 grid, so that none relies on colour. */
export const STATUSES: Record<Status, { label: string; shape: string }> = {
  running: { label: "Running", shape: "M4 2.8L9.4 6L4 9.2Z" },
  would_start: { label: "Starting", shape: "M5.3 3h1.4v2.3H9v1.4H6.7V9H5.3V6.7H3V5.3h2.3Z" },
  waiting_for_slots: { label: "Queued", shape: "M4.7 6a1.3 1.3 0 1 0 2.6 0a1.3 1.3 0 1 0-2.6 0" },
  cooling_down: { label: "Cooling down", shape: "M3.9 3.5h1.4v5H3.9ZM6.7 3.5h1.4v5H6.7Z" },
  blocked: {
    label: "Blocked",
    shape: "M4.2 3.3L6 5.1L7.8 3.3l.9.9L6.9 6l1.8 1.8l-.9.9L6 6.9L4.2 8.7l-.9-.9L5.1 6L3.3 4.2Z",
  },
  disabled: { label: "Disabled", shape: "M8.5 2.5l1 1l-6 6l-1-1Z" },
  dropped: { label: "Dropped", shape: "M3 5.3h6v1.4H3Z" },
  below_threshold: { label: "Not due", shape: "" },
};

export function Mark({ status }: { status: Status }) {
  return (
    <svg class={`mark ${status}`} viewBox="0 0 12 12" aria-hidden="true">
      <rect width="12" height="12" rx="2.5" />
      <path d={STATUSES[status].shape} />
    </svg>
  );
}

export function Card(props: {
  title: string;
  note?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}) {
  return (
    <div class={`card ${props.class ?? ""}`} role="group" aria-label={props.title}>
      <div class="card-head">
        <h2>{props.title}</h2>
        {props.note && <div class="note">{props.note}</div>}
      </div>
      {props.children}
    </div>
  );
}

/** A name that asks why, at this moment or at `atMs`. */
export function Ask(props: {
  about: Selection;
  side: number;
  atMs?: number;
  children: ComponentChildren;
}) {
  const ask = () => {
    if (props.atMs !== undefined) seek(props.atMs);
    select(props.about, props.side);
  };
  return (
    <button type="button" class="link" onClick={ask}>
      {props.children}
    </button>
  );
}

export function Notice(props: {
  bad?: boolean;
  icon?: ComponentChildren;
  action?: [label: string, run: () => void];
  children: ComponentChildren;
}) {
  return (
    <div class={props.bad ? "notice bad" : "notice"}>
      {props.icon ?? <TriangleAlert />}
      <div>{props.children}</div>
      {props.action && (
        <button type="button" class="small" onClick={props.action[1]}>
          {props.action[0]}
        </button>
      )}
    </div>
  );
}

export function Facts({ facts }: { facts: [string, ComponentChildren][] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value !== null && value !== undefined && value !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Points({ lines }: { lines: string[] }) {
  return (
    <ul class="points">
      {lines.map((line, place) => (
        <li key={place}>{line}</li>
      ))}
    </ul>
  );
}

export function Choices<T extends string | number>(props: {
  label: string;
  class: string;
  options: [T, string][];
  value: T;
  onChange: (value: T) => void;
}) {
  return (
    <div class={props.class} role="group" aria-label={props.label}>
      {props.options.map(([value, label]) => (
        <button
          type="button"
          key={value}
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

/** A form whose handler reads its fields by name. */
export function Form(props: {
  label: string;
  titled?: boolean;
  onSubmit: (field: (name: string) => string) => void;
  children: ComponentChildren;
}) {
  return (
    <form
      aria-label={props.label}
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget, event.submitter);
        props.onSubmit((name) => (data.get(name) as string | null) ?? "");
      }}
    >
      {props.titled && <h2>{props.label}</h2>}
      {props.children}
    </form>
  );
}

export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      const { width = 0, height = 0 } = entry?.contentRect ?? {};
      setSize({ width: Math.floor(width), height: Math.floor(height) });
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

export const percent = (part: number, whole: number): string =>
  `${whole > 0 ? Math.min(100, Math.max(0, (100 * part) / whole)) : 0}%`;
