// Every partition as a cell: its shade is its score, and its mark is its status.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { select } from "../control";
import { Ask, Card, countOf, Mark, STATUSES, useSize, type SideProps } from "../parts";
import type { Status } from "../../generated/protocol";
import { palette, SCORE_STEPS } from "../theme";
import { number } from "../words";
import { gapOf, layOut, painter, statusAt, type Cell } from "./grid";

/** So that the legend keeps still while playing. */
const ALWAYS_LISTED: Status[] = [
  "running",
  "would_start",
  "waiting_for_slots",
  "cooling_down",
  "below_threshold",
];
const WORST_SHOWN = 3;
const MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

export function PartitionMap(props: SideProps) {
  const { side } = props;
  const statuses = (Object.keys(STATUSES) as Status[]).filter(
    (it) => ALWAYS_LISTED.includes(it) || countOf(side, it) > 0,
  );
  const scale = (
    <span class="scale" role="img" aria-label="A stronger shade is a higher score">
      score
      {SCORE_STEPS.map((from, shade) => (
        <span key={from} style={{ borderColor: palette.value.shades[shade] }}>
          {from}
        </span>
      ))}
    </span>
  );
  return (
    <Card title="Partitions" class="map-card" note={scale}>
      <Cells {...props} />
      <ul class="legend">
        {statuses.map((status) => (
          <li key={status}>
            <Mark status={status} /> {STATUSES[status].label} <b>{number(countOf(side, status))}</b>
          </li>
        ))}
      </ul>
      <Worst {...props} />
    </Card>
  );
}

function Cells({ side, index, catalog, frame: { sides } }: SideProps) {
  const [box, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const [{ width }, colours] = [useSize(box), palette.value];
  // Beside a fork the map leaves room for the scores below it.
  const wantedHeight = sides.length > 1 ? 110 : 190;
  const grid = useMemo(
    () => layOut(catalog, width || 600, wantedHeight),
    [catalog, width, wantedHeight],
  );
  const paint = useMemo(
    () => (canvas.current && width ? painter(canvas.current, grid, width, colours) : null),
    [grid, width, colours],
  );
  useLayoutEffect(() => paint?.(side), [paint, side]);

  const [cursor, setCursor] = useState<{ row: number; column: number; keyed?: true } | null>(null);
  const pointed = cursor && grid.rows[cursor.row]?.[cursor.column];
  const selectedId = side.why?.partition?.partition;
  const chosen = useMemo(
    () => grid.rows.flat().find((cell) => catalog[cell.index]?.[0] === selectedId),
    [grid, selectedId],
  );
  const ask = (cell?: Cell | null) => {
    const id = cell ? catalog[cell.index]?.[0] : undefined;
    if (id !== undefined) select({ partition: id }, index);
  };
  const under = ({ offsetX, offsetY }: MouseEvent) => ({
    row: grid.rows.findIndex(([it]) => it && offsetY >= it.y && offsetY < it.y + grid.pitch),
    column: Math.floor(offsetX / grid.pitch),
  });
  const onKeyDown = (event: KeyboardEvent) => {
    const move = MOVES[event.key];
    if (event.key === "Enter") ask(pointed);
    if (!move) return;
    event.preventDefault();
    const within = (place: number, length = 1) => Math.min(length - 1, Math.max(0, place));
    const row = within((cursor?.row ?? 0) + move[0], grid.rows.length);
    const column = within((cursor?.column ?? 0) + move[1], grid.rows[row]?.length);
    setCursor({ row, column, keyed: true });
  };
  const frame = ({ x, y }: Cell) => {
    const size = `${grid.pitch - gapOf(grid.pitch)}px`;
    return { left: `${x}px`, top: `${y}px`, width: size, height: size };
  };
  const words =
    pointed &&
    `${catalog[pointed.index]?.[1]} · score ${side.map.scores[pointed.index]} · ${STATUSES[statusAt(side, pointed.index)].label}`;

  return (
    <div class="map" ref={box} style={{ height: `${grid.height}px` }}>
      <canvas
        ref={canvas}
        tabIndex={0}
        role="application"
        aria-label="Map of partitions. Arrow keys move, and Enter explains."
        onPointerMove={(event) => setCursor(under(event))}
        onPointerLeave={() => setCursor(null)}
        onClick={(event) => ask(grid.rows[under(event).row]?.[under(event).column])}
        onFocus={() => setCursor(cursor ?? { row: 0, column: 0, keyed: true })}
        onBlur={() => setCursor(null)}
        onKeyDown={onKeyDown}
      />
      {grid.labels.map(({ name, count, y }) => (
        <span key={name} class="table-name" style={{ top: `${y}px` }}>
          {name} <span>{number(count)}</span>
        </span>
      ))}
      {chosen && <span class="ring chosen" style={frame(chosen)} />}
      {pointed && <span class="ring" style={frame(pointed)} />}
      {pointed && (
        <span
          class="tip"
          aria-hidden="true"
          style={{
            top: `${pointed.y - 36}px`,
            left: `${pointed.x}px`,
            translate: `${(-100 * pointed.x) / width}%`,
          }}
        >
          {words}
        </span>
      )}
      <span class="unseen" aria-live="polite">
        {cursor?.keyed && words}
      </span>
    </div>
  );
}

function Worst({ side, index, catalog }: SideProps) {
  const worst: { place: number; score: number }[] = [];
  side.map.scores.forEach((score, place) => {
    if (score <= (worst[WORST_SHOWN - 1]?.score ?? -1)) return;
    worst.push({ place, score });
    worst.sort((a, b) => b.score - a.score).splice(WORST_SHOWN);
  });
  return (
    <p class="worst">
      <span>Highest</span>
      {worst.map(({ place, score }, rank) => (
        <Ask key={rank} about={{ partition: catalog[place]?.[0] ?? 0 }} side={index}>
          <span>{catalog[place]?.[1]}</span> <b>{number(score)}</b>
        </Ask>
      ))}
    </p>
  );
}
