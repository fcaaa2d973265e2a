// Each job's life, from its begin until it is visible or aborted.
import { Check, X } from "lucide-preact";
import { Ask, Card, percent, type SideProps } from "../parts";
import type { Life } from "../protocol";
import { clock, number, span } from "../words";

export function Jobs(props: SideProps) {
  const { jobs } = props.side;
  if (!jobs) return null;
  const cut = jobs.running_count > jobs.running.length;
  const note = (
    <ul class="legend">
      {cut && <li>The oldest of {number(jobs.running_count)}</li>}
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
      <Card title="Running" note={note}>
        <Lives {...props} lives={jobs.running} none="No job is running." />
      </Card>
      <Card title="Aborted" note="Latest first">
        <Lives {...props} lives={jobs.failed} none="No job has been aborted." />
      </Card>
      <Card title="Visible" note="Latest first">
        <Lives {...props} lives={jobs.succeeded} none="No job has become visible yet." />
      </Card>
    </div>
  );
}

function Lives({ lives, none, side, index, frame }: SideProps & { lives: Life[]; none: string }) {
  if (!lives.length) return <p class="quiet">{none}</p>;
  const nowMs = frame.now_ms - side.clock_offset_ms;
  const toMs = Math.max(...lives.map((life) => life.finished_ms ?? nowMs));
  const fromMs = Math.min(toMs - 1_000, ...lives.map((life) => life.started_ms));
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
      {lives.map((life) => {
        const endMs = life.finished_ms ?? nowMs;
        return (
          <li key={life.txn} class={life.failed ? "failed" : undefined}>
            <Ask about={{ job: life.txn }} side={index}>
              {life.name} <span class="quiet">job {life.txn}</span>
            </Ask>
            <span class="track">
              <span class="stage" style={stretch(life.started_ms, life.committed_ms ?? endMs)} />
              {life.committed_ms !== null && (
                <span class="stage publishing" style={stretch(life.committed_ms, endMs)} />
              )}
            </span>
            <span class="took">
              {span(Math.max(0, endMs - life.started_ms))}
              {life.finished_ms !== null && (life.failed ? <X /> : <Check />)}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
