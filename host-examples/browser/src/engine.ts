// The page's end of the worker.
import type { Methods, Reply, Request } from "./worker";

const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
const waiting = new Map<number, (reply: Reply) => void>();
let lastId = 0;

worker.onmessage = ({ data }: MessageEvent<Reply>) => {
  waiting.get(data.id)?.(data);
  waiting.delete(data.id);
};

export async function call<M extends keyof Methods>(
  method: M,
  ...values: Parameters<Methods[M]>
): Promise<string> {
  const id = ++lastId;
  worker.postMessage({ id, method, values } satisfies Request);
  const reply = await new Promise<Reply>((resolve) => waiting.set(id, resolve));
  if ("error" in reply) throw new Error(reply.error);
  return reply.text;
}
