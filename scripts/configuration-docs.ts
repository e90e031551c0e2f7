import { readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { resolveConfig } from "../src/core/config/file.js";
import { configSchema } from "../src/core/config/schema.js";
import { table } from "../src/core/markdown/layout.js";

export const PAGE = new URL("../docs/configuration.md", import.meta.url);
const HEADING = "## Every key\n";

function rows(schema: z.core.JSONSchema._JSONSchema, value: unknown, path: string[]): string[][] {
  if (typeof schema === "boolean") return [];
  if (!schema.properties)
    return [
      [
        `\`${path.join(".")}\``,
        `\`${typeof value === "string" ? value : JSON.stringify(value)}\``,
        schema.description ?? "",
      ],
    ];
  return Object.entries(schema.properties).flatMap(([key, child]) =>
    rows(child, (value as Record<string, unknown>)[key], [...path, key]),
  );
}

/** The page, with its last section written anew from the schema. */
export function currentPage(): string {
  const [introduction] = readFileSync(PAGE, "utf8").split(HEADING);
  const keys = rows(z.toJSONSchema(configSchema, { io: "input" }), resolveConfig(), []);
  return `${introduction}${HEADING}\n<!-- Written by \`npm run docs\` from src/core/config. -->\n\n${table(["Key", "Default", "Meaning"], keys)}\n`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(PAGE, currentPage());
