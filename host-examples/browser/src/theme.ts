// Light or dark, and the colours that canvases need as values. `styles/base.css` has the rest.
import { computed, effect, signal } from "@preact/signals";

const system = matchMedia("(prefers-color-scheme: dark)");

const STORAGE_KEY = "lakepress-theme";

/** A browser may forbid storage. The choice then lasts until the page is closed. */
function withStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const systemIsDark = signal(system.matches);
const choice = signal(withStorage((storage) => storage.getItem(STORAGE_KEY)));

export const dark = computed(() => (choice.value ? choice.value === "dark" : systemIsDark.value));

export function toggleTheme(): void {
  const theme = dark.value ? "light" : "dark";
  choice.value = theme;
  withStorage((storage) => storage.setItem(STORAGE_KEY, theme));
}

system.addEventListener("change", () => (systemIsDark.value = system.matches));
effect(() => void (document.documentElement.dataset.theme = dark.value ? "dark" : "light"));

/** The score from which each shade of the map is used. */
export const SCORE_STEPS = [0, 5, 10, 20, 40, 100, 250];

// The shades also run from faint to strong, so they keep their order without colour.
const LIGHT = {
  shades: ["#eef1f6", "#dde3ec", "#fdebbd", "#fbcb77", "#f59848", "#d93a30", "#861233"],
  inks: ["#566173", "#566173", "#7a5a14", "#6b4408", "#54280a", "#ffffff", "#ffffff"],
  accent: "#2457d6",
  surface: "#ffffff",
  text: "#586275",
  grid: "#e9edf3",
  highest: "#d93a30",
  selected: "#7c3aed",
};

const DARK: typeof LIGHT = {
  shades: ["#1e2531", "#2b3545", "#56451f", "#8d621e", "#cf7a26", "#fa6450", "#ff9db0"],
  inks: ["#9ba7ba", "#b3bdcc", "#f0d9a3", "#ffeccb", "#2b1503", "#300703", "#4a0a18"],
  accent: "#7ea6ff",
  surface: "#151a23",
  text: "#9ba7ba",
  grid: "#232b38",
  highest: "#ff7a69",
  selected: "#c4a5ff",
};

export type Palette = typeof LIGHT;

export const palette = computed(() => (dark.value ? DARK : LIGHT));
