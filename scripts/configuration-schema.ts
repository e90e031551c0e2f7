import { writeFileSync } from "node:fs";
import { z } from "zod";
import { configSchema } from "../src/core/config/schema.js";

export const SCHEMA_FILE = new URL("../fix-me.schema.json", import.meta.url);

/** The settings file's JSON Schema, in the draft that editors know best. */
export function currentSchema(): string {
  const schema = z.toJSONSchema(configSchema, {
    io: "input",
    target: "draft-7",
    override({ jsonSchema }) {
      // YAML reads a section whose keys are all commented out as null, and Fix-Me accepts that.
      if (jsonSchema.type === "object") Object.assign(jsonSchema, { type: ["object", "null"] });
    },
  });
  return `${JSON.stringify({ title: "Fix-Me's settings (.github/fix-me.yml)", ...schema }, null, 2)}\n`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(SCHEMA_FILE, currentSchema());
