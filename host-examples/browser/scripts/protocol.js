// Writes `generated/protocol.ts` from the Rust types of all that the page and the worker exchange.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const command = "run --quiet --locked -p lakepress-debugger --features schema --example protocol";
const schemas = execFileSync("cargo", command.split(" "), { stdio: ["ignore", "pipe", "inherit"] });

// The compiler would expand a reference that has a description, under a numbered name.
const definitions = JSON.parse(schemas, (_, part) => {
  if (part?.$ref) return { tsType: part.$ref.split("/").at(-1) };
  if (part?.allOf?.length === 1) return { description: part.description, ...part.allOf[0] };
  // It would also drop the fields that stand beside a flattened enum.
  if (part?.oneOf && part.properties) {
    const { oneOf, ...fields } = part;
    return { allOf: [fields, { oneOf }] };
  }
  return part;
});

const options = {
  additionalProperties: false,
  bannerComment: "// Generated from the Rust types by `npm run types`.",
  unreachableDefinitions: true,
};
const folder = new URL("../generated/", import.meta.url);
mkdirSync(folder, { recursive: true });
writeFileSync(
  new URL("protocol.ts", folder),
  await compile({ type: "object", definitions }, "Protocol", options),
);
