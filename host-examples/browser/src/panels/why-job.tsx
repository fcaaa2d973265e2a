// One job, at any stage of its life.
import type { Explanation, JobRecord, Stage } from "../../generated/protocol";
import { act } from "../control";
import { Ask, Facts, type SideProps } from "../parts";
import { playing } from "../state";
import { capitalised, clock, count } from "../words";
import { Verdict } from "./why-partition";

const STAGES: Record<Stage, string> = {
  not_begun: "Not begun",
  running: "Running",
  leftover: "Left over",
  visible: "Visible",
  aborted: "Aborted",
  ended: "Ended",
};

type Props = SideProps & { job: JobRecord; partition: Explanation | null };

export function JobWhy(props: Props) {
  const { job, side, index } = props;
  const at = (ms: number | null) => ms !== null && clock(ms + side.clock_offset_ms, true);
  return (
    <>
      <div class="subject">
        <h2>job {job.txn}</h2>
        <span class="status">{STAGES[job.stage]}</span>
      </div>
      <Standing {...props} />
      {job.error && <pre>{job.error}</pre>}
      <Facts
        facts={[
          [
            "Partition",
            <Ask about={{ partition: job.partition }} side={index}>
              {job.name}
            </Ask>,
          ],
          [job.stage === "not_begun" ? "Begins" : "Began", at(job.started_ms)],
          ["Committed", at(job.committed_ms)],
          [STAGES[job.stage], at(job.finished_ms)],
        ]}
      />
      {job.tasks.length > 0 && <h3>Tasks</h3>}
      <ul class="rows">
        {job.tasks.map(({ node, tablets, state }) => (
          <li key={node}>
            <Ask about={{ node }} side={index}>
              node {node}
            </Ask>
            {count(tablets.length, "tablet")}, {state}
            {state === "pending" && side.metrics && (
              <button
                type="button"
                class="small"
                aria-label={`Fail the task on node ${node}`}
                disabled={playing.value}
                onClick={() => act({ intervene: { fail_task: { txn: job.txn, node } } }, index)}
              >
                Fail
              </button>
            )}
          </li>
        ))}
      </ul>
    </>
  );
}

function Standing(props: Props) {
  const { job, partition } = props;
  if (job.stage === "running" && partition?.job) return <Verdict {...props} it={partition} />;
  const words: Partial<Record<Stage, string>> = {
    not_begun: "at this moment it has not begun",
    running: "the next cycle ends it",
    leftover:
      "the leader that began it is gone, and its transaction is still open. The new leader cannot finish it, and waits for it to end",
  };
  return <p class="summary">{capitalised(job.outcome ?? words[job.stage] ?? "")}.</p>;
}
