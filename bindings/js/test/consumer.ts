import { LakepressError, Scheduler, decide, explain, init, presets } from "lakepress";
import type { Decisions, ErrorCode, Event, Id, Snapshot, Status } from "lakepress";

await init();
const snapshot: Snapshot = {
  settings: { preset: "starrocks-3.5", lake_compaction_max_tasks: 8 },
  partitions: [{ id: 2n ** 60n, scores: [42, 9], tablets: [{ id: "1", node: 1 }] }],
};
const decisions: Decisions = decide(snapshot);
const scheduler = Scheduler.restore(new Scheduler({ preset: presets()[0] }).snapshot());
const events: Event[] = decisions.starts.map(({ partition, started_ms }) => ({
  began: { partition, started_ms, txn: 1 },
}));
scheduler.apply(events);

export const first: Id = decisions.starts[0].tasks[0].tablets[0];
export const status: Status = explain(snapshot, 7).status;
export const highest: number | undefined = explain(snapshot).partitions[0].scores?.max;
export const jobs: number = scheduler.snapshot().jobs.length;
export const code = (error: unknown): ErrorCode | null =>
  error instanceof LakepressError ? error.code : null;

// @ts-expect-error A partition needs an id.
decide({ partitions: [{ scores: 1 }] });
// @ts-expect-error No such setting.
decide({ settings: { lake_compaction_max_task: 8 } });
// @ts-expect-error No such preset.
decide({ settings: { preset: "starrocks-9" } });
// @ts-expect-error No such event.
scheduler.apply([{ finished: { txn: 1 } }]);
// @ts-expect-error An id may be a string.
export const narrow: number = decisions.starts[0].partition;
