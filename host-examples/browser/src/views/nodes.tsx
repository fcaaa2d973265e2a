// A lane for each node, with the tasks that it has not answered.
import { select } from "../control";
import { Ask, Card, percent, type SideProps } from "../parts";
import type { Lane } from "../../generated/protocol";
import { count, limitOf, number } from "../words";

const LANES_SHOWN = 48;
/** The share of a lane from which a task has room for its name. */
const NAMED_FROM = 0.1;

/** What is wrong with a node, if anything. */
export function ailment({ dead, simulated }: Lane): string | null {
  if (dead || simulated?.down) return dead ? "dead" : "down";
  if (simulated?.silent) return "silent";
  return simulated && simulated.slowness > 1 ? `${number(simulated.slowness)}× slower` : null;
}

/** The tasks that are too many to draw one by one. */
function Rest({ lane, room }: { lane: Lane; room: number }) {
  const slots = lane.tasks.reduce((rest, { tablets }) => rest - tablets, lane.slots);
  if (!slots) return null;
  return (
    <span class="task queued" style={{ width: percent(slots, room) }}>
      {count(slots, "more slot")}
    </span>
  );
}

export function Nodes({ side, index, frame }: SideProps) {
  const shown =
    side.nodes.length > LANES_SHOWN
      ? side.nodes.toSorted((a, b) => b.slots - a.slots).slice(0, LANES_SHOWN)
      : side.nodes;
  const fairShare = (limitOf(side.slots) ?? 0) / side.nodes.length;
  const busiest = Math.max(...frame.sides.flatMap(({ nodes }) => nodes.map(({ slots }) => slots)));
  const room = Math.max(1, 2 * fairShare, busiest);
  const legend = (
    <ul class="legend">
      {shown.length < side.nodes.length && <li>The busiest of {number(side.nodes.length)}</li>}
      <li>
        <span class="task" /> Working
      </li>
      <li>
        <span class="task queued" /> Waiting for a thread
      </li>
    </ul>
  );
  return (
    <Card title="Nodes" class="nodes" note={legend}>
      <ul class={shown.length > 12 ? "lanes many" : "lanes"}>
        {shown.map((lane) => (
          <li key={lane.id}>
            <Ask about={{ node: lane.id }} side={index}>
              node {lane.id}
            </Ask>
            {/* The keyboard reaches these jobs through their node. */}
            <div class="lane" aria-hidden="true">
              {lane.tasks.map(({ txn, name, tablets, progress }, place) => (
                <span
                  key={place}
                  class={progress === "queued" ? "task queued" : "task"}
                  style={{ width: percent(tablets, room) }}
                  title={`Job ${txn}: ${count(tablets, "tablet")} of ${name}`}
                  onPointerDown={() => select({ job: txn }, index)}
                >
                  {tablets / room > NAMED_FROM && name}
                </span>
              ))}
              <Rest lane={lane} room={room} />
            </div>
            <span class="load">
              {ailment(lane) && <span class="badge bad">{ailment(lane)}</span>}{" "}
              {count(lane.slots, "slot")}
              {lane.threads !== null && (
                <span class="threads">, {count(lane.threads, "thread")}</span>
              )}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
