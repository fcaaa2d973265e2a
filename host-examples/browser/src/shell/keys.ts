// Keyboard shortcuts, and the rules that all buttons share.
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

const isOn = ({ target }: Event, selector: string): boolean =>
  target instanceof Element && target.closest(selector) !== null;

export const isTyping = (event: Event): boolean =>
  isOn(event, "textarea, input:not([type=range], [type=checkbox])");

/** Space works a control that the keyboard has reached. After a click on one, it plays. */
let focusIsFromPointer = false;

function shortcutOf(event: KeyboardEvent) {
  if (event.ctrlKey || event.metaKey || event.altKey || dialog.value || isTyping(event)) return;
  const key = event.key === " " ? "Space" : event.key;
  const isTheControls =
    key === "Space"
      ? !focusIsFromPointer && isOn(event, "button, select, summary, [type=checkbox]")
      : isOn(event, "select");
  return isTheControls ? undefined : SHORTCUTS.find(([it]) => it === key);
}

export function listen(): void {
  addEventListener("pointerdown", () => (focusIsFromPointer = true), true);
  addEventListener("keydown", (event) => {
    if (event.key === "Tab" || event.key.startsWith("Arrow")) focusIsFromPointer = false;
    const shortcut = shortcutOf(event);
    if (!shortcut) return;
    event.preventDefault();
    shortcut[2]();
  });
  // Firefox presses a button when Space is let go, whatever became of the key's press.
  addEventListener("keyup", (event) => void (shortcutOf(event) && event.preventDefault()));
  // The first click of a double click can put another button under the pointer, such as the next
  // Undo. Only the time bar's buttons are meant to be pressed in quick succession.
  const ignoreRepeat = (event: MouseEvent) => {
    if (event.detail < 2 || !isOn(event, "button") || isOn(event, ".transport")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignoreRepeat, true);
}
