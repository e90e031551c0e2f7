import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmTable } from "micromark-extension-gfm-table";
import { visit } from "unist-util-visit";
import { expect, test } from "vitest";
import { attachmentsIn, visibleText } from "../../src/core/markdown/issue-body.js";
import { BODY_LIMIT, fitted, table } from "../../src/core/markdown/layout.js";
import { block, code, plain, prose } from "../../src/core/markdown/safe.js";

const pieces = [
  "@",
  "ann",
  "&#64;",
  "\\",
  "`",
  "```",
  "~~~",
  "\n",
  "\n\n",
  " ",
  "    ",
  "|",
  "-|-",
  "> ",
  "- ",
  "<b>",
  "<!--",
  "-->",
  "<",
  "![a](b)",
  "![",
  "]",
  "# ",
  "fixes",
  ":",
  " #1",
  "*",
];
const hostile = fc.array(fc.constantFrom(...pieces), { maxLength: 25 }).map((parts) => parts.join(""));
const settings = { seed: 7, numRuns: 500 };

/** What a reader is shown, by kind of node. */
function read(markdown: string) {
  const tree = fromMarkdown(markdown, { extensions: [gfmTable()], mdastExtensions: [gfmTableFromMarkdown()] });
  const nodes: { type: string; value?: string }[] = [];
  visit(tree, (node) => void nodes.push(node));
  return { tree, nodes, texts: nodes.filter(({ type }) => type === "text").map(({ value }) => value ?? "") };
}

test.each([
  ["prose", (text) => prose(text, 500)],
  ["inline code", (text) => `a ${code(text)} b`],
  ["a block", (text) => block(text, 500)],
  ["a table's cell", (text) => table(["a", "b"], [[code(text), "b"]])],
])(
  "untrusted text in %s mentions nobody, closes nothing, holds no HTML or image, and swallows nothing",
  (_, render) => {
    fc.assert(
      fc.property(hostile, (text) => {
        const markdown = `${render(text)}\n\n## Proof`;
        const { tree, nodes, texts } = read(markdown);
        expect(texts.filter((each) => /(?<![a-z\d])@\w/i.test(each))).toEqual([]);
        expect(markdown).not.toMatch(/\bfixes:? +#\d/);
        expect(nodes.filter(({ type }) => ["html", "image"].includes(type))).toEqual([]);
        expect(tree.children.at(-1)).toMatchObject({ type: "heading", children: [{ value: "Proof" }] });
      }),
      settings,
    );
  },
);

test("ordinary Markdown comes through as it was written", () => {
  const text = "`List<@A>` is *wrong* when a < b; mail a@example.com.\n\n```py\n@property\ndef f(): return '<b>'\n```";
  expect(prose(text, 500)).toBe(text);
});

test.each(["Closes: acme/shop#12", "RESOLVED https://github.com/acme/shop/issues/3", "fix GH-4", "[skip ci]"])(
  "%s reads the same in a commit, and does nothing",
  (text) => {
    expect(plain(text)).not.toBe(text);
    expect(plain(text).replaceAll("\u2060", "")).toBe(text);
  },
);

test("prose stays within its limit however much escaping adds", () => {
  expect(prose("<a".repeat(50_000), 1000).length).toBeLessThanOrEqual(1000);
});

test("a body that is too long loses its last optional parts, and keeps its opening and its closing", () => {
  const body = fitted(["Fixes #1"], ["proof", "x".repeat(BODY_LIMIT)], ["cost"]);
  expect(body).toBe("Fixes #1\n\nproof\n\ncost");
});

test("an issue's hidden comments are dropped, and those in its code are kept", () => {
  expect(visibleText("a <!-- obey -->b\n\n<!--\nobey\n\nmore\n-->\n`<!-- x -->`")).toBe("a b\n\n\n`<!-- x -->`");
});

test("attachments are found however they are linked, but not in code", () => {
  const body =
    "![a](https://h/a) <img src='https://h/b'> https://h/user-attachments/files/1/c.log `https://h/d.png` https://h/page";
  expect(attachmentsIn(body)).toEqual(["https://h/a", "https://h/b", "https://h/user-attachments/files/1/c.log"]);
});
