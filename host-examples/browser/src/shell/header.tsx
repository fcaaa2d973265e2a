// The bar at the top, with the search.
import { BookOpen, FolderOpen, Keyboard, Moon, Share2, Sun } from "lucide-preact";
import { pause } from "../control";
import { dialog, error, type Dialog } from "../state";
import { dark, toggleTheme } from "../theme";
import { Search } from "./search";

const DIALOGS = [
  ["stories", "Stories", BookOpen],
  ["open", "Open", FolderOpen],
  ["share", "Share", Share2],
] as const;

function show(which: Dialog): void {
  if (which === "share") pause();
  error.value = null;
  dialog.value = which;
}

export function Header() {
  return (
    <header>
      <span class="brand">
        <img src="./icon.svg" alt="" />
        <b>lakepress</b> <span>debugger</span>
      </span>
      <Search />
      <div class="buttons">
        {DIALOGS.map(([which, label, Icon]) => (
          <button type="button" class="ghost" key={which} onClick={() => show(which)}>
            <Icon /> <span>{label}</span>
          </button>
        ))}
        <button
          type="button"
          class="icon keys"
          aria-label="Keyboard shortcuts"
          onClick={() => show("keys")}
        >
          <Keyboard />
        </button>
        <button
          type="button"
          class="icon"
          aria-label={dark.value ? "Light theme" : "Dark theme"}
          onClick={toggleTheme}
        >
          {dark.value ? <Sun /> : <Moon />}
        </button>
      </div>
    </header>
  );
}
