// What is open, and a story's two buttons.
import { CircleHelp, GitFork } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { seek, select, tryRemedy } from "../control";
import type { Shown } from "../state";
import { STORIES, type Question } from "../stories";

function ask({ atMs, partition }: Question): void {
  seek(atMs);
  select({ partition }, 0);
}

/** It presses the first "Try it" of the question's answer, so the two cannot disagree. */
function tryFirstRemedy(question: Question): void {
  ask(question);
  tryRemedy((frame) => frame.sides[0].why?.trials.find(Boolean));
}

export function Intro({ about }: Shown) {
  const story = STORIES.find(({ name }) => name === about.story);
  const question = story?.question;
  const [heading, isFirst] = [useRef<HTMLHeadingElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (!isFirst.current) heading.current?.focus({ preventScroll: true });
    isFirst.current = false;
    heading.current?.closest("main")?.scrollTo(0, 0);
    scrollTo(0, 0);
  }, [about]);
  const description = {
    scenario: about.description,
    trace: about.description,
    snapshot: `0:00 is your snapshot, and all after it is simulated. ${about.description}`,
    exports: "0:00 is your cluster as exported. Play it or fork it, and the rest is simulated.",
  }[about.kind];
  return (
    <div class="intro">
      <div>
        <h1 ref={heading} tabIndex={-1}>
          {story?.title ?? about.title}
        </h1>
        <p>{story?.text ?? description}</p>
      </div>
      {question && (
        <div class="buttons">
          <button type="button" class="primary" onClick={() => ask(question)}>
            <CircleHelp /> {question.label}
          </button>
          <button type="button" onClick={() => tryFirstRemedy(question)}>
            <GitFork /> Fork: try the remedy
          </button>
        </div>
      )}
    </div>
  );
}
