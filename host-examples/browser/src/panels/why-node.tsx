// One node, and the jobs that wait for it.
import type { Explanation, Lane } from "../../generated/protocol";
import { Ask, Facts, type SideProps } from "../parts";
import { ailment } from "../views/nodes";
import { capitalised, count, number } from "../words";
import { NodeButtons } from "./interfere";

export function NodeWhy({
  lane,
  waiting,
  side,
  index,
}: SideProps & { lane: Lane; waiting: Explanation[] }) {
  const { simulated } = lane;
  return (
    <>
      <div class="subject">
        <h2>node {lane.id}</h2>
        <span class="status">{capitalised(ailment(lane) ?? "healthy")}</span>
      </div>
      <p class="summary">
        {lane.slots
          ? `Its tasks hold ${number(lane.slots)} of the ${count(side.slots.used, "slot")} in use.`
          : "It has no unanswered task."}
      </p>
      <Facts
        facts={[
          ["The scheduler thinks it", lane.dead ? "dead" : "alive"],
          ["Threads reported", lane.threads],
          ["Threads busy", simulated && `${simulated.busy} of ${simulated.threads}`],
        ]}
      />
      {simulated && <NodeButtons node={lane.id} />}
      {waiting.length > 0 && <h3>Who has waited longest for it</h3>}
      <ul class="waiting">
        {waiting.map(({ partition, name, summary, job }) => (
          <li key={partition}>
            <Ask about={job?.txn == null ? { partition } : { job: job.txn }} side={index}>
              {name ?? `partition ${partition}`}
            </Ask>
            <p>{summary}</p>
          </li>
        ))}
      </ul>
    </>
  );
}
