// A second run from this moment under another policy, and how the two compare.
import { act, seek, undo } from "../control";
import { Ask, highestOf, type SideProps } from "../parts";
import type { Changes, Metrics } from "../protocol";
import { page, panel } from "../state";
import { bytes, changes, clock, number, SIDE_NAMES, span } from "../words";
import { ChangeForm } from "./settings";

const ACTIONS_SHOWN = 4;

const COMPARED: [string, (metrics: Metrics) => string][] = [
  ["Mean score", (it) => number(it.mean_score)],
  ["p99 score", (it) => number(it.p99_score)],
  ["Peak score", (it) => number(it.peak_score)],
  ["Longest wait", (it) => span(it.longest_wait_seconds * 1_000)],
  ["Rewritten", (it) => bytes(it.bytes_rewritten)],
  ["Wasted", (it) => bytes(it.bytes_wasted)],
  ["Jobs failed", (it) => number(it.jobs_failed)],
];

export function fork(changed: Changes): void {
  act({ fork: changed });
  panel.value = "fork";
  if (page.value === "diagnosis") page.value = "cluster";
}

export function Fork(props: SideProps) {
  const { frame, about } = props;
  const place = frame.script.findIndex(({ act }) => "fork" in act);
  const made = frame.script[place];
  if (!made || !("fork" in made.act)) {
    return (
      <>
        <p class="quiet">
          {about.kind === "trace"
            ? "A fork of a recording is simulated from this moment, with no further loads."
            : "Copy the cluster at this moment and change its policy. Both meet the same loads and faults, side by side."}
        </p>
        <ChangeForm
          {...props}
          first="preset"
          verb={`Fork at ${clock(frame.now_ms)}`}
          onChange={fork}
        />
      </>
    );
  }
  return (
    <>
      <p>
        Forked at {clock(made.at_ms, true)} with <code>{changes(made.act.fork)}</code>
      </p>
      <Difference {...props} />
      {frame.sides[0].metrics && (
        <table>
          <caption>The runs so far</caption>
          <thead>
            <tr>
              <td />
              {SIDE_NAMES.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            <tr>
              <th scope="row">Highest score now</th>
              {frame.sides.map((side, index) => (
                <td key={index}>{number(highestOf(side))}</td>
              ))}
            </tr>
            {COMPARED.map(([name, words]) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                {frame.sides.map(({ metrics }, side) => (
                  <td key={side}>{metrics && words(metrics)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <button type="button" onClick={() => undo(place)}>
        Close the fork
      </button>
    </>
  );
}

function Difference({ frame: { difference } }: SideProps) {
  if (!difference) return <p class="difference">No difference yet. Press play.</p>;
  const layOpen = () => {
    seek(difference.at_ms);
    page.value = "cycle";
  };
  return (
    <div class="difference">
      <h2>◆ First difference at {clock(difference.at_ms, true)}</h2>
      {difference.only.map(
        (actions, side) =>
          actions.length > 0 && (
            <p key={side}>
              Only the {SIDE_NAMES[side]?.toLowerCase()}
              {actions.slice(0, ACTIONS_SHOWN).map(({ verb, partition, name }, place) => (
                <span key={place}>
                  {place > 0 && ","} {verb !== actions[place - 1]?.verb && `${verb} `}
                  <Ask about={{ partition }} side={side}>
                    {name}
                  </Ask>
                </span>
              ))}
              {actions.length > ACTIONS_SHOWN && ` and ${actions.length - ACTIONS_SHOWN} more`}.
            </p>
          ),
      )}
      <button type="button" onClick={layOpen}>
        Lay that cycle open
      </button>
    </div>
  );
}
