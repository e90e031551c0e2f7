import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { VARIABLES_PAGE, variablesPage } from "../../scripts/variables-docs.js";
import { VARIABLES } from "../../src/core/config/variables.js";
import { checkVariables, mistypedVariables, variable } from "../../src/core/variables.js";

test.each([
  ["FIX_ME_CONCURRENCY", undefined, 2],
  ["FIX_ME_CONCURRENCY", "  ", 2],
  ["FIX_ME_CONCURRENCY", " 4\r", 4],
  ["FIX_ME_SANDBOX", "Bubblewrap", "bubblewrap"],
  ["FIX_ME_SANDBOX_MEMORY", "1.5GB", 1536 * 2 ** 20],
  ["FIX_ME_MAX_USD_PER_DAY", "0", 0],
  ["FIX_ME_MAX_USD_PER_DAY", "", undefined],
])("%s=%j is read as %j", (name, text, value) => {
  expect(variable({ [name]: text }, name)).toBe(value);
});

test("one error names every wrong value, and quotes none that may be a secret", () => {
  const env = { PORT: "http", FIX_ME_KEEP_DAYS: "-1", FIX_ME_WEB_TOKEN: "hunter2", LLM_BASE_URL: "sk-misplaced" };
  const check = () => checkVariables(env);
  expect(check).toThrow('PORT is "http". Set it to a whole number of 0 or more, or unset it for 3000.');
  expect(check).toThrow(/FIX_ME_KEEP_DAYS is "-1".*\nFIX_ME_WEB_TOKEN is not valid.*\nLLM_BASE_URL is not valid/);
  expect(check).not.toThrow(/hunter2|misplaced/);
  expect(() => checkVariables({ PORT: "http" }, "FIX_ME_")).not.toThrow();
});

test("a name that is nearly right gets a warning, and other names get none", () => {
  expect(mistypedVariables({ FIXME_MAX_USD_PER_DAY: "5", FIX_ME_WORKERS: "2", FIX_ME_DATA: "data" })).toEqual([
    "FIXME_MAX_USD_PER_DAY is set, but Fix-Me reads no such variable. Did you mean FIX_ME_MAX_USD_PER_DAY?",
  ]);
});

test("each variable of Fix-Me's own that the code reads is declared", () => {
  const source = join(import.meta.dirname, "../../src");
  const read = readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [...readFileSync(join(source, file), "utf8").matchAll(/\benv\.((?:FIX_ME|LLM)_\w+)/g)])
    .map(([, name]) => name);
  // That one is read only to warn that it has no effect.
  expect(read.filter((name) => !(name in VARIABLES))).toEqual(["FIX_ME_DOCKER_NETWORK"]);
});

test("the page of variables is what `npm run docs` writes", () => {
  expect(readFileSync(VARIABLES_PAGE, "utf8")).toBe(variablesPage());
});
