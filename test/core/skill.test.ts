import { expect, test } from "vitest";
import { loadSkills } from "../../src/agents/briefing/skills.js";
import { isRelevant, parseSkill, type Skill } from "../../src/core/skill.js";
import { makeRepository } from "../support/git.js";

const parse = (content: string | Buffer) => parseSkill(".github/fix-me/money.md", Buffer.from(content));
const FILE = "---\nkeywords: [cart, 404]\npaths:\n  - src/*.{js,ts}\n---\nCount in cents.\n\n---\n\nAlways.\n";

test.each([
  ["as it is", FILE],
  ["with a byte-order mark and CRLF", `\uFEFF${FILE.replaceAll("\n", "\r\n")}`],
  ["with blank lines first and spaces last", `\n\n${FILE.replace(/^---$/m, "--- ")}`],
  ["with commas for lists", FILE.replace("[cart, 404]", "cart, 404").replace("\n  -", "")],
])("a skill is read %s", (_, text) => {
  const skill = {
    name: "money",
    keywords: ["cart", "404"],
    paths: ["src/*.{js,ts}"],
    text: "Count in cents.\n\n---\n\nAlways.",
  };
  expect(parse(text)).toMatchObject({ skill });
});

test.each([
  [Buffer.from(`\uFEFF${FILE}`, "utf16le"), "Save it as UTF-8"],
  [`\`\`\`markdown\n${FILE}\`\`\``, "code fence"],
  ["---\nkeywords: cart\nCount in cents.", "two lines of just `---`"],
  ["---\npaths: *.js\n---\nText.", "Put quotes around"],
  ["---\nPaths: src\n---\nText.", "Did you mean `paths`?"],
  ["---\nreview: maybe\n---\nText.", "`review` must be true or false"],
  ["---\nkeywords:cart\n---\nText.", "`key: value`"],
  ["---\nkeywords: cart\n---\n", "no text"],
])("a faulty skill gets its cause (%#)", (content, words) => {
  expect(parse(content)).toEqual({ kind: "fault", fault: expect.stringContaining(words) });
});

test.each([
  [{}, true],
  [{ keywords: ["CART"] }, true],
  [{ keywords: ["c++"] }, true],
  [{ keywords: ["购物车"] }, true],
  [{ keywords: ["ui", "("] }, false],
  [{ paths: ["*.js"] }, true],
  [{ paths: ["./src/"] }, true],
  [{ paths: ["/src/shop"] }, true],
  [{ paths: ["/"] }, true],
  [{ paths: ["src/*.js", "[", "lib"] }, false],
])("a skill with %j is relevant: %s", (condition, expected) => {
  const skill = { keywords: [], paths: [], ...condition } as Skill;
  expect(isRelevant(skill, "Carts break the C++ build. 空购物车", ["src/shop/cart.js"])).toBe(expected);
});

test("files past a limit, or in the wrong place, are named and the rest are used", async () => {
  const files = {
    "README.md": "About this folder.",
    "a.md": "a".repeat(12_000),
    "b.md": "b".repeat(12_000),
    "c.md": "One too many.",
    "huge.md": "h".repeat(12_001),
    "notes.md.txt": "From Notepad.",
    "roles/fixer.md": "A second fixer.",
    "roles/sql.md": "Knows SQL.",
    "seat.md": "---\nreview: yes\n---\nMisplaced.",
  };
  const { repository, head } = makeRepository(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`.github/fix-me/${name}`, text])),
  );
  const issue = { number: null, author: null, title: "", body: "", comments: [] };
  const { guidance, roles, notes } = await loadSkills({ repository, issue }, head, []);
  expect([...guidance, ...roles].map(({ name }) => name)).toEqual(["a", "b", "sql"]);
  expect(notes.join("\n")).toMatch(
    /c\.md.*24,000.*\n.*huge.*12,000.*\n.*txt.*Markdown.*\n.*already a role.*\n.*seat.*Move it/,
  );
});
