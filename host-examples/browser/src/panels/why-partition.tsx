// Where a partition stands, and what would help it.
import { FlaskConical, KeyRound } from "lucide-preact";
import type { Explanation, Trial, TxnId } from "../../generated/protocol";
import { setBreakpoints, tryRemedy } from "../control";
import { Ask, Facts, forkOf, Mark, percent, STATUSES, type SideProps } from "../parts";
import { breakpoints, playing } from "../state";
import { bytes, clock, count, number, windowState } from "../words";

type Props = SideProps & { it: Explanation };

export function Verdict(props: Props) {
  const { it, side } = props;
  return (
    <div class="verdict" aria-live={playing.value ? "off" : "polite"}>
      <p class="summary">{it.summary}</p>
      {it.remedies.length > 0 && (
        <div class="remedies">
          <h3>
            <KeyRound /> What would help{it.remedies.length > 1 && ", best first"}
          </h3>
          <ol aria-label="Remedies">
            {it.remedies.map(({ text, helps }, place) => (
              <li key={place}>
                <p>
                  <b>{text}</b> {helps}
                </p>
                <TryIt {...props} trial={side.why?.trials[place]} />
              </li>
            ))}
          </ol>
        </div>
      )}
    </div>
  );
}

function TryIt({ trial, frame, index }: SideProps & { trial?: Trial | null }) {
  if (!trial || frame.over) return null;
  const fork = forkOf(frame);
  const onFork = index > 0 && frame.now_ms >= (fork?.at_ms ?? 0);
  return (
    <button type="button" class="small" onClick={() => tryRemedy(() => trial, onFork)}>
      <FlaskConical /> Try it{onFork ? " on this fork" : fork && " in a new fork"}
    </button>
  );
}

export function PartitionWhy(props: Props) {
  const { it, side, index } = props;
  const table = side.why?.table;
  const at = (ms: number) => clock(ms + side.clock_offset_ms, true);
  const job = (txn: TxnId) => (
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
      <Verdict {...props} />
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
          ["Id", side.shown_id],
          ["Rule", <code>{it.reason}</code>],
          ["Cause", it.cause !== it.reason && <code>{it.cause}</code>],
          ["To merge", it.bytes !== null && bytes(it.bytes)],
          ["Tablets", number(it.tablets)],
          ["Reads a second", it.reads_per_s !== null && number(it.reads_per_s)],
          ["Table's priority", table?.options.priority],
          ["Table's window", table?.window && windowState(table.window)],
          ["Waits until", it.until_ms !== null && at(it.until_ms)],
          ["Waits for", it.leftover !== null && job(it.leftover)],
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
