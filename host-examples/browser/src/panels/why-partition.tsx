// Where a partition stands, and what would help it.
import { FlaskConical, KeyRound } from "lucide-preact";
import type { Explanation, Trial, TxnId } from "../../generated/protocol";
import { setBreakpoints, tryRemedy } from "../control";
import { Ask, Facts, Mark, percent, STATUSES, type SideProps } from "../parts";
import { breakpoints, playing } from "../state";
import { clock, count, number, windowState } from "../words";

type Props = SideProps & { it: Explanation };

export function Verdict(props: Props) {
  const { it, side } = props;
  return (
    <div class="verdict" aria-live={playing.value ? "off" : "polite"}>
      <p class="summary">{it.summary}</p>
      {it.unblock && (
        <div class="unblock">
          <h3>
            <KeyRound /> What would move it on
          </h3>
          <p>{it.unblock}</p>
          {side.why?.trials.map((trial) => trial && <TryIt {...props} trial={trial} />)}
        </div>
      )}
    </div>
  );
}

function TryIt({ trial, frame }: SideProps & { trial: Trial }) {
  return (
    <button
      type="button"
      class="small"
      disabled={frame.over}
      title={frame.sides.length > 1 ? "This replaces the fork" : undefined}
      onClick={() => tryRemedy(() => trial)}
    >
      <FlaskConical /> Try it
    </button>
  );
}

export function PartitionWhy(props: Props) {
  const { it, side, index } = props;
  const reported = side.why?.reported;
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
          ["Id", it.partition],
          ["Rule", <code>{it.reason}</code>],
          ["Tablets", number(it.tablets)],
          ["Reads a second", reported?.reads_per_s != null && number(reported.reads_per_s)],
          ["Table's priority", reported?.table.priority],
          ["Table's window", reported?.window && windowState(reported.window)],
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
