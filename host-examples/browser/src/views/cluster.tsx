// The whole cluster at a glance.
import { highestOf, type SideProps } from "../parts";
import { palette } from "../theme";
import { limitOf } from "../words";
import { Chart, type Line } from "./chart";
import { Limits, Totals } from "./figures";
import { PartitionMap } from "./map";
import { Nodes } from "./nodes";

export function Cluster(props: SideProps) {
  return (
    <div class="cluster">
      <Limits {...props} />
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
  const limit = limitOf(slots);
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
      now: limit,
      colour: palette.value.text,
      width: 1.25,
      dash: [6, 4],
    },
  ];
  const most = Math.max(
    1,
    limit ?? slots.used,
    ...props.frame.sides.flatMap(({ series }) => [
      ...series.used,
      ...series.limit.map((it) => it ?? 0),
    ]),
  );
  return (
    <Chart
      {...props}
      title="Slots"
      note={
        limit === null ? "This policy has no limit" : "The last job to start may pass the limit"
      }
      lines={lines}
      top={most * 1.1}
    />
  );
}
