import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { currentSchema, SCHEMA_FILE } from "../../../scripts/configuration-schema.js";
import { parseConfigFile, resolveConfig } from "../../../src/core/config/file.js";

const shipped = JSON.parse(readFileSync(SCHEMA_FILE, "utf8"));
const validate = new Ajv({ allowUnionTypes: true, validateFormats: false }).compile(shipped);

test("fix-me.schema.json is what `npm run docs` writes from the schema", () => {
  expect(shipped).toEqual(JSON.parse(currentSchema()));
});

test.each([
  ["the project's own", readFileSync(new URL("../../../.github/fix-me.yml", import.meta.url), "utf8")],
  ["every default", JSON.stringify(resolveConfig())],
  ["nothing but comments", "# later\n"],
  ["an emptied section", "budget:\n  # minutes: 5\nenvironment:\n  env:\n"],
  ["commands in each form", "environment:\n  setup: [npm ci, true]\n  test: npm test\n  env: { PORT: 80, CI: true }\n"],
])("an editor accepts a settings file with %s, as Fix-Me does", (_, text) => {
  parseConfigFile({ name: "fix-me.yml", text });
  validate(parse(text));
  expect(validate.errors).toBeNull();
});

test.each([
  "modle: gpt-4.1",
  "pipeline: three-agent",
  "budget: { usd_per_issue: -1 }",
  "agents: { fixer: { steps: 1.5 } }",
])("an editor marks `%s`, which Fix-Me refuses", (text) => {
  expect(() => parseConfigFile({ name: "fix-me.yml", text })).toThrow("line 1");
  expect(validate(parse(text))).toBe(false);
});
