import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const inCheckout = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
export const read = (path) => readFileSync(inCheckout(path), "utf8");
export const EXAMPLE = "host-examples/cli/examples/cluster.json";

/** An empty folder outside the checkout, with the README's example in it. */
export function folder() {
  const path = mkdtempSync(join(tmpdir(), "lakepress-"));
  process.on("exit", () => rmSync(path, { recursive: true }));
  writeFileSync(join(path, "package.json"), '{"type": "module"}');
  copyFileSync(inCheckout(EXAMPLE), join(path, "cluster.json"));
  return path;
}

/** Such a folder with the tarball installed. */
export function install() {
  const cwd = folder();
  const { version } = JSON.parse(read("bindings/js/package.json"));
  const tarball = inCheckout(`dist/lakepress-${version}.tgz`);
  execFileSync("npm", ["install", "--offline", "--no-audit", "--no-fund", tarball], { cwd });
  return cwd;
}

/** Writes a file and gives its path. */
export function write(cwd, name, text) {
  writeFileSync(join(cwd, name), text);
  return join(cwd, name);
}

export function node(cwd, ...args) {
  return execFileSync(process.execPath, args, { cwd, encoding: "utf8" });
}

/** The code blocks in one language on a page of the manual. */
export function examples(page, language) {
  const fence = new RegExp("^```" + language + "\\n(.*?)^```", "gms");
  return [...read(`docs/${page}`).matchAll(fence)].map((match) => match[1]);
}

/** An example of the released manual. */
export const released = (name) => read(`tests/released/js/${name}`);

/** What an example says that it prints, in the comments after its `console.log` calls. */
export function promised(example) {
  return [...example.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map((it) => `${it[1]}\n`).join("");
}
