// The released files, under a sub-path on a free port of this machine.
import { fileURLToPath } from "node:url";
import { preview } from "vite";

export async function serve() {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const server = await preview({ root, base: "/tools/debugger/", preview: { port: 0 } });
  return { address: server.resolvedUrls.local[0], close: () => server.close() };
}

/** The end of a link to a story. */
export function hash(plan) {
  const text = JSON.stringify({ lakepress_debugger: 1, ...plan });
  return `#run=${Buffer.from(text).toString("base64url")}`;
}
