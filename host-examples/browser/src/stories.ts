// The gallery. Each story's scenario is the file of the same name in `stories/`.
import type { PartitionId } from "../generated/protocol";

/** What to ask about, and a moment at which the trouble is plain. */
export interface Question {
  label: string;
  partition: PartitionId;
  atMs: number;
}

export interface Story {
  name: string;
  title: string;
  text: string;
  opensAtMs: number;
  question?: Question;
}

export const STORIES: [Story, ...Story[]] = [
  {
    name: "hot-tablet",
    title: "The starved hot tablet",
    text: "In each clicks partition, one tablet of 32 takes every load. The queue is ordered by average score, so they wait at the back while that tablet climbs into the hundreds.",
    opensAtMs: 360_000,
    question: {
      label: "Why is clicks.p0 stuck?",
      partition: 0,
      atMs: 360_000,
    },
  },
  {
    name: "restart-gate",
    title: "The stuck restart gate",
    text: "The leader restarts at 3:00 and leaves transactions behind. Until the last one times out ten minutes later, nothing is compacted anywhere, though every node is idle.",
    opensAtMs: 150_000,
    question: {
      label: "Why does nothing start?",
      partition: 0,
      atMs: 360_000,
    },
  },
  {
    name: "failure-loop",
    title: "The failure loop",
    text: "From 2:00 every job of the damaged partitions fails. Their scores put them back at the head of the queue two seconds later, so ever more of the cluster's work is thrown away.",
    opensAtMs: 300_000,
    question: {
      label: "What happens to damaged.p0?",
      partition: 0,
      atMs: 300_000,
    },
  },
  {
    name: "slow-node",
    title: "The slow node",
    text: "At 2:00 node 2 becomes twelve times slower. Slots are counted for the whole cluster, so its queue comes to hold nearly all of them while the other nodes idle.",
    opensAtMs: 100_000,
    question: {
      label: "Why does orders.p0 wait?",
      partition: 0,
      atMs: 480_000,
    },
  },
  {
    name: "ten-thousand",
    title: "Ten thousand partitions",
    text: "A large cluster keeps up with ease, until a backfill writes to most of the daily partitions at 10:00. Watch the backlog drain.",
    opensAtMs: 540_000,
  },
];
