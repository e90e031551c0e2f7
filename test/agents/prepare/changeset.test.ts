import { expect, test } from "vitest";
import { withChangeset } from "../../../src/agents/prepare/changeset.js";
import { textOf } from "../../../src/core/text.js";
import { makeRepository } from "../../support/git.js";

const manifest = (name: string, more = {}) => JSON.stringify({ name, version: "1.0.0", ...more });
const WORKSPACE = {
  "package.json": manifest("root", { workspaces: ["packages/*", "!packages/old"] }),
  "packages/cart/package.json": manifest("@shop/cart"),
  "packages/cart/example/package.json": manifest("example"),
  "packages/tax/package.json": manifest("@shop/tax"),
  "packages/site/package.json": manifest("site", { private: true }),
  "packages/draft/package.json": '{ "name": "draft" }',
  "packages/old/package.json": manifest("old"),
};

/** The changeset after a change to these files, or null when there is none. */
async function changesetAfter(changed: Record<string, string>, config: object, files = {}) {
  const { repository, head, commit } = makeRepository({
    ...WORKSPACE,
    ...files,
    ".changeset/config.json": JSON.stringify(config),
  });
  const tree = await withChangeset({ repository, base: head }, commit(changed), { file: "a", title: "Mend it" });
  const content = await repository.readFile(tree, ".changeset/a.md");
  return content && textOf(content);
}

const inEach = (...folders: string[]) => Object.fromEntries(folders.map((folder) => [`packages/${folder}/a.js`, ""]));
const naming = (...names: string[]) => `---\n${names.map((name) => `"${name}": patch\n`).join("")}---\n\nMend it\n`;

test.each([
  ["an ignored package", ["cart", "tax"], { ignore: ["@shop/tax"] }, naming("@shop/cart")],
  ["one that a pattern ignores", ["cart", "tax"], { ignore: ["@shop/*", "!@shop/cart"] }, naming("@shop/cart")],
  ["a private one, or one with no version", ["cart", "site", "draft"], {}, naming("@shop/cart")],
  ["the root, or what is outside the workspace", ["..", "old", "cart/example"], {}, naming("@shop/cart")],
  ["anything for a change to tests", ["cart/test"], {}, naming()],
  ["a private package that may be versioned", ["site"], {}, naming()],
  ["anything when nothing versioned changed", ["tax", "site"], { ignore: ["@shop/tax"], privatePackages: false }, null],
])("a changeset never names %s", async (_, folders, config, expected) => {
  expect(await changesetAfter(inEach(...folders), config)).toBe(expected);
});

test("a private package is named where the settings version it", async () => {
  const config = { privatePackages: { version: true } };
  expect(await changesetAfter(inEach("cart", "site"), config)).toBe(naming("@shop/cart", "site"));
});

test("pnpm's list of packages comes before the manifest's", async () => {
  const files = { "pnpm-workspace.yaml": "packages:\n  - ./packages/old/\n" };
  expect(await changesetAfter(inEach("cart", "old"), {}, files)).toBe(naming("old"));
});

test("the fixer's own changeset loses the names that Changesets would refuse", async () => {
  const own = { ".changeset/a.md": naming("@shop/cart", "@shop/tax", "root", "misspelt") };
  expect(await changesetAfter({ ...inEach("cart"), ...own }, { ignore: ["@shop/tax"] })).toBe(naming("@shop/cart"));
});
