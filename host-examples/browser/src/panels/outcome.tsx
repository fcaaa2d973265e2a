// Who gained and who lost by a fork's change, in words and in figures.
import type { Change, Fortune, Metrics, Outcome } from "../../generated/protocol";
import type { SideProps } from "../parts";
import { bytes, number, span } from "../words";

const NAMED = 3;

const VERBS: Record<Change, string> = {
  gained: "is better off",
  lost: "is worse off",
  same: "is about the same",
};

const METRICS: [string, (metrics: Metrics) => string][] = [
  ["Mean score", (it) => number(it.mean_score)],
  ["p99 score", (it) => number(it.p99_score)],
  ["Peak score", (it) => number(it.peak_score)],
  ["Longest wait", (it) => span(it.longest_wait_seconds * 1_000)],
  ["Rewritten", (it) => bytes(it.bytes_rewritten)],
  ["Wasted", (it) => bytes(it.bytes_wasted)],
  ["Jobs failed", (it) => number(it.jobs_failed)],
];

type Props = SideProps & { outcome: Outcome };

const insteadOf = ([without, withIt]: [number, number], words = number) =>
  `${words(withIt)} instead of ${words(without)}`;

export function Verdict({ outcome, about }: Props) {
  const { subject, cluster, groups, counts, span_ms, wasted_bytes } = outcome;
  const [wastedWithout, wastedWith] = wasted_bytes;
  const list = (change: Change, total: number) => {
    const named = groups.filter((it) => it.change === change).slice(0, NAMED);
    const words = named.map(({ name, mean }) => `${name} (${insteadOf(mean)})`).join(", ");
    return total > named.length ? `${words} and ${total - named.length} more` : words || "nobody";
  };
  return (
    <div class="outcome" role="group" aria-label="Who gained and who lost">
      <h2>After {span(span_ms)}</h2>
      {subject && <Sentence {...subject} />}
      <Sentence {...cluster} />
      <p>
        <b>Gained:</b> {list("gained", counts[0])}.
      </p>
      <p>
        <b>Lost:</b> {list("lost", counts[1])}.
      </p>
      {wastedWith !== wastedWithout && (
        <p>Aborted jobs threw away {insteadOf(wasted_bytes, bytes)} of work.</p>
      )}
      {about.kind === "trace" && (
        <p class="quiet">
          The fork is compared with a simulation under {about.preset}, since any simulation differs
          from the recording.
        </p>
      )}
      {(about.kind === "snapshot" || about.kind === "exports") && (
        <p class="quiet">Both sides are simulated, with no further loads and no failures.</p>
      )}
    </div>
  );
}

function Sentence({ name, change, mean, peak }: Fortune) {
  return (
    <p class={change}>
      <b>
        {name} {VERBS[change]}:
      </b>{" "}
      a mean score of {insteadOf(mean)}, and a peak of {insteadOf(peak)}.
    </p>
  );
}

export function Figures({ outcome: { groups, metrics }, about }: Props) {
  const head = (
    <thead>
      <tr>
        <td />
        <th>{about.kind === "trace" ? "Unchanged" : "Original"}</th>
        <th>Fork</th>
      </tr>
    </thead>
  );
  const row = (name: string, cells: string[]) => (
    <tr key={name}>
      <th scope="row">{name}</th>
      {cells.map((cell, side) => (
        <td key={side}>{cell}</td>
      ))}
    </tr>
  );
  return (
    <>
      <table>
        <caption>The runs so far</caption>
        {head}
        <tbody>{METRICS.map(([name, words]) => row(name, metrics.map(words)))}</tbody>
      </table>
      <table>
        <caption>Mean scores since the fork</caption>
        {head}
        <tbody>{groups.map(({ name, mean }) => row(name, mean.map(number)))}</tbody>
      </table>
    </>
  );
}
