// The gallery, opening, sharing, the shortcuts and a cycle's snapshot.
import { Upload, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { afterwards, report } from "../control";
import { call } from "../engine";
import { chosen } from "../files";
import { Form } from "../parts";
import type { About } from "../../generated/protocol";
import { link, openFiles, openStory, openText, save } from "../sources";
import { dialog, error, side, type Dialog } from "../state";
import { STORIES } from "../stories";
import { SHORTCUTS } from "./keys";

const SNAPSHOT_CHARACTERS = 40_000;

const DIALOGS: Record<Dialog, [string, (props: { about: About }) => ComponentChildren]> = {
  stories: ["Stories", Stories],
  open: ["Open your own", Open],
  share: ["Share this moment", Share],
  keys: ["Keyboard shortcuts", Keys],
  snapshot: ["The snapshot that goes in", Snapshot],
};

export function Modal({ which, about }: { which: Dialog; about: About }) {
  const element = useRef<HTMLDialogElement>(null);
  const [title, Content] = DIALOGS[which];
  const close = () => element.current?.close();
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog
      ref={element}
      class={which}
      aria-label={title}
      closedby="any"
      onClose={() => (dialog.value = null)}
    >
      <div class="subject">
        <h2>{title}</h2>
        <button type="button" class="icon" aria-label="Close" onClick={close}>
          <X />
        </button>
      </div>
      <Complaint />
      <Content about={about} />
    </dialog>
  );
}

export function Complaint() {
  if (!error.value) return null;
  return (
    <div class="notice bad complaint" role="alert">
      <p>{error.value}</p>
      <button type="button" class="icon" aria-label="Dismiss" onClick={() => (error.value = null)}>
        <X />
      </button>
    </div>
  );
}

/** Text from the worker, asked for once it has caught up. */
function useAnswer(ask: () => Promise<string>): string {
  const [text, setText] = useState("");
  useLayoutEffect(() => afterwards(async () => setText(await ask())), []);
  return text;
}

function Stories({ about }: { about: About }) {
  return (
    <>
      <ul class="gallery">
        {STORIES.map(({ name, title, text }) => (
          <li key={name}>
            <button
              type="button"
              aria-current={name === about.story}
              onClick={() => openStory(name)}
            >
              <b>{title}</b>
              <span>{text}</span>
            </button>
          </li>
        ))}
      </ul>
      <h3>
        The scenarios of <code>lakepress simulate</code>
      </h3>
      <div class="buttons">
        {about.scenarios.map((name) => (
          <button type="button" key={name} onClick={() => openStory(name)}>
            {name}
          </button>
        ))}
      </div>
    </>
  );
}

function Open({ about }: { about: About }) {
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    if (input.files?.length) openFiles(chosen(input.files));
    input.value = "";
  };
  return (
    <>
      <p>
        StarRocks' exports, a snapshot, a scenario, a trace from any host, a failing stress run or a
        saved run. <b>Nothing leaves this browser.</b>
      </p>
      {about.kind === "exports" && (
        <p>An fe.conf or a further result is added to the open exports.</p>
      )}
      <label class="drop">
        <Upload />
        Choose files, or drop files or a folder anywhere
        <input type="file" class="unseen" multiple onChange={choose} />
      </label>
      <Form label="Paste" onSubmit={(field) => openText(field("text"))}>
        <label>
          Or paste the text
          <textarea name="text" rows={6} required spellcheck={false} />
        </label>
        <button class="primary">Open the text</button>
      </Form>
    </>
  );
}

function Share({ about }: { about: About }) {
  return (
    <>
      {about.story ? (
        <Link />
      ) : (
        <p>
          Your own data is never put in a link. The file holds what was understood of it, with your
          interventions and this moment: names, ids, scores, compaction settings and jobs' errors.
          It holds no other text of your files, so no key or password of an fe.conf.
        </p>
      )}
      <button type="button" onClick={() => save("lakepress-run.json", call("plan"))}>
        Save as a file
      </button>
    </>
  );
}

function Link() {
  const address = useAnswer(link);
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(address);
      setCopied(true);
    } catch (cause) {
      report("Copy the link by hand", cause);
    }
  };
  return (
    <>
      <p>The link restores the scenario, its seed, your interventions and this moment.</p>
      <div class="fields">
        <input
          aria-label="Link"
          readOnly
          value={address}
          onFocus={(it) => it.currentTarget.select()}
        />
        <button type="button" class="primary" onClick={() => void copy()}>
          {copied ? "Copied" : "Copy"}
        </button>
      </div>
    </>
  );
}

function Keys() {
  return (
    <>
      <dl class="facts">
        {SHORTCUTS.map(([key, meaning]) => (
          <div key={key}>
            <dt>{meaning}</dt>
            <dd>
              <kbd>{key}</kbd>
            </dd>
          </div>
        ))}
      </dl>
      <p class="quiet">On the map, the arrow keys move and Enter asks why.</p>
    </>
  );
}

function Snapshot() {
  const text = useAnswer(() => call("snapshot", side.value));
  const start = useMemo(
    () => text && JSON.stringify(JSON.parse(text), null, 2).slice(0, SNAPSHOT_CHARACTERS),
    [text],
  );
  return (
    <>
      <p>
        All that this cycle depends on. <code>lakepress decide</code> gives the same decisions for
        it.
      </p>
      <pre tabIndex={0} role="region" aria-label="Snapshot as JSON">
        {start}
        {start.length === SNAPSHOT_CHARACTERS && "\n… the rest is in the file"}
      </pre>
      <button
        type="button"
        class="primary"
        disabled={!text}
        onClick={() => save("snapshot.json", Promise.resolve(text))}
      >
        Save the snapshot
      </button>
    </>
  );
}
