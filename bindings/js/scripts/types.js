// Writes TypeScript types for the schemas on standard input, which come from the Rust types.
//
// A document that is read may leave fields out, and one that is written has them all. Where the
// two forms of a type differ, the written one is named `Full…`.
import { text } from "node:stream/consumers";
import { compile } from "json-schema-to-typescript";

const PREFIX = "#/definitions/";
const { read, written } = JSON.parse(await text(process.stdin));

/** A copy of a schema in which `change` has seen every subschema. */
function rewrite(schema, change) {
  return JSON.parse(JSON.stringify(schema), (_, part) =>
    part?.constructor === Object ? change(part) : part,
  );
}

const isId = (schema) => String(schema.type) === "integer,string";
const isSetting = (name) => name === "Settings" || name === "Format";

function writtenName(name) {
  if (isId(written[name])) return "Id";
  const differs = name in read && !isSetting(name) && written[name].type === "object";
  return differs ? `Full${name}` : name;
}

const definitions = {};
for (const [schemas, rename] of [
  [written, writtenName],
  [read, (name) => name],
]) {
  for (const [name, schema] of Object.entries(schemas)) {
    definitions[rename(name)] = rewrite(schema, (part) => {
      if (isId(part)) {
        const tsType = schemas === read ? "Id | bigint" : "number | string";
        return { description: part.description, tsType };
      }
      // A release's name. As a plain string it would let a misspelt preset through.
      if (part.pattern?.includes("starrocks-")) {
        return { tsType: "`starrocks-${number}.${number}${string}`" };
      }
      // The compiler drops the description of a case of a union, but keeps that of its one field.
      for (const { description, properties = {} } of part.oneOf ?? []) {
        const [only, ...others] = Object.values(properties);
        if (only && others.length === 0) only.description = description;
      }
      // A reference in a wrapper would be expanded under a numbered name.
      const target = part.allOf?.length === 1 ? part.allOf[0].tsType : undefined;
      if (target) return { description: part.description, tsType: target };
      if (part.$ref) return { tsType: rename(part.$ref.slice(PREFIX.length)) };
      return part;
    });
  }
}

const options = {
  additionalProperties: false,
  bannerComment: "// Generated from lakepress's Rust types.",
  unreachableDefinitions: true,
};
const types = await compile({ type: "object", definitions }, "Root", options);
const notes =
  /^ \*\n \* This interface was referenced.*\n.*\n|^\/\*\*\n \* This interface was referenced.*\n.*\n \*\/\n/gm;
process.stdout.write(types.replace("export interface Root {}\n", "").replace(notes, ""));
