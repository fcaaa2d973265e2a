// Finding a partition, a job or a node.
import { Search as Lens } from "lucide-preact";
import type { Match } from "../../generated/protocol";
import { afterwards, select } from "../control";
import { query, shown } from "../state";
import { SIDE_NAMES } from "../words";

function pick({ selection, side }: Match): void {
  select(selection, side ?? undefined);
  document.getElementById("panel")?.focus({ preventScroll: true });
}

function pickFirst(event: Event): void {
  event.preventDefault();
  afterwards(() => {
    const first = shown.value?.frame.matches[0];
    if (first) pick(first);
  });
}

function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  if (event.key === "Escape") {
    query.value = "";
    stops[0]?.focus();
  }
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!move) return;
  event.preventDefault();
  const place = stops.findIndex((it) => it === event.target);
  stops.at((place + move) % stops.length)?.focus();
}

export function Search() {
  const matches = shown.value?.frame.matches ?? [];
  return (
    <form class="finder" role="search" onSubmit={pickFirst} onKeyDown={onKeyDown}>
      <Lens />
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
          {matches.map((match) => (
            <li key={JSON.stringify([match.selection, match.side])}>
              <button type="button" class="ghost" onClick={() => pick(match)}>
                {match.label} <span class="quiet">{match.detail}</span>{" "}
                {match.side !== null && (
                  <span class={match.side ? "badge forked" : "badge"}>
                    {SIDE_NAMES[match.side]}
                  </span>
                )}
              </button>
            </li>
          ))}
          {matches.length === 0 && <li class="quiet">Nothing has this name or id.</li>}
        </ul>
      )}
    </form>
  );
}
