// A second run from this moment under another policy, and how the two compare.
import type { Difference as DifferenceData } from "../../generated/protocol";
import { fork, seek, showCycle, undo } from "../control";
import { Ask, forkOf, Notice, type SideProps } from "../parts";
import { clock, forkChange, SIDE_NAMES } from "../words";
import { Figures, Verdict } from "./outcome";
import { ChangeForm } from "./settings";

const ACTIONS_SHOWN = 4;

export function Fork(props: SideProps) {
  const { frame, about } = props;
  const made = forkOf(frame);
  if (!made) {
    return (
      <>
        <p class="quiet">
          {about.kind === "trace"
            ? "A fork of a recording is simulated from this moment, with loads at the rates that the recording shows."
            : "Copy the cluster at this moment and change its policy. Both meet the same loads and faults, side by side."}
        </p>
        <ChangeForm
          {...props}
          first="preset"
          verb={`Fork at ${clock(frame.now_ms)}`}
          onChange={(changes) => fork({ fork: changes })}
        />
      </>
    );
  }
  const outcome = frame.outcome?.span_ms ? frame.outcome : null;
  return (
    <>
      <p>
        Forked at {clock(made.at_ms, true)}: <code>{forkChange(made.act)}</code>
      </p>
      {made.refusal && <Notice bad>The fork did not begin: {made.refusal}.</Notice>}
      {frame.now_ms < made.at_ms && (
        <Notice action={["Go there", () => seek(made.at_ms)]}>The fork has not begun yet.</Notice>
      )}
      {outcome && <Verdict {...props} outcome={outcome} />}
      {frame.difference ? (
        <Difference {...frame.difference} />
      ) : (
        <p class="difference">No difference yet.{!frame.over && " Press play."}</p>
      )}
      <button type="button" onClick={() => undo(made.id)}>
        Close the fork
      </button>
      {outcome && <Figures {...props} outcome={outcome} />}
    </>
  );
}

function Difference({ at_ms, only }: DifferenceData) {
  return (
    <div class="difference">
      <h2>◆ First difference at {clock(at_ms, true)}</h2>
      {only.map(
        (actions, side) =>
          actions.length > 0 && (
            <p key={side}>
              Only the {SIDE_NAMES[side]?.toLowerCase()}
              {actions.slice(0, ACTIONS_SHOWN).map(({ verb, partition, name }, place) => (
                <span key={place}>
                  {place > 0 && ","} {verb !== actions[place - 1]?.verb && `${verb} `}
                  <Ask about={{ partition }} side={side} atMs={at_ms}>
                    {name}
                  </Ask>
                </span>
              ))}
              {actions.length > ACTIONS_SHOWN && ` and ${actions.length - ACTIONS_SHOWN} more`}.
            </p>
          ),
      )}
      <button type="button" onClick={() => showCycle(at_ms)}>
        Show that cycle
      </button>
    </div>
  );
}
