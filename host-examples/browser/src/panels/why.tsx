// The core's explanation of a partition, a job or a node.
import { KeyRound, MousePointerClick } from "lucide-preact";
import { act, setBreakpoints } from "../control";
import { Ask, Facts, Mark, percent, STATUSES, type SideProps } from "../parts";
import type { Explanation, Lane, Life } from "../protocol";
import { breakpoints, playing, selected } from "../state";
import { ailment } from "../views/nodes";
import { capitalised, clock, count, number } from "../words";
import { NodeButtons } from "./interfere";

export function Why(props: SideProps) {
  const { why, nodes } = props.side;
  const selection = selected.value;
  if (!selection) return <Primer />;
  if (!why) return null;
  const lane = "node" in selection && nodes.find(({ id }) => id === selection.node);
  if (lane) return <NodeWhy {...props} lane={lane} waiting={why.waiting} />;
  if (why.job) return <JobWhy {...props} job={why.job} partition={why.partition} />;
  if (why.partition) return <PartitionWhy {...props} it={why.partition} />;
  const name = Object.entries(selection).flat().join(" ");
  return <p class="quiet">At this moment there is no {name}, or it ended too long ago.</p>;
}

function Primer() {
  return (
    <>
      <p class="invitation">
        <MousePointerClick />
        Click any partition, node or job, and the scheduler explains it.
      </p>
      <h2>How compaction works</h2>
      <ol class="primer">
        <li>
          Every load adds small files to a partition's <b>tablets</b>. A tablet's <b>score</b>{" "}
          counts them, and high scores slow queries down.
        </li>
        <li>
          From the <b>threshold</b> on, a partition is due and joins the <b>queue</b>.
        </li>
        <li>
          In each <b>cycle</b> the scheduler starts <b>jobs</b> from the head of the queue, while{" "}
          <b>slots</b> are free. Each tablet takes one slot.
        </li>
        <li>
          The <b>nodes</b> merge the files. Once all have answered, the job is committed and the
          score drops.
        </li>
      </ol>
    </>
  );
}

function Verdict({ it }: { it: Explanation }) {
  return (
    <div class="verdict" aria-live={playing.value ? "off" : "polite"}>
      <p class="summary">{it.summary}</p>
      {it.unblock && (
        <div class="unblock">
          <h3>
            <KeyRound /> What would move it on
          </h3>
          <p>{it.unblock}</p>
        </div>
      )}
    </div>
  );
}

function PartitionWhy({ it, side, index }: SideProps & { it: Explanation }) {
  const at = (ms: number) => clock(ms + side.clock_offset_ms, true);
  const job = (txn: Life["txn"]) => (
    <Ask about={{ job: txn }} side={index}>
      job {txn}
    </Ask>
  );
  const scores: [string, number][] = it.scores
    ? [
        ["Highest tablet", it.scores.max],
        ["Average", it.scores.avg],
        ["Median", it.scores.p50],
        ["Threshold", it.min_score],
      ]
    : [];
  const top = Math.max(...scores.map(([, score]) => score));
  const watched = breakpoints.value.start === it.partition;
  return (
    <>
      <div class="subject">
        <h2>{it.name ?? `partition ${it.partition}`}</h2>
        <span class="status">
          <Mark status={it.status} /> {STATUSES[it.status].label}
        </span>
      </div>
      <Verdict it={it} />
      <ul class="funnel scores" aria-label="Scores">
        {scores.map(([name, score]) => (
          <li key={name}>
            <span>{name}</span>
            <span class="track">
              <span class="stage" style={{ width: percent(score, top) }} />
            </span>
            <b>{number(score)}</b>
          </li>
        ))}
      </ul>
      <Facts
        facts={[
          ["Id", it.partition],
          ["Rule", <code>{it.reason}</code>],
          ["Tablets", number(it.tablets)],
          ["Waits until", it.until_ms !== null && at(it.until_ms)],
          ["Running", it.job?.txn != null && job(it.job.txn)],
          [
            it.last_job?.error ? "Last aborted" : "Last compacted",
            it.last_job && (
              <>
                {at(it.last_job.finished_ms)}, {job(it.last_job.txn)}
              </>
            ),
          ],
        ]}
      />
      {it.holders.length > 0 && <h3>Who holds the most slots</h3>}
      <ul class="rows">
        {it.holders.map(({ partition, name, slots }) => (
          <li key={partition}>
            <Ask about={{ partition }} side={index}>
              {name ?? `partition ${partition}`}
            </Ask>
            {count(slots, "slot")}
          </li>
        ))}
      </ul>
      <label class="check">
        <input
          type="checkbox"
          checked={watched}
          onChange={() => setBreakpoints({ start: watched ? null : it.partition })}
        />
        Stop when it starts
      </label>
    </>
  );
}

function JobWhy(props: SideProps & { job: Life; partition: Explanation | null }) {
  const { job, partition, side, index } = props;
  const at = (ms: number | null) => ms !== null && clock(ms + side.clock_offset_ms, true);
  const ended = job.finished_ms !== null;
  return (
    <>
      <div class="subject">
        <h2>job {job.txn}</h2>
        <span class="status">{ended ? (job.failed ? "Aborted" : "Visible") : "Running"}</span>
      </div>
      {job.outcome && <p class="summary">{capitalised(job.outcome)}.</p>}
      {job.error && <pre>{job.error}</pre>}
      {!ended && partition?.job && <Verdict it={partition} />}
      {!ended && !partition?.job && <p class="summary">The next cycle ends it.</p>}
      <Facts
        facts={[
          [
            "Partition",
            <Ask about={{ partition: job.partition }} side={index}>
              {job.name}
            </Ask>,
          ],
          ["Began", at(job.started_ms)],
          ["Committed", at(job.committed_ms)],
          [job.failed ? "Aborted" : "Visible", at(job.finished_ms)],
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

function NodeWhy({
  lane,
  waiting,
  side,
  index,
}: SideProps & { lane: Lane; waiting: Explanation[] }) {
  const { truth } = lane;
  const held = side.nodes.reduce((sum, { slots }) => sum + slots, 0);
  return (
    <>
      <div class="subject">
        <h2>node {lane.id}</h2>
        <span class="status">{capitalised(ailment(lane) ?? "healthy")}</span>
      </div>
      <p class="summary">
        {lane.slots
          ? `Its unanswered tasks hold ${number(lane.slots)} of the ${count(held, "slot")} in use.`
          : "It has no unanswered task."}
      </p>
      <Facts
        facts={[
          ["The scheduler thinks it", lane.dead ? "dead" : "alive"],
          ["Threads busy", truth && `${truth.busy} of ${truth.threads}`],
        ]}
      />
      {truth && <NodeButtons node={lane.id} />}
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
