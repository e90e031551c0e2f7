import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { currentPage, PAGE } from "../../scripts/configuration-docs.js";
import { parseConfigFile } from "../../src/core/config/file.js";

const root = join(import.meta.dirname, "../..");
const read = (path: string) => readFileSync(join(root, path), "utf8");
const pages = readdirSync(join(root, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

test("the settings page is what `npm run docs` writes from the schema", () => {
  expect(readFileSync(PAGE, "utf8")).toBe(currentPage());
});

test("the README lists every page, and every link between pages leads somewhere", () => {
  expect(pages.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
  for (const page of ["README.md", ...pages]) {
    const links = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) => join(dirname(page), link));
    expect(links.filter((link) => !existsSync(join(root, link)))).toEqual([]);
  }
});

test("the project's own settings are valid", () => {
  expect(parseConfigFile({ name: "fix-me.yml", text: read(".github/fix-me.yml") })).toHaveProperty("environment.test");
});
