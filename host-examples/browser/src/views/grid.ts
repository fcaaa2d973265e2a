// Where each partition lies on the map, and how its cell is painted.
import { STATUSES } from "../parts";
import type { Side, Status } from "../../generated/protocol";
import type { Catalog } from "../state";
import { SCORE_STEPS, type Palette } from "../theme";

const LABEL_HEIGHT = 24;

/** With more tables than this, their labels would crowd out the cells. */
const MAX_GROUPS = 16;

export interface Cell {
  /** Its place in the catalog. */
  index: number;
  x: number;
  y: number;
}

export interface Grid {
  pitch: number;
  height: number;
  labels: { name: string; count: number; y: number }[];
  rows: Cell[][];
}

/** Partitions are grouped by their names up to the last dot. */
export function layOut(catalog: Catalog, width: number, wantedHeight: number): Grid {
  const table = (index: number) => catalog[index]?.[1].replace(/\.?[^.]*$/, "") || "Partitions";
  let groups = [...Map.groupBy(catalog.keys(), table)];
  if (groups.length > MAX_GROUPS) groups = [["All tables", groups.flatMap(([, all]) => all)]];
  const fitting = Math.floor(Math.sqrt((width * wantedHeight) / Math.max(1, catalog.length)));
  const pitch = Math.min(30, Math.max(catalog.length > 20_000 ? 2 : 4, fitting));
  const columns = Math.max(1, Math.floor(width / pitch));
  const grid: Grid = { pitch, height: 0, labels: [], rows: [] };
  for (const [name, members] of groups) {
    grid.labels.push({ name, count: members.length, y: grid.height });
    grid.height += LABEL_HEIGHT;
    for (let first = 0; first < members.length; first += columns) {
      const row = members.slice(first, first + columns);
      grid.rows.push(row.map((index, column) => ({ index, x: column * pitch, y: grid.height })));
      grid.height += pitch;
    }
  }
  return grid;
}

export const gapOf = (pitch: number): number =>
  pitch > 20 ? 3 : pitch > 10 ? 2 : pitch > 3 ? 1 : 0;

export const statusAt = ({ map }: Side, index: number): Status =>
  map.counts[map.statuses[index] ?? 0]?.[0] ?? "dropped";

/** Gives a function that paints a side. Copying pixels is far faster than a canvas call a cell. */
export function painter(canvas: HTMLCanvasElement, grid: Grid, width: number, palette: Palette) {
  const scale = Math.ceil(devicePixelRatio);
  [canvas.width, canvas.height] = [width * scale, Math.max(1, grid.height) * scale];
  const image = new ImageData(canvas.width, canvas.height);
  const pixels = new Uint32Array(image.data.buffer);
  const size = grid.pitch * scale;
  const cells = grid.rows.flat();
  const painted = new Array<Uint32Array | undefined>(cells.length);
  const sprites: Partial<Record<Status, Uint32Array[]>> = {};
  const spritesOf = (status: Status) =>
    (sprites[status] ??= SCORE_STEPS.map((_, shade) =>
      sprite(status, shade, size, scale, palette),
    ));
  return ({ map }: Side): void => {
    const byStatus = map.counts.map(([status]) => spritesOf(status));
    const stride = image.width;
    for (const { index, x, y } of cells) {
      let shade = 0;
      while ((map.scores[index] ?? 0) >= (SCORE_STEPS[shade + 1] ?? Infinity)) shade++;
      const cell = byStatus[map.statuses[index] ?? 0]?.[shade];
      if (!cell || painted[index] === cell) continue;
      painted[index] = cell;
      for (let row = 0; row < size; row++) {
        const start = (y * scale + row) * stride + x * scale;
        for (let column = 0; column < size; column++)
          pixels[start + column] = cell[row * size + column] ?? 0;
      }
    }
    canvas.getContext("2d")?.putImageData(image, 0, 0);
  };
}

function sprite(status: Status, shade: number, size: number, scale: number, palette: Palette) {
  const context = new OffscreenCanvas(size, size).getContext("2d", { willReadFrequently: true });
  if (!context) return new Uint32Array();
  const gap = gapOf(size / scale);
  const unit = (size - gap * scale) / 12;
  const fill = (colour: string | undefined, path: Path2D) => {
    context.fillStyle = colour ?? palette.text;
    context.fill(path);
  };
  const square = (inset: number) => {
    const path = new Path2D();
    path.roundRect(inset, inset, 12 - 2 * inset, 12 - 2 * inset, 2.5 - inset);
    return path;
  };
  context.scale(unit, unit);
  const working = status === "running" || status === "would_start";
  if (working) fill(palette.accent, square(0));
  // In a small cell there is no room for both a frame and a score.
  if (!working || gap > 1) fill(palette.shades[shade], square(working ? 1.2 : 0));
  fill(palette.inks[shade], new Path2D(STATUSES[status].shape));
  return new Uint32Array(context.getImageData(0, 0, size, size).data.buffer);
}
