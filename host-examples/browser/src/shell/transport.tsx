// The controls of time.
import { Pause, Play, SkipForward, StepBack, StepForward } from "lucide-preact";
import { useState } from "preact/hooks";
import { seek, SPEEDS, step, togglePlay } from "../control";
import { percent } from "../parts";
import { pending, playing, speed, type Shown } from "../state";
import { action, clock, fault } from "../words";

const MARKS_SHOWN = 100;

export function Transport({ about, frame }: Shown) {
  // The thumb stays under the pointer while the worker catches up.
  const [wantedMs, setWantedMs] = useState<number | null>(null);
  if (wantedMs !== null && !pending.value) setWantedMs(null);
  const atMs = wantedMs ?? frame.now_ms;
  const go = (ms: number) => {
    setWantedMs(ms);
    seek(ms);
  };
  const marks = [
    ...frame.sides[0].faults.map((it) => ({ ms: it.start_s * 1_000, sign: "▼", text: fault(it) })),
    ...frame.script.map((it) => ({ ms: it.at_ms, sign: "▼", text: action(it.act) })),
    ...frame.problems.map((it) => ({ ms: it.at_ms, sign: "✕", text: it.message })),
    ...(frame.difference
      ? [{ ms: frame.difference.at_ms, sign: "◆", text: "First difference" }]
      : []),
  ];
  const steps = [
    ["step_back", "One cycle back", ",", StepBack],
    ["step", "One cycle forward", ".", StepForward],
    ["next_decision", "To the next decision", "n", SkipForward],
  ] as const;
  return (
    <section class="transport" aria-label="Time">
      <div class="buttons">
        <button
          type="button"
          class="play primary"
          aria-label={playing.value ? "Pause" : "Play"}
          onClick={togglePlay}
        >
          {playing.value ? <Pause /> : <Play />}
        </button>
        {steps.map(([command, label, key, Icon]) => (
          <button
            type="button"
            class="icon"
            key={command}
            aria-label={label}
            title={`${label} (${key})`}
            onClick={() => step(command)}
          >
            <Icon />
          </button>
        ))}
      </div>
      <span class="time">
        <b role="timer">{clock(frame.now_ms, true)}</b> / {clock(about.duration_ms)}
      </span>
      <div class="scrubber">
        <div class="marks" aria-hidden="true">
          {marks.slice(-MARKS_SHOWN).map(({ ms, sign, text }, place) => (
            <span
              key={place}
              data-sign={sign}
              title={`${clock(ms)} ${text}`}
              style={{ left: percent(ms, about.duration_ms) }}
              onClick={() => go(ms)}
            />
          ))}
        </div>
        <input
          type="range"
          aria-label="Moment"
          aria-valuetext={clock(atMs, true)}
          max={about.duration_ms}
          value={atMs}
          style={{ "--done": percent(atMs, about.duration_ms) }}
          onInput={(event) => go(event.currentTarget.valueAsNumber)}
          onKeyDown={(event) => {
            const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[
              event.key
            ];
            if (!direction) return;
            event.preventDefault();
            go(atMs + (direction * about.duration_ms) / 100);
          }}
        />
      </div>
      <select
        aria-label="Speed"
        value={speed.value}
        onChange={(event) => (speed.value = Number(event.currentTarget.value))}
      >
        {SPEEDS.map((times) => (
          <option key={times} value={times}>
            {times}×
          </option>
        ))}
      </select>
    </section>
  );
}
