// Lines over the run's time, with the present marked. A click goes to that moment.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { seek } from "../control";
import { Card, useSize, type SideProps } from "../parts";
import { playing } from "../state";
import { palette } from "../theme";
import { clock, number } from "../words";

const FONT = "11px Inter, system-ui, sans-serif";
const TIME_STEPS_MS = [1, 5, 15, 30, 60, 120, 300, 600, 1_800, 3_600, 21_600, 86_400, 604_800].map(
  (seconds) => seconds * 1_000,
);

export interface Line {
  label: string;
  values: (number | null)[];
  now: number | null;
  colour: string;
  width: number;
  dash?: number[];
  filled?: boolean;
}

interface Props extends SideProps {
  title: string;
  lines: Line[];
  top: number;
  logarithmic?: boolean;
  note?: string;
}

export function Chart(props: Props) {
  const { title, lines, logarithmic, side, frame, about } = props;
  const [box, plot, latest] = [useRef<HTMLDivElement>(null), useRef<uPlot>(null), useRef(props)];
  const [{ width, height }, colours] = [useSize(box), palette.value];
  const [hovered, setHovered] = useState<number | null>(null);
  latest.current = props;

  useLayoutEffect(() => {
    if (!box.current || !width) return;
    const axis = { stroke: colours.text, font: FONT, ticks: { show: false }, gap: 6 };
    const options: uPlot.Options = {
      width,
      height,
      padding: [8, 22, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: {
        x: { time: false, range: () => [0, about.duration_ms] },
        y: { distr: logarithmic ? 3 : 1, range: () => [logarithmic ? 1 : 0, latest.current.top] },
      },
      axes: [
        {
          ...axis,
          size: 22,
          incrs: TIME_STEPS_MS,
          grid: { show: false },
          values: (_, all) => all.map((ms) => clock(ms)),
        },
        {
          ...axis,
          size: 40,
          space: 22,
          grid: { stroke: colours.grid, width: 1 },
          ...(logarithmic && { splits: [1, 10, 100, 1e3, 1e4, 1e5, 1e6], filter: (_, all) => all }),
        },
      ],
      series: [
        {},
        ...lines.map(({ colour, width, dash, filled }) => ({
          stroke: colour,
          width,
          dash: dash?.map((length) => length * devicePixelRatio),
          fill: filled ? `${colour}22` : undefined,
          points: { show: false },
        })),
      ],
      hooks: {
        draw: [(it) => markTimes(it, latest.current)],
        setCursor: [(it) => setHovered(it.cursor.idx ?? null)],
      },
    };
    const made = (plot.current = new uPlot(options, [[]], box.current));
    made.over.onclick = ({ offsetX }) => seek(made.posToVal(offsetX, "x"));
    return () => made.destroy();
  }, [width, height, colours, about, lines.length]);

  // Drawing the axes' text is dear, so a playing chart waits until it would look different.
  const column = Math.round((width * frame.now_ms) / about.duration_ms);
  const picture = playing.value ? `${column} ${side.series.at_ms.length}` : side;
  useLayoutEffect(() => {
    const drawable = (value: number | null) =>
      logarithmic && value !== null ? Math.max(1, value) : value;
    plot.current?.setData([side.series.at_ms, ...lines.map(({ values }) => values.map(drawable))]);
  }, [width, height, colours, about, picture, lines.length]);

  const reading = (value?: number | null) => (value == null ? "–" : number(value));
  return (
    <Card title={title} note={props.note} class={logarithmic ? "chart-card tall" : "chart-card"}>
      <ul class="legend">
        {lines.map(({ label, values, now, colour, width, dash }) => (
          <li key={label}>
            <svg class="stroke" viewBox="0 0 16 4" aria-hidden="true">
              <path
                d="M0 2h16"
                stroke={colour}
                stroke-width={width + 0.5}
                stroke-dasharray={dash?.join(" ")}
              />
            </svg>
            <span>{label}</span> <b>{reading(hovered === null ? now : values[hovered])}</b>
          </li>
        ))}
      </ul>
      <div
        ref={box}
        class="plot"
        role="img"
        aria-label={`${title}, as a chart`}
        data-hint={side.series.at_ms.length ? undefined : "Press play to draw it"}
      />
    </Card>
  );
}

/** Veils what lies ahead, and marks the present and a fork's first difference. */
function markTimes(plot: uPlot, { frame }: Props): void {
  const { ctx: context, bbox } = plot;
  const x = (ms: number) => Math.round(plot.valToPos(ms, "x", true));
  const rule = (ms: number, colour: string) => {
    context.fillStyle = colour;
    context.fillRect(x(ms), bbox.top, devicePixelRatio, bbox.height);
  };
  context.save();
  context.fillStyle = `${palette.value.surface}aa`;
  context.fillRect(
    x(frame.now_ms),
    bbox.top,
    bbox.left + bbox.width - x(frame.now_ms),
    bbox.height,
  );
  rule(frame.now_ms, palette.value.text);
  if (frame.difference) {
    rule(frame.difference.at_ms, palette.value.selected);
    context.font = `${13 * devicePixelRatio}px Inter, sans-serif`;
    [context.textAlign, context.textBaseline] = ["center", "middle"];
    context.fillText("◆", x(frame.difference.at_ms), bbox.top);
  }
  context.restore();
}
