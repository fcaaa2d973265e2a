// Each job's life, from its begin until it is visible or aborted.
import { Check, X } from "lucide-preact";
import { Ask, Card, percent, type SideProps } from "../parts";
import type { JobList, JobRecord } from "../../generated/protocol";
import { capitalised, clock, count, number, span } from "../words";

export function Jobs(props: SideProps) {
  const { jobs } = props.side;
  if (!jobs) return null;
  const note = (
    <ul class="legend">
      {jobs.running.count > jobs.running.shown.length && (
        <li>The oldest of {number(jobs.running.count)}</li>
      )}
      <li>
        <span class="stage" /> On the nodes
      </li>
      <li>
        <span class="stage publishing" /> Committed, not yet visible
      </li>
    </ul>
  );
  return (
    <div class="jobs">
      {jobs.leftovers.count > 0 && (
        <Card
          title="Left over"
          note={`${count(jobs.leftovers.count, "open transaction")} from before the restart`}
        >
          <Timeline {...props} list={jobs.leftovers} none="" />
        </Card>
      )}
      <Card title="Running" note={note}>
        <Timeline {...props} list={jobs.running} none="No job is running." />
      </Card>
      <Card title="Aborted" note="Latest first">
        <Timeline {...props} list={jobs.aborted} none="No job has been aborted." />
      </Card>
      <Card title="Visible" note="Latest first">
        <Timeline {...props} list={jobs.visible} none="No job has become visible yet." />
      </Card>
    </div>
  );
}

function Timeline({ list, none, side, index, frame }: SideProps & { list: JobList; none: string }) {
  if (!list.count) return <p class="quiet">{none}</p>;
  const endOf = (job: JobRecord) => job.finished_ms ?? frame.now_ms - side.clock_offset_ms;
  const toMs = Math.max(...list.shown.map(endOf));
  const fromMs = Math.min(toMs - 1_000, ...list.shown.map((job) => job.started_ms ?? toMs));
  const stretch = (startMs: number, endMs: number) => ({
    left: percent(startMs - fromMs, toMs - fromMs),
    width: percent(endMs - startMs, toMs - fromMs),
  });
  return (
    <ul class="lives">
      <li class="axis" aria-hidden="true">
        <span />
        <span class="track">
          <span>{clock(fromMs + side.clock_offset_ms)}</span>
          <span>{clock(toMs + side.clock_offset_ms)}</span>
        </span>
      </li>
      {list.shown.map((job) => {
        const { txn, stage, started_ms, committed_ms } = job;
        const reason = stage !== "visible" && (job.error ?? job.outcome);
        return (
          <li key={txn} class={stage}>
            <Ask about={{ job: txn }} side={index}>
              {job.name} <span class="quiet">job {txn}</span>
            </Ask>
            <span class="track">
              <span
                class="stage"
                style={stretch(started_ms ?? fromMs, committed_ms ?? endOf(job))}
              />
              {committed_ms !== null && (
                <span class="stage publishing" style={stretch(committed_ms, endOf(job))} />
              )}
            </span>
            <span class="took">
              {started_ms !== null && span(Math.max(0, endOf(job) - started_ms))}
              {stage === "aborted" && <X />}
              {stage === "visible" && <Check />}
            </span>
            {reason && <span class="reason">{capitalised(reason)}</span>}
          </li>
        );
      })}
    </ul>
  );
}
