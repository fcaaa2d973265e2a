// The cluster in figures: its limits, and the results of the run so far.
import type { GroupMetrics } from "../../generated/protocol";
import { Card, Facts, type SideProps } from "../parts";
import { bytes, number, span, windowState } from "../words";

const GROUPS_SHOWN = 50;

export function Limits({ side: { budget, window } }: SideProps) {
  if (!budget && !window) return null;
  return (
    <Card title="Budget and windows" class="limits">
      <Facts
        facts={[
          [
            "Started in the last hour",
            budget && `${bytes(budget.bytes_started)} of ${bytes(budget.bytes_per_hour)}`,
          ],
          ["Window", window && windowState(window)],
        ]}
      />
    </Card>
  );
}

export function Totals({ side: { metrics, groups } }: SideProps) {
  if (!metrics) return null;
  return (
    <Card
      title="The run so far"
      class="totals"
      note="Simulated, and not calibrated on a real cluster"
    >
      <Facts
        facts={[
          ["Mean score", metrics.mean_score.toFixed(2)],
          ["p99 score", number(metrics.p99_score)],
          ["Peak score", number(metrics.peak_score)],
          ["Time above 100", `${number(Math.round(metrics.slowdown_seconds))} partition-s`],
          ["Longest wait", span(metrics.longest_wait_seconds * 1_000)],
          ["Rewritten", bytes(metrics.bytes_rewritten)],
          ["Wasted", bytes(metrics.bytes_wasted)],
          ["Utilization", `${(metrics.utilization * 100).toFixed(1)}%`],
          ["Jobs started", number(metrics.jobs_started)],
          ["Jobs failed", number(metrics.jobs_failed)],
        ]}
      />
      {groups.length > 1 && <Groups groups={groups} />}
    </Card>
  );
}

function Groups({ groups }: { groups: GroupMetrics[] }) {
  const shown =
    groups.length > GROUPS_SHOWN
      ? groups.toSorted((a, b) => b.mean_score - a.mean_score).slice(0, GROUPS_SHOWN)
      : groups;
  return (
    <table>
      <caption>
        By group{shown.length < groups.length && `, the worst of ${number(groups.length)}`}
      </caption>
      <thead>
        <tr>
          {["Group", "Mean", "Peak", "Longest wait", "Failed"].map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {shown.map((it) => (
          <tr key={it.group}>
            <th scope="row">{it.group}</th>
            <td>{number(it.mean_score)}</td>
            <td>{number(it.peak_score)}</td>
            <td>{span(it.longest_wait_seconds * 1_000)}</td>
            <td>{number(it.jobs_failed)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
