// The whole cluster at a glance.
import { Card, Facts, highestOf, type SideProps } from "../parts";
import { palette } from "../theme";
import { bytes, number, span } from "../words";
import { Chart, type Line } from "./chart";
import { PartitionMap } from "./map";
import { Nodes } from "./nodes";

export function Cluster(props: SideProps) {
  return (
    <div class="cluster">
      <PartitionMap {...props} />
      <Scores {...props} />
      <Slots {...props} />
      <Nodes {...props} />
      <Totals {...props} />
    </div>
  );
}

function Scores(props: SideProps) {
  const { side, frame } = props;
  const { series, why } = side;
  const colours = palette.value;
  const setting = frame.settings.find(({ key }) => key === "lake_ingest_slowdown_threshold");
  const slowdown = Number(setting?.value);
  const { scores } = side.map;
  const mean = scores.reduce((sum, score) => sum + score, 0) / Math.max(1, scores.length);
  const lines: Line[] = [
    {
      label: "Highest",
      values: series.highest,
      now: highestOf(side),
      colour: colours.highest,
      width: 2,
    },
    {
      label: "Mean",
      values: series.mean,
      now: mean,
      colour: colours.accent,
      width: 1.25,
      filled: true,
    },
    {
      label: "Threshold",
      values: series.threshold,
      now: side.threshold,
      colour: colours.text,
      width: 1,
      dash: [2, 3],
    },
    {
      label: side.slowdown === null ? "Slowdown (off)" : "Slowdown",
      values: series.slowdown.map((score) => score ?? slowdown),
      now: side.slowdown ?? slowdown,
      colour: colours.highest,
      width: 1,
      dash: [6, 4],
    },
  ];
  if (why?.partition) {
    const label = why.partition.name ?? `partition ${why.partition.partition}`;
    lines.push({
      label,
      values: series.selected,
      now: why.partition.scores?.max ?? null,
      colour: colours.selected,
      width: 2,
      dash: [3, 2],
    });
  }
  // Both sides share one scale, so that they can be compared by eye.
  const highest = Math.max(100, highestOf(side), ...frame.sides.flatMap((it) => it.series.highest));
  const top = 10 ** (Math.ceil(2 * Math.log10(highest * 1.1)) / 2);
  return <Chart {...props} title="Scores" lines={lines} top={top} logarithmic />;
}

function Slots(props: SideProps) {
  const { series, slots } = props.side;
  const lines: Line[] = [
    {
      label: "Used",
      values: series.used,
      now: slots.used,
      colour: palette.value.accent,
      width: 1.25,
      filled: true,
    },
    {
      label: "Limit",
      values: series.limit,
      now: slots.limit,
      colour: palette.value.text,
      width: 1.25,
      dash: [6, 4],
    },
  ];
  const most = Math.max(
    1,
    slots.limit,
    ...props.frame.sides.flatMap(({ series }) => [...series.used, ...series.limit]),
  );
  return (
    <Chart
      {...props}
      title="Slots"
      note="The last job to start may pass the limit"
      lines={lines}
      top={most * 1.1}
    />
  );
}

function Totals({ side: { metrics } }: SideProps) {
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
    </Card>
  );
}
