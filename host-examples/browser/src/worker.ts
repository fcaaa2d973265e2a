// Runs the WebAssembly module off the page's thread. Every answer is JSON text.
import load, { Debugger, read_sql } from "../generated/engine";
import type { Command, View } from "../generated/protocol";

/** How long to work before showing progress. Playing needs frames; a seek wants its end. */
const PLAY_MS = 25;
const SEEK_MS = 400;

const loading = load().then(({ memory }) => {
  // For the benchmark to read.
  Object.assign(self, { memory });
  return new Debugger();
});

function methods(engine: Debugger) {
  return {
    openStory: (name: string, atMs: number) => engine.open_story(name, atMs),
    openLink: (plan: string) => engine.open_link(plan),
    startAgain: (seed: string, preset: string) => engine.start_again(seed, preset),
    openFiles: (
      files: { name: string; bytes: ArrayBuffer; inFolder: boolean }[],
      subfolders: string[],
    ) => {
      for (const it of files) engine.upload_file(it.name, new Uint8Array(it.bytes), it.inFolder);
      for (const name of subfolders) engine.upload_subfolder(name);
      return engine.open_upload();
    },
    openAdditionAlone: () => engine.open_addition_alone(),
    advance: (command: Command | null, view: View) => {
      if (command) engine.command(JSON.stringify(command));
      const deadline = performance.now() + (view.playing ? PLAY_MS : SEEK_MS);
      while (engine.work() && performance.now() < deadline);
      return engine.frame(JSON.stringify(view));
    },
    plan: () => engine.plan(),
    snapshot: (side: number) => engine.snapshot(side),
    readSql: (sql: string) => read_sql(sql),
  };
}

export type Methods = ReturnType<typeof methods>;
export type Request = { id: number; method: keyof Methods; values: unknown[] };
export type Reply = { id: number; text: string } | { id: number; error: string };

onmessage = async ({ data: { id, method, values } }: MessageEvent<Request>) => {
  try {
    const run = methods(await loading)[method] as (...values: unknown[]) => string;
    postMessage({ id, text: run(...values) } satisfies Reply);
  } catch (cause) {
    // The module throws its refusals as text. Anything else means that it is broken.
    const error =
      typeof cause === "string" ? cause : `the worker failed (${String(cause)}): reload the page`;
    postMessage({ id, error } satisfies Reply);
  }
};
