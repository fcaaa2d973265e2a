// Where runs come from and go to: stories, links and files.
import { afterwards, open, report } from "./control";
import { call } from "./engine";
import { chosen, type Chosen } from "./files";
import { error, shown } from "./state";
import { STORIES } from "./stories";

const LINK_MARK = "#run=";
const MAX_MIB = 256;

export function openStory(name: string): void {
  const atMs = STORIES.find((story) => story.name === name)?.opensAtMs ?? 0;
  open("The story", () => forgetLink(call("openStory", name, atMs)), true);
}

export function startAgain(seed: string, preset: string): void {
  open("The run", () => forgetLink(call("startAgain", seed, preset)), false);
}

/** Exports join those that are open. Anything else takes the open run's place. */
export function openFiles(choice: Chosen | Promise<Chosen>): void {
  const opening = async () => {
    const { files, subfolders } = await choice;
    if (files.reduce((sum, { file }) => sum + file.size, 0) > MAX_MIB * 2 ** 20) {
      throw new Error(`the limit is ${MAX_MIB} MiB: use the lakepress command`);
    }
    const read = files.map(async ({ file, ...rest }) => ({
      ...rest,
      bytes: await file.arrayBuffer(),
    }));
    return forgetLink(call("openFiles", await Promise.all(read), subfolders));
  };
  open("Your data", opening, false);
}

export function openAdditionAlone(): void {
  open("Your data", () => call("openAdditionAlone"), false);
}

let pastes = 0;

/** Each text has a name of its own, since a file replaces an open one of the same name. */
export function openText(text: string): void {
  const name = ++pastes > 1 ? `pasted text ${pastes}` : "pasted text";
  openFiles(chosen([new File([text], name)]));
}

/** Opens the address's link. With none, or a bad one and nothing open, the first story. */
export function openAddress(): void {
  if (location.hash) open("The link", async () => call("openLink", planOf(location.hash)), false);
  afterwards(() => {
    if (shown.peek()) return;
    const complaint = error.peek();
    openStory(STORIES[0].name);
    error.value = complaint;
  });
}

function planOf(hash: string): string {
  try {
    if (!hash.startsWith(LINK_MARK)) throw new Error();
    const binary = atob(hash.slice(LINK_MARK.length).replaceAll("-", "+").replaceAll("_", "/"));
    const plan = new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0)));
    JSON.parse(plan);
    return plan;
  } catch {
    throw new Error("it is cut off or damaged, so ask for it again");
  }
}

/** Only for a built-in scenario: the plan of any other run holds the user's data. */
export async function link(): Promise<string> {
  const bytes = new TextEncoder().encode(await call("plan"));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const text = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(LINK_MARK + text, location.href).href;
}

/** Otherwise a reload would bring back the run of an earlier link. */
async function forgetLink(opening: Promise<string>): Promise<string> {
  const about = await opening;
  history.replaceState(null, "", location.pathname + location.search);
  return about;
}

export function save(name: string, text: Promise<string>): void {
  text.then(
    (text) => {
      const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      URL.revokeObjectURL(href);
    },
    (cause) => report("The file could not be saved", cause),
  );
}
