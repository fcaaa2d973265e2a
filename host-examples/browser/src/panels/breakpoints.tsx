// When playing should stop.
import { useState } from "preact/hooks";
import { setBreakpoints } from "../control";
import { nameOf, type SideProps } from "../parts";
import { breakpoints } from "../state";

export function Breakpoints({ side, catalog }: SideProps) {
  const { abort, law, start, score_above } = breakpoints.value;
  const [score, setScore] = useState(score_above ?? 100);
  const partition = start ?? side.why?.partition?.partition ?? null;
  const changeScore = (value: number) => {
    if (!Number.isFinite(value)) return;
    setScore(value);
    if (score_above !== null) setBreakpoints({ score_above: value });
  };
  return (
    <>
      <p class="quiet">Playing stops just before the cycle, and lays it open.</p>
      <fieldset>
        <legend>Stop when</legend>
        <label class="check">
          <input
            type="checkbox"
            checked={abort}
            onChange={() => setBreakpoints({ abort: !abort })}
          />
          a job is aborted
        </label>
        <label class="check">
          <input
            type="checkbox"
            checked={start !== null}
            disabled={partition === null}
            onChange={() => setBreakpoints({ start: start === null ? partition : null })}
          />
          {partition === null
            ? "a partition starts (click one first)"
            : `${nameOf(catalog, partition)} starts`}
        </label>
        <div class="check">
          <label class="check">
            <input
              type="checkbox"
              checked={score_above !== null}
              onChange={() => setBreakpoints({ score_above: score_above === null ? score : null })}
            />
            a score rises above
          </label>
          <input
            type="number"
            aria-label="Score to stop above"
            min={0}
            defaultValue={String(score)}
            onInput={(event) => changeScore(event.currentTarget.valueAsNumber)}
          />
        </div>
        <label class="check">
          <input type="checkbox" checked={law} onChange={() => setBreakpoints({ law: !law })} />a
          safety law is broken, or the host fails a duty
        </label>
      </fieldset>
    </>
  );
}
