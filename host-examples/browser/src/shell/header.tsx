// The bar at the top, with the search.
import { BookOpen, FolderOpen, Keyboard, Moon, Search, Share2, Sun } from "lucide-preact";
import { afterwards, pause, select } from "../control";
import { dialog, error, query, shown, type Dialog } from "../state";
import { dark } from "../theme";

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
      <Finder />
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
          onClick={() => (dark.value = !dark.value)}
        >
          {dark.value ? <Sun /> : <Moon />}
        </button>
      </div>
    </header>
  );
}

function Finder() {
  const matches = shown.value?.frame.matches ?? [];
  const takeFirst = (event: Event) => {
    event.preventDefault();
    afterwards(() => {
      const first = shown.value?.frame.matches[0];
      if (first) select(first.pick);
    });
  };
  return (
    <form class="finder" role="search" onSubmit={takeFirst}>
      <Search />
      <input
        id="search"
        type="search"
        aria-label="Find a partition, job or node"
        placeholder="Find a partition, job or node"
        autocomplete="off"
        value={query.value}
        onInput={(event) => (query.value = event.currentTarget.value)}
      />
      {query.value.trim() && (
        <ul aria-label="Matches">
          {matches.map(({ pick, label }) => (
            <li key={JSON.stringify(pick)}>
              <button type="button" class="ghost" onClick={() => select(pick)}>
                {label} {"partition" in pick && <span class="quiet">id {pick.partition}</span>}
              </button>
            </li>
          ))}
          {matches.length === 0 && <li class="quiet">Nothing has this name or id.</li>}
        </ul>
      )}
    </form>
  );
}
