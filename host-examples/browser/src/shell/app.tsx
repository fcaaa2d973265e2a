// The page as a whole.
import { CircleHelp, GitFork, OctagonPause, TriangleAlert } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { afterwards, seek, select, togglePlay } from "../control";
import { Breakpoints } from "../panels/breakpoints";
import { Fork, fork } from "../panels/fork";
import { Interfere } from "../panels/interfere";
import { Why } from "../panels/why";
import { Choices, sideProps, type SideProps } from "../parts";
import type { Page } from "../protocol";
import * as state from "../state";
import type { Panel, Shown } from "../state";
import { STORIES, type Story } from "../stories";
import { Cluster } from "../views/cluster";
import { Cycle } from "../views/cycle";
import { Diagnosis } from "../views/diagnosis";
import { Jobs } from "../views/jobs";
import { changes, clock, SIDE_NAMES } from "../words";
import { Complaint, Modal } from "./dialogs";
import { Header } from "./header";
import { Transport } from "./transport";

const VIEWS = { cluster: Cluster, jobs: Jobs, cycle: Cycle, diagnosis: Cluster };
const PANELS = { why: Why, interfere: Interfere, fork: Fork, breakpoints: Breakpoints };
const PAGE_NAMES: [Page, string][] = [
  ["diagnosis", "Diagnosis"],
  ["cluster", "Cluster"],
  ["jobs", "Jobs"],
  ["cycle", "Cycle"],
];
const PANEL_NAMES: [Panel, string][] = [
  ["why", "Why"],
  ["interfere", "Interfere"],
  ["fork", "Fork"],
  ["breakpoints", "Breakpoints"],
];

export function App() {
  const [shown, dialog] = [state.shown.value, state.dialog.value];
  if (!shown)
    return (
      <p class="loading" role="status">
        {state.error.value ?? "Starting the scheduler…"}
      </p>
    );
  return (
    <>
      <Header />
      <main aria-busy={state.pending.value}>
        <Intro {...shown} />
        <Stage {...shown} />
        {!dialog && <Complaint />}
      </main>
      <Aside {...shown} />
      <Transport {...shown} />
      {dialog && <Modal key={dialog} which={dialog} about={shown.about} />}
    </>
  );
}

function Intro({ about, frame }: Shown) {
  const story = STORIES.find(({ name }) => name === about.story);
  const { clue, remedy } = story ?? {};
  const reach = (it: NonNullable<Story["clue"]>) => frame.now_ms < it.atMs && seek(it.atMs);
  const description = {
    scenario: about.description,
    trace: "A recording, replayed through the real scheduler.",
    snapshot: `0:00 is your snapshot, and all after it is simulated. ${about.description}`,
    exports: `0:00 is your cluster as exported, and all after it is simulated. ${about.description}`,
  }[about.kind];
  return (
    <div class="intro">
      <div>
        <h1>{story?.title ?? about.title}</h1>
        <p>{story?.text ?? description}</p>
      </div>
      {clue && remedy && (
        <div class="buttons">
          <button
            type="button"
            class="primary"
            onClick={() => {
              reach(clue);
              select(clue.selection, 0);
            }}
          >
            <CircleHelp /> {clue.label}
          </button>
          {frame.sides.length === 1 && (
            <button
              type="button"
              onClick={() => {
                if (frame.over) seek(clue.atMs);
                fork(remedy.changes);
                afterwards(() => void (state.playing.value || togglePlay()));
              }}
            >
              <GitFork /> Fork: {remedy.label.toLowerCase()}
            </button>
          )}
        </div>
      )}
    </div>
  );
}

function Stage(shown: Shown) {
  const { about, frame } = shown;
  const page = state.page.value;
  const View = VIEWS[page];
  const Heading = frame.sides.length > 1 ? SideName : Gate;
  const given = about.kind !== "scenario" && (frame.now_ms === 0 || page === "diagnosis");
  const origin = about.kind === "trace" ? "recorded" : given ? "as given" : "simulated";
  const layOpen = (atMs: number) => {
    seek(atMs);
    state.page.value = "cycle";
  };
  return (
    <>
      <div class="bar">
        <Choices
          label="View"
          class="tabs"
          options={PAGE_NAMES.filter(([it]) => it !== "diagnosis" || about.report)}
          value={page}
          onChange={(it) => (state.page.value = it)}
        />
        <span class="quiet">
          {frame.busy && !state.playing.value && "Working… · "}
          {frame.sides[0].preset}
          {about.seed && ` · seed ${about.seed}`} · {origin}
        </span>
      </div>
      <div class="notices" role="status">
        {frame.stop && (
          <p class="notice">
            <OctagonPause />{" "}
            <span>
              <b>Breakpoint.</b> {frame.stop.message}
            </span>
          </p>
        )}
        {frame.troubles.map(({ at_ms, message }) => (
          <p class="notice bad" key={message}>
            <TriangleAlert />
            <span>
              At {clock(at_ms, true)}, {message}.
            </span>
            <button type="button" class="small" onClick={() => layOpen(at_ms)}>
              Lay that cycle open
            </button>
          </p>
        ))}
      </div>
      {page === "diagnosis" && about.report ? (
        <Diagnosis {...sideProps(shown, 0)} report={about.report} />
      ) : (
        <div class="sides">
          {frame.sides.map((_, index) => (
            <section key={index} aria-label={SIDE_NAMES[index]}>
              <Heading {...sideProps(shown, index)} />
              <View {...sideProps(shown, index)} />
            </section>
          ))}
        </div>
      )}
    </>
  );
}

function SideName({ frame, index, side }: SideProps) {
  const made = frame.script.find(({ act }) => "fork" in act);
  const what = index && made && "fork" in made.act ? changes(made.act.fork) : side.preset;
  return (
    <p class="side-name">
      <span class={index ? "badge forked" : "badge"}>{SIDE_NAMES[index]}</span>
      <code title={what}>{what}</code>
      {side.gate && <span class="badge bad">Nothing can start</span>}
    </p>
  );
}

function Gate({ side: { gate } }: SideProps) {
  if (!gate) return null;
  return (
    <p class="notice bad">
      <TriangleAlert />{" "}
      <span>
        <b>Nothing can start:</b> {gate}.
      </span>
    </p>
  );
}

function Aside(shown: Shown) {
  const element = useRef<HTMLElement>(null);
  const [panel, selected] = [state.panel.value, state.selected.value];
  const Content = PANELS[panel];
  // On a narrow screen the panel lies below the views.
  useEffect(
    () => void (selected && element.current?.scrollIntoView({ block: "nearest" })),
    [selected],
  );
  return (
    <aside ref={element} aria-label="Tools">
      <Choices
        label="Tool"
        class="tabs"
        options={PANEL_NAMES}
        value={panel}
        onChange={(it) => (state.panel.value = it)}
      />
      <div
        class="panel"
        tabIndex={0}
        role="group"
        aria-label={PANEL_NAMES.find(([it]) => it === panel)?.[1]}
      >
        {shown.frame.sides.length > 1 && (panel === "why" || panel === "interfere") && (
          <Choices
            label="Side"
            class="segments"
            options={[...SIDE_NAMES.entries()]}
            value={state.side.value}
            onChange={(it) => (state.side.value = it)}
          />
        )}
        <Content key={shown.about} {...sideProps(shown, state.side.value)} />
      </div>
    </aside>
  );
}
