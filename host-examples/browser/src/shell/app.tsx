// The page as a whole.
import { OctagonPause } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Page } from "../../generated/protocol";
import { showCycle } from "../control";
import { Choices, forkOf, Notice, originOf, Points, sideProps, type SideProps } from "../parts";
import * as state from "../state";
import type { Shown } from "../state";
import { Cluster } from "../views/cluster";
import { Cycle } from "../views/cycle";
import { Diagnosis } from "../views/diagnosis";
import { Jobs } from "../views/jobs";
import { clock, forkChange, SIDE_NAMES } from "../words";
import { Aside } from "./aside";
import { Complaint, Modal } from "./dialogs";
import { Header } from "./header";
import { Intro } from "./intro";
import { Transport } from "./transport";

const PROBLEMS_SHOWN = 3;
const VIEWS = { cluster: Cluster, jobs: Jobs, cycle: Cycle, diagnosis: Cluster };
const PAGE_NAMES: [Page, string][] = [
  ["diagnosis", "Diagnosis"],
  ["cluster", "Cluster"],
  ["jobs", "Jobs"],
  ["cycle", "Cycle"],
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

function Stage(shown: Shown) {
  const { about, frame } = shown;
  const page = state.page.value;
  const View = VIEWS[page];
  const Heading = frame.sides.length > 1 ? SideName : Standstill;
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
          {frame.sides[0].policy}
          {about.seed && ` · seed ${about.seed}`} ·{" "}
          {page === "diagnosis" ? "findings as exported" : originOf(shown, 0)}
        </span>
      </div>
      <Notices key={about} {...shown} />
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

function Notices({ frame }: Shown) {
  const [showsAll, setShowsAll] = useState(false);
  return (
    <div class="notices" role="status">
      {frame.stop?.hits.map(({ side, message }) => (
        <Notice key={`${side} ${message}`} icon={<OctagonPause />}>
          <b>Breakpoint{frame.sides.length > 1 && ` (${SIDE_NAMES[side]})`}.</b> {message}
        </Notice>
      ))}
      {frame.problems
        .slice(0, showsAll ? undefined : PROBLEMS_SHOWN)
        .map(({ at_ms, message, story }, place) => (
          <Notice key={place} bad action={["Show that cycle", () => showCycle(at_ms)]}>
            At {clock(at_ms, true)}, {message}.
            {story.length > 0 && (
              <details>
                <summary>What led to it</summary>
                <Points lines={story.map(([line, text]) => `Line ${line}: ${text}`)} />
              </details>
            )}
          </Notice>
        ))}
      {frame.problems.length > PROBLEMS_SHOWN && !showsAll && (
        <button type="button" onClick={() => setShowsAll(true)}>
          Show all {frame.problems.length} problems
        </button>
      )}
    </div>
  );
}

function SideName(props: SideProps) {
  const { frame, index, side, about } = props;
  const fork = forkOf(frame);
  const what = index && fork ? forkChange(fork.act) : side.policy;
  return (
    <p class="side-name">
      <span class={index ? "badge forked" : "badge"}>{SIDE_NAMES[index]}</span>
      {about.kind === "trace" && <span class="badge">{originOf(props, index)}</span>}
      <code title={what}>{what}</code>
      {side.standstill && (
        <span class="badge bad" title={side.standstill}>
          Nothing can start
        </span>
      )}
    </p>
  );
}

function Standstill({ side: { standstill } }: SideProps) {
  if (!standstill) return null;
  return (
    <Notice bad>
      <b>Nothing can start:</b> {standstill}.
    </Notice>
  );
}
