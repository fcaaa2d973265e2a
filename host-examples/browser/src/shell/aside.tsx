// The tools, beside the views or, on a narrow screen, below them.
import { ArrowUp } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Panel } from "../../generated/protocol";
import { Breakpoints } from "../panels/breakpoints";
import { Fork } from "../panels/fork";
import { Interfere } from "../panels/interfere";
import { Why } from "../panels/why";
import { Choices, sideProps } from "../parts";
import * as state from "../state";
import { SIDE_NAMES } from "../words";

const PANELS = { why: Why, interfere: Interfere, fork: Fork, breakpoints: Breakpoints };
const NAMES: [Panel, string][] = [
  ["why", "Why"],
  ["interfere", "Interfere"],
  ["fork", "Fork"],
  ["breakpoints", "Breakpoints"],
];

export function Aside(shown: state.Shown) {
  const [aside, body] = [useRef<HTMLElement>(null), useRef<HTMLDivElement>(null)];
  const [panel, answers] = [state.panel.value, state.answers.value];
  const Content = PANELS[panel];
  const askedAt = useRef(0);
  useLayoutEffect(() => body.current?.scrollTo(0, 0), [panel, answers, shown.about]);
  useLayoutEffect(() => {
    if (!answers || !aside.current) return;
    if (aside.current.getBoundingClientRect().top > innerHeight / 2) askedAt.current = scrollY;
    aside.current.scrollIntoView();
    // The button that asked may be gone with the earlier answer.
    if (document.activeElement === document.body) body.current?.focus({ preventScroll: true });
  }, [answers]);
  return (
    <aside ref={aside} aria-label="Tools">
      <div class="tools">
        <Choices
          label="Tool"
          class="tabs"
          options={NAMES}
          value={panel}
          onChange={(it) => (state.panel.value = it)}
        />
        <button
          type="button"
          class="icon back"
          aria-label="Back to the view"
          onClick={() => scrollTo(0, askedAt.current)}
        >
          <ArrowUp />
        </button>
      </div>
      <div
        ref={body}
        id="panel"
        class="panel"
        tabIndex={0}
        role="group"
        aria-label={NAMES.find(([it]) => it === panel)?.[1]}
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
