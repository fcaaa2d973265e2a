// Keyboard shortcuts.
import { changeSpeed, seek, step, togglePlay } from "../control";
import { dialog, page, panel, shown } from "../state";

const JUMP_MS = 60_000;

const jump = (byMs: number) => seek((shown.value?.frame.now_ms ?? 0) + byMs);

export const SHORTCUTS: [key: string, meaning: string, run: () => unknown][] = [
  ["Space", "Play or pause", togglePlay],
  [".", "One cycle forward", () => step("step")],
  [",", "One cycle back", () => step("step_back")],
  ["n", "To the next decision", () => step("next_decision")],
  ["l", "A minute forward", () => jump(JUMP_MS)],
  ["j", "A minute back", () => jump(-JUMP_MS)],
  ["+", "Faster", () => changeSpeed(1)],
  ["-", "Slower", () => changeSpeed(-1)],
  ["1", "Cluster", () => (page.value = "cluster")],
  ["2", "Jobs", () => (page.value = "jobs")],
  ["3", "Cycle", () => (page.value = "cycle")],
  ["f", "Fork", () => (panel.value = "fork")],
  ["/", "Search", () => document.getElementById("search")?.focus()],
  ["?", "This list", () => (dialog.value = "keys")],
];

export const isTyping = ({ target }: Event): boolean =>
  target instanceof Element &&
  target.matches("textarea, select, input:not([type=range], [type=checkbox])");

export function onKeyDown(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey || dialog.value || isTyping(event)) return;
  const key = event.key === " " ? "Space" : event.key;
  const presses =
    event.target instanceof Element && event.target.matches("button, [type=checkbox]");
  const shortcut = SHORTCUTS.find(([it]) => it === key);
  if (!shortcut || (key === "Space" && presses)) return;
  event.preventDefault();
  shortcut[2]();
}
